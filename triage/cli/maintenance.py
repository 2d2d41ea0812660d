"""init, doctor, export, backup, prune, forget, move and graph."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from triage.cli import common
from triage.cli.common import Json, open_app, tell
from triage.cli.output import console, emit, notice, say
from triage.domain.addresses import bare_address
from triage.errors import BadInput
from triage.text import counted


def init(context: typer.Context, json: Json = False) -> None:
    """Write a commented triage.toml and the reply templates. Files that exist are kept.

    In a terminal it then asks about your shop, orders and mailbox, and checks each answer.

    Example: triage init
    """
    from triage.service.init import write_starting_files

    home = common.home_of(context)
    written, kept = write_starting_files(home)
    if json:
        emit({"home": str(home), "written": written, "kept": kept})
        return
    say(f"Home: {home}")
    say(
        f"Wrote {counted(len(written), 'file')}"
        + (f", and kept {len(kept)} as they were." if kept else ".")
    )
    if sys.stdin.isatty() and sys.stdout.isatty():
        from triage.cli.guide import Guide

        Guide(context).run()
        return
    say(
        "\nNext steps\n  1. Put your shop's name and address in triage.toml; reword templates/ "
        "if you like."
    )
    steps = (
        ("import", "orders", "orders.csv"),
        ("import", "articles", "help/"),
        ("batch", "last-month.csv", "--dry-run"),
        ("batch", "inbox/"),
        ("review",),
    )
    for number, words in enumerate(steps, start=2):
        say(f"  {number}. {common.command_line(context, *words)}")


def doctor(context: typer.Context, json: Json = False) -> None:
    """Check the settings, the database, the model and each connection.

    Example: triage doctor
    """
    from triage.cli.render import table, text
    from triage.service.doctor import examine

    findings = list(examine(common.home_of(context), notice))
    grid = table("Check", "", "Finding")
    for finding in findings:
        grid.add_row(
            text(finding.check),
            text(*(("ok", "green") if finding.ok else ("FAILED", "red"))),
            text(finding.detail),
        )
        if json:
            emit(vars(finding))
    if not json:
        console().print(grid)
    if not all(finding.ok for finding in findings):
        raise typer.Exit(1)


def export(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Ends in .csv or .jsonl.")],
    what: Annotated[
        Literal["tickets", "ledger", "history"], typer.Option(help="What to write.")
    ] = "tickets",
    json: Json = False,
) -> None:
    """Write tickets, the ledger or the history as CSV or JSON Lines.

    Example: triage export refunds.csv --what ledger
    """
    from triage.service.export import export as write

    rows = write(open_app(context), file, what)
    tell(
        {"file": str(file), "what": what, "rows": rows},
        f"Wrote {counted(rows, 'row')} to {file}.",
        json=json,
    )


def backup(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The copy to write.")],
    json: Json = False,
) -> None:
    """Copy the database, even while others write. To restore: put it in an empty home as triage.db.

    Example: triage backup /backups/triage.db
    """
    from triage.service import maintenance

    maintenance.backup(open_app(context), file)
    tell(
        {"file": str(file)}, f"Backed up to {file}. Keep triage.toml and templates/ too.", json=json
    )


def prune(
    context: typer.Context,
    days: Annotated[
        int,
        typer.Option(min=0, max=36500, metavar="N", help="Finished at least this many days ago."),
    ] = 30,
    json: Json = False,
) -> None:
    """Drop the checkpoints of long-finished tickets. Tickets, history and the ledger stay.

    Example: triage prune --days 90
    """
    from triage.service import maintenance

    pruned = maintenance.prune(open_app(context), days)
    tell({"pruned": pruned}, f"Dropped the checkpoints of {counted(pruned, 'ticket')}.", json=json)


def forget(
    context: typer.Context,
    email: Annotated[str, typer.Argument(metavar="EMAIL", help="The customer.")],
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask: this can't be undone.")] = False,
    by: common.By = None,
    json: Json = False,
) -> None:
    """Erase a customer's words and address from the home. The ledger keeps its amounts.

    Example: triage forget ada@example.com --yes
    """
    address = bare_address(email)
    if not yes and not (
        sys.stdin.isatty() and typer.confirm(f"Erase {address} for good?", err=True)
    ):
        raise BadInput("Nothing was erased. This can't be undone, so confirm it with --yes.")
    from triage.service.forget import forget as erase

    erased, had_records = erase(open_app(context), address, common.reviewer(by))
    line = f"Erased the customer's records and {counted(erased, 'ticket')}."
    if not erased and not had_records:
        line = "No ticket, order or account has that address: check its spelling."
    tell(
        {"tickets": erased, "records": had_records},
        f"{line} Backups, exports and input files are yours to clear.",
        json=json,
    )


def move(
    context: typer.Context,
    url: Annotated[str, typer.Argument(metavar="URL", help="An empty PostgreSQL database.")],
    json: Json = False,
) -> None:
    """Copy this SQLite home into PostgreSQL, and retire it so that both can't pay.

    Example: triage move postgresql://triage@db/triage
    """
    from triage.service import maintenance

    moved = maintenance.move(open_app(context), url)
    line = (
        f"Moved {counted(moved, 'ticket')}. Now set `database` in triage.toml, or TRIAGE_DATABASE."
    )
    tell({"tickets": moved}, line, json=json)


def graph(context: typer.Context, json: Json = False) -> None:
    """Print the graph as Mermaid.

    Example: triage graph > graph.mmd
    """
    from triage.graph.build import as_mermaid

    mermaid = as_mermaid(open_app(context).tools)
    tell({"mermaid": mermaid}, mermaid, json=json)
