"""The shop's orders and customers, from a table or from a live source's rows."""

import pickle
import re
import sqlite3
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from triage.domain.orders import order_key
from triage.errors import BadInput, ServiceError
from triage.intake.columns import CUSTOMERS, ORDERS, Schema
from triage.intake.options import ReadOptions
from triage.intake.order_rows import (
    Piece,
    is_further_item,
    money_in,
    name_in,
    number_of,
    piece_of,
    whole_order,
)
from triage.intake.rows import Row
from triage.intake.source import open_source
from triage.intake.survey import Survey
from triage.intake.table import Conventions, read_table
from triage.models import Customer, Order, Unreadable

T = TypeVar("T")


def read_orders(
    path: Path, options: ReadOptions, survey: Survey | None = None
) -> Iterator[Order | Unreadable]:
    for group in _groups(path, options, ORDERS, _keyed_piece, survey):
        if isinstance(group, Unreadable):
            yield group
            continue
        try:
            yield _one_order(*group)
        except BadInput as error:
            rows = [row for row, piece in group[0] if piece] or [group[0][0][0]]
            yield from (row.unreadable(str(error)) for row in rows)


def read_customers(
    path: Path, options: ReadOptions, survey: Survey | None = None
) -> Iterator[Customer | Unreadable]:
    for group in _groups(path, options, CUSTOMERS, _keyed_customer, survey):
        yield from [group] if isinstance(group, Unreadable) else _one_customer(group[0])


def orders_from(records: Sequence[Mapping[str, object]], currency: str) -> list[Order]:
    """From a live source, which may give a row for each order or for each item."""
    conventions = _live(records, currency)
    groups: dict[str, list[tuple[Row, Piece | None]]] = {}
    for record in records:
        row = Row.of(record, ORDERS, {})
        key, piece = _keyed_piece(row, conventions)
        groups.setdefault(key, []).append((row, piece))
    return [_one_order(group, conventions) for group in groups.values()]


def customer_from(row: Mapping[str, object], currency: str) -> Customer:
    return _keyed_customer(Row.of(row, CUSTOMERS, {}), _live([row], currency))[1]


def _live(rows: Sequence[Mapping[str, object]], currency: str) -> Conventions:
    """Programs write "12.500" with a decimal point. A comma shows that no program wrote it."""
    sums = (str(row.get(name)) for row in rows for name in ("total", "refunded", "balance"))
    has_comma = any("," in text for text in sums)
    return Conventions(ReadOptions(currency=currency, decimal=None if has_comma else "point"))


def _keyed_piece(row: Row, conventions: Conventions) -> tuple[str, Piece | None]:
    """A further item is read later, once its order's currency is known."""
    return order_key(number_of(row)), None if is_further_item(row) else piece_of(row, conventions)


def _one_order(group: list[tuple[Row, Piece | None]], conventions: Conventions) -> Order:
    orders = (piece.order for _, piece in group if piece and piece.order)
    currency = next((order.currency for order in orders), conventions.options.currency)
    return whole_order([piece or piece_of(row, conventions, currency) for row, piece in group])


def _keyed_customer(row: Row, conventions: Conventions) -> tuple[str, Customer]:
    email = row.address("email")
    if email is None:
        raise row.error("email", "it is empty, and a customer needs it.")
    currency, (balance,) = money_in(row, conventions, "balance")
    return email, Customer(email, name_in(row), balance, currency, _further_cells(row))


def _further_cells(row: Row) -> dict[str, str]:
    """The cells that no field takes, under names that a template can use."""
    found = {}
    for column, cell in row.cells.items():
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", column[:200]))
        name = "_".join(re.findall(r"[^\W_]+", spaced.lower()))
        if not name or column in row.columns.values() or isinstance(cell, list):
            continue
        if text := replace(row, columns={name: column}).text(name):
            found[name] = text.removesuffix(" 00:00:00") if isinstance(cell, datetime) else text
    return found


def _one_customer(group: list[tuple[Row, Customer]]) -> Iterable[Customer | Unreadable]:
    stated = [(row, customer) for row, customer in group if customer.balance is not None]
    first = (stated or group)[0][1]
    if len({(customer.balance, customer.currency) for _, customer in stated}) > 1:
        # Either row could be the right one, so neither is taken.
        cause = f"{first.email} is on {len(stated)} rows that differ in balance. Keep one of them."
        return [row.unreadable(cause) for row, _ in stated]
    extra = {name: value for _, it in group for name, value in it.extra.items()}
    unclear = {name for _, it in group for name, value in it.extra.items() if extra[name] != value}
    return [
        replace(
            first,
            name=next((it.name for _, it in group if it.name), None),
            extra={name: value for name, value in extra.items() if name not in unclear},
        )
    ]


def _groups(
    path: Path,
    options: ReadOptions,
    schema: Schema,
    keyed: Callable[[Row, Conventions], tuple[str, T]],
    survey: Survey | None,
) -> Iterator[tuple[list[tuple[Row, T]], Conventions] | Unreadable]:
    """The rows that share a key, wherever they are in the file, in order of first appearance."""
    conventions = Conventions(options)

    def convert(row: Row, settled: Conventions) -> list[tuple[Row, str, T]]:
        nonlocal conventions
        conventions = settled
        if survey:
            survey.add(row)
        return [(row, *keyed(row, settled))]

    # They are sorted in a temporary database, so that memory doesn't grow with the file.
    with open_source(path, options) as source, closing(sqlite3.connect("")) as spool:
        # No later run will come for a cut-off row, so it is reported now.
        rows = read_table(replace(source, fresh=False), schema, convert)
        try:
            spool.execute("CREATE TABLE rows (key TEXT, data BLOB)")
            for item in rows:
                if isinstance(item, Unreadable):
                    yield item
                else:
                    data = pickle.dumps((item[0], item[2]))
                    spool.execute("INSERT INTO rows VALUES (?, ?)", (item[1], data))
            query = "SELECT key, data FROM rows ORDER BY min(rowid) OVER (PARTITION BY key), rowid"
            for _, group in groupby(spool.execute(query), key=lambda stored: stored[0]):
                yield [pickle.loads(data) for _, data in group], conventions
        except sqlite3.OperationalError as error:
            raise ServiceError(f"A temporary file failed: {error}. Free some space.") from None
