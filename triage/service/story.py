"""All that was said on a ticket, in order: the customer's messages, our replies, and notes."""

from dataclasses import dataclass

from triage.domain.tickets import Event, Message, Outgoing, Ticket
from triage.store.store import Store

Entry = Message | Outgoing | Event


@dataclass(frozen=True)
class Story:
    entries: list[Entry]
    latest: Message
    new: range  # the numbers of the messages that came since we last answered or looked
    history: list[Event]
    related: list[Ticket]


def story_of(store: Store, ticket: Ticket) -> Story:
    messages, history = store.messages.of(ticket), store.history.of(ticket)
    # Times are whole seconds, so each entry is placed by the message that it follows.
    placed: list[tuple[int, str, Entry]] = [(one.number, "", one) for one in messages]
    received = answered = 0
    for reply in store.outbox.replies(ticket.seq):
        after = reply.answers or sum(one.received_at <= reply.created_at for one in messages)
        placed.append((after, reply.created_at, reply))
        answered = max(answered, after)
    for event in history:
        received += event.event == "received"
        if event.event == "note":
            placed.append((received, event.at, event))
    first_new = max((answered or ticket.seen) + 1, ticket.first)
    return Story(
        [entry for *_, entry in sorted(placed, key=lambda one: one[:2])],
        messages[-1],
        range(first_new, ticket.messages + 1) if ticket.status == "waiting" else range(0),
        history,
        [store.tickets.get(name) for name in store.tickets.related(ticket)],
    )
