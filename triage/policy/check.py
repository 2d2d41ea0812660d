"""What stands in the way of a plan. It is checked when it is proposed, and again when approved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from triage.catalog.actions import action_named, describe
from triage.domain.money import Money
from triage.domain.orders import OrderFacts, order_key
from triage.domain.plans import Plan, Step, line_key, money_of
from triage.models import Action
from triage.policy.lines import is_same_item, units, units_bought, units_refunded
from triage.policy.progress import CANCELLED, DELIVERED, SHIPPED


@dataclass(frozen=True)
class Problem:
    """A `stop` can never be approved. A `doubt` or a `fact` refuses an approval only if it is
    new since the proposal, and of those two only a doubt is shown with the proposal."""

    weight: Literal["stop", "doubt", "fact"]
    about: tuple[str, ...]  # the same for as long as the problem is
    text: str
    size: int = 0  # a problem that has grown counts as new
    remedy: str = ""


def check(plan: Plan, orders: Sequence[OrderFacts], ledger: Sequence[Action] = ()) -> list[Problem]:
    """`ledger` is what was approved for this customer, and has not failed."""
    by_key = {order_key(order["id"]): order for order in orders}
    problems: list[Problem] = []
    for number, step in enumerate(plan["steps"]):
        key = _order_of(step)
        approved = [action for action in ledger if order_key(action.order or "") == key]
        problems += _repeats(step, approved)
        if order := by_key.get(key):
            problems += _too_late(step, order)
            problems += _not_bought(step, order)
            if step["action"] == "refund":
                so_far = [
                    one
                    for one in plan["steps"][: number + 1]
                    if one["action"] == "refund" and _order_of(one) == key
                ]
                problems += _too_much(so_far, order)
                problems += _refunded_lines(so_far, order, approved)
    return list(dict.fromkeys(problems))


def new_since(before: Sequence[Problem], now: Sequence[Problem]) -> list[Problem]:
    sizes = {problem.about: problem.size for problem in before}
    return [problem for problem in now if problem.size > sizes.get(problem.about, -1)]


def _order_of(step: Step) -> str:
    return order_key(step["order"] or "")


def _repeats(step: Step, approved: Sequence[Action]) -> Iterator[Problem]:
    for earlier in approved:
        shares_lines = any(is_same_item(a, b) for a in step["lines"] for b in earlier.lines)
        is_same = earlier.action == step["action"] and not (step["lines"] and earlier.lines)
        if is_same and earlier.action == "refund":
            is_same = earlier.amount == step["amount"]
        if is_same or shares_lines:
            is_expected = (earlier.action, step["action"]) == ("return", "refund")
            yield Problem(
                "fact" if is_expected else "doubt",
                ("approved", earlier.key),
                f"Already approved on {earlier.ticket} by {earlier.by}: "
                f"{describe(earlier.as_step())}.",
            )


def _too_late(step: Step, order: OrderFacts) -> Iterator[Problem]:
    action, name, status = action_named(step["action"]), order["id"], order["status"]
    sent = [
        line
        for line in order.get("lines", [])
        if line["shipped"] and (not step["lines"] or units(line, step["lines"]))
    ]
    weight: Literal["doubt", "fact"] = "doubt" if action.before_shipping else "fact"
    if status in SHIPPED | DELIVERED:
        yield Problem(weight, ("shipped", name), f"{name} is already {status}.")
    elif sent:
        yield Problem(weight, ("shipped", name), f"{sent[0]['name']} of {name} has shipped.")
    weight = "fact" if action.moves_money else "doubt"
    if status in CANCELLED or order["cancelled_here"]:
        said = f"{name} is already {status}."
        said = said if status in CANCELLED else f"The cancellation of {name} was already approved."
        yield Problem(weight, ("cancelled", name), said)
    if refunded := order["total"] - order["left"]:
        money = Money(refunded, order["currency"])
        yield Problem("fact", ("refunded", name), f"{money} has been refunded on {name}.", refunded)


def _not_bought(step: Step, order: OrderFacts) -> Iterator[Problem]:
    for line in step["lines"] if order.get("lines") else ():
        wanted, bought = units(line, step["lines"]), units_bought(line, order)
        if wanted > bought:
            yield Problem(
                "stop",
                ("bought", order["id"], line_key(line)),
                f"{order['id']} has {bought} of {line['name']}, not {wanted}.",
                remedy="choose the items with --line",
            )


def _too_much(refunds: Sequence[Step], order: OrderFacts) -> Iterator[Problem]:
    name, left = order["id"], Money(order["left"], order["currency"])
    amounts = [money for money in map(money_of, refunds) if money]
    total = Money(sum(money.minor for money in amounts), left.currency)
    if any(money.currency != left.currency for money in amounts):
        said = f"{name} is now in {left.currency}."
        yield Problem("stop", ("currency", name), said, remedy="give the refund with --amount")
    elif total.minor > left.minor:
        yield Problem(
            "stop",
            ("left", name),
            f"{total} is more than the {left} left to refund on {name}.",
            remedy=f"use --amount {left.amount} or less"
            if left.minor
            else "use --reply or --close",
        )


def _refunded_lines(
    refunds: Sequence[Step], order: OrderFacts, approved: Sequence[Action]
) -> Iterator[Problem]:
    for line in order.get("lines", []):
        wanted = sum(units(line, step["lines"]) for step in refunds)
        bought, gone = units_bought(line, order), units_refunded(line, order, approved)
        if wanted and wanted + gone > bought:
            yield Problem(
                "stop",
                ("line", order["id"], line_key(line)),
                f"{line['name']} on {order['id']}: {bought} bought and {min(gone, bought)} already "
                f"refunded, so {wanted} more can't be.",
                remedy="choose other items with --line, or use --reply or --close",
            )
