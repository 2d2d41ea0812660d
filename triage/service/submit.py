"""Stores a message, as a new ticket or on the one it belongs to, before any work on it."""

from dataclasses import dataclass, replace
from typing import Literal

from triage import clock
from triage.connectors.demo import CUSTOMER
from triage.domain.tickets import LEFT_OUT, Message, Ticket
from triage.domain.transitions import (
    doubt_plan,
    ignore,
    resolve_elsewhere,
    start_afresh,
    take_next_message,
)
from triage.errors import BadInput, Refused
from triage.intake.echoes import against_sent
from triage.models import Bounce, Incoming
from triage.store.store import Store
from triage.text import digest, one_line, printable

_LONGEST_ID = 200
_QUOTED_CHARS = 2000
_LONGEST_NOTE = 600
_BOUNCE_DAYS = 7  # servers give up on a mail within about five
_ANSWERED = "It was already answered in the helpdesk or the mailbox."


@dataclass(frozen=True)
class Submitted:
    ticket: Ticket
    outcome: Literal["new", "follow-up", "afresh", "duplicate"]
    notice: str | None = None


def submit(store: Store, incoming: Incoming) -> Submitted:
    """Call inside a transaction. If it raises BadInput or Refused, it has written nothing."""
    _check(incoming)
    fingerprint = _fingerprint(incoming)
    known = store.messages.ticket_with(fingerprint)
    if known is None and incoming.message_id and incoming.raw:
        # An earlier release may have read another text or sender out of the same mail.
        known = store.messages.ticket_with_mail(incoming.message_id, incoming.raw)
    if known is None and incoming.channel and incoming.message_id:
        known = store.messages.ticket_with_id(incoming.message_id)  # a helpdesk may redact it
    if known is not None:
        return _again(store, store.tickets.at(known), incoming)
    if incoming.is_reaction and (liked := _thread_of(store, incoming)):
        return _reacted(store, liked, incoming)
    incoming = _with_left_out(_without_our_words(store, incoming))
    ticket = _ticket_for(store, incoming)
    if ticket is None:
        return _new(store, incoming, fingerprint)
    if incoming.ticket_id and any(_same(incoming, seen) for seen in store.messages.of(ticket)):
        return _again(store, ticket, incoming)
    return _follow_up(store, ticket, incoming, fingerprint)


def _check(incoming: Incoming) -> None:
    if not incoming.text.strip() and not incoming.is_mail:
        raise BadInput("The message is empty. Give the customer's words.")
    name = incoming.ticket_id
    if name is not None and (
        not name.strip() or len(name) > _LONGEST_ID or printable(name) != name or "\n" in name
    ):
        raise BadInput(f"A ticket id is 1 to {_LONGEST_ID} printable characters on one line.")


def _fingerprint(incoming: Incoming) -> str:
    text = incoming.untrimmed or incoming.text
    if incoming.message_id and not incoming.ticket_id:
        return digest(incoming.message_id, incoming.sender, text)
    return digest(
        incoming.ticket_id,
        incoming.sender,
        None if incoming.ticket_id else incoming.subject,
        text,
        incoming.message_id,
        incoming.sent_at,
        incoming.attachments,
    )


def _same(incoming: Incoming, seen: Message) -> bool:
    marks = ((incoming.message_id, seen.message_id), (incoming.sent_at, seen.sent_at))
    differs = any(new and old and new != old for new, old in marks)
    texts = (incoming.text.split(), (incoming.untrimmed or incoming.text).split())
    return seen.text.split() in texts and not differs


def _ticket_for(store: Store, incoming: Incoming) -> Ticket | None:
    if incoming.ticket_id:
        ticket = store.tickets.find(incoming.ticket_id)
        if ticket is not None and ticket.sender != incoming.sender:
            raise Refused(
                f"The id {ticket.id} belongs to another sender's ticket. Use another id; "
                "for a file, `batch --prefix P` keeps its ids apart."
            )
        return ticket and _after_merges(store, ticket)
    return None if incoming.automatic else _thread_of(store, incoming)


def _thread_of(store: Store, incoming: Incoming) -> Ticket | None:
    if incoming.references and incoming.sender:
        seq = store.messages.ticket_referred_to(incoming.references, incoming.sender)
        return None if seq is None else _after_merges(store, store.tickets.at(seq))
    return None


def _after_merges(store: Store, ticket: Ticket) -> Ticket:
    while ticket.merged_into:
        ticket = store.tickets.get(ticket.merged_into)
    return ticket


def _reacted(store: Store, ticket: Ticket, incoming: Incoming) -> Submitted:
    """A "like" asks for nothing, so it is noted and the ticket stays as it is."""
    detail = f"{one_line(incoming.text, 200)} {incoming.message_id or ''}".strip()
    if any(event.detail == detail for event in store.history.of(ticket)):
        return Submitted(ticket, "duplicate")
    store.history.add(ticket, "reacted", detail, by="customer")
    return Submitted(ticket, "follow-up")


def _without_our_words(store: Store, incoming: Incoming) -> Incoming:
    if not incoming.references or not incoming.sender or incoming.automatic:
        return incoming
    sent = store.outbox.find(incoming.references[-1])
    if sent is None and store.messages.ticket_with_id(incoming.references[-1]) is None:
        sent = store.outbox.latest_to(incoming.sender)  # its Message-ID may have been replaced
    return against_sent(incoming, sent.body) if sent else incoming


def _with_left_out(incoming: Incoming) -> Incoming:
    kept = set(incoming.text.split("\n"))
    lines = [line for line in (incoming.untrimmed or "").split("\n") if line and line not in kept]
    if not lines:
        return incoming
    note = f"{LEFT_OUT}: {one_line(' / '.join(lines), _LONGEST_NOTE)}"
    return replace(incoming, warnings=(*incoming.warnings, note))


def _is_stale_demo(store: Store, ticket: Ticket) -> bool:
    return ticket.demo and not store.demo and ticket.sender != CUSTOMER and not ticket.due


def _again(store: Store, ticket: Ticket, incoming: Incoming) -> Submitted:
    if not _is_stale_demo(store, ticket):
        return Submitted(ticket, "duplicate")
    _reopen(store, ticket)
    ticket.name = incoming.name
    if incoming.answered:
        resolve_elsewhere(ticket)
        ticket.reasons = [_ANSWERED]
    store.tickets.save(ticket)
    return Submitted(ticket, "afresh")


def _reopen(store: Store, ticket: Ticket) -> None:
    start_afresh(ticket)
    store.history.add(ticket, "reopened", "It was worked on the demo shop's data.")


def _new(store: Store, incoming: Incoming, fingerprint: str) -> Submitted:
    now = clock.now()
    ticket = Ticket(
        id=incoming.ticket_id or store.new_ticket_id(),
        sender=incoming.sender,
        created_at=min(incoming.sent_at or now, now),
        channel=incoming.channel,
        conversation=incoming.conversation,
        name=incoming.name,
    )
    if incoming.references:
        ticket.thread_of = store.messages.ticket_referred_to(incoming.references, None)
    if incoming.automatic or incoming.bounce:
        ignore(ticket, incoming.automatic or "It is a bounce.")
    elif incoming.answered:
        resolve_elsewhere(ticket)
        ticket.reasons = [_ANSWERED]
    store.tickets.add(ticket)
    _keep(store, ticket, incoming, fingerprint)
    if ticket.reasons:
        store.history.add(ticket, ticket.status, ticket.reasons[0])
    notice = _bounced(store, ticket, incoming.bounce) if incoming.bounce else None
    return Submitted(ticket, "new", notice)


def _follow_up(store: Store, ticket: Ticket, incoming: Incoming, fingerprint: str) -> Submitted:
    if ticket.status == "waiting" and _is_stale_demo(store, ticket):
        _reopen(store, ticket)
    elif ticket.demo and not store.demo:
        ticket.name, ticket.answered = None, []
    ticket.name = ticket.name or incoming.name
    ticket.messages += 1
    ticket.snoozed_until = None
    _keep(store, ticket, incoming, fingerprint)
    if incoming.answered and ticket.status in ("resolved", "needs_info"):
        resolve_elsewhere(ticket)
    doubt_plan(ticket)
    take_next_message(ticket)
    store.tickets.save(ticket)
    return Submitted(ticket, "follow-up")


def _keep(store: Store, ticket: Ticket, incoming: Incoming, fingerprint: str) -> None:
    message = Message(
        number=ticket.messages,
        text=incoming.text,
        received_at=clock.now(),
        subject=incoming.subject,
        sent_at=incoming.sent_at,
        message_id=incoming.message_id,
        is_mail=incoming.is_mail,
        references=list(incoming.references),
        verified=incoming.verified,
        attachments=list(incoming.attachments),
        warnings=list(incoming.warnings),
        holds=list(incoming.holds),
        quoted=incoming.quoted[:_QUOTED_CHARS],
    )
    store.messages.add(ticket, message, fingerprint, incoming.raw)
    detail = " ".join([f"Message {message.number}.", *message.warnings])
    store.history.add(ticket, "received", detail, by="customer")


def _bounced(store: Store, report: Ticket, bounce: Bounce) -> str:
    reason = f"A reply could not be delivered: {one_line(bounce.reason, 300)}"
    outgoing = store.outbox.find(bounce.message_id) if bounce.message_id else None
    if outgoing is None and bounce.recipient:  # Amazon SES replaces the Message-ID
        latest = store.outbox.latest_to(bounce.recipient)
        since = clock.before(report.created_at, days=_BOUNCE_DAYS)
        outgoing = latest if latest and latest.created_at >= since else None
    if outgoing is None:
        store.history.add(report, "bounced", reason)
        return f"{report.id} is a bounce of mail that no ticket here sent. {reason}"
    is_news = outgoing.status != "failed" and store.outbox.note_attempt(outgoing, "failed")
    if outgoing.ticket is None:  # no alert, or each reminder that bounces would raise another
        return f"A reminder bounced. Check reminders.email. {reason}"
    ticket = store.tickets.at(outgoing.ticket)
    if is_news:
        store.note_bounce(ticket, outgoing, reason)
    return f"{ticket.id} needs a person again. {reason}"
