"""Carries approved actions out through their provider."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from triage.desk.turns import bring_back
from triage.errors import ServiceError, TriageError
from triage.models import Outcome
from triage.orders import without_pending
from triage.outbox.retries import next_try, try_each
from triage.ports import Provider
from triage.records import Ticket
from triage.store.ledger import Booking
from triage.store.store import Store
from triage.text import one_line, storable


def carry_out(
    store: Store, keys: Iterable[str], provider_for: Callable[[str | None], Provider]
) -> list[str]:
    """Returns the problems, refusals among them."""

    def attempt(key: str) -> None:
        with store.database.claim(f"action:{key}", wait=1) as mine:
            booking = store.ledger.get(key)
            if mine and booking.action.status == "pending":
                _attempt(store, booking, provider_for(booking.provider))

    return try_each(keys, attempt)


def _attempt(store: Store, booking: Booking, provider: Provider) -> None:
    try:
        outcome = provider.carry_out(booking.action)
    except TriageError as error:
        _record(store, booking, Outcome("pending", str(error)))
        raise
    _record(store, booking, outcome)
    if outcome.status == "failed":
        raise ServiceError(f"{booking.action.ticket} waits again. {_refusal(booking, outcome)}")


def _refusal(booking: Booking, outcome: Outcome) -> str:
    what = booking.action.action.replace("_", " ")
    return f"The {booking.provider} provider refused the {what}: {one_line(outcome.detail, 300)}"


def _record(store: Store, booking: Booking, outcome: Outcome) -> None:
    outcome = replace(outcome, detail=storable(outcome.detail))
    with store.write():
        if not store.ledger.note_attempt(
            booking.action.key, outcome, next_try(booking.attempts + 1)
        ):
            return
        ticket = store.tickets.get(booking.action.ticket)
        if outcome.paid is not None:
            paid = replace(booking.action, amount=outcome.paid).money
            store.history.add(
                ticket,
                "to do",
                f"{paid} was already refunded under this action's key, so {booking.action.money} "
                "was not. Settle any difference.",
            )
        if outcome.status == "pending":
            if outcome.detail != booking.detail:
                store.history.add(ticket, "pending", outcome.detail)
        elif outcome.status == "done":
            store.history.add(
                ticket, "confirmed", outcome.reference or "", by=str(booking.provider)
            )
            ticket.to_finish.append(booking.turn)
            store.tickets.save(ticket)
        else:
            if ticket.turn == booking.turn:  # its thread is still paused, so it can just wait again
                _wait_again(store, ticket, booking)
            bring_back(store, ticket, "refused", _refusal(booking, outcome))


def _wait_again(store: Store, ticket: Ticket, refused: Booking) -> None:
    ticket.status, ticket.decision, ticket.decided_by = "waiting", None, None
    ticket.refusals += 1
    # The reviewer may have changed the order or the amount, and approving again means theirs.
    ticket.proposal = store.decisions.latest(ticket, refused.turn).carried_out
    if ticket.order and ticket.order["id"] == refused.action.order:
        ticket.order = without_pending(ticket.order, refused.action.amount)
