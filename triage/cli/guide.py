"""`init` in a terminal: asks, checks each answer, and ends with a dry run and the cron line."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import typer

from triage.app import App
from triage.cli import common
from triage.cli.imports import report
from triage.cli.output import notice, say
from triage.cli.work import print_tickets
from triage.errors import BadInput, TriageError
from triage.service import trial
from triage.service.batch import Batch
from triage.service.imports import import_articles, import_table
from triage.service.ingest import Reading
from triage.service.init import SettingsEdit
from triage.service.text_input import incoming_from
from triage.text import storable

_SOURCES = {
    "shopify": {
        "url": "Its address, as in https://name.myshopify.com",
        "client_id": "The app's client id (none with a fixed access token)",
    },
    "woocommerce": {"url": "Its address, as in https://shop.example.com", "key": "Consumer key"},
    "stripe": {},
}
_SECURITY = ("tls", "starttls", "none")
_MOST_MAILS = 20


class Guide:
    """Each part is saved once it has passed its check, so that stopping loses nothing."""

    def __init__(self, context: typer.Context) -> None:
        self._context, self._home = context, common.home_of(context)

    def run(self) -> None:
        was_sending = bool(self._edit().given("smtp"))
        say("\nEnter takes what is in [ ], or skips. Ctrl-C stops, and keeps what is done.")
        _heading("Your shop")
        for key, question in (
            ("name", "Its name, which signs replies"),
            ("address", "The address that replies come from"),
            ("currency", "The currency of orders that name none"),
            ("return_address", "The postal address that goods are sent back to"),
        ):
            _until_right(partial(self._shop, key, question))
        _heading("Orders")
        self._orders()
        for key, question in (
            ("handling_days", "Working days until an order ships, so that replies can give a date"),
            ("transit_days", "Working days from then to the door, as in 3-5"),
        ):
            _until_right(partial(self._delivery, key, question))
        _until_right(self._articles)
        _heading("Mailbox")
        self._connect("imap", partial(self._server, "imap", "IMAP server to read mail from"))
        self._connect("smtp", partial(self._server, "smtp", "SMTP server to send replies by"))
        starts_sending = bool(self._edit().given("smtp")) and not was_sending
        self._policy("draft_only", "Have every reply wait for a person?", advised=starts_sending)
        _heading("Dry run")
        _until_right(self._dry_run)
        _heading("Keep it running")
        self._cron()

    def _edit(self) -> SettingsEdit:
        return SettingsEdit(self._home)

    def _app(self) -> closing[App]:
        return closing(App(self._home, notice))

    def _shop(self, key: str, question: str) -> None:
        edit = self._edit()
        usual = edit.settings.shop.currency if key == "currency" else None
        if answer := _ask(question, edit.given("shop").get(key, usual)):
            edit.set("shop", {key: answer})
            edit.save()

    def _delivery(self, key: str, question: str) -> None:
        edit = self._edit()
        if answer := _ask(question, edit.given("delivery").get(key)):
            days = [int(number) for number in re.findall(r"\d{1,9}", answer)]
            if not days:
                raise BadInput("Give the days in digits, or press Enter.")
            is_range = key == "transit_days" and len(days) > 1
            edit.set("delivery", {key: days if is_range else max(days)})
            edit.save()

    def _policy(self, key: str, question: str, *, advised: bool = False) -> None:
        edit = self._edit()
        default = advised or getattr(edit.settings.policy, key)
        edit.set("policy", {key: typer.confirm(question, default=default)})
        edit.save()

    def _orders(self) -> None:
        with self._app() as app:
            live = app.connectors.sections("accounts")
        if live:
            say(f"They come from [{live[0]}] in triage.toml.")
        kind = _choose("Where are your orders?", ["file", *_SOURCES, "skip"], "skip")
        if kind == "file":
            _until_right(self._order_file)
        elif kind != "skip":
            self._connect(kind, partial(self._source, kind))
        self._policy("refund_on_cancel", "When an order is cancelled, propose its refund too?")

    def _order_file(self) -> None:
        if path := _ask_path("A CSV, Excel or JSON file of orders"):
            with self._app() as app, suppress(SystemExit):  # unreadable rows were told of
                report(
                    app,
                    "orders",
                    app.demo,
                    import_table(app, "orders", path, Reading()),
                    json=False,
                )

    def _articles(self) -> None:
        if path := _ask_path("A folder of help articles"):
            with self._app() as app, suppress(SystemExit):
                report(app, "articles", app.demo, import_articles(app, path), json=False)

    def _connect(self, section: str, ask: Callable[[SettingsEdit], dict[str, Any] | None]) -> None:
        edit = self._edit()
        while (values := ask(edit)) is not None:
            choices = ["again", "skip"]
            try:
                edit.set(section, values)
                choices.insert(1, "keep")
                notice(edit.check(section, notice) or "It works.", style="green")
                choice = "keep"
            except TriageError as error:
                notice(str(error), style="red")
                choice = _choose("What now?", choices, "again")
            if choice == "keep":
                edit.save()
            if choice != "again":
                return

    def _source(self, section: str, edit: SettingsEdit) -> dict[str, Any]:
        given = edit.given(section)
        values = {key: _ask(asked, given.get(key)) for key, asked in _SOURCES[section].items()}
        return values | self._secret(section, "secret", given)

    def _server(self, section: str, question: str, edit: SettingsEdit) -> dict[str, Any] | None:
        given, imap = edit.given(section), edit.given("imap")
        host = _ask(question, given.get("host"))
        if host is None:
            return None
        usual = "tls" if section == "imap" else "starttls"
        values: dict[str, Any] = {
            "host": host,
            "security": _choose("Security", _SECURITY, given.get("security", usual)),
            "port": _ask("Port, if not the usual one", given.get("port")),
        }
        if values["port"] and values["port"].isdecimal():
            values["port"] = int(values["port"])
        if not given:  # one account usually does both
            given = {key: imap[key] for key in ("user", "password_file") if key in imap}
            given.setdefault("user", edit.given("shop").get("address"))
        user = _ask("User (- for none)" if section == "smtp" else "User", given.get("user"))
        if user in (None, "-"):
            return values | {"user": None}
        return values | {"user": user} | self._secret(section, "password", given)

    def _secret(self, section: str, what: str, given: dict[str, Any]) -> dict[str, Any]:
        """Only where it is: triage stores no secret."""
        variable = given.get(f"{what}_env", f"TRIAGE_{section}_{what}".upper())
        say(f"The {what} is read from a file that you name, else from {variable}.")
        while name := _ask(f"The file that holds the {what}", given.get(f"{what}_file")):
            with suppress(OSError):  # what was typed may be the secret, so it is never repeated
                if (self._home / name).is_file():
                    break
                if _path(name).is_file():
                    return {f"{what}_file": str(_path(name).absolute())}
            given = {}
            notice(f"There is no such file. Save the {what} in one, or press Enter.", style="red")
        return {f"{what}_file": name}

    def _dry_run(self) -> None:
        with self._app() as app:
            job, has_mailbox = Batch(app, Reading(), trial=True), "imap" in app.settings.connectors
            choices = [*(["mailbox"] if has_mailbox else []), "message", "file", "skip"]
            choice = _choose("What shall it try?", choices, choices[0])
            if choice == "mailbox":
                say(f"Up to {_MOST_MAILS} mails of the last {trial.DAYS} days.")
                job.take(list(islice(trial.recent_mail(app), _MOST_MAILS)))
            elif choice == "message":
                text = _ask("A customer's words", "Where is my order?") or ""
                sender = None if app.demo else _ask("That customer's address")
                job.take([incoming_from(app.store, text, None, sender)])
            elif choice == "file" and (path := _ask_path("A file or folder of past tickets")):
                job.read([path], lambda count: None)
            else:
                return
            common.say_if_demo(app)
            tickets = list(job.work(lambda: None))
            if not tickets:
                raise BadInput("There was no message to try.")
            tally = print_tickets(app, job.store, tickets, json=False)
            if choice == "message":
                say(
                    "\n".join(["", *tickets[0].reasons, tickets[0].reply or tickets[0].draft or ""])
                )
            totals = ", ".join(f"{count:,} {status}" for status, count in tally.most_common())
            notice(f"{totals}. Dry run: nothing was stored, sent or paid.", style="bold")

    def _cron(self) -> None:
        """Cron has a short PATH, none of the shell's variables, and a meaning for %."""
        script = shutil.which(sys.argv[0])
        program = [str(Path(script).absolute())] if script else [sys.executable, "-m", "triage"]
        command = f"TRIAGE_HOME={shlex.quote(str(self._home))} {shlex.join(program)} sync"
        say("Add this line with `crontab -e`:\n")
        say("*/5 * * * * " + command.replace("%", r"\%"))
        names = [
            name for name in os.environ if name.startswith("TRIAGE_") and name != "TRIAGE_HOME"
        ]
        if names:
            say(f"\nCron does not see {', '.join(sorted(names))}: set each in the crontab too.")
        say(f"\nWork the queue with: {common.command_line(self._context, 'review')}")


def _heading(title: str) -> None:
    notice(f"\n{title}", style="bold")


def _until_right(step: Callable[[], None]) -> None:
    while True:
        try:
            return step()
        except TriageError as error:
            notice(str(error), style="red")


def _ask(question: str, default: object = None) -> str | None:
    shown = "" if default is None else str(default)
    return storable(typer.prompt(question, shown, show_default=bool(shown))).strip() or None


def _ask_path(question: str) -> Path | None:
    name = _ask(question)
    return _path(name) if name else None


def _path(typed: str) -> Path:
    """A terminal puts quotes around a file that is dragged into it."""
    path = Path(typed.strip("'\""))
    return path.expanduser() if path.parts[:1] == ("~",) else path


def _choose(question: str, choices: Sequence[str], default: str) -> str:
    """The start of a choice will do."""
    while True:
        typed = (_ask(f"{question} ({', '.join(choices)})", default) or default).lower()
        if len(found := [one for one in choices if one.startswith(typed)]) == 1:
            return found[0]
        notice(f"Type one of: {', '.join(choices)}.", style="red")
