"""The one reader of tables: CSV, TSV, JSON, JSON Lines and xlsx."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import Any, TypeVar

from triage.domain.money import decimals
from triage.errors import BadInput
from triage.intake import amounts, columns, dates, limits
from triage.intake.columns import Schema
from triage.intake.csv_records import csv_records
from triage.intake.header import require_fields
from triage.intake.json_records import json_records, looks_like_json
from triage.intake.options import DateOrder, DecimalMark, ReadOptions
from triage.intake.rows import Row
from triage.intake.source import Broken, InputFile
from triage.models import Unreadable
from triage.text import storable

T = TypeVar("T")
Records = Iterator[tuple[int, dict[str, object]] | Broken]

JSON_ENDINGS = (".json", ".jsonl", ".ndjson")
XLSX_ENDINGS = (".xlsx", ".xlsm")
ENDINGS = (".csv", ".tsv", ".tab", ".psv", *JSON_ENDINGS, *XLSX_ENDINGS)


class Ambiguous(BadInput):
    """A column that can be read in two ways. It is the file's fault, not one row's."""


class Conventions:
    """Reads dates and amounts, settling a doubtful one by the other values in its column."""

    def __init__(
        self, options: ReadOptions, all_rows: Callable[[], Iterable[Row | Unreadable]] = tuple
    ) -> None:
        self.options = options
        self._all_rows = all_rows
        self._shown: dict[str, set[Any]] = {}
        self._left_out: set[str] = set()

    def date(self, row: Row, field: str) -> str | None:
        """Raises BadInput for a cell that is filled with something else."""
        if (value := row.get(field)) is None:
            return None

        def settle() -> DateOrder:
            remedy = "day first or month first. Say which with --dates dmy or --dates mdy"
            return self.options.date_order or self._settle(row, field, dates.order_shown, remedy)

        if stamped := dates.parse_date(value, settle):
            return stamped
        raise row.error(field, f"{str(value)[:40]!r} is not a date such as 2026-12-14.")

    def amount(self, row: Row, field: str) -> tuple[Decimal, str | None] | None:
        if (value := row.get(field)) is None:
            return None

        def settle() -> DecimalMark:
            remedy = "thousands or decimals. Name the mark with --decimal point or --decimal comma"
            return self._settle(row, field, amounts.mark_shown, remedy)

        try:
            return amounts.parse_amount(value, self.options.decimal, settle)
        except Ambiguous:
            raise
        except BadInput as error:
            raise row.error(field, str(error)) from None

    def money(self, row: Row, field: str, currency: str) -> Decimal | None:
        """An amount in minor units of the currency, which may be finer than a whole one."""
        if (found := self.amount(row, field)) is None:
            return None
        in_minor_units = amounts.column_unit(row.columns[field])[1]
        return found[0] if in_minor_units else found[0].scaleb(decimals(currency))

    def optional(self, read: Callable[..., T], row: Row, field: str, *more: str) -> T | None:
        """A detail that an order can do without: a bad one is left out, and said once."""
        try:
            return read(row, field, *more)
        except BadInput as error:
            column = row.columns[field]
            if column not in self._left_out:
                self._left_out.add(column)
                place = f"{row.file}, line {row.line}: " if row.line else ""
                self.options.notify(f"{place}{error} Such values are left out.")
            return None

    def _settle(self, row: Row, field: str, shown: Callable[[object], T | None], remedy: str) -> T:
        if field not in self._shown:  # a second pass, made only when a value needs it
            rows = (other for other in self._all_rows() if isinstance(other, Row))
            self._shown[field] = {shown(other.get(field)) for other in rows} - {None}
        found: set[T] = self._shown[field]
        if len(found) != 1:
            column = row.columns[field]
            raise Ambiguous(f"{row.get(field)!r} in column {column!r} could be {remedy}.")
        return next(iter(found))


def read_table(
    source: InputFile, schema: Schema, convert: Callable[[Row, Conventions], Iterable[T]]
) -> Iterator[T | Unreadable]:
    """What `convert` makes of each row. A row that it refuses comes out as Unreadable."""
    conventions = Conventions(source.options, lambda: _rows(source, schema))
    doubt: BadInput | None = None
    for row in _rows(source, schema):
        if isinstance(row, Unreadable):
            yield row
            continue
        try:
            made = list(convert(row, conventions))
        except Ambiguous as error:
            doubt = doubt or source.error(f"line {row.line}: {error}")
        except BadInput as error:
            yield row.unreadable(str(error))
        else:
            yield from made
    if doubt:  # raised last, so that it holds back only the rows that it is about
        raise doubt


def _rows(source: InputFile, schema: Schema) -> Iterator[Row | Unreadable]:
    for record in _records(source, schema):
        if not isinstance(record, Broken):
            yield Row.of(record[1], schema, source.options.mapping, source.name, record[0])
        elif record.cut and source.fresh:
            source.defer()
        else:
            raw = storable(record.text).strip().encode()
            yield Unreadable(source.name, record.line, storable(record.cause), raw)


def _records(source: InputFile, schema: Schema) -> Records:
    ending = source.path.suffix.lower()
    if not source.size:
        return iter(())
    if source.head.startswith(b"PK\x03\x04") or ending in XLSX_ENDINGS:
        from triage.intake.xlsx_records import xlsx_records

        return xlsx_records(source, schema)
    if is_binary(source):
        raise source.error("it is not a table that can be read. Save it as CSV, xlsx or JSON.")
    if ending in JSON_ENDINGS or looks_like_json(source.head_text):
        return _with_fields(json_records(source, schema), source, schema)
    return csv_records(source, schema)


def is_binary(source: InputFile) -> bool:
    head = source.head_text[:2000]
    controls = sum(char < " " and char not in "\x00\t\n\f\x1b" for char in head)
    signed = source.head.startswith((b"%PDF-", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"\x89PNG"))
    return signed or controls > 2 + len(head) / 50 or head.count("\x00") > 2 + len(head) / 2


def _with_fields(records: Records, source: InputFile, schema: Schema) -> Records:
    """JSON has no header, so a file whose first records all lack a field is refused as a whole."""
    first, names = [], dict[str, None]()
    for record in islice(records, limits.HEADER_ROWS):
        first.append(record)
        if not isinstance(record, Broken):
            row = Row.of(record[1], schema, source.options.mapping)
            names.update(dict.fromkeys(row.cells))
    if names:
        require_fields(source, schema, list(names))
        found = columns.match(schema, names, source.options.mapping)
        for field, column in columns.mapped(schema, source.options.mapping).items():
            if field not in found:
                source.notify(f"its first records have no key {column!r}, which --map names.")
    return chain(first, records)
