"""Shows what became of one ticket."""

import typer

from triage.cli.common import resume_line
from triage.cli.output import console, emit, notice, say
from triage.domain.tickets import Ticket
from triage.service.api import Service


def show_outcome(context: typer.Context, service: Service, ticket: Ticket, *, json: bool) -> None:
    if json:
        emit(service.as_json(ticket))
    else:
        from triage.cli.render import outcome_view

        with_reply = ticket.decision != "close"
        console().print(outcome_view(ticket, service.settings.policy, with_reply=with_reply))
    if ticket.status == "waiting":
        (notice if json else say)(f"Resume with: {resume_line(context, ticket)}")
    elif ticket.status == "approved":
        notice("The customer is told once the provider confirms it; `triage sync` follows it up.")
