"""pending, list and show. None of them loads the model or LangGraph."""

import sys
from dataclasses import replace
from typing import Annotated

import typer

from triage.cli import common
from triage.cli.common import Json, Limit, open_service
from triage.cli.output import console, emit, notice, say
from triage.domain.tickets import Priority, Status
from triage.errors import BadInput
from triage.service.api import Service
from triage.service.views import overdue_before
from triage.settings.file import suggestion
from triage.store.tickets import Selection

_SCREENFUL = 50

IntentFilter = Annotated[str | None, typer.Option(metavar="NAME", help="Only this intent.")]
PriorityFilter = Annotated[Priority | None, typer.Option(help="Only this priority.")]
AssigneeFilter = Annotated[
    str | None, typer.Option(metavar="NAME", help="Only those assigned to this person.")
]


def queue_of(
    service: Service,
    intent: str | None,
    priority: Priority | None,
    assignee: str | None,
    *,
    overdue: bool = False,
) -> Selection:
    if intent is not None and intent not in (known := service.intents()):
        raise BadInput(f"{intent} is not an intent. {suggestion(intent, known)}")
    before = overdue_before(service.settings.policy) if overdue else None
    return Selection(
        queue=True, intent=intent, priority=priority, assignee=assignee, waiting_before=before
    )


def pending(
    context: typer.Context,
    limit: Limit = None,
    intent: IntentFilter = None,
    priority: PriorityFilter = None,
    assignee: AssigneeFilter = None,
    overdue: Annotated[
        bool, typer.Option("--overdue", help="Only reviews that are past due.")
    ] = False,
    all_: Annotated[bool, typer.Option("--all", help="Snoozed tickets too.")] = False,
    json: Json = False,
) -> None:
    """List the tickets that wait for a person: most urgent first, then oldest.

    Example: triage pending --priority urgent
    """
    service = open_service(context)
    queue = queue_of(service, intent, priority, assignee, overdue=overdue)
    whole = replace(queue, with_snoozed=True)
    _print(service, whole if all_ else queue, limit, json=json)
    if not (all_ or json) and (snoozed := service.count(whole) - service.count(queue)):
        notice(f"{snoozed:,} snoozed; --all shows them.")


def list_(
    context: typer.Context,
    status: Annotated[
        Status | None,
        typer.Option(
            metavar="S", help="queued, waiting, needs_info, approved, resolved or ignored."
        ),
    ] = None,
    search: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Words of a message, subject or address.")
    ] = None,
    assignee: AssigneeFilter = None,
    limit: Limit = None,
    json: Json = False,
) -> None:
    """List tickets, newest first.

    Example: triage list --search "broken lamp"
    """
    selection = Selection(status=status, search=search, assignee=assignee)
    _print(open_service(context), selection, limit, json=json)


def _print(service: Service, selection: Selection, limit: int | None, *, json: bool) -> None:
    app = service.app
    common.say_if_demo(app)
    limit = _SCREENFUL if limit is None and not json else limit
    if json:
        for ticket in service.tickets(selection, limit):
            emit(service.as_json(ticket))
    elif not (tickets := list(service.tickets(selection, (limit or 0) + 1))):
        say("No ticket is waiting." if selection.queue else "No tickets.")
    elif rows := [(ticket, service.latest_message(ticket)) for ticket in tickets[:limit]]:
        from triage.cli.render import queue_table, ticket_lines

        if selection.queue:
            console().print(queue_table(rows, service.settings.policy, is_live=not app.demo))
        else:
            say("\n".join(ticket_lines(rows, console().width)))
        if len(tickets) > len(rows):
            total = f" of {service.count(selection):,}" if selection.queue else ""
            notice(f"Showing the first {len(rows):,}{total}; --limit N shows more.")
    common.say_if_queued(app)


def show(
    context: typer.Context,
    ticket_id: common.TicketId,
    raw: Annotated[
        int | None,
        typer.Option(
            min=1, max=10**6, metavar="N", help="Print message N as the mail that arrived."
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Show one ticket: messages, replies, notes, order, proposal, related tickets and history.

    Example: triage show ticket-8821
    """
    service = open_service(context)
    if raw is not None:
        _print_raw(service.raw_mail(ticket_id, raw), f"Message {raw} of {ticket_id}")
        return
    ticket = service.ticket(ticket_id)
    if ticket.demo:
        common.say_if_demo(service.app)
    if json:
        emit(service.as_full_json(ticket))
        return
    from triage.cli.story import full_view

    console().print(full_view(ticket, service.story(ticket), service.settings.policy))
    if ticket.status == "waiting":
        say(f"\nResume with: {common.resume_line(context, ticket)}")


def _print_raw(mail: bytes | None, name: str) -> None:
    if mail is None:
        raise BadInput(f"{name} did not arrive as a mail.")
    if sys.stdout.isatty():
        say(mail.decode(errors="replace"))
    else:
        sys.stdout.buffer.write(mail)
