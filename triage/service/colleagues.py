"""What a helpdesk's own agents did on a ticket there."""

from contextlib import suppress

from triage.app import App
from triage.connectors.base import Handled
from triage.domain.plans import actions_of
from triage.domain.tickets import Outgoing, Request, Ticket
from triage.domain.transitions import escalate
from triage.errors import Refused
from triage.service.decide import Decider
from triage.store.store import Store

_EVENT = "elsewhere"


def take_in(app: App, section: str, handled: Handled) -> Ticket | None:
    """Closes the ticket if nothing is left to do here. Returns it if it changed."""
    store = app.store
    with store.write():
        ticket = store.tickets.find(handled.ticket_id)
        if ticket is None or ticket.channel != section:
            return None
        is_news = _note(store, ticket, handled)
    has_work = actions_of(ticket.plan)
    came_back = ticket.handover or ticket.reopened
    if ticket.status == "waiting" and handled.is_last_word and not (has_work or came_back):
        with suppress(Refused):  # a reviewer was quicker
            request = Request("close", section.title(), seen=ticket.messages)
            decider = Decider(store, app.orders, app.settings, app.connectors)
            return decider.decide(ticket.id, request).ticket
    return ticket if is_news else None


def give_way(store: Store, ticket: Ticket, reply: Outgoing, handled: Handled) -> None:
    """The reply was not sent. If a person approved it, they decide again. Call in a transaction."""
    reason = "The reply was not sent, since an agent answered first."
    if reply.automatic:
        store.history.add(ticket, "not sent", reason)
        if ticket.reply == reply.body:
            ticket.reply, ticket.automated = None, False
        store.tickets.save(ticket)
    else:
        store.note_bounce(ticket, reply, reason)
    _note(store, ticket, handled)


def _note(store: Store, ticket: Ticket, handled: Handled) -> bool:
    is_undecided = ticket.status in ("waiting", "queued") and ticket.decision is None
    if not (is_undecided or handled.reply):
        return False
    is_news = (_EVENT, handled.detail) not in (
        (e.event, e.detail) for e in store.history.of(ticket)
    )
    if is_news:
        store.history.add(ticket, _EVENT, handled.detail)
    is_unknown = handled.reply != ticket.known_reply if handled.reply else is_news
    if is_undecided and is_unknown:
        ticket.known_reply = handled.reply or ticket.known_reply
        escalate(ticket, handled.detail)
        if ticket.plan:
            ticket.plan["doubts"].append(handled.detail)
        store.tickets.save(ticket)
    return is_undecided and is_unknown
