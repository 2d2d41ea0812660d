"""Tries quarantined input again, or lets it go."""

from collections.abc import Sequence
from pathlib import Path

from triage.app import App
from triage.errors import BadInput, Refused
from triage.intake.tickets import reread
from triage.models import Unreadable
from triage.service.imports import import_table
from triage.service.ingest import Ingest, Reading
from triage.store.quarantine import Held


def chosen(app: App, ids: Sequence[int]) -> list[Held]:
    """With no ids, all of them."""
    held = {item.id: item for item in app.store.quarantine.all()}
    for number in ids:
        if number not in held:
            raise BadInput(
                f"Nothing in quarantine has the number {number}. See `triage quarantine`."
            )
    return [held[number] for number in dict.fromkeys(ids)] if ids else list(held.values())


def dismiss(app: App, items: Sequence[Held]) -> None:
    with app.store.write():
        for item in items:
            app.store.quarantine.close(item.id)


def retry(app: App, item: Held, changes: Reading) -> str | None:
    """Reads it as before, but for the changes. Returns why it still can't be read."""
    earlier = Reading(**item.options)
    reading = Reading(earlier.options | changes.options, changes.prefix or earlier.prefix)
    try:
        _read_again(app, item, reading)
    except (BadInput, Refused) as error:
        with app.store.write():
            app.store.quarantine.restate(item.id, str(error))
        return str(error)
    dismiss(app, [item])
    return None


def _read_again(app: App, item: Held, reading: Reading) -> None:
    record, path = item.record, Path(item.record.file)
    if item.kind == "tickets" and record.form != "file" and record.raw:
        ingest = Ingest(app, app.store, reading)
        found = list(reread(record, ingest.options))
        with app.store.write():
            for one in found:
                if isinstance(one, Unreadable):
                    raise BadInput(one.cause)
                ingest.submit(one)
        return
    if not path.is_file():
        raise BadInput(f"{path} is not there to be read again. Dismiss it.")
    if item.kind == "tickets":
        ingest = Ingest(app, app.store, reading)
        ingest.files([path])
        for still in ingest.failures:
            if still.line in (None, record.line):
                raise BadInput(still.cause)
    elif import_table(
        app, "orders" if item.kind == "orders" else "customers", path, reading
    ).unreadable:
        raise BadInput(f"{path} still has rows that can't be read. Mend them in the file.")
