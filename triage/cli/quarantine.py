"""quarantine, and its retry and dismiss."""

from typing import Annotated

import typer

from triage.app import App
from triage.cli import common
from triage.cli.failures import guarded
from triage.cli.output import console, emit, fail_on, notice, say
from triage.errors import BadInput
from triage.service import quarantine as job
from triage.service import work
from triage.store.quarantine import Held
from triage.text import counted

quarantine = typer.Typer()

Numbers = Annotated[
    list[int] | None, typer.Argument(metavar="N...", help="Numbers from `triage quarantine`.")
]
All = Annotated[bool, typer.Option("--all", help="Everything in quarantine.")]


@quarantine.callback(invoke_without_command=True)
@guarded
def list_held(context: typer.Context, json: common.Json = False) -> None:
    """List input that could not be read, with file, line and cause.

    Example: triage quarantine retry 3 --map text=Body
    """
    if context.invoked_subcommand:
        return
    held = common.open_app(context).store.quarantine.all()
    if json:
        for item in held:
            record = item.record
            place = {"id": item.id, "kind": item.kind, "file": record.file, "line": record.line}
            emit(
                place
                | {
                    "cause": record.cause,
                    "at": item.at,
                    "raw": record.raw[:10_000].decode(errors="replace"),
                }
            )
    elif not held:
        say("Nothing is in quarantine.")
    else:
        from triage.cli.render import table, text

        grid = table("N", "File", "Line", "Cause", right=["N", "Line"])
        for item in held:
            record = item.record
            grid.add_row(
                *map(text, (str(item.id), record.file, str(record.line or ""), record.cause))
            )
        console().print(grid)
        notice("Next: `triage quarantine retry N`, or `triage quarantine dismiss N`.")


def _chosen(app: App, numbers: list[int] | None, everything: bool) -> list[Held]:
    if bool(numbers) == everything:
        raise BadInput("Give numbers from `triage quarantine`, or --all.")
    return job.chosen(app, numbers or ())


@quarantine.command()
@guarded
def retry(
    context: typer.Context,
    numbers: Numbers = None,
    everything: All = False,
    prefix: common.Prefix = "",
    mapping: common.Map = None,
    currency: common.Currency = None,
    decimal: common.DecimalMark = None,
    dates: common.Dates = None,
    encoding: common.Encoding = None,
    sheet: common.Sheet = None,
    json: common.Json = False,
) -> None:
    """Read quarantined input again, with other options if need be.

    Example: triage quarantine retry --all --prefix zendesk-
    """
    app = common.open_app(context)
    changes = common.reading_from(
        mapping,
        prefix,
        currency=currency,
        decimal=decimal,
        date_order=dates,
        encoding=encoding,
        sheet=sheet,
    )
    causes = {item.id: job.retry(app, item, changes) for item in _chosen(app, numbers, everything)}
    settling = work.Round(app, acts=False)
    for ticket in settling.run():
        notice(f"{ticket.id} is {ticket.status}.")
    if json:
        for number, cause in causes.items():
            emit({"id": number, "read": cause is None, "cause": cause})
    else:
        say(
            f"Read {sum(cause is None for cause in causes.values()):,} of "
            f"{counted(len(causes), 'record')}."
        )
    fail_on(
        [*(f"{number}: {cause}" for number, cause in causes.items() if cause), *settling.problems]
    )


@quarantine.command()
@guarded
def dismiss(
    context: typer.Context,
    numbers: Numbers = None,
    everything: All = False,
    json: common.Json = False,
) -> None:
    """Drop quarantined input for good. It is not reported again.

    Example: triage quarantine dismiss 3 4
    """
    app = common.open_app(context)
    items = _chosen(app, numbers, everything)
    job.dismiss(app, items)
    common.tell({"dismissed": len(items)}, f"Dismissed {counted(len(items), 'record')}.", json=json)
