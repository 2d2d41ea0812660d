"""Counts and prices the items of an order, given the refunds in the ledger."""

from collections.abc import Sequence

from triage.domain.money import Money
from triage.domain.orders import LineFacts, OrderFacts, order_key
from triage.domain.plans import StepLine, line_key
from triage.models import Action

AnyLine = LineFacts | StepLine


def is_same_item(one: AnyLine, other: AnyLine) -> bool:
    """A later export may give SKUs where an earlier one had only names."""
    if one["sku"] and other["sku"]:
        return line_key(one) == line_key(other)
    return one["name"].casefold() == other["name"].casefold()


def units(line: AnyLine, among: Sequence[AnyLine]) -> int:
    return sum(one["quantity"] for one in among if is_same_item(line, one))


def units_bought(line: AnyLine, order: OrderFacts) -> int:
    return units(line, order.get("lines", []))


def units_refunded(line: AnyLine, order: OrderFacts, ledger: Sequence[Action]) -> int:
    """By the shop and here together. The shop's count may or may not include ours yet."""
    ours = unshown = 0
    for action in ledger:
        if action.action == "refund" and order_key(action.order or "") == order_key(order["id"]):
            count = units(line, action.lines)
            ours += count
            unshown += count if (action.amount or 0) <= order["unshown"] else 0
    shop = sum(one["refunded"] or 0 for one in order.get("lines", []) if is_same_item(line, one))
    return max(ours, shop + unshown)


def price_of(
    lines: Sequence[StepLine], order: OrderFacts, ledger: Sequence[Action]
) -> Money | None:
    """What was paid for them, if that is known. A line's units add up to exactly its price."""
    total, all_lines = 0, order.get("lines", [])
    for line in lines:
        prices = [one["paid"] for one in all_lines if is_same_item(line, one)]
        if prices == [None] and len(all_lines) == 1:
            prices = [order["total"] - (order.get("shipping") or 0)]
        if not prices or None in prices:
            return None
        paid, bought = sum(filter(None, prices)), max(units_bought(line, order), 1)
        gone = units_refunded(line, order, ledger)
        total += paid * (gone + line["quantity"]) // bought - paid * gone // bought
    return Money(total, order["currency"]) if lines else None
