"""Checks each part of a home, and says how to mend what it finds."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from triage.app import App
from triage.catalog.actions import ACTIONS
from triage.connectors.demo import DemoShop
from triage.domain.plans import new_step
from triage.errors import BadInput, ServiceError, TriageError
from triage.intake.files import find_files
from triage.service.reminders import webhook_url
from triage.settings.file import FILE_NAME, suggestion
from triage.store import alerts
from triage.text import counted

_LOW_SPACE = 100_000_000


@dataclass(frozen=True)
class CheckResult:
    check: str
    ok: bool
    detail: str


def examine(home: Path, notify: Callable[[str], None]) -> Iterator[CheckResult]:
    try:
        app = App(home, notify)
    except TriageError as error:
        yield CheckResult("settings", False, str(error))
        return
    has_file = (home / FILE_NAME).exists()
    yield CheckResult(
        "settings",
        True,
        str(home / FILE_NAME) if has_file else "The defaults; `triage init` writes a file.",
    )
    with closing(app):
        yield _run("home", partial(_home, home))
        yield _run("templates", lambda: app.replies and "They can be read.")
        database = _run("database", lambda: app.store.database.check())
        yield database
        if database.ok:
            yield _run("model", partial(_model, app))
            yield _run("shop", partial(_shop, app))
            for name in app.settings.procedures:
                yield _run(f"procedures.{name}", partial(_procedure, app, name))
            for name in app.settings.lookups:
                yield _run(f"lookups.{name}", partial(_lookup, app, name))
            if accepts := getattr(app.settings.connectors.get("actions"), "accepts", ()):
                yield _run("actions.accepts", partial(_accepts, app, accepts))
            yield _run("backlog", partial(_backlog, app))
        for name, connection in _connections(app).items():
            yield _run(name, partial(_answers, connection), f" Check [{name}] in {FILE_NAME}.")


def _run(name: str, check: Callable[[], Any], remedy: str = "") -> CheckResult:
    try:
        return CheckResult(name, True, check())
    except (TriageError, OSError) as error:
        return CheckResult(name, False, f"{error}{remedy}")


def _answers(connection: Callable[[], Any]) -> str:
    said = connection()
    return said if isinstance(said, str) else "It can be used."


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
    from triage.service.models import check_models

    return check_models(app)


def _shop(app: App) -> str:
    if app.demo:
        return DemoShop(app.store.shop).check()
    shop = app.store.shop
    is_live = app.connectors.sections("accounts")
    orders = "Live orders" if is_live else counted(shop.count("orders"), "order")
    customers = counted(shop.count("customers"), "customer")
    return f"{orders}, {customers}, {counted(len(shop.articles()), 'article')}."


def _procedure(app: App, name: str) -> str:
    _read_examples(app, f"procedures.{name}", app.settings.procedures[name].examples)
    if provider := app.connectors.provider_for(new_step(name)):
        return f"Once approved, it goes to the provider {provider}."
    return "Once approved, it is recorded. List it in actions.accepts to have it sent."


def _accepts(app: App, names: Sequence[str]) -> str:
    known = [*ACTIONS, *app.settings.procedures]
    if unknown := [name for name in names if name not in known]:
        hint = suggestion(unknown[0], known)
        raise BadInput(f"actions.accepts: {unknown[0]} is no action or procedure. {hint}")
    return ", ".join(names)


def _lookup(app: App, name: str) -> str:
    lookup, place = app.settings.lookups[name], f"lookups.{name}"
    _read_examples(app, place, lookup.examples)
    fields = dict.fromkeys(one for code in ("", *lookup.replies) for one in lookup.fields(code))
    known = sorted({"name", "email", "balance", "currency", *app.store.shop.customer_fields()})
    missing = [field for field in fields if field not in known]
    if missing and not (app.connectors.sections("accounts") or app.connectors.source_of(name)):
        raise BadInput(
            f"{place}.reply uses customer.{missing[0]}, which no imported customer has. "
            + suggestion(missing[0], known)
        )
    return f"It tells: {', '.join(fields) or 'no field'}."


def _read_examples(app: App, place: str, examples: Sequence[str]) -> None:
    name = place.partition(".")[2]
    for example in examples:
        read = app.reader.read(example)
        if not any(name in (ask["intent"], ask["kind"]) for ask in read["asks"]):
            raise BadInput(f'{place}.examples: "{example}" is read as {read["intent"]}. Reword it.')
        if name in app.settings.lookups and read["reasons"]:
            raise BadInput(f"{place}.examples has one that would wait. {read['reasons'][0]}")


def _backlog(app: App) -> str:
    store = app.store
    counts = {
        "ticket": (store.tickets.count_due(), "to work"),
        "action": (len(store.ledger.due_keys()), "to carry out"),
        "mail": (len(store.outbox.due(None, 1000, files=False)), "to send"),
    }
    left = [f"{counted(count, noun)} {doing}" for noun, (count, doing) in counts.items() if count]
    lines = [f"{', '.join(left)}: run `triage sync`."] if left else []
    if stuck := alerts.stuck(store.database, "doctor"):
        lines.append(f"{counted(len(stuck), 'action')} pending for a day: see `triage actions`.")
    if held := store.quarantine.count():
        lines.append(f"{counted(held, 'record')} unread: see `triage quarantine`.")
    return " ".join(lines) or "Nothing is left over."


def _connections(app: App) -> dict[str, Callable[[], Any]]:
    from triage.connectors.webhook import Webhook

    settings, checks = app.settings, dict[str, Callable[[], Any]]()
    for section in settings.connectors:
        checks[section] = partial(lambda name: app.connectors.get(name).check(), section)
    if settings.llm:
        checks["llm"] = partial(lambda part: getattr(app, part).check(), "writer")
    if reminders := settings.reminders:
        checks["reminders"] = lambda: (
            Webhook(url).check() if (url := webhook_url(reminders)) else None
        )
    if folders := settings.sync.folders:
        checks["sync"] = lambda: find_files([Path(folder) for folder in folders])
    return checks
