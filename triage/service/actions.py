"""Carries approved actions out through their provider."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from triage.connectors.base import NotAttempted, Provider
from triage.domain.transitions import wait_again
from triage.errors import ServiceError, TriageError
from triage.models import Outcome
from triage.service.retries import next_try, try_each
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


def _ask(store: Store, booking: Booking, provider: Provider) -> Outcome | None:
    """None if an earlier run may have worked, and the provider can't tell."""
    action = booking.action
    if not provider.is_safe_to_repeat(action):
        with store.write():  # committed first, so that a crash can't lead to a second run
            is_first = store.ledger.mark_in_doubt(action.key, True)
        if not is_first:
            return provider.look_up(action)
    return provider.run(action)


def _attempt(store: Store, booking: Booking, provider: Provider) -> None:
    try:
        outcome = _ask(store, booking, provider)
    except TriageError as error:
        if isinstance(error, NotAttempted):
            with store.write():
                store.ledger.mark_in_doubt(booking.action.key, False)
        _record(store, booking, Outcome("pending", str(error)))
        raise
    if outcome is None:
        _leave_to_a_person(store, booking)
        return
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
            refused = store.decisions.latest(ticket, booking.turn).carried_out
            if refused and ticket.turn == booking.turn:
                wait_again(ticket, refused)
            store.escalate(ticket, "refused", _refusal(booking, outcome))


def _leave_to_a_person(store: Store, booking: Booking) -> None:
    what = booking.action.action.replace("_", " ")
    reason = (
        f"It is not known whether the {booking.provider} provider carried out the {what}, and it "
        "can't safely be asked again. Check there, and do it by hand if it did not."
    )
    with store.write():
        if store.ledger.leave_to_a_person(booking.action.key, reason):
            ticket = store.tickets.get(booking.action.ticket)
            ticket.to_finish.append(booking.turn)  # the customer is told only of the approval
            store.escalate(ticket, "to do", reason)
    raise ServiceError(f"{booking.action.ticket} waits again. {reason}")
