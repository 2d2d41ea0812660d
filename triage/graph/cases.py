"""Gathers what the graph is told about a turn."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from triage import clock
from triage.domain.tickets import Message, Ticket
from triage.languages import ENGLISH, reply_language
from triage.languages.locales import translate
from triage.policy.case import Case
from triage.policy.priority import REPEAT_CONTACTS, REPEAT_DAYS
from triage.replies.mail import NO_SUBJECT
from triage.settings import Settings
from triage.store.store import Store
from triage.text import bare_subject


def case_for(store: Store, ticket: Ticket) -> tuple[Case, Message]:
    """The case, and the message that a reply goes to."""
    messages = store.messages.of(ticket, ticket.first, ticket.last)
    request, latest = messages[0], messages[-1]
    case: Case = {
        "ticket": ticket.id,
        "name": ticket.name,
        "texts": [request.text, *(_with_subject(store, ticket, one) for one in messages[1:])],
        "subject": request.subject if ticket.first == 1 else _new_subject(store, ticket, request),
        "sender": ticket.sender,
        "at": min(latest.sent_at or latest.received_at, latest.received_at),
        "holds": ticket.holds + latest.holds,
        "handover": (ticket.intent or "unknown") if ticket.handover else None,
        "questions": ticket.questions,
        "contacts": contacts(store, ticket, ticket.last),
        "is_first_contact": ticket.turn == ticket.messages == 1
        and not (ticket.sender and store.tickets.has_earlier_from(ticket.sender, ticket.seq)),
        "earlier_order": ticket.order["id"] if ticket.order and store.same_shop(ticket) else None,
        "answered": ticket.answered,
        "quoted": request.quoted,
        "person_replied_at": store.decisions.last_own_reply(ticket) if ticket.seen else None,
    }
    return case, latest


def contacts(store: Store, ticket: Ticket, message: int) -> int:
    """How often the sender wrote unasked before this message: here, and lately on other tickets."""
    count = message - 1 - ticket.questions
    if ticket.sender:
        since = clock.before(ticket.created_at, days=REPEAT_DAYS)
        count += store.tickets.recent_from(ticket.sender, ticket.seq, since, REPEAT_CONTACTS)
    return count


def let_down_by(store: Store, ticket: Ticket, at: str) -> Ticket | None:
    """The ticket whose automatic answer was the last that an unsatisfied sender had from us."""
    reply = store.outbox.last_word(ticket, clock.before(at, days=REPEAT_DAYS), at)
    return store.tickets.at(reply.ticket) if reply and reply.automatic and reply.ticket else None


def _new_subject(store: Store, ticket: Ticket, message: Message) -> str:
    """A subject carried over from an earlier request says nothing about this one."""
    original = store.messages.numbered(ticket, 1).subject
    old, new = (bare_subject(text).split() for text in (original, message.subject))
    ours = (NO_SUBJECT, translate(reply_language(ticket.language, ENGLISH), NO_SUBJECT))
    return "" if old == new or " ".join(new).startswith(ours) else message.subject


def _with_subject(store: Store, ticket: Ticket, answer: Message) -> str:
    return "\n\n".join(filter(None, [_new_subject(store, ticket, answer), answer.text]))


def queue_holds(
    store: Store, ticket: Ticket, message: Message, unsaved: Sequence[Ticket]
) -> list[str]:
    """An answer to a fresh mail would pass over what its sender is still waiting for."""
    if not message.is_mail or ticket.sender is None:
        return []
    theirs = (it for it in unsaved if it.sender == ticket.sender and it.seq < ticket.seq)
    earlier = next((it.id for it in theirs if it.status == "waiting"), None)
    earlier = earlier or store.tickets.waiting_before(ticket.sender, ticket.seq)
    return [f"The sender's earlier ticket {earlier} is still waiting."] if earlier else []


def sending_holds(
    store: Store,
    settings: Settings,
    case: Case,
    message: Message,
    *,
    is_sent: bool,
    unsaved: Counter[str | None],
) -> list[str]:
    """Why no reply may go out unseen.

    `is_sent`: it would reach the customer, not a file. `unsaved`: replies not yet committed.
    """
    policy, sender = settings.policy, case["sender"]
    holds = []
    if is_sent and sender is None:
        holds.append("The message has no address to answer.")
    if is_sent and clock.age(case["at"]) > timedelta(days=policy.max_message_age_days):
        holds.append(f"The message is more than {policy.max_message_age_days:g} days old.")
    if sender and (is_sent or message.is_mail):
        today = store.outbox.automatic_since(sender, clock.from_now(days=-1)) + unsaved[sender]
        if today >= policy.max_auto_replies_per_day:
            holds.append(
                f"The sender has had {today} automatic replies in a day: it may be a loop."
            )
    return holds
