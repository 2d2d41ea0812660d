"""Carries approved actions out through their provider."""

from collections.abc import Iterable
from dataclasses import replace

from triage.catalog.actions import describe, describe_all
from triage.connectors.base import NotAttempted, Provider
from triage.connectors.registry import Connectors
from triage.domain.tickets import Ticket
from triage.domain.transitions import escalate, propose_again, wait_again
from triage.errors import ServiceError, TriageError
from triage.models import Outcome
from triage.service.retries import next_try, try_each
from triage.store.ledger import Booking
from triage.store.store import Store
from triage.text import one_line, storable


def carry_out(store: Store, keys: Iterable[str], connectors: Connectors) -> list[str]:
    """Returns the problems, refusals among them."""

    def attempt(key: str) -> None:
        with store.database.claim(f"action:{key}", wait=1) as mine:
            booking = store.ledger.get(key)
            is_next = mine and _still_to_do(store, booking)[:1] == [booking]
            if is_next and booking.provider:
                _attempt(store, booking, connectors)
            elif is_next:
                _record(store, booking, Outcome("not_mine"))

    return try_each(keys, attempt)


def _still_to_do(store: Store, booking: Booking) -> list[Booking]:
    """The steps of its plan that have not ended, in order."""
    plan = store.ledger.of_turn(booking.action.ticket, booking.turn)
    return [one for one in plan if one.action.status == "pending"]


def _ask(store: Store, booking: Booking, provider: Provider) -> Outcome:
    action = booking.action
    if not provider.is_safe_to_repeat(action):
        with store.write():  # committed first, so that a crash can't lead to a second run
            is_first = store.ledger.mark_in_doubt(action.key, True)
        if not is_first:
            return provider.look_up(action) or Outcome("unknown")
    return provider.run(action)


def _attempt(store: Store, booking: Booking, connectors: Connectors) -> None:
    action, provider = booking.action, connectors.provider(booking.provider)
    try:
        outcome = _ask(store, booking, provider)
    except TriageError as error:
        if isinstance(error, NotAttempted):
            with store.write():
                store.ledger.mark_in_doubt(action.key, False)
        _record(store, booking, Outcome("pending", str(error)))
        raise
    if outcome.status == "not_mine" and (
        other := connectors.provider_for(action.as_step(), after=booking.provider)
    ):
        with store.write():
            store.ledger.rebind(action.key, other)
        _attempt(store, replace(booking, provider=other), connectors)
        return
    _record(store, booking, outcome)
    if outcome.status in ("failed", "unknown"):
        raise ServiceError(f"{action.ticket} waits again. {_reason(booking, outcome)}")


def _reason(booking: Booking, outcome: Outcome) -> str:
    """Why the action is left to a person."""
    provider, said = f"{booking.provider} provider", one_line(outcome.detail, 300)
    what = booking.action.action.replace("_", " ")
    if outcome.status == "failed":
        return f"The {provider} refused the {what}: {said}"
    if outcome.status == "not_mine":
        work = describe(booking.action.as_step())
        unable = f"the {provider} can't" if booking.provider else "no provider can"
        return f"A person must {work}: {unable}. {said}".rstrip()
    return (
        f"It is not known whether the {provider} carried out the {what}, and it can't safely be "
        f"asked again. Check there, and do it by hand if it did not. {said}"
    ).rstrip()


def _record(store: Store, booking: Booking, outcome: Outcome) -> None:
    outcome = replace(outcome, detail=storable(outcome.detail))
    reason = _reason(booking, outcome)
    if outcome.status in ("not_mine", "unknown"):
        outcome = replace(outcome, detail=reason)
    with store.write():
        if not store.ledger.note_attempt(booking.action, outcome, next_try(booking.attempts + 1)):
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
            return
        if outcome.status in ("failed", "unknown"):
            _stop(store, ticket, booking, reason, is_refused=outcome.status == "failed")
        elif outcome.status == "done":
            by = str(booking.provider)
            store.history.add(ticket, "confirmed", outcome.reference or "", by=by)
        else:
            store.history.add(ticket, "to do", reason)
        if outcome.status in ("done", "not_mine") and not _still_to_do(store, booking):
            ticket.to_finish.append(booking.turn)
        store.tickets.save(ticket)


def _stop(store: Store, ticket: Ticket, at: Booking, reason: str, *, is_refused: bool) -> None:
    """Releases the steps after this one, and puts what was not done before a person."""
    undone = [at.action.as_step()] if is_refused else []
    for later in _still_to_do(store, at):
        detail = f"Not tried, since the plan stopped at step {at.action.step}."
        store.ledger.end(later.action.key, "failed", detail)
        undone.append(later.action.as_step())
    store.history.add(ticket, "refused" if is_refused else "to do", reason)
    turn = store.ledger.of_turn(ticket.id, at.turn)
    standing = [one.action.as_step() for one in turn if one.action.status != "failed"]
    if is_refused and standing:
        reason += f" What came before it stands: {describe_all(standing)}."
    if is_refused and ticket.turn == at.turn:
        wait_again(ticket, undone)
        escalate(ticket, reason)
        return
    if standing:  # the customer is told of that much
        ticket.to_finish.append(at.turn)
    propose_again(ticket, reason, undone)
