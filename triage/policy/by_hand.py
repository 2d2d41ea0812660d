"""Work that an approved step leaves for a person, which no step of its own covers."""

from collections.abc import Sequence

from triage.domain.orders import OrderFacts, order_named
from triage.domain.plans import Step
from triage.policy.lines import units
from triage.policy.planning.mail import has_left, is_open


def by_hand(
    step: Step, plan: Sequence[Step], orders: Sequence[OrderFacts], intent: str | None
) -> str | None:
    """Goods that are refunded before they leave would be sent for nothing."""
    order = order_named(step["order"], orders)
    is_stopped = any(
        one["action"] == "cancel_order" and one["order"] == step["order"] for one in plan
    )
    if step["action"] != "refund" or not order or not is_open(order) or is_stopped:
        return None
    gone = has_left(order)
    is_here = gone is False or (gone is None and intent in ("cancel_order", "change_order"))
    if not step["lines"]:
        is_whole = step["amount"] == order["left"] and bool(order.get("lines"))
        return f"keep {order['id']} from being shipped" if is_here and is_whole else None
    is_here |= any(
        line["shipped"] == 0 and units(line, step["lines"]) for line in order.get("lines", [])
    )
    return f"take the refunded goods off {order['id']} before they ship" if is_here else None
