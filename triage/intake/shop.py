"""The shop's orders and customers, from a table or from a live source's rows."""

import pickle
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import astuple, fields, replace
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from triage.domain.money import Money, decimals
from triage.errors import BadInput, ServiceError
from triage.intake import amounts
from triage.intake.columns import CUSTOMERS, ORDERS, Schema
from triage.intake.options import ReadOptions
from triage.intake.rows import Row, tidy
from triage.intake.source import open_source
from triage.intake.table import Conventions, read_table
from triage.models import Customer, Order, Unreadable

T = TypeVar("T")

_FULFILMENT = {
    "": "processing",
    "unfulfilled": "processing",
    "pending": "processing",
    "fulfilled": "shipped",
    "partial": "partially shipped",
    "restocked": "cancelled",
}
_UNIT = re.compile(
    r"[(\[（]\s*(?:in )?([^()\[\]（）]{1,5}?)\s*[)\]）]|[ _](?i:(usd|eur|gbp|cad|aud|chf))$"
)
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,. \u202f]\d{3}){2,}")
_MINOR_UNITS = re.compile(r"(?i:(?<![a-z])(cents?|pence|minor)(?![a-z]))|Cents")


def read_orders(path: Path, options: ReadOptions) -> Iterator[Order | Unreadable]:
    for group in _groups(path, options, ORDERS, _keyed_order):
        yield from [group] if isinstance(group, Unreadable) else _one_order(group)


def read_customers(path: Path, options: ReadOptions) -> Iterator[Customer | Unreadable]:
    for group in _groups(path, options, CUSTOMERS, _keyed_customer):
        yield from [group] if isinstance(group, Unreadable) else _one_customer(group)


def order_from(row: Mapping[str, object], currency: str) -> Order:
    return _order(Row.of(row, ORDERS, {}), _live(row, currency))


def customer_from(row: Mapping[str, object], currency: str) -> Customer:
    return _customer(Row.of(row, CUSTOMERS, {}), _live(row, currency))


def _live(row: Mapping[str, object], currency: str) -> Conventions:
    """Programs write "12.500" with a decimal point. A comma shows that no program wrote it."""
    typed = any("," in str(row.get(name)) for name in ("total", "refunded", "balance"))
    return Conventions(ReadOptions(currency=currency, decimal=None if typed else "point"))


def _order(row: Row, conventions: Conventions) -> Order:
    order_id, email = row.identifier("order_id"), row.address("email")
    if order_id is None or email is None:
        raise row.error("email" if order_id else "order_id", "it is empty, and an order needs it.")
    currency, (total, refunded) = _money(row, conventions, "total", "refunded")
    if total is None:
        raise row.error("total", "it holds no amount, and an order needs one.")
    if total < 0:
        raise row.error("total", "it is negative.")
    if refunded is not None and not 0 <= refunded <= total:
        raise row.error("refunded", "it must be from zero up to the order's total.")
    status = row.keyword("status")
    payment = row.keyword("_payment_status")
    if not refunded and {status, payment} & {"refunded", "fully refunded", "fully_refunded"}:
        refunded = total
    if "_line_item" in row.columns:
        cancelled = row.get("_cancelled_at") is not None or payment == "voided"
        status = "cancelled" if cancelled else _FULFILMENT.get(status or "", status)
        if status == "processing" and payment in ("pending", "unpaid", "expired"):
            status = "awaiting payment"
    return Order(
        id=order_id,
        email=email,
        total=total,
        currency=currency,
        status=status,
        refunded=refunded,
        name=_name(row),
        placed_at=conventions.date(row, "placed_at"),
        tracking=_tracking(row),
        items=_listed(row, "items", "; ", row.text),
        payment_id=row.identifier("payment_id"),
    )


def _customer(row: Row, conventions: Conventions) -> Customer:
    email = row.address("email")
    if email is None:
        raise row.error("email", "it is empty, and a customer needs it.")
    currency, (balance,) = _money(row, conventions, "balance")
    return Customer(email, _name(row), balance, currency)


def _tracking(row: Row) -> str | None:
    number = _listed(row, "tracking", ", ", row.identifier)
    # A spreadsheet that takes it for a quantity puts in thousands marks.
    return re.sub(r"\D", "", number) if number and _IN_THOUSANDS.fullmatch(number) else number


def _name(row: Row) -> str | None:
    parts = filter(None, (row.text("_first_name"), row.text("_last_name")))
    contact = row.text("_contact") or "@"
    return row.text("name") or " ".join(parts) or (None if "@" in contact else contact)


def _listed(
    row: Row, field: str, separator: str, read_one: Callable[[str], str | None]
) -> str | None:
    values = row.get(field)
    if not isinstance(values, list | tuple):
        return read_one(field)
    names = (it.get("name") or it.get("title") if isinstance(it, dict) else it for it in values)
    return separator.join(tidy(str(name)) for name in names if name) or None


def _money(row: Row, conventions: Conventions, *names: str) -> tuple[str, list[int | None]]:
    """The row's one currency, and each named field in its minor units."""
    read = {name: found for name in names if (found := conventions.amount(row, name))}
    units = {name: _unit(row.columns[name]) for name in read}
    named = row.text("currency")
    if named and not amounts.is_currency(named):
        raise row.error("currency", f"{named[:40]!r} is not a currency code such as USD or EUR.")
    signs = [named, *(it[1] for it in read.values())]
    signs += [sign for sign, _ in units.values()]
    currency = amounts.currency_of(list(filter(None, signs)), conventions.options.currency.upper())

    def minor(name: str, amount: Decimal) -> int:
        try:
            in_minor_units = units[name][1]
            amount = amount.scaleb(-decimals(currency)) if in_minor_units else amount
            return Money.of(amount, currency).minor
        except BadInput as error:
            raise row.error(name, str(error)) from None

    return currency, [minor(name, read[name][0]) if name in read else None for name in names]


@lru_cache(maxsize=64)
def _unit(column: str) -> tuple[str | None, bool]:
    """The currency that a column's name gives, and whether the name says cents."""
    named = _UNIT.search(column)
    sign = named and (named[1] or named[2])
    return sign if sign and amounts.is_currency(sign) else None, bool(_MINOR_UNITS.search(column))


def _keyed_order(row: Row, conventions: Conventions) -> tuple[str, Order | None]:
    order_id = row.identifier("order_id")
    if order_id and "_line_item" in row.columns and row.get("total") is None:
        return order_id, None  # Shopify fills in the order only on its first row
    order = _order(row, conventions)
    return order.id, order


def _keyed_customer(row: Row, conventions: Conventions) -> tuple[str, Customer]:
    customer = _customer(row, conventions)
    return customer.email, customer


def _one_order(group: list[tuple[Row, Order | None]]) -> Iterable[Order | Unreadable]:
    whole = [(row, order) for row, order in group if order]
    if not whole:
        return [group[0][0].unreadable("The order has no readable row with its total.")]
    first = whole[0][1]
    for _, other in whole[1:]:
        if other != first:
            pairs = zip(fields(Order), astuple(first), astuple(other), strict=True)
            differing = ", ".join(field.name for field, one, two in pairs if one != two)
            return _conflict([row for row, _ in whole], f"Order {first.id}", differing)
    items = "; ".join(filter(None, (row.text("_line_item") for row, _ in group)))
    return [replace(first, items=items) if items else first]


def _one_customer(group: list[tuple[Row, Customer]]) -> Iterable[Customer | Unreadable]:
    stated = [(row, customer) for row, customer in group if customer.balance is not None]
    first = (stated or group)[0][1]
    if len({(customer.balance, customer.currency) for _, customer in stated}) > 1:
        return _conflict([row for row, _ in stated], first.email, "balance")
    return [replace(first, name=next((it.name for _, it in group if it.name), None))]


def _conflict(rows: list[Row], what: str, differing: str) -> list[Unreadable]:
    """Either row could be the right one, so neither is taken."""
    cause = f"{what} is on {len(rows)} rows that differ in {differing}. Keep one of them."
    return [row.unreadable(cause) for row in rows]


def _groups(
    path: Path,
    options: ReadOptions,
    schema: Schema,
    keyed: Callable[[Row, Conventions], tuple[str, T]],
) -> Iterator[list[tuple[Row, T]] | Unreadable]:
    """The rows that share a key, wherever they are in the file, in order of first appearance."""
    # They are sorted in a temporary database, so that memory doesn't grow with the file.
    with open_source(path, options) as source, closing(sqlite3.connect("")) as spool:
        # No later run will come for a cut-off row, so it is reported now.
        rows = read_table(
            replace(source, fresh=False), schema, lambda row, how: [(row, *keyed(row, how))]
        )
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
                yield [pickle.loads(data) for _, data in group]
        except sqlite3.OperationalError as error:
            raise ServiceError(f"A temporary file failed: {error}. Free some space.") from None
