"""What approving a ticket would carry out. Checkpoints hold these, so they are plain JSON."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from triage.domain.money import Money


class StepLine(TypedDict):
    """Some or all of one line of an order."""

    sku: str | None
    name: str
    quantity: int


class Step(TypedDict):
    action: str  # a name in `catalog.actions`
    order: str | None
    amount: int | None  # minor units of `currency`
    currency: str | None
    lines: list[StepLine]
    args: dict[str, Any]


class Plan(TypedDict):
    steps: list[Step]  # carried out in this order
    doubts: list[str]  # what the reviewer must check; none if the agent stands behind the plan


def new_step(
    action: str,
    order: str | None = None,
    money: Money | None = None,
    lines: Sequence[StepLine] = (),
    args: Mapping[str, Any] | None = None,
) -> Step:
    return {
        "action": action,
        "order": order,
        "amount": money.minor if money else None,
        "currency": money.currency if money else None,
        "lines": list(lines),
        "args": dict(args or {}),
    }


def anonymous(step: Step) -> Step:
    """Without the goods, and details such as an address, which tell of the customer."""
    return {**step, "lines": [], "args": {}}


def plan_of(step: Step | None) -> Plan | None:
    return {"steps": [step], "doubts": []} if step else None


def money_of(step: Step | None) -> Money | None:
    if step is None or step["amount"] is None or step["currency"] is None:
        return None
    return Money(step["amount"], step["currency"])


def paid_by(steps: Sequence[Step]) -> list[Money]:
    """What the steps pay in all, in each currency."""
    sums: dict[str, int] = {}
    for money in filter(None, map(money_of, steps)):
        sums[money.currency] = sums.get(money.currency, 0) + money.minor
    return [Money(minor, currency) for currency, minor in sums.items()]


def steps_of(plan: Plan | None) -> list[Step]:
    return plan["steps"] if plan else []


def actions_of(plan: Plan | None) -> list[Step]:
    """Its steps apart from `reply`, which only sends the draft."""
    return [step for step in steps_of(plan) if step["action"] != "reply"]


def only_sends_draft(plan: Plan | None) -> bool:
    return bool(steps_of(plan)) and not actions_of(plan)


def line_key(line: Mapping[str, Any]) -> str:
    """Names an item within its order."""
    return str(line["sku"] or line["name"]).casefold()
