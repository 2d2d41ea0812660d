"""Tells a decision that was already made from a new one."""

from triage.catalog.actions import describe_all
from triage.domain.plans import Step, money_of, only_sends_draft, steps_of
from triage.domain.tickets import PAST_TENSE, Decision, Request, Ticket
from triage.errors import Refused
from triage.policy.mentions import is_name_of
from triage.store.store import Store


def earlier_decision(store: Store, ticket: Ticket, request: Request) -> Decision | None:
    """The decision that this request repeats. Raises Refused if it contradicts one."""
    if ticket.status == "waiting":
        return _before_it_came_back(store, ticket, request)
    if ticket.merged_into:
        raise Refused(f"{ticket.id} was merged into {ticket.merged_into}. Decide that.")
    if ticket.decision is None:
        raise Refused(f"{ticket.id} is {ticket.status}, not waiting for a decision.")
    decision = store.decisions.latest(ticket, ticket.turn)
    if decision.reply != request.reply or not _is_same(decision, request, steps_of(ticket.plan)):
        raise Refused(already(ticket, decision))
    return decision


def already(ticket: Ticket, decision: Decision) -> str:
    action = f" ({describe_all(decision.steps)})" if decision.steps else ""
    return (
        f"{ticket.id} was already {PAST_TENSE[decision.kind]} by {decision.by} at {decision.at}"
        f"{action}. Nothing was changed."
    )


def _before_it_came_back(store: Store, ticket: Ticket, request: Request) -> Decision | None:
    """A ticket waits again when its reply bounces, and its action must not be made again."""
    if only_sends_draft(ticket.plan) and request.is_plain:
        return None  # only the reply is sent again
    # A reopened ticket asks for a further decision, though never for the same return again.
    came_back = ticket.handover and (not ticket.reopened or request.do == "return")
    for booking in store.ledger.of(ticket.id) if came_back else ():
        decision = store.decisions.latest(ticket, booking.turn)
        stands = booking.action.status != "failed" and decision.answers == ticket.messages
        proposed = [] if decision.amount_typed else decision.steps
        if stands and _is_same(decision, request, proposed):
            if decision.reply != request.reply:
                raise Refused(f"{already(ticket, decision)} To write again, use --reply alone.")
            return decision
    return None


def _is_same(decision: Decision, request: Request, proposed: list[Step]) -> bool:
    if (decision.kind, decision.edits) != (request.kind, request.edits):
        return False
    done = decision.steps
    if not done:
        return request.amount is None
    if request.order and not any(is_name_of(request.order, step["order"] or "") for step in done):
        return False
    if request.amount is not None:
        paid = filter(None, map(money_of, done))
        return any(one.major == request.amount and request.may_be_in(one.currency) for one in paid)
    return done == proposed or bool((request.order or request.edits) and not decision.amount_typed)
