"""An order from its rows: one for the whole order, or one for each item."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from triage.domain.money import Money, decimals
from triage.errors import BadInput
from triage.intake import amounts, order_lines
from triage.intake.order_lines import Charges, Item
from triage.intake.rows import Row
from triage.intake.statuses import normal_status
from triage.intake.table import Conventions
from triage.models import Order, Shipment

_STRIPE_PAYMENT = re.compile(r"(ch|py|pi)_\w{8,}")
_NAMED_ORDER = re.compile(r"\border\s+(?:no\.?\s*)?(#?[\w-]*\d[\w-]*)", re.IGNORECASE)
_HASHED = re.compile(r"#[\w-]{0,20}\d[\w-]{0,20}")
_ADDRESS_PARTS = ("_street", "_street2", "_city", "_region", "_postcode", "_country")
# What the rows of one order must agree on, where they say anything.
_SHARED = (
    "email", "total", "currency", "status", "refunded", "name", "placed_at", "payment_id",
    "address", "source_id",
)  # fmt: skip
_IDS = ("source_id", "payment_id")
_STAGES = {"processing", "shipped", "delivered"}


@dataclass(frozen=True)
class Piece:
    """What one row says of an order."""

    id: str
    order: Order | None  # None: a further item, on a row that doesn't repeat the order
    items: list[Item]
    shipments: list[Shipment]
    charges: Charges
    has_total: bool = True  # False: the table has only the items' own totals


def piece_of(row: Row, conventions: Conventions, currency: str | None = None) -> Piece:
    """`currency` is the order's, for a row that doesn't repeat it."""
    order_id = number_of(row)
    has_total = "total" in row.columns or "_line_total" not in row.columns
    order = None
    if currency is None:
        order = _order(row, order_id, conventions, "total" if has_total else "_line_total")
        currency = order.currency
    fields = ("shipping", "_discount", "_tax", "_subtotal")
    return Piece(
        order_id,
        order,
        order_lines.items_in(row, conventions, currency),
        order_lines.shipments_in(row, conventions),
        Charges(*(order_lines.minor(row, field, conventions, currency) for field in fields)),
        has_total,
    )


def is_further_item(row: Row) -> bool:
    """Shopify and others fill in the order only on its first row."""
    is_blank = row.get("total") is None and ("total" in row.columns or not row.get("email"))
    return is_blank and bool(row.get("items") or row.get("_sku"))


def number_of(row: Row) -> str:
    """The id that the customer knows."""
    order_id = _order_name(row) or row.identifier("order_id") or row.identifier("_source_id")
    if order_id is None:
        raise row.error("order_id", "it is empty, and an order needs it.")
    named = _STRIPE_PAYMENT.fullmatch(order_id) and _NAMED_ORDER.search(row.words("_description"))
    return named[1] if named else order_id


def _order_name(row: Row) -> str | None:
    """Beside a bare id, a name such as "#1001" is the order's, as in Shopify's data."""
    name = row.get("name")
    has_only_id = row.columns.get("order_id") == row.columns.get("_source_id")
    return name if has_only_id and isinstance(name, str) and _HASHED.fullmatch(name) else None


def whole_order(pieces: Sequence[Piece]) -> Order:
    """Raises BadInput if the rows disagree: either could be right, so neither is taken."""
    # A payment that failed and was then made again is no second order.
    if any(it.order and it.order.status != "failed" for it in pieces):
        pieces = [it for it in pieces if not it.order or it.order.status != "failed"]
    heads = [it.order for it in pieces if it.order]
    if not heads:
        raise BadInput("The order has no readable row with its total.")
    first = next(it for it in pieces if it.order)
    items = [item for it in pieces for item in it.items]
    charges = first.charges
    order = heads[0]
    if len(heads) > 1 or not first.has_total:
        items, order = _merged(pieces, heads, items, charges)
    lines, shipping = order_lines.priced(items, order.total, charges)
    shipments = tuple(dict.fromkeys(one for it in pieces for one in it.shipments))
    numbers = dict.fromkeys(one.tracking for one in shipments if one.tracking)
    is_listed = len(numbers) > 1 or not order.tracking
    return replace(
        order,
        items="; ".join(line.name for line in lines) or None,
        lines=tuple(lines) if any(item.is_detailed for item in items) else (),
        shipping=shipping,
        # A bare tracking number is on the order already.
        shipments=shipments if any(it != Shipment(it.tracking) for it in shipments) else (),
        tracking=(", ".join(numbers) or None) if is_listed else order.tracking,
    )


def _merged(
    pieces: Sequence[Piece], heads: list[Order], items: list[Item], charges: Charges
) -> tuple[list[Item], Order]:
    """The items and the order, from rows that each repeat the order."""
    values = {name: {getattr(it, name) for it in heads} - {None} for name in _SHARED}
    distinct = list(dict.fromkeys(items))
    is_itemised = len(distinct) > 1 or not pieces[0].has_total
    sums = [(it.order.total, [one.line.paid for one in it.items]) for it in pieces if it.order]
    if not pieces[0].has_total or (is_itemised and all([it] == paid for it, paid in sums)):
        # Each row's total is its own item's.
        goods = sum(item.line.paid or 0 for item in items)
        values["total"] = {max(0, goods + (charges.shipping or 0) - (charges.discount or 0))}
    elif sum(it.line.paid or 0 for it in items) > heads[0].total + (charges.discount or 0) or any(
        item.line.paid is None for item in items
    ):
        items = distinct  # rows that were pasted twice
    if is_itemised and len(values["status"]) > 1 and values["status"] <= _STAGES:
        values["status"] = {"partially shipped" if "processing" in values["status"] else "shipped"}
    # Ids that differ from item to item are the rows' own, and not the order's.
    values |= {name: {None} for name in _IDS if is_itemised and len(values[name]) > 1}
    if differing := ", ".join(name for name, found in values.items() if len(found) > 1):
        remedy = "Repeat the order's own values on each." if is_itemised else "Keep one of them."
        raise BadInput(
            f"Order {heads[0].id} is on {len(heads)} rows that differ in {differing}. {remedy}"
        )
    agreed = {name: found.pop() for name, found in values.items() if found}
    return items, replace(heads[0], **agreed)


def _order(row: Row, order_id: str, conventions: Conventions, total_field: str) -> Order:
    email = row.address("email")
    if email is None:
        raise row.error("email", "it is empty, and an order needs it.")
    currency, (total, refunded) = money_in(row, conventions, total_field, "refunded")
    if total is None:
        raise row.error(total_field, "it holds no amount, and an order needs one.")
    if total < 0:
        raise row.error(total_field, "it is negative.")
    refunded = refunded and abs(refunded)  # WooCommerce writes it with a minus
    if refunded and refunded > total and total_field == "total":
        raise row.error("refunded", "it must be from zero up to the order's total.")
    status, payment = (normal_status(row.text(field)) for field in ("status", "_payment_status"))
    if not refunded and "refunded" in (status, payment):
        refunded = total
    own_ids = [conventions.optional(Row.identifier, row, it) for it in ("order_id", "_source_id")]
    charge = next((it for it in own_ids if it and _STRIPE_PAYMENT.fullmatch(it)), None)
    return Order(
        id=order_id,
        email=email,
        total=total,
        currency=currency,
        status=_status(row, status, payment),
        refunded=refunded,
        name=None if _order_name(row) else name_in(row),
        placed_at=conventions.date(row, "placed_at"),
        tracking=order_lines.tracking(row),
        payment_id=row.identifier("payment_id") or charge,
        address=_address(row),
        refunded_at=conventions.optional(conventions.date, row, "_refunded_at"),
        source_id=next((it for it in own_ids if it and it != order_id), None),
    )


def _status(row: Row, status: str | None, payment: str | None) -> str | None:
    if row.get("_cancelled_at") is not None or payment == "cancelled":
        return "cancelled"
    if "_shopify" in row.columns and status in (None, "pending"):
        status = "processing"
    if status == "processing" and payment in ("pending", "awaiting payment", "expired"):
        return "awaiting payment"
    return status


def _address(row: Row) -> str | None:
    def part(field: str) -> str:
        return " ".join((row.text(field) or "").removeprefix("'").replace("\n", ", ").split())

    street, *rest = map(part, _ADDRESS_PARTS)
    street = street or part("address")
    return ", ".join(filter(None, [street, *rest])) if street else None


def name_in(row: Row) -> str | None:
    parts = filter(None, (row.text("_first_name"), row.text("_last_name")))
    contact = row.text("_contact") or "@"
    return row.text("name") or " ".join(parts) or (None if "@" in contact else contact)


def money_in(row: Row, conventions: Conventions, *names: str) -> tuple[str, list[int | None]]:
    """The row's one currency, and each named field in its minor units."""
    read = {name: found for name in names if (found := conventions.amount(row, name))}
    units = {name: amounts.column_unit(row.columns[name]) for name in read}
    named = row.text("currency")
    if named and not amounts.is_currency(named):
        raise row.error("currency", f"{named[:40]!r} is not a currency code such as USD or EUR.")
    signs = [named, *(it[1] for it in read.values()), *(sign for sign, _ in units.values())]
    currency = amounts.currency_of(list(filter(None, signs)), conventions.options.currency.upper())

    def minor(name: str) -> int:
        amount = read[name][0]
        try:
            amount = amount.scaleb(-decimals(currency)) if units[name][1] else amount
            return Money.of(amount, currency).minor
        except BadInput as error:
            raise row.error(name, str(error)) from None

    return currency, [minor(name) if name in read else None for name in names]
