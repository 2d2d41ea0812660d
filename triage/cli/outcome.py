"""Works one ticket, as `run` and `resume` do, and shows what became of it."""

import typer

from triage.cli.common import resume_line, say_if_queued
from triage.cli.output import console, emit, fail_on, notice, say
from triage.domain.ports import OnStep
from triage.domain.tickets import Ticket
from triage.service.api import Service
from triage.text import counted


def settle_and_show(
    context: typer.Context,
    service: Service,
    ticket: Ticket,
    on_step: OnStep | None = None,
    *,
    json: bool,
) -> None:
    report = service.settle(ticket, on_step)
    show_outcome(context, service, report.tickets[0], json=json)
    if finished := service.finish_leftovers():  # after the answer, which need not wait for it
        notice(f"Also finished {counted(finished, 'ticket')} that an earlier command left.")
        say_if_queued(service.app)
    fail_on(report.problems)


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
