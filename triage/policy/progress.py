"""How far an order has come, whatever words the shop's data has for it."""

from typing import Literal

from triage.domain.orders import OrderFacts

Progress = Literal[
    "unpaid", "on hold", "backordered", "processing", "partly shipped", "shipped", "ready",
    "completed", "delivered", "cancelled", "refunded",
]  # fmt: skip

DELIVERED = frozenset({"delivered", "completed", "complete", "received", "collected"})
SHIPPED = frozenset({"shipped", "fulfilled", "dispatched", "in transit", "in_transit", "sent"})
CANCELLED = frozenset({"cancelled", "canceled", "voided", "refunded", "returned"})
UNPAID = frozenset({"awaiting payment", "pending payment", "unpaid", "failed"})
NOT_SHIPPED = ("unpaid", "on hold", "backordered", "processing")
HAS_LEFT = ("partly shipped", "shipped", "completed", "delivered")

_STATUSES: dict[Progress, str] = {
    "unpaid": "awaiting payment, pending payment, unpaid",
    "on hold": "on hold, on-hold",
    "backordered": "backordered, backorder, back order, pre order, preorder, pre ordered",
    "processing": """processing, pending, paid, open, new, placed, confirmed, accepted, unfulfilled,
        in progress, preparing, picking, packing, packed, ready to ship, in production""",
    "partly shipped": "partially shipped, partial, partially fulfilled",
    "shipped": ", ".join([*SHIPPED, "out for delivery", "on its way"]),
    "ready": "ready for pickup, ready for collection, awaiting pickup",
    "completed": "completed, complete",
    "delivered": "delivered, received, collected, picked up",
    "cancelled": "cancelled, canceled, voided",
    "refunded": "refunded",
}
_BY_STATUS = {name.strip(): key for key, names in _STATUSES.items() for name in names.split(",")}


def progress(order: OrderFacts) -> Progress | None:
    """None if the status is one that only a person can explain."""
    if order["cancelled_here"] == "done":
        return "cancelled"
    status, shipments = order["status"], order.get("shipments", [])
    reached = _BY_STATUS.get(status or "")
    # Some statuses are about the money, and WooCommerce says "completed" on shipping.
    says_little = status in (None, "paid", "partially refunded") or reached == "completed"
    if says_little and (order["tracking"] or shipment_time(order, "shipped_at")):
        reached = "shipped"
    if reached in NOT_SHIPPED and 0 < order["total"] <= order["shop_refunded"]:
        return "refunded"
    lines = order.get("lines", [])
    if reached in ("processing", "shipped") and any(line["shipped"] for line in lines):
        is_short = any(
            line["shipped"] is not None
            and line["shipped"] + (line["refunded"] or 0) < line["quantity"]
            for line in lines
        )
        reached = "partly shipped" if is_short and reached == "processing" else "shipped"
    if reached == "shipped" and shipments and all(one["delivered_at"] for one in shipments):
        return "delivered"
    return reached


def shipment_time(order: OrderFacts, key: Literal["shipped_at", "delivered_at"]) -> str | None:
    """Of the order's latest parcel."""
    return max(
        filter(None, (shipment[key] for shipment in order.get("shipments", []))), default=None
    )
