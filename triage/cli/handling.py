"""note, assign, snooze and merge."""

import re
from datetime import datetime
from typing import Annotated

import typer

from triage import clock
from triage.cli import common
from triage.cli.common import By, Json, TicketId
from triage.cli.work import settle_and_show
from triage.errors import BadInput
from triage.text import one_line

_SPAN = re.compile(r"(\d{1,4}) ?(?:(h)(?:ours?)?|(d)(?:ays?)?|(w)(?:eeks?)?)")
_HOURS = {"h": 1, "d": 24, "w": 7 * 24}


def note(
    context: typer.Context,
    ticket_id: TicketId,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The customer never sees it.")],
    by: By = None,
    json: Json = False,
) -> None:
    """Add an internal note to a ticket.

    Example: triage note ticket-8821 "Asked the warehouse."
    """
    service = common.open_service(context)
    ticket = service.note(ticket_id, text, common.reviewer(by))
    common.tell(service.as_json(ticket), f"Noted on {ticket.id}.", json=json)


def assign(
    context: typer.Context,
    ticket_id: TicketId,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Who looks after it.", show_default=False)
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Assign it to nobody.")] = False,
    by: By = None,
    json: Json = False,
) -> None:
    """Assign a ticket. `pending`, `list` and `review` filter by --assignee.

    Example: triage assign ticket-8821 sam
    """
    if clear == (name is not None):
        raise BadInput("Give a NAME, or --clear.")
    service = common.open_service(context)
    ticket = service.assign(ticket_id, name, common.reviewer(by))
    said = f"{ticket.id} is assigned to {ticket.assignee or 'nobody'}."
    common.tell(service.as_json(ticket), said, json=json)


def snooze(
    context: typer.Context,
    ticket_id: TicketId,
    until: Annotated[
        str, typer.Argument(metavar="UNTIL", help="A date as YYYY-MM-DD, or 4h, 3d or 2w.")
    ],
    by: By = None,
    json: Json = False,
) -> None:
    """Take a waiting ticket out of the queue until then, or until the customer writes.

    Example: triage snooze ticket-8821 3d
    """
    from triage.cli.render import local_time

    service, moment = common.open_service(context), parse_until(until)
    ticket = service.snooze(ticket_id, moment, common.reviewer(by))
    said = f"{ticket.id} is snoozed until {local_time(moment)}, or until the customer writes."
    common.tell(service.as_json(ticket), said, json=json)


def merge(
    context: typer.Context,
    ticket_id: TicketId,
    into: Annotated[str, typer.Argument(metavar="INTO", help="The ticket that goes on.")],
    by: By = None,
    json: Json = False,
) -> None:
    """End a ticket, and carry its messages over to another from the same address.

    Example: triage merge ticket-8830 ticket-8821
    """
    service = common.open_service(context)
    ticket = service.merge(ticket_id, into, common.reviewer(by))
    settle_and_show(context, service, ticket, json=json)


def parse_until(typed: str) -> str:
    """A date is the start of that day, in local time."""
    if span := _SPAN.fullmatch(typed.strip().lower()):
        moment = clock.from_now(hours=int(span[1]) * _HOURS[span[span.lastindex or 0]])
    else:
        try:
            moment = clock.stamp(datetime.fromisoformat(typed.strip()))
        except (ValueError, OverflowError):
            raise BadInput(
                f'"{one_line(typed, 40)}" is no date or span. Write YYYY-MM-DD, or 4h, 3d or 2w.'
            ) from None
    if moment <= clock.now():
        raise BadInput(f"{one_line(typed, 40)} is not in the future.")
    return moment
