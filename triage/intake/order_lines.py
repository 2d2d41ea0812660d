"""The lines and shipments of an order, and what was paid for each line."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate, pairwise

from triage.intake.columns import LINES, SHIPMENTS, column_key
from triage.intake.rows import Row, tidy
from triage.intake.statuses import normal_status
from triage.intake.table import Conventions
from triage.models import Line, Shipment

_NUMBERED = re.compile(r"(?:product|line)?item(\d{1,3})([a-z]*)")  # "Product Item 2 SKU"
_PACKED_START = re.compile(r"[a-z_]{2,20}:[^|]*\|[a-z_]{2,20}:")  # "name:Lamp|quantity:1|…"
_COUNT = re.compile(r"([0-9]{1,6})(?:[.,]0*)?")
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,. \u202f]\d{3}){2,}")
_LARGEST = 10**15


@dataclass(frozen=True)
class Item:
    """A line as its source lists it, before the order's own discount and tax."""

    line: Line
    is_final: bool = False  # the source says what was paid
    is_detailed: bool = True  # False: only a name, which may be a whole list of names


@dataclass(frozen=True)
class Charges:
    """The sums on an order beside its total, in minor units."""

    shipping: int | None = None
    discount: int | None = None
    tax: int | None = None
    subtotal: int | None = None


def minor(row: Row, field: str, conventions: Conventions, currency: str) -> int | None:
    amount = _amount(row, field, conventions, currency)
    return None if amount is None else round(amount)


def items_in(row: Row, conventions: Conventions, currency: str) -> list[Item]:
    nested = [Row.of(record, LINES, {}, row.file, row.line) for record in _nested(row)]
    return [item for it in nested or [row] if (item := _item(it, conventions, currency))]


def shipments_in(row: Row, conventions: Conventions) -> list[Shipment]:
    rows = [Row.of(it, SHIPMENTS, {}) for it in _records(row.get("_shipments"))] or [row]
    found = (
        Shipment(
            tracking(it),
            it.text("_carrier"),
            it.text("_tracking_url"),
            *(
                conventions.optional(conventions.date, it, field)
                for field in ("_shipped_at", "_expected_at", "_delivered_at")
            ),
        )
        for it in rows
    )
    return [shipment for shipment in found if shipment != Shipment()]


def tracking(row: Row) -> str | None:
    listed = row.get("tracking")
    if isinstance(listed, list | tuple):
        return ", ".join(tidy(str(number)) for number in listed if number) or None
    number = row.identifier("tracking")
    # A spreadsheet that takes it for a quantity puts in thousands marks.
    return re.sub(r"\D", "", number) if number and _IN_THOUSANDS.fullmatch(number) else number


def priced(items: list[Item], total: int, charges: Charges) -> tuple[list[Line], int | None]:
    """The lines with the order's discount and tax spread over them, and the shipping paid."""
    lines, shipping = [item.line for item in items], charges.shipping
    listed = [line.paid for line in lines if line.paid is not None]
    goods, tax, discount = sum(listed), charges.tax or 0, charges.discount or 0
    is_undiscounted = charges.subtotal == goods and total in (goods, goods + tax)
    if shipping and shipping == discount and is_undiscounted:
        shipping = 0  # a code for free shipping
    if not goods or len(listed) < len(lines) or any(item.is_final for item in items):
        return lines, shipping
    # Whatever else the total holds, such as a tip or duties, belongs to no line.
    paid = min(total - (shipping or 0), goods + tax - (discount if shipping is None else 0))
    if paid < 0:
        return [replace(line, paid=None) for line in lines], shipping
    # Rounding the running sum makes the shares add up exactly.
    marks = [(2 * part * paid + goods) // (2 * goods) for part in accumulate(listed, initial=0)]
    shares = [end - start for start, end in pairwise(marks)]
    return [replace(line, paid=share) for line, share in zip(lines, shares, strict=True)], shipping


def _item(row: Row, conventions: Conventions, currency: str) -> Item | None:
    def count(field: str) -> int | None:
        return conventions.optional(_count, row, field)

    def amount(field: str) -> Decimal | None:
        return _amount(row, field, conventions, currency)

    listed = row.get("items")
    sku = conventions.optional(Row.identifier, row, "_sku")
    if isinstance(listed, list | tuple):
        names = "; ".join(tidy(str(name)) for name in listed if name)
        return Item(Line(names), is_detailed=False) if names else None
    if not (name := row.text("items") or sku):
        return None
    stated = count("_quantity")
    quantity = 1 if stated is None else stated
    final, price = amount("_paid"), amount("_price")
    paid = amount("_line_total") if final is None else final
    is_countable = stated is not None or row.get("_quantity") is None
    if paid is None and price is not None and is_countable:
        paid = max(Decimal(0), price * quantity - (amount("_line_discount") or 0))
    shipped = count("_shipped")
    if shipped is None:
        stage = normal_status(row.text("_line_status")) or ""
        units = {"shipped": quantity, "delivered": quantity, "pending": 0, "processing": 0}
        shipped = units.get(stage)
    line = Line(
        name,
        quantity,
        sku,
        None if paid is None else round(paid),
        shipped,
        count("_refunded"),
        conventions.optional(Row.identifier, row, "_line_id"),
    )
    is_detailed = stated is not None or line != Line(name) or "_shopify" in row.columns
    return Item(line, final is not None, is_detailed)


def _amount(row: Row, field: str, conventions: Conventions, currency: str) -> Decimal | None:
    """Without its sign, since shops write a discount either way."""
    amount = conventions.optional(conventions.money, row, field, currency)
    return abs(amount) if amount is not None and abs(amount) < _LARGEST else None


def _count(row: Row, field: str) -> int | None:
    if (text := row.text(field)) is None:
        return None
    if not (whole := _COUNT.fullmatch(text)):
        raise row.error(field, f"{text[:40]!r} is not a whole number.")
    return int(whole[1])


def _nested(row: Row) -> Iterator[Mapping[str, object]]:
    """Items that lie within one row: as a list, packed into a cell, or in numbered columns."""
    numbered: dict[int, dict[str, object]] = {}
    for column, number, field in _numbered_columns(tuple(row.cells)):
        cell = row.cells[column]
        for record in _records(cell) or [{field or "name": cell}]:
            numbered.setdefault(number, {}).update(record)
    listed = _records(row.get("_lines")) or _records(row.get("items"))
    yield from listed or (numbered[number] for number in sorted(numbered))


@lru_cache(maxsize=64)
def _numbered_columns(header: tuple[str, ...]) -> list[tuple[str, int, str]]:
    found = ((column, _NUMBERED.fullmatch(column_key(column))) for column in header)
    return [(column, int(parts[1]), parts[2]) for column, parts in found if parts]


def is_item_column(column: str) -> bool:
    return bool(_NUMBERED.fullmatch(column_key(column)))


def _records(cell: object) -> list[Mapping[str, object]]:
    if isinstance(cell, str) and cell.startswith("["):  # as SQL's json_agg writes them
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    if isinstance(cell, str) and _PACKED_START.match(cell):  # as WooCommerce's exporters do
        packed = re.split(rf";(?={re.escape(cell.partition(':')[0])}:)", cell)
        return [dict(pair.partition(":")[::2] for pair in one.split("|")) for one in packed]
    return [it for it in cell if isinstance(it, Mapping)] if isinstance(cell, list | tuple) else []
