"""Reads files of tickets into a store. What can't be read is kept, and the rest goes on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from triage.app import App
from triage.errors import BadInput, Refused, ServiceDown
from triage.intake.options import ReadOptions
from triage.intake.tickets import Located, read_tickets
from triage.models import Unreadable
from triage.service.submit import Submitted, submit
from triage.store.store import Store

_RECORDS_AT_ONCE = 200
_BYTES_AT_ONCE = 2_000_000

Record = Located | Unreadable


@dataclass(frozen=True)
class Reading:
    """The options that say how to read a file. They are kept with what is quarantined."""

    options: dict[str, Any] = field(default_factory=dict)
    prefix: str = ""

    def for_home(self, app: App) -> ReadOptions:
        shop = app.settings.shop
        given: dict[str, Any] = {"currency": shop.currency} | self.options
        return ReadOptions(
            shop_address=shop.address, mail=app.settings.mail, notify=app.notify, **given
        )


def where(record: Unreadable) -> str:
    place = record.file if record.line is None else f"{record.file}, line {record.line}"
    return record.cause if Path(record.file).name in record.cause else f"{place}: {record.cause}"


def absolute(path: Path) -> Path:
    return path if str(path) == "-" else path.absolute()


@dataclass
class Ingest:
    app: App
    store: Store
    reading: Reading = field(default_factory=Reading)
    trial: bool = False
    on_read: Callable[[int], None] = lambda count: None
    changed: dict[int, None] = field(default_factory=dict)  # tickets, in order
    duplicates: int = 0
    unreadable: int = 0  # reported for the first time
    failures: list[Unreadable] = field(default_factory=list)  # what only the file itself holds

    def __post_init__(self) -> None:
        self.options = self.reading.for_home(self.app)

    def files(self, paths: Iterable[Path]) -> None:
        complained_of = self.store.quarantine.files("tickets")
        paths = [absolute(path) for path in paths]
        self.records(record for path in paths for record in self._read(path))
        failed = {record.file for record in self.failures} | self.options.deferred
        if mended := complained_of.intersection(map(str, paths)) - failed:
            with self.store.write():
                for file in mended:
                    self.store.quarantine.clear_file("tickets", file)

    def _read(self, path: Path) -> Iterator[Record]:
        try:
            for record in read_tickets(path, self.options):
                if isinstance(record, Unreadable) and (record.form == "file" or not record.raw):
                    self.failures.append(record)
                yield record
        except BadInput as error:
            self.failures.append(Unreadable(str(path), None, str(error)))
            yield self.failures[-1]

    def records(self, records: Iterable[Record], also: Callable[[], None] = lambda: None) -> None:
        """`also` runs in each transaction, to keep a source's place together with its messages."""
        for chunk in _chunks(records):
            try:
                results = self._commit(chunk, also)
            except ServiceDown:  # submitting twice is safe, and PostgreSQL may have restarted
                results = self._commit(chunk, also)
            for result in results:
                self._count(result)
            self.on_read(len(chunk))

    def _commit(
        self, chunk: Sequence[Record], also: Callable[[], None]
    ) -> list[Submitted | Unreadable | None]:
        with self.store.write():
            results = [self._store_one(record) for record in chunk]
            also()
        return results

    def _store_one(self, record: Record) -> Submitted | Unreadable | None:
        if isinstance(record, Located):
            try:
                return self.submit(record)
            except (BadInput, Refused) as error:
                record = record.unreadable(str(error))
        return record if self.store.quarantine.add("tickets", record, vars(self.reading)) else None

    def submit(self, record: Located) -> Submitted:
        message = record.message
        if message.ticket_id and self.reading.prefix:
            message = replace(message, ticket_id=self.reading.prefix + message.ticket_id)
        if self.trial:  # last month's tickets are all closed by now
            message = replace(message, answered=False)
        return submit(self.store, message)

    def _count(self, result: Submitted | Unreadable | None) -> None:
        if isinstance(result, Unreadable):
            self.unreadable += 1
            self.app.notify(where(result))
        elif result and result.outcome == "duplicate":
            self.duplicates += 1
        elif result:
            self.changed[result.ticket.seq] = None
            if result.notice:
                self.app.notify(result.notice)


def _chunks(records: Iterable[Record]) -> Iterator[list[Record]]:
    chunk: list[Record] = []
    size = 0
    for record in records:
        chunk.append(record)
        if isinstance(record, Located):
            size += len(record.message.text) + len(record.message.raw or b"")
        else:
            size += len(record.raw)
        if len(chunk) >= _RECORDS_AT_ONCE or size >= _BYTES_AT_ONCE:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
