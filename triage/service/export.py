"""Writes tickets, the ledger or the history to a file."""

import csv
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TextIO

from triage.app import App
from triage.domain.tickets import Ticket
from triage.errors import BadInput, Refused
from triage.service.views import action_json, ticket_json
from triage.store.store import Store
from triage.store.tickets import Selection
from triage.text import digest, printable

What = Literal["tickets", "ledger", "history"]
Rows = Iterator[dict[str, Any]]

_COLUMNS = {
    "tickets": "id status from created_at subject text messages conversation intent confidence "
    "risk priority reasons order proposal amount currency decision by reply sources",
    "ledger": "key at ticket action order amount currency status by customer provider reference "
    "detail demo",
    "history": "ticket at by event detail",
}
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def export(app: App, path: Path, what: What) -> int:
    """Returns the number of rows."""
    ending = path.suffix.lower()
    if ending not in (".csv", ".jsonl", ".ndjson", ".json"):
        raise BadInput(f"End the name of {path} with .csv or .jsonl, to choose its format.")
    rows = {"tickets": _tickets, "ledger": _ledger, "history": _history}[what](app)
    # Excel reads a CSV as UTF-8 only if it starts with a byte order mark.
    encoding = "utf-8-sig" if ending == ".csv" else "utf-8"
    with (
        replacing(app.store, path) as unfinished,
        unfinished.open("w", encoding=encoding, newline="") as file,
        app.store.database.snapshot(),
    ):
        if ending == ".csv":
            return _write_csv(file, _COLUMNS[what].split(), rows)
        return sum(1 for row in rows if file.write(json.dumps(row) + "\n"))


@contextmanager
def replacing(store: Store, path: Path) -> Iterator[Path]:
    """A private file that takes the place of `path` only once it is whole."""
    if not path.parent.is_dir() or path.is_dir():
        raise BadInput(f"{path} can't be written. Name a file in a folder that exists.")
    ending = f".{digest(store.home_id)[:8]}.part"
    unfinished = path.with_name(f".{path.name}{ending}")
    with store.database.claim("copy", wait=3600) as mine:
        if not mine:
            raise Refused("Another backup or export of this home has been running for an hour.")
        for left in path.parent.glob(f".*{ending}*"):  # by a killed run, under any name
            left.unlink()
        descriptor = os.open(unfinished, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            yield unfinished
            os.fsync(descriptor)
            unfinished.replace(path)
        finally:
            os.close(descriptor)
            unfinished.unlink(missing_ok=True)


def _oldest_first(app: App) -> Iterable[Ticket]:
    return app.store.tickets.each(app.store.tickets.select(Selection())[::-1])


def _tickets(app: App) -> Rows:
    for ticket in _oldest_first(app):
        messages = app.store.messages.of(ticket)
        conversation = [message.text for message in messages]
        related = app.store.tickets.related(ticket)
        row = ticket_json(ticket, messages[-1], app.settings.policy, related)
        yield row | {"conversation": conversation}


def _ledger(app: App) -> Rows:
    return map(action_json, app.store.ledger.all())


def _history(app: App) -> Rows:
    for ticket in _oldest_first(app):
        for event in app.store.history.of(ticket):
            yield {"ticket": ticket.id} | vars(event)


def _write_csv(file: TextIO, columns: list[str], rows: Rows) -> int:
    # Every cell is quoted, so that a spreadsheet that splits on semicolons can't cut one in two.
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    count = 0
    for row in rows:
        if "proposal" in row:
            proposal = row["proposal"] or {}
            row |= proposal | {
                "proposal": proposal.get("action"),
                "order": row["order"] and row["order"]["id"],
            }
        writer.writerow([_cell(row.get(column)) for column in columns])
        count += 1
    return count


def _cell(value: object) -> str:
    text = printable(
        "\n".join(value) if isinstance(value, list) else "" if value is None else str(value)
    )
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text[:1] == "\t" else text
