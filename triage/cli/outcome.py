"""Reports what became of one ticket."""

import typer

from triage.app import App
from triage.cli.common import as_json, resume_line, say_if_queued
from triage.cli.output import console, emit, fail_on, notice, say
from triage.jobs import work
from triage.text import counted


def report(context: typer.Context, app: App, settled: work.Settled, *, json: bool) -> None:
    ticket = settled.ticket
    if json:
        emit(as_json(app, ticket))
    else:
        from triage.cli.render import outcome_view

        console().print(
            outcome_view(ticket, app.settings.policy, with_reply=ticket.decision != "close")
        )
    if ticket.status == "waiting":
        (notice if json else say)(f"Resume with: {resume_line(context, ticket)}")
    elif ticket.status == "approved":
        notice("The customer is told once the provider confirms it; `triage sync` follows it up.")
    if finished := work.finish_leftovers(app):
        notice(f"Also finished {counted(finished, 'ticket')} that an earlier command left.")
        say_if_queued(app)
    fail_on(settled.problems)
