"""reconcile."""

from datetime import date, datetime, time, timedelta
from typing import Annotated

import typer

from triage import clock
from triage.cli import common
from triage.cli.output import emit, fail_on, notice, say
from triage.errors import BadInput
from triage.service import reconcile as service
from triage.text import counted, one_line

_USUAL_PERIOD = timedelta(days=45)  # a bank may take a month to return a refund


def reconcile(
    context: typer.Context,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="The first day. Default: 45 days earlier.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="The last day. Default: today.")
    ] = None,
    json: common.Json = False,
) -> None:
    """Compare the ledger with the shop's refunds. Exit code 1 if they differ.

    Example: triage reconcile --since 2026-11-01 --until 2026-11-30
    """
    last = datetime.now().astimezone().date() if until is None else _day("--until", until)
    first = last - _USUAL_PERIOD if since is None else _day("--since", since)
    if first > last:
        raise BadInput(f"--since {first} is after the last day, {last}.")
    app = common.open_app(context)
    result = service.reconcile(app, _start(first), _start(last + timedelta(days=1)))
    for difference in result.differences:
        if json:
            emit(difference.as_json())
        else:
            say(one_line(difference.detail, 600))
    differences = counted(len(result.differences), "difference")
    summary = f"{first} to {last}: {counted(result.agreeing, 'refund')} in both, {differences}."
    fail_on(result.problems)  # with no summary, which would read as if all had been compared
    (notice if json else say)(summary)
    if result.differences:
        raise SystemExit(1)


def _day(option: str, typed: str) -> date:
    try:
        day = date.fromisoformat(typed)
    except ValueError:
        day = date.min
    if not 2000 <= day.year < 3000:
        raise BadInput(f"{option} must be a date such as 2026-11-30.")
    return day


def _start(day: date) -> str:
    return clock.stamp(datetime.combine(day, time()))
