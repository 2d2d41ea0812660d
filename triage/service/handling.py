"""What people do to a ticket short of deciding it. Each is one transaction."""

from dataclasses import replace

from triage.catalog.actions import describe_all
from triage.domain import transitions
from triage.domain.plans import actions_of
from triage.domain.tickets import Ticket
from triage.errors import BadInput, Refused
from triage.store.erasing import ERASED
from triage.store.store import Store
from triage.text import digest, one_line, storable

_LONGEST_NOTE = 20_000
_LONGEST_NAME = 80


def note(store: Store, ticket_id: str, text: str, by: str) -> Ticket:
    """The ticket itself is unchanged, so a note never gets in the way of a decision."""
    text = storable(text).strip()
    if not 0 < len(text) <= _LONGEST_NOTE:
        raise BadInput(f"A note has 1 to {_LONGEST_NOTE:,} characters.")
    with store.write():
        ticket = not_erased(store, ticket_id)
        store.history.add(ticket, "note", text, by)
        return ticket


def assign(store: Store, ticket_id: str, name: str | None, by: str) -> Ticket:
    name = name and one_line(name)
    if name is not None and not 0 < len(name) <= _LONGEST_NAME:
        raise BadInput(f"An assignee's name has 1 to {_LONGEST_NAME} characters.")
    with store.write():
        ticket = store.tickets.get(ticket_id)
        if ticket.assignee != name:
            ticket.assignee = name
            store.history.add(ticket, "assigned", f"To {name or 'nobody'}.", by)
            store.tickets.save(ticket)
        return ticket


def snooze(store: Store, ticket_id: str, until: str, by: str, version: int | None = None) -> Ticket:
    """`version` is that of the ticket on the reviewer's screen."""
    with store.write():
        ticket = store.tickets.get(ticket_id)
        if ticket.status != "waiting":
            raise Refused(
                f"{ticket.id} is {ticket.status}, and only a waiting ticket can be snoozed. "
                "`triage reopen` makes a finished one wait."
            )
        if version not in (None, ticket.version):
            raise Refused(f"{ticket.id} has changed since it was shown.")
        if ticket.snoozed_until != until:
            ticket.snoozed_until = until
            store.history.add(ticket, "snoozed", f"Until {until}.", by)
            store.tickets.save(ticket)
        return ticket


def merge(store: Store, ticket_id: str, into_id: str, by: str) -> Ticket:
    """Returns the ticket that goes on, with the other's messages and notes after its own."""
    with store.write():
        ticket, into = not_erased(store, ticket_id), not_erased(store, into_id)
        if ticket.merged_into == into.id:
            return into
        _check_merge(ticket, into)
        steps = actions_of(ticket.plan)
        planned = f" Its plan was: {describe_all(steps)}." if steps else ""
        reason = f"{by} merged {ticket.id} into this.{planned}"
        store.history.add(ticket, "merged", f"Into {into.id}.", by)
        store.history.add(into, "merged", reason, by)
        for message in store.messages.of(ticket):
            into.messages += 1
            copy = replace(message, number=into.messages)
            raw = store.messages.raw(ticket, message.number)
            store.messages.add(into, copy, digest("merged", into.seq, copy.number), raw)
            detail = f"Message {copy.number}. From {ticket.id}."
            store.history.add(into, "received", detail, "customer")
        for event in store.history.of(ticket):
            if event.event == "note":
                store.history.add(into, "note", event.detail, event.by)
        transitions.merge(ticket, into, reason)
        store.tickets.save(ticket)
        store.tickets.save(into)
        return into


def _check_merge(ticket: Ticket, into: Ticket) -> None:
    if ticket.seq == into.seq:
        raise BadInput("A ticket can't be merged into itself. Name two.")
    if ticket.sender != into.sender:
        raise Refused(
            f"{ticket.id} and {into.id} are from different addresses, and one would get the "
            "other's data. Answer or close each."
        )
    for one in (ticket, into):
        if one.merged_into:
            raise Refused(f"{one.id} was merged into {one.merged_into}. Use that.")
        if one.status in ("queued", "approved") or one.to_finish:
            raise Refused(f"{one.id} is being worked: let `triage sync` finish it first.")
    if ticket.status not in ("waiting", "needs_info"):
        raise Refused(f"{ticket.id} is {ticket.status}, so nothing is left of it to merge.")
    if ticket.demo != into.demo and into.status != "ignored":
        raise Refused("Only one of the two was worked on the demo shop's data. Close that one.")
    if ticket.later or (ticket.plan and ticket.came_back):
        raise Refused(
            f"{ticket.id} has steps left from an earlier decision, which a merge would lose. "
            "Decide it, or merge the other way."
        )


def not_erased(store: Store, ticket_id: str) -> Ticket:
    ticket = store.tickets.get(ticket_id)
    if is_erased(store, ticket):
        raise Refused(f"{ticket.id} was erased.")
    return ticket


def is_erased(store: Store, ticket: Ticket) -> bool:
    return store.messages.latest(ticket).text == ERASED
