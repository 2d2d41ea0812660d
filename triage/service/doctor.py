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
from triage.connectors.demo import DemoShop
from triage.errors import ServiceError, TriageError
from triage.intake.files import find_files
from triage.service.reminders import webhook_url
from triage.settings.file import FILE_NAME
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


def _backlog(app: App) -> str:
    store = app.store
    counts = {
        "ticket": (store.tickets.count_due(), "to work"),
        "action": (len(store.ledger.due_keys()), "to carry out"),
        "mail": (len(store.outbox.due(None, 1000, files=False)), "to send"),
    }
    left = [f"{counted(count, noun)} {doing}" for noun, (count, doing) in counts.items() if count]
    lines = [f"{', '.join(left)}: run `triage sync`."] if left else []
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
