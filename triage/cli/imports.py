"""import orders, customers and articles."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from triage.app import App
from triage.cli import common
from triage.cli.failures import guarded
from triage.cli.output import emit, fail_on, notice, say
from triage.service.imports import Imported, import_articles, import_help_centre, import_table
from triage.text import counted

import_ = typer.Typer(
    no_args_is_help=True,
    help="Load or update the shop's data.\n\nExample: triage import orders orders.csv",
)

_HELP: dict[Literal["orders", "customers"], str] = {
    "orders": "Load or update orders: order_id, email and total, and optionally status, refunded, "
    "currency, placed_at, tracking, items, name and payment_id.",
    "customers": "Load or update customers: email, name, balance and currency.",
}


def _add_table_command(kind: Literal["orders", "customers"]) -> None:
    @import_.command(kind, help=f"{_HELP[kind]}\n\nExample: triage import {kind} {kind}.csv")
    @guarded
    def command(
        context: typer.Context,
        file: Annotated[
            Path,
            typer.Argument(
                metavar="FILE", help="CSV, TSV, xlsx, JSON or JSON Lines; - reads stdin."
            ),
        ],
        mapping: common.Map = None,
        currency: common.Currency = None,
        decimal: common.DecimalMark = None,
        dates: common.Dates = None,
        encoding: common.Encoding = None,
        sheet: common.Sheet = None,
        json: common.Json = False,
    ) -> None:
        app = common.open_app(context)
        reading = common.reading_from(
            mapping,
            currency=currency,
            decimal=decimal,
            date_order=dates,
            encoding=encoding,
            sheet=sheet,
        )
        for section in app.connectors.sections("accounts")[:1]:
            notice(f"[{section}] is set, so tickets use that source and not what is imported.")
        report(app, kind, app.demo, import_table(app, kind, file, reading), json=json)


for _kind in _HELP:
    _add_table_command(_kind)


@import_.command()
@guarded
def articles(
    context: typer.Context,
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR", help="Markdown, text and HTML files; or `zendesk`, for its Help Center."
        ),
    ],
    json: common.Json = False,
) -> None:
    """Index the help articles. Importing again follows edits and removals.

    Example: triage import articles help/
    """
    app = common.open_app(context)
    was_demo = app.demo
    if str(folder) in app.connectors.sections("articles"):
        result = import_help_centre(app, str(folder))
    else:
        result = import_articles(app, folder)
    report(app, "articles", was_demo, result, json=json)


def report(app: App, kind: str, was_demo: bool, result: Imported, *, json: bool) -> None:
    if json:
        emit({"kind": kind} | vars(result))
    else:
        removed = f", {result.removed:,} removed" if result.removed else ""
        say(
            f"Imported {counted(result.imported, kind[:-1])}: {result.new:,} new, "
            f"{result.updated:,} updated{removed}."
        )
    if was_demo and app.store.recall("live"):
        notice("The demo shop is now off: only your own orders and articles are used.")
    elif was_demo:
        notice(
            "The demo shop still answers. Decisions made meanwhile are only practice: nothing is "
            "sent or paid, and they leave the to-do list when it ends. To end it, run "
            "`triage import articles DIR` or `triage import orders FILE`.",
            style="yellow",
        )
    kept = "" if kind == "articles" else " See `triage quarantine`."
    fail_on(
        [f"{counted(result.unreadable, 'record')} could not be read.{kept}"]
        if result.unreadable
        else []
    )
