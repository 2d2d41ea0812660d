"""The actions that a step of a plan can name."""

from dataclasses import dataclass

from triage.catalog.intents import intent_named
from triage.domain.plans import Step, money_of


@dataclass(frozen=True)
class ActionType:
    name: str
    description: str  # for the reviewer; may hold {money} and {order}
    needs_order: bool = False
    moves_money: bool = False
    cancels: str | None = None  # what it ends, as in "They also ask to cancel the order"


_ACTIONS = (
    ActionType("refund", "refund {money} on {order}", needs_order=True, moves_money=True),
    ActionType("cancel_order", "cancel order {order}", needs_order=True, cancels="the order"),
    ActionType("cancel_subscription", "cancel the subscription", cancels="their subscription"),
    ActionType("reply", "send the draft"),
)
ACTIONS = {action.name: action for action in _ACTIONS}


def action_for(intent: str | None) -> ActionType | None:
    return ACTIONS.get(intent_named(intent).action or "")


def describe(step: Step) -> str:
    return ACTIONS[step["action"]].description.format(money=money_of(step), order=step["order"])
