"""A ticket's whole story as Rich views."""

from rich.console import Group, RenderableType
from rich.text import Text

from triage.cli import render
from triage.cli.render import local_time, text
from triage.domain.plans import actions_of
from triage.domain.tickets import LEFT_OUT, Event, Message, Ticket
from triage.service.story import Entry, Story
from triage.settings import Policy
from triage.text import one_line

_UNSENT = {"sent": "", "pending": " · not sent yet", "failed": " · NOT DELIVERED"}


def entry_lines(entry: Entry, story: Story, *, is_brief: bool = False) -> Text:
    """`is_brief` leaves out a message's signature and notices."""
    if isinstance(entry, Message):
        return _message_lines(entry, is_new=entry.number in story.new, is_brief=is_brief)
    if isinstance(entry, Event):
        title, body = f"Note by {one_line(entry.by)} · {local_time(entry.at)}", entry.detail
    else:
        kind = "Automatic reply" if entry.automatic else "Our reply"
        title, body = f"{kind} · {local_time(entry.created_at)}{_UNSENT[entry.status]}", entry.body
    lines = [text(f"  {line}") for line in body.splitlines() if line.strip()]
    return Text("\n").join([text(title, "bold cyan"), *lines])


def _message_lines(message: Message, *, is_new: bool, is_brief: bool) -> Text:
    title = f"Message {message.number} · {local_time(message.sent_at or message.received_at)}"
    lines = [text(title + (f" · {one_line(message.subject)}" if message.subject else ""), "bold")]
    if is_new:
        lines[0] = text("NEW ", "bold yellow").append(lines[0])
    lines.append(text(message.text))
    if message.attachments:
        lines.append(
            text(f"Attached, not opened: {one_line(', '.join(message.attachments))}", "yellow")
        )
    warnings = [one for one in message.warnings if not (is_brief and one.startswith(LEFT_OUT))]
    return Text("\n").join([*lines, *(text(f"! {one}", "yellow") for one in warnings)])


def related_lines(ticket: Ticket, story: Story) -> list[str]:
    """Open tickets first."""
    lines = []
    for one in sorted(story.related, key=lambda one: one.status in ("resolved", "ignored")):
        state = f"merged into {one.merged_into}" if one.merged_into else one.status
        other = one.sender != ticket.sender and f"same thread, from {one.sender or 'no address'}"
        facts = [state, one.corrected_intent or one.intent, other or None]
        lines.append(f"{one.id} ({', '.join(filter(None, facts))})")
    return lines


def draft_title(ticket: Ticket) -> str:
    if actions_of(ticket.plan) and ticket.beside and not ticket.draft_by:
        return "Also in the reply, on approval"
    return f"The {ticket.draft_by}'s draft, unchecked" if ticket.draft_by else "Draft"


def full_view(ticket: Ticket, story: Story, policy: Policy, reply: str | None = None) -> Group:
    """`reply` is the one that the review screen would send."""
    about = [
        ("From", render.sender_line(ticket, story.latest)),
        *render.case_fields(ticket),
        ("Sources", ", ".join(ticket.sources)),
        ("Related", "\n".join(related_lines(ticket, story))),
    ]
    view: list[RenderableType] = [render.heading(ticket, policy), render.fields(about)]
    for entry in story.entries:
        view += [Text(), entry_lines(entry, story)]
    if ticket.draft:
        view.append(render.block(draft_title(ticket), ticket.draft))
    if reply:
        view.append(render.block("Reply to be sent", reply))
    events = render.table("When", "Who", "What", "")
    for column in events.columns[:3]:
        column.no_wrap = True
    for event in story.history:
        detail = "" if event.event == "note" else event.detail
        events.add_row(
            *map(text, (local_time(event.at), one_line(event.by, 20), event.event, detail))
        )
    return Group(*view, Text(), events)
