"""What approving a risky request would carry out, and what the reviewer should know about it."""

from datetime import datetime

from triage.catalog.actions import ActionType, action_for
from triage.catalog.intents import intent_named
from triage.domain.money import Money
from triage.domain.orders import OrderFacts, overlap_note
from triage.domain.plans import Plan, Step, new_step, plan_of
from triage.policy.amounts import asked_for
from triage.policy.case import Findings, only_order, pick_for, risky_intents
from triage.policy.progress import CANCELLED, DELIVERED, SHIPPED, UNPAID
from triage.settings import Policy


def propose(findings: Findings, policy: Policy) -> tuple[Plan | None, list[str]]:
    """The plan, and notes for the reviewer."""
    case, intent = findings["case"], findings["understanding"]["intent"]
    action, pick = action_for(intent), pick_for(findings, intent)
    order = only_order(pick)
    notes = [f"The sender has no order {name}." for name in pick["missing"]]
    if order is not None:
        notes += _about(order, intent, case["at"], policy)
    elif action and action.needs_order and not notes and not findings.get("fetch_error"):
        several = pick["orders"] or pick["candidates"]
        notes.append(
            "It is not clear which order is meant."
            if several
            else "No order is on record for this sender."
        )
    if case["handover"] or action is None:
        return None, notes
    step, note = step_for(action, order, "\n".join(case["texts"]))
    for other in map(action_for, risky_intents(findings["understanding"])) if step else ():
        if other and other != action and other.cancels:
            notes.append(f"They also ask to cancel {other.cancels}: approving won't do that.")
    return plan_of(step), notes + ([note] if note else [])


def step_for(
    action: ActionType, order: OrderFacts | None, text: str
) -> tuple[Step | None, str | None]:
    """The step, if the order allows it, and a note for the reviewer."""
    if not action.needs_order:
        return new_step(action.name), None
    if order is None:
        return None, None
    if action.cancels and order["status"] in CANCELLED:
        return None, f"{order['id']} is already {order['status']}."
    if action.cancels and order["cancelled_here"]:
        return None, f"The cancellation of {order['id']} was already approved."
    if not action.moves_money:
        return new_step(action.name, order["id"]), None
    if not order["left"]:
        return None, f"Nothing is left to refund on {order['id']}."
    asked, note = asked_for(text, order)
    if asked and asked > order["left"]:
        note = f"The customer asks for {Money(asked, order['currency'])}, more than is left."
    amount = Money(min(asked or order["left"], order["left"]), order["currency"])
    return new_step(action.name, order["id"], amount), note


def _about(order: OrderFacts, intent: str, at: str, policy: Policy) -> list[str]:
    notes = [overlap_note(order)] if order["unclear"] else []
    if intent == "cancel_order" and order["status"] in SHIPPED | DELIVERED:
        notes.append(f"{order['id']} is already {order['status']}.")
    if intent == "refund_request" and order["left"] and order["status"] in CANCELLED | UNPAID:
        notes.append(f"{order['id']} is {order['status']}: check that it was paid.")
    if intent_named(intent).has_refund_window and order["placed_at"]:
        days = (datetime.fromisoformat(at) - datetime.fromisoformat(order["placed_at"])).days
        if days > policy.refund_window_days:
            notes.append(
                f"The {policy.refund_window_days}-day refund window has passed: "
                f"{order['id']} was placed {days} days before the message."
            )
    return notes
