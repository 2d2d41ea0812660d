"""What an AI assistant may change. A customer may be steering it, so none of it sends or pays."""

import re
from dataclasses import replace

from triage.app import App
from triage.domain import transitions
from triage.domain.tickets import Ticket
from triage.errors import BadInput, Refused
from triage.service.handling import not_erased
from triage.service.submit import submit as store_message
from triage.service.text_input import incoming_from
from triage.service.work import advance
from triage.store.store import Store
from triage.text import printable, storable

NAME = "assistant"
LONGEST_DRAFT = 4000
UNVERIFIED = "An assistant passed this on, so neither its sender nor its words are verified."
# They would carry words past the reviewer. The joiners that scripts and emoji need are left in.
_INVISIBLE = re.compile("[\u200b\u2060-\u2064\ufeff\U000e0000-\U000e01ef]")


def submit(app: App, text: str, sender: str | None, ticket_id: str | None) -> Ticket:
    """Opens a ticket, which always waits. The same id, sender and text again change nothing."""
    store = app.store
    incoming = incoming_from(store, storable(text), ticket_id, sender)
    incoming = replace(incoming, verified=False, holds=(UNVERIFIED, *incoming.holds))
    with store.write():
        name = store.new_ticket_id() if ticket_id is None else ticket_id
        if ticket := store.tickets.find(name):
            first = store.messages.numbered(ticket, 1)
            is_same = (ticket.sender, first.text) == (incoming.sender, incoming.text)
            if not (is_same and UNVERIFIED in first.holds):
                raise Refused(
                    f"{ticket.id} exists, and only its customer can add a message to it. "
                    "Add a note, or leave out the id."
                )
        else:
            ticket = store_message(store, replace(incoming, ticket_id=name)).ticket
    if ticket.status == "queued" and ticket.turn == 1 and ticket.decision is None:
        advance(app, [ticket.seq])
    return store.tickets.at(ticket.seq)


def leave_draft(store: Store, ticket_id: str, text: str) -> Ticket:
    text = _INVISIBLE.sub("", printable(text)).strip()
    if not 0 < len(text) <= LONGEST_DRAFT:
        raise BadInput(f"A draft has 1 to {LONGEST_DRAFT:,} characters.")
    with store.write():
        ticket = not_erased(store, ticket_id)
        if ticket.status != "waiting":
            raise Refused(f"{ticket.id} is {ticket.status}. Only a waiting ticket takes a draft.")
        if transitions.SENDS_AGAIN in ticket.reasons:
            raise Refused(f"{ticket.id} holds a reply that was not delivered. Add a note instead.")
        if (ticket.draft, ticket.draft_by) != (text, NAME):
            transitions.offer_draft(ticket, text, NAME)
            store.history.add(ticket, "drafted", by=NAME)
            store.tickets.save(ticket)
        return ticket
