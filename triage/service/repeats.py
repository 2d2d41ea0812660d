"""Tells a decision that was already made from a new one."""

from triage.catalog.actions import describe
from triage.domain.plans import Step, money_of
from triage.domain.tickets import PAST_TENSE, Decision, Request, Ticket
from triage.errors import Refused
from triage.policy.mentions import is_name_of
from triage.store.store import Store


def earlier_decision(store: Store, ticket: Ticket, request: Request) -> Decision | None:
    """The decision that this request repeats. Raises Refused if it contradicts one."""
    if ticket.status == "waiting":
        return _before_it_came_back(store, ticket, request)
    if ticket.decision is None:
        raise Refused(f"{ticket.id} is {ticket.status}, not waiting for a decision.")
    decision = store.decisions.latest(ticket, ticket.turn)
    if decision.reply != request.reply or not _is_same(decision, request, ticket.proposal):
        raise Refused(already(ticket, decision))
    return decision


def already(ticket: Ticket, decision: Decision) -> str:
    action = f" ({describe(decision.carried_out)})" if decision.carried_out else ""
    return (
        f"{ticket.id} was already {PAST_TENSE[decision.kind]} by {decision.by} at {decision.at}"
        f"{action}. Nothing was changed."
    )


def _before_it_came_back(store: Store, ticket: Ticket, request: Request) -> Decision | None:
    """A ticket waits again when its reply bounces, and its action must not be made again."""
    is_plain = not (request.amount or request.order or request.reply)
    if is_plain and ticket.proposal and ticket.proposal["action"] == "reply":
        return None  # only the reply is sent again
    for booking in store.ledger.of(ticket.id) if ticket.handover else ():
        decision = store.decisions.latest(ticket, booking.turn)
        stands = booking.action.status != "failed" and decision.answers == ticket.messages
        proposed = None if decision.amount_typed else decision.carried_out
        if stands and _is_same(decision, request, proposed):
            if decision.reply != request.reply:
                raise Refused(f"{already(ticket, decision)} To write again, use --reply alone.")
            return decision
    return None


def _is_same(decision: Decision, request: Request, proposal: Step | None) -> bool:
    if decision.kind != request.kind:
        return False
    done = decision.carried_out
    if done is None:
        return request.amount is None
    same_order = request.order is not None and is_name_of(request.order, done["order"] or "")
    if request.order is not None and not same_order:
        return False
    if request.amount is not None:
        paid = money_of(done)
        return paid is not None and paid.major == request.amount
    return done == proposal or (same_order and not decision.amount_typed)
