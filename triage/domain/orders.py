"""What is left on an order, given the shop's own figure and the refunds made here."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, NotRequired, TypedDict, cast

from triage.domain.money import Money
from triage.domain.plans import Step
from triage.models import Line, Order

_MOST_COMBINED = 12


class LineFacts(TypedDict):
    """A `Line` as plain JSON."""

    name: str
    quantity: int
    sku: str | None
    paid: int | None
    shipped: int | None
    refunded: int | None
    id: str | None


class ShipmentFacts(TypedDict):
    """A `Shipment` as plain JSON."""

    tracking: str | None
    carrier: str | None
    url: str | None
    shipped_at: str | None
    expected_at: str | None
    delivered_at: str | None


class OrderFacts(TypedDict):
    """An order as the shop's data and the ledger show it together, in minor units."""

    id: str
    status: str | None
    currency: str
    total: int
    left: int  # what may still be refunded
    shop_refunded: int
    approved_here: int  # in the ledger and not confirmed by a provider
    pending_here: int  # the part of that which a provider may yet refuse
    sent_here: int
    unshown: int  # refunded here, and not yet in the shop's figure
    unclear: bool  # whether the shop's figure includes ours can't be told
    cancelled_here: str | None  # the status of a cancellation in the ledger
    name: str | None
    placed_at: str | None
    tracking: str | None
    items: str | None
    # Threads that were paused in format 1 lack these.
    lines: NotRequired[list[LineFacts]]
    shipping: NotRequired[int | None]
    address: NotRequired[str | None]
    shipments: NotRequired[list[ShipmentFacts]]
    refunded_at: NotRequired[str | None]  # the shop's latest refund
    refund_approved_at: NotRequired[str | None]  # the latest one here
    resent_here: NotRequired[bool]  # a replacement or an exchange was approved
    confirmation: NotRequired[str | None]
    is_unpaid: NotRequired[bool]


class Entry(NamedTuple):
    """An action in the ledger that has not failed."""

    action: str
    amount: int
    status: str
    shop_refunded: int  # the shop's figure when it was approved
    currency: str | None = None
    at: str | None = None  # when it was approved
    key: str = ""


def order_key(order_id: str) -> str:
    """Exports of one shop write an id with and without `#`, and in either case."""
    return order_id.strip().lstrip("#").casefold()


def order_named(order_id: str | None, among: Sequence[OrderFacts]) -> OrderFacts | None:
    return next((one for one in among if order_key(one["id"]) == order_key(order_id or "")), None)


def facts(order: Order, entries: Sequence[Entry]) -> OrderFacts:
    shop = order.refunded or 0
    refunds = [entry for entry in entries if entry.action == "refund"]
    ours = sum(entry.amount for entry in refunds)
    shown = sum(entry.amount for entry in _shown(refunds, shop))
    rise = shop - refunds[0].shop_refunded if refunds else 0
    sent = sum(entry.amount for entry in refunds if entry.status == "done")
    is_comparable = all(entry.currency in (None, order.currency) for entry in refunds)
    return {
        "id": order.id,
        "status": order.status,
        "currency": order.currency,
        "total": order.total,
        "left": max(0, order.total - shop - (ours - shown)) if is_comparable else 0,
        "shop_refunded": shop,
        "approved_here": ours - sent,
        "pending_here": sum(entry.amount for entry in refunds if entry.status == "pending"),
        "sent_here": sent,
        "unshown": ours - shown,
        "unclear": rise > shown or not is_comparable,
        "cancelled_here": next((e.status for e in entries if e.action == "cancel_order"), None),
        "refund_approved_at": refunds[-1].at if refunds else None,
        "resent_here": any(entry.action in ("replace", "exchange") for entry in entries),
        "name": order.name,
        "placed_at": order.placed_at,
        "tracking": order.tracking,
        "items": order.items,
        "lines": [cast(LineFacts, {**vars(line)}) for line in lines_of(order)],
        "shipping": order.shipping,
        "address": order.address,
        "refunded_at": order.refunded_at,
        "confirmation": order.confirmation,
        "is_unpaid": order.is_unpaid,
        "shipments": [cast(ShipmentFacts, {**vars(shipment)}) for shipment in order.shipments],
    }


def shown_refunds(order: Order, entries: Sequence[Entry]) -> list[Entry]:
    """Those of ours that the shop's figure holds, if it has risen by exactly them."""
    refunds = [entry for entry in entries if entry.action == "refund"]
    return [] if facts(order, entries)["unclear"] else [*_shown(refunds, order.refunded or 0)]


def lines_of(order: Order) -> Sequence[Line]:
    """A source that only names the items gives lines with no price."""
    names = (name.strip() for name in (order.items or "").split(";"))
    return order.lines or [Line(name) for name in names if name]


def without(order: OrderFacts, step: Step, *, was_pending: bool) -> OrderFacts:
    """The order once a step that was approved has been refused or voided."""
    if order_key(step["order"] or "") != order_key(order["id"]):
        return order
    if step["action"] == "cancel_order":
        return {**order, "cancelled_here": None}
    refund = min(step["amount"] or 0, order["approved_here"], order["unshown"])
    return {
        **order,
        "left": order["left"] + refund,
        "approved_here": order["approved_here"] - refund,
        "pending_here": order["pending_here"] - (refund if was_pending else 0),
        "unshown": order["unshown"] - refund,
    }


def overlap_note(order: OrderFacts) -> str:
    shop = Money(order["shop_refunded"], order["currency"])
    ours = Money(order["approved_here"] + order["sent_here"], order["currency"])
    return (
        f"The shop's data shows {shop} refunded on {order['id']}, and {ours} was refunded here. "
        "It is unclear whether they overlap."
    )


def _shown(refunds: Sequence[Entry], shop: int) -> Sequence[Entry]:
    """The most of our refunds that the shop's figure has risen enough to hold, each one whole."""
    refunds = [entry for entry in refunds if entry.status != "pending"]
    if len(refunds) > _MOST_COMBINED:
        choices = [tuple(refunds[:size]) for size in range(len(refunds) + 1)]
    else:
        choices = [some for size in range(len(refunds) + 1) for some in combinations(refunds, size)]
    return max(
        (some for some in choices if _needs(some) <= shop),
        key=lambda some: (sum(e.amount for e in some), sum(e.status == "done" for e in some)),
    )


def _needs(refunds: Sequence[Entry]) -> int:
    figure = 0
    for entry in refunds:
        figure = max(figure, entry.shop_refunded) + entry.amount
    return figure
