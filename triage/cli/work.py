"""run, batch, sync and worker."""

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from triage.app import App
from triage.cli import common
from triage.cli.common import Json, open_app, open_service
from triage.cli.outcome import show_outcome
from triage.cli.output import console, emit, fail_on, notice, progress, say
from triage.domain.ports import OnStep
from triage.domain.tickets import Message, Ticket
from triage.errors import BadInput
from triage.service.api import Service
from triage.service.views import ticket_json
from triage.store.store import Store
from triage.text import counted, one_line

_ROWS_IN_A_TABLE = 200


def run(
    context: typer.Context,
    text: Annotated[
        str, typer.Argument(metavar="TEXT", help="The customer's message; - reads stdin.")
    ],
    ticket_id: Annotated[
        str | None,
        typer.Option("--id", metavar="ID", help="A new ticket's id, or the ticket to follow up."),
    ] = None,
    sender: Annotated[
        str | None, typer.Option("--from", metavar="EMAIL", help="The customer's address.")
    ] = None,
    json: Json = False,
) -> None:
    """Work one message.

    Example: triage run "refund please" --id ticket-8821
    """
    service = open_service(context)
    submitted = service.submit_text(sys.stdin.buffer if text == "-" else text, ticket_id, sender)
    common.say_if_demo(service.app)
    if submitted.outcome == "duplicate":
        notice(f"{submitted.ticket.id} already has this message. Nothing was changed.")

    def show_step(node: str, detail: str) -> None:
        notice(f"  {node:<13}{'paused' if node == 'human_review' else one_line(detail, 64)}")

    settle_and_show(context, service, submitted.ticket, show_step, json=json)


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
        common.say_if_queued(service.app)
    fail_on(report.problems)


def batch(
    context: typer.Context,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Files and folders; - reads stdin.")
    ],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would happen. Store, send and pay nothing.")
    ] = False,
    prefix: common.Prefix = "",
    mapping: common.Map = None,
    dates: common.Dates = None,
    encoding: common.Encoding = None,
    sheet: common.Sheet = None,
    json: Json = False,
) -> None:
    """Work files and folders of tickets: tables, helpdesk exports and mail.

    Running it again adds only what is new. Example: triage batch tickets/
    """
    service = open_service(context)
    app = service.app
    reading = common.reading_from(mapping, prefix, date_order=dates, encoding=encoding, sheet=sheet)
    job = service.batch(reading, trial=dry_run)
    with progress() as bars:
        bar = bars.add_task("Reading", total=None)
        job.read(paths, lambda count: bars.advance(bar, count))
        bars.reset(bar, description="Working", total=job.expected)
        if job.expected:
            common.say_if_demo(app)
        tally = print_tickets(app, job.store, job.work(lambda: bars.advance(bar)), json=json)
    ingest = job.ingest
    if tally or ingest.unreadable or sys.stderr.isatty():
        totals = ", ".join(f"{count:,} {status}" for status, count in tally.most_common())
        summary = [f"{counted(tally.total(), 'ticket')}: {totals}." if tally else "Nothing new."]
        if ingest.duplicates:
            summary.append(f"{counted(ingest.duplicates, 'message')} seen before.")
        if dry_run:
            summary.append("Dry run: nothing was stored, sent or paid.")
        elif tally["waiting"]:
            summary.append(f"Next: {common.command_line(context, 'review')}")
        notice(" ".join(summary), style="bold")
    if job.read_nothing:
        raise typer.Exit(BadInput.exit_code)
    if ingest.unreadable:
        kept = "" if dry_run else " See `triage quarantine`."
        job.problems.append(f"{counted(ingest.unreadable, 'record')} could not be read.{kept}")
    fail_on(job.problems)


def print_tickets(app: App, store: Store, tickets: Iterable[Ticket], *, json: bool) -> Counter[str]:
    tally: Counter[str] = Counter()
    rows = []
    for ticket in tickets:
        tally[ticket.status] += 1
        latest = store.messages.latest(ticket)
        if json:
            emit(ticket_json(ticket, latest, app.settings.policy, store.tickets.related(ticket)))
        else:
            latest.text = latest.text[:400]
            rows.append((ticket, latest))
        if len(rows) == _ROWS_IN_A_TABLE:
            _print_table(rows, first=tally.total() == len(rows))
    if rows:
        _print_table(rows, first=tally.total() == len(rows))
    return tally


def _print_table(rows: list[tuple[Ticket, Message]], *, first: bool) -> None:
    from triage.cli.render import ticket_lines

    for line in ticket_lines(rows, console().width, with_heading=first):
        say(line)
    rows.clear()


def sync(context: typer.Context, json: Json = False) -> None:
    """Fetch mail, finish what was interrupted, act, send and remind. Silent when idle.

    Example, in a crontab: `*/5 * * * * triage sync`
    """
    service = open_service(context)
    app, report = service.app, service.sync()
    if report.tickets:
        common.say_if_demo(app)
    print_tickets(app, app.store, report.tickets, json=json)
    fail_on(report.problems)


def worker(context: typer.Context) -> None:
    """Work the queue of a PostgreSQL home until stopped.

    Example: TRIAGE_DATABASE=postgresql://triage@db/triage triage worker
    """
    from triage.service.work import serve

    app = open_app(context)
    common.say_if_demo(app)
    serve(app)
