"""Checks each part of a home, and says how to mend what it finds."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from triage.app import App
from triage.errors import ServiceError, TriageError
from triage.intake.files import find_files
from triage.outbox.reminders import webhook_url
from triage.settings_file import FILE_NAME
from triage.text import counted

_LOW_SPACE = 100_000_000


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str


def examine(home: Path, notify: Callable[[str], None]) -> Iterator[Finding]:
    try:
        app = App(home, notify)
    except TriageError as error:
        yield Finding("settings", False, str(error))
        return
    has_file = (home / FILE_NAME).exists()
    yield Finding(
        "settings",
        True,
        str(home / FILE_NAME) if has_file else "The defaults; `triage init` writes a file.",
    )
    with closing(app):
        yield _finding("home", partial(_home, home))
        yield _finding("templates", lambda: app.replies and "They can be read.")
        database = _finding("database", lambda: app.store.database.check())
        yield database
        if database.ok:
            yield _finding("model", partial(_model, app))
            yield _finding("shop", partial(_shop, app))
            yield _finding("backlog", partial(_backlog, app))
        for name, connection in _connections(app).items():
            yield _finding(name, partial(_answers, connection), f" Check [{name}] in {FILE_NAME}.")


def _finding(name: str, check: Callable[[], Any], remedy: str = "") -> Finding:
    try:
        return Finding(name, True, check())
    except (TriageError, OSError) as error:
        return Finding(name, False, f"{error}{remedy}")


def _answers(connection: Callable[[], Any]) -> str:
    connection()
    return "It can be used."


def _home(home: Path) -> str:
    if os.name == "posix":
        private = [home / "triage.db", home / "outbox"]
        if open_to_others := [
            path
            for path in private
            if path.exists() and path.stat().st_mode & home.stat().st_mode & 0o077
        ]:
            raise ServiceError(
                f"Other users can read {open_to_others[0]}. Run: chmod -R go-rwx {home}"
            )
    if shutil.disk_usage(home).free < _LOW_SPACE:
        raise ServiceError(
            "Under 100 MB of disk is free. Free some; `triage prune` makes room too."
        )
    return str(home)


def _model(app: App) -> str:
    name = app.gate.judge("Where is my order?").model
    if app.encoder is None and app.settings.classifier.model != "none":
        raise ServiceError(
            f"{app.settings.classifier.model} can't be had, so n-grams judge alone. Go online "
            "once, or set classifier.model to a folder that holds the model."
        )
    return name


def _shop(app: App) -> str:
    if app.demo:
        return "The demo shop. Load yours with `triage import`."
    shop = app.store.shop
    orders = "Live orders" if app.settings.accounts else counted(shop.count("orders"), "order")
    customers = counted(shop.count("customers"), "customer")
    return f"{orders}, {customers}, {counted(len(shop.articles()), 'article')}."


def _backlog(app: App) -> str:
    store = app.store
    counts = {
        "ticket": (store.tickets.count_due(), "to work"),
        "action": (len(store.ledger.due_keys()), "to carry out"),
        "mail": (len(store.letters.due("smtp", None, 1000)), "to send"),
    }
    left = [f"{counted(count, noun)} {doing}" for noun, (count, doing) in counts.items() if count]
    lines = [f"{', '.join(left)}: run `triage sync`."] if left else []
    if held := store.quarantine.count():
        lines.append(f"{counted(held, 'record')} unread: see `triage quarantine`.")
    return " ".join(lines) or "Nothing is left over."


def _connections(app: App) -> dict[str, Callable[[], Any]]:
    from triage.connectors.imap import Mailbox
    from triage.connectors.smtp import Mailer
    from triage.connectors.webhook import Webhook

    settings, checks = app.settings, dict[str, Callable[[], Any]]()
    if imap := settings.imap:
        checks["imap"] = lambda: Mailbox(imap).check()
    if smtp := settings.smtp:
        checks["smtp"] = lambda: Mailer(smtp).check()
    for name, part in (("actions", "provider"), ("accounts", "accounts"), ("llm", "writer")):
        if getattr(settings, name):
            checks[name] = partial(lambda part: getattr(app, part).check(), part)
    if reminders := settings.reminders:
        checks["reminders"] = lambda: (
            Webhook(url).check() if (url := webhook_url(reminders)) else None
        )
    if folders := settings.sync.folders:
        checks["sync"] = lambda: find_files([Path(folder) for folder in folders])
    return checks
