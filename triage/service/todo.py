"""After a decision: ticks off or voids its recorded actions, or reopens its ticket."""

import random
from collections.abc import Sequence
from contextlib import suppress

from triage import clock
from triage.catalog.actions import describe
from triage.domain import transitions
from triage.domain.orders import order_key, shown_refunds
from triage.domain.ports import Accounts
from triage.domain.tickets import AGENT, Ticket
from triage.errors import BadInput, Refused, ServiceError
from triage.models import Order
from triage.service.handling import is_erased, not_erased
from triage.store.ledger import Booking
from triage.store.store import Store
from triage.text import one_line, storable

SHORTEST_KEY = 6
_WATCHED_DAYS, _ASKED_AT_ONCE = 60, 10


def tick_off(store: Store, key: str, by: str) -> Booking:
    with store.write():
        booking = _find(store, key, becomes="done")
        if booking.action.status == "recorded":
            _tick(store, booking, f"Done by {by}.", by)
        if booking.by_hand:
            store.ledger.clear_by_hand(booking.action.key)
            ticket = store.tickets.get(booking.action.ticket)
            store.history.add(ticket, "confirmed", f"Done by hand: {booking.by_hand}.", by)
        return store.ledger.get(booking.action.key)


def void(store: Store, key: str, by: str) -> Booking:
    """Releases its amount, and has its ticket wait with that step proposed again."""
    with store.write():
        booking = _find(store, key, becomes="failed")
        action = booking.action
        if action.status == "recorded":
            store.ledger.end(action.key, "failed", f"Voided by {by}.")
            ticket, step = store.tickets.get(action.ticket), action.as_step()
            store.history.add(ticket, "voided", describe(step), by)
            if not is_erased(store, ticket):
                reason = f"{by} voided the approval to {describe(step)}."
                transitions.take_back(ticket, step, reason)
                store.tickets.save(ticket)
        return store.ledger.get(action.key)


def reopen(store: Store, ticket_id: str, by: str) -> Ticket:
    """For a further decision, such as a refund after all, or more of one."""
    with store.write():
        ticket = not_erased(store, ticket_id)
        if ticket.status in ("queued", "approved"):
            raise Refused(f"{ticket.id} is {ticket.status}: let `triage sync` finish it first.")
        if ticket.status != "waiting" or ticket.snoozed_until:
            transitions.reopen(ticket, f"Reopened by {by}.")
            store.history.add(ticket, "reopened", by=by)
            store.tickets.save(ticket)
        return ticket


def tick_off_shown(store: Store) -> int:
    """Ticks off what the imported orders show as done. Call inside a transaction."""
    return sum(
        _tick_shown(store, store.shop.orders(customer), "Shown by an import of orders.")
        for customer in _awaiting(store)
    )


def tick_off_live(store: Store, source: Accounts) -> None:
    """The same for a live source. Each run asks about a few customers, drawn by lot."""
    customers = _awaiting(store, since=clock.from_now(days=-_WATCHED_DAYS))
    with suppress(ServiceError):  # nobody waits for this, and the next run asks again
        for customer in random.sample(customers, min(len(customers), _ASKED_AT_ONCE)):
            orders = source.orders(customer)
            with store.write():
                _tick_shown(store, orders, "Shown by the shop's orders.")


def _awaiting(store: Store, since: str = "") -> list[str]:
    """The customers who have a recorded action that an order could show."""
    customers = {
        one.action.customer
        for one in store.ledger.recorded()
        if one.action.action in ("refund", "cancel_order")
        and one.created_at >= since
        and not one.demo
    }
    return sorted(filter(None, customers))


def _tick_shown(store: Store, orders: Sequence[Order], detail: str) -> int:
    entries, count = store.ledger.entries([order.id for order in orders], demo=False), 0
    for order in orders:
        ours = entries.get(order_key(order.id), [])
        shown = shown_refunds(order, ours)
        if order.status in ("cancelled", "canceled"):
            shown += [entry for entry in ours if entry.action == "cancel_order"]
        for entry in shown:
            if entry.status == "recorded":
                _tick(store, store.ledger.get(entry.key), detail, AGENT)
                count += 1
    return count


def _tick(store: Store, booking: Booking, detail: str, by: str) -> None:
    action = booking.action
    store.ledger.end(action.key, "done", detail)
    ticket = store.tickets.get(action.ticket)
    store.history.add(ticket, "confirmed", f"The {action.action.replace('_', ' ')}. {detail}", by)


def _find(store: Store, key: str, becomes: str) -> Booking:
    """The start of a key will do."""
    key = storable(key.strip().lower())
    found = store.ledger.starting_with(key) if len(key) >= SHORTEST_KEY else []
    if len(found) != 1:
        some = "More than one action has" if found else "No action has"
        raise BadInput(f"{some} the key {one_line(key, 80)}. See `triage actions`.")
    action, detail = found[0].action, found[0].detail
    if action.status not in ("recorded", becomes):
        raise Refused(
            f"The {action.action.replace('_', ' ')} of {action.ticket} is {action.status}, and "
            f"only a recorded action can be changed. {detail}".rstrip()
        )
    return found[0]
