"""Options and helpers that several commands share."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from triage.app import App
from triage.catalog.actions import action_for
from triage.cli.output import emit, notice, say
from triage.domain.money import decimals
from triage.domain.tickets import Ticket
from triage.service.api import Service
from triage.service.reviewer import reviewer as reviewer
from triage.settings.file import find_home
from triage.text import counted, storable

if TYPE_CHECKING:
    from triage.service.ingest import Reading


def _reading(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Reading files")


Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
TicketId = Annotated[str, typer.Argument(metavar="ID", help="The ticket.")]
By = Annotated[
    str | None, typer.Option(metavar="NAME", help="Who decides. Default: your user name.")
]
Limit = Annotated[
    int | None,
    typer.Option(
        min=0, max=10**9, metavar="N", help="At most this many. Default: 50, or all with --json."
    ),
]
Map = Annotated[
    list[str] | None,
    _reading("--map", metavar="FIELD=COLUMN", help="Name a column, as in text=Body. Repeatable."),
]
Dates = Annotated[Literal["dmy", "mdy"] | None, _reading(help="How to read 01/02/2026.")]
DecimalMark = Annotated[
    Literal["point", "comma"] | None, _reading("--decimal", help="The decimal mark of amounts.")
]
Encoding = Annotated[str | None, _reading(metavar="NAME", help="The encoding, as in cp1252.")]
Sheet = Annotated[str | None, _reading(metavar="NAME", help="The sheet of a workbook.")]
Currency = Annotated[
    str | None, _reading(metavar="CODE", help="The currency of rows that name none.")
]
Prefix = Annotated[
    str, typer.Option(metavar="P", show_default=False, help="Put this before the file's ids.")
]


def home_of(context: typer.Context) -> Path:
    return find_home(context.obj)


def open_service(context: typer.Context) -> Service:
    service = Service(home_of(context), notice)
    context.call_on_close(service.close)
    return service


def open_app(context: typer.Context) -> App:
    return open_service(context).app


def reading_from(mapping: Sequence[str] | None, prefix: str = "", **given: str | None) -> "Reading":
    from triage.intake.options import parse_mapping
    from triage.service.ingest import Reading

    if currency := given.get("currency"):
        given["currency"] = currency.upper()
        decimals(currency.upper())
    options = {"mapping": parse_mapping(mapping or ()), **given}
    return Reading({name: value for name, value in options.items() if value}, storable(prefix))


def say_if_demo(app: App) -> None:
    if app.demo:
        notice("Demo shop: nothing is sent or paid until you `triage import` orders or articles.")


def say_if_queued(app: App) -> None:
    if due := app.store.tickets.count_due():
        finisher = "`triage worker`" if app.has_workers else "`triage sync`"
        notice(f"{counted(due, 'ticket')} still to be worked; {finisher} does that.")


def command_line(context: typer.Context, *words: str) -> str:
    """A command that works when pasted, in the same home."""
    home = ["--home", str(context.obj)] if context.obj else []
    return shlex.join(["triage", *home, *words])


def resume_line(context: typer.Context, ticket: Ticket) -> str:
    if ticket.proposal:
        decision = ["--approve"]
    elif ticket.candidates and (action := action_for(ticket.intent)) and action.needs_order:
        decision = ["--approve", "--order", "ID"]
    else:
        decision = ["--reply", "your answer"]
    if ticket.seen != ticket.messages:
        decision += ["--seen", str(ticket.messages)]
    if ticket.id.startswith("-"):
        return command_line(context, "resume", *decision, "--", ticket.id)
    return command_line(context, "resume", ticket.id, *decision)


def tell(data: dict[str, Any], line: str, *, json: bool) -> None:
    if json:
        emit(data)
    else:
        say(line)
