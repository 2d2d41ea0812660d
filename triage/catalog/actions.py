"""The actions that a step of a plan can name."""

from collections.abc import Sequence
from dataclasses import dataclass

from triage.catalog.intents import RISKY, intent_named
from triage.domain.plans import Step, StepLine, money_of


@dataclass(frozen=True)
class ActionType:
    name: str
    description: str  # for the reviewer; may hold {money}, {order}, {lines} and its `args`
    cue: str | None = None  # the entry of each language's plans.toml with the words for it
    template: str = "other_step"  # words the reply once it is approved or done
    needs_order: bool = False
    moves_money: bool = False
    needs_lines: bool = False
    before_shipping: bool = False  # too late once the goods have left
    args: tuple[str, ...] = ()  # that it can't do without
    optional_args: tuple[str, ...] = ()


_ACTIONS = (
    ActionType(
        "refund",
        "refund {money} on {order}",
        cue="refund",
        template="approved",
        needs_order=True,
        moves_money=True,
    ),
    ActionType(
        "cancel_order",
        "cancel order {order}",
        cue="cancel",
        template="approved",
        needs_order=True,
        before_shipping=True,
    ),
    ActionType(
        "change_address",
        "send {order} to {address}",
        cue="address",
        template="change_address",
        needs_order=True,
        before_shipping=True,
        args=("address",),
    ),
    ActionType(
        "change_items",
        "change {lines} on {order} to {to}",
        cue="swap",
        template="change_items",
        needs_order=True,
        needs_lines=True,
        before_shipping=True,
        args=("to",),
    ),
    ActionType(
        "return",
        "take back {lines} of {order}",
        cue="return",
        template="return",
        needs_order=True,
        needs_lines=True,
    ),
    ActionType(
        "exchange",
        "exchange {lines} of {order} for {to}",
        cue="swap",
        template="exchange",
        needs_order=True,
        needs_lines=True,
        args=("to",),
    ),
    ActionType(
        "replace",
        "replace {lines} of {order}",
        cue="replace",
        template="replace",
        needs_order=True,
        needs_lines=True,
    ),
    ActionType(
        "cancel_subscription",
        "cancel the subscription",
        cue="cancel",
        template="approved",
        optional_args=("when", "subscription"),
    ),
    ActionType("reply", "send the draft"),
)
ACTIONS = {action.name: action for action in _ACTIONS}
# The intents whose actions need an order.
ON_ORDERS = {
    intent
    for intent in RISKY
    if any(ACTIONS[name].needs_order for name in intent_named(intent).actions.values())
}


def action_named(name: str) -> ActionType:
    """Any other name is a shop's own procedure, which needs no order and moves no money."""
    return ACTIONS.get(name) or ActionType(name, name.replace("_", " "))


def action_for(intent: str | None) -> ActionType | None:
    return ACTIONS.get(intent_named(intent).actions.get(None, ""))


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
