"""The actions that a step of a plan can name."""

from collections.abc import Sequence
from dataclasses import dataclass

from triage.catalog.intents import intent_named
from triage.domain.plans import Step, StepLine, money_of


@dataclass(frozen=True)
class ActionType:
    name: str
    description: str  # for the reviewer; may hold {money}, {order}, {lines} and its `args`
    needs_order: bool = False
    moves_money: bool = False
    cancels: str | None = None  # what it ends, as in "They also ask to cancel the order"
    needs_lines: bool = False
    before_shipping: bool = False  # too late once the goods have left
    args: tuple[str, ...] = ()  # that it can't do without
    optional_args: tuple[str, ...] = ()


_ACTIONS = (
    ActionType("refund", "refund {money} on {order}", needs_order=True, moves_money=True),
    ActionType(
        "cancel_order",
        "cancel order {order}",
        needs_order=True,
        cancels="the order",
        before_shipping=True,
    ),
    ActionType(
        "change_address",
        "send {order} to {address}",
        needs_order=True,
        before_shipping=True,
        args=("address",),
    ),
    ActionType(
        "change_items",
        "change {lines} on {order} to {to}",
        needs_order=True,
        needs_lines=True,
        before_shipping=True,
        args=("to",),
    ),
    ActionType("return", "take back {lines} of {order}", needs_order=True, needs_lines=True),
    ActionType(
        "exchange",
        "exchange {lines} of {order} for {to}",
        needs_order=True,
        needs_lines=True,
        args=("to",),
    ),
    ActionType("replace", "replace {lines} of {order}", needs_order=True, needs_lines=True),
    ActionType(
        "cancel_subscription",
        "cancel the subscription",
        cancels="their subscription",
        optional_args=("when", "subscription"),
    ),
    ActionType("reply", "send the draft"),
)
ACTIONS = {action.name: action for action in _ACTIONS}


def action_named(name: str) -> ActionType:
    """Any other name is a shop's own procedure, which needs no order and moves no money."""
    return ACTIONS.get(name) or ActionType(name, name.replace("_", " "))


def action_for(intent: str | None) -> ActionType | None:
    return ACTIONS.get(intent_named(intent).action or "")


def describe_lines(lines: Sequence[StepLine]) -> str:
    return ", ".join(f"{line['quantity']} x {line['name']}" for line in lines)


def describe(step: Step) -> str:
    action, lines = action_named(step["action"]), describe_lines(step["lines"])
    needed = {name: step["args"].get(name) or "(not given)" for name in action.args}
    said = action.description.format(
        money=money_of(step) or "(sum not known)",
        order=step["order"],
        lines=lines or "the items",
        **needed,
    )
    if lines and not action.needs_lines:
        said += f" for {lines}"
    rest = ", ".join(f"{name}: {v}" for name, v in step["args"].items() if name not in needed)
    return f"{said} ({rest})" if rest else said


def describe_all(steps: Sequence[Step]) -> str:
    return ", then ".join(map(describe, steps))
