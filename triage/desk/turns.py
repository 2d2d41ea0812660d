"""How a ticket moves from one turn to the next."""

from triage.records import Ticket
from triage.store.store import Store


def _open(ticket: Ticket, first: int, last: int) -> None:
    """Nothing that was judged or decided is carried over. The order stays, as a hint."""
    ticket.turn += 1
    ticket.first, ticket.last = first, last
    ticket.status = "queued"
    ticket.refusals = 0
    ticket.handover = False
    ticket.holds, ticket.reasons, ticket.candidates, ticket.sources = [], [], [], []
    ticket.proposal = ticket.draft = ticket.decision = ticket.decided_by = None
    ticket.interrupt = ticket.waiting_since = ticket.corrected_intent = None


def take_next_message(ticket: Ticket) -> None:
    """Opens a turn for the next unworked message, unless a turn is under way."""
    if ticket.last == ticket.messages or ticket.status in ("queued", "waiting"):
        return
    status = ticket.status
    if status != "needs_info":
        ticket.questions = 0
    _open(ticket, ticket.first if status == "needs_info" else ticket.last + 1, ticket.last + 1)
    if status == "approved":
        ticket.holds = ["The customer wrote again while an approved action was under way."]


def start_afresh(ticket: Ticket) -> None:
    """Forgets what was concluded from the demo shop's data."""
    _open(ticket, 1, 1)
    ticket.demo = ticket.automated = False
    ticket.order = ticket.name = ticket.reply = None
    ticket.answered = []
    ticket.questions = ticket.ranked = ticket.seen = 0


def hand_over_unread(ticket: Ticket, reason: str) -> None:
    """For a ticket that the agent can't so much as look at."""
    if ticket.status == "waiting":
        ticket.ranked = ticket.messages
    else:
        ticket.holds.append(reason)
        ticket.handover = ticket.unread = True


def bring_back(store: Store, ticket: Ticket, event: str, reason: str) -> None:
    """Puts a ticket before a person, whatever its state. Call inside a transaction."""
    if ticket.status == "waiting":
        ticket.reasons.insert(0, reason)
    elif ticket.status == "queued" and ticket.decision is None:
        ticket.holds.append(reason)
    else:
        _open(ticket, ticket.first, ticket.last)
        ticket.holds, ticket.handover = [reason], True
    store.history.add(ticket, event, reason)
    store.tickets.save(ticket)
