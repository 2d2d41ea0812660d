"""What became of a decision's steps: what the reply tells, and what is left for later."""

from collections.abc import Sequence
from typing import Any

from triage import clock
from triage.domain.plans import Step, new_step, steps_of
from triage.domain.tickets import Decision, Later, Ticket
from triage.models import Action
from triage.settings import Policy

_OUTCOMES = {"done": "done", "recorded": "approved", "failed": "refused"}


def steps_to_tell(
    ticket: Ticket, decision: Decision, booked: Sequence[Action]
) -> list[dict[str, Any]]:
    """`booked` is all that the turn put in the ledger, also before a refusal."""
    told = [action for action in booked if action.status != "failed" or action.key in decision.keys]
    steps = [{**action.as_step(), "outcome": _OUTCOMES[action.status]} for action in told]
    if steps and decision.kind == "reject" and decision.turn == ticket.turn:
        steps += [{**step, "outcome": "refused"} for step in steps_of(ticket.plan)]
    return steps


def went_as_approved(decision: Decision, booked: Sequence[Action]) -> bool:
    """If not, words that the reviewer wrote beforehand may be untrue."""
    paid = [one.amount for one in booked if one.key in decision.keys and one.status != "failed"]
    return paid == [step["amount"] for step in decision.steps]


def refund_for_returns(booked: Sequence[Action], policy: Policy) -> Later | None:
    """It is priced when it is proposed."""
    refunds: list[Step] = [
        new_step("refund", action.order, lines=action.lines)
        for action in booked
        if action.action == "return" and action.status != "failed"
    ]
    if not refunds:
        return None
    return {
        "reason": "A return is on its way. Approve its refund once the goods have arrived.",
        "steps": refunds,
        "until": clock.from_now(days=policy.return_days),
    }
