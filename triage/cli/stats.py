"""stats: how the desk is doing."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any

import typer
from rich.console import Group
from rich.table import Table
from rich.text import Text

from triage import clock
from triage.cli import common
from triage.cli.output import console, emit
from triage.cli.render import duration, fields, table, text
from triage.domain.tickets import PAST_TENSE
from triage.errors import BadInput
from triage.service.views import overdue_before
from triage.store.figures import figures
from triage.text import counted

_BAR = 40
_DAYS_DRAWN = 14
_INTENTS_DRAWN = 20


def stats(
    context: typer.Context,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="A date (2026-12-01), or a span (24h, 7d, 4w)."),
    ] = None,
    json: common.Json = False,
) -> None:
    """Show volume, the share automated, the queue, decisions, refunds and what can be trusted.

    Example: triage stats --since 7d
    """
    app = common.open_app(context)
    found = figures(app.store.database, moment(since), overdue_before(app.settings.policy))
    common.say_if_demo(app)
    if json:
        emit(found)
    else:
        console().print(_view(found))


def moment(since: str | None) -> str:
    if since is None:
        return ""
    if span := re.fullmatch(r"(\d{1,4}) ?([hdw]?)", since.strip()):
        return clock.from_now(hours=-int(span[1]) * {"h": 1, "w": 168}.get(span[2], 24))
    try:
        given = datetime.fromisoformat(since)
        return clock.stamp(given if given.tzinfo else given.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        raise BadInput(
            f"--since takes a date such as 2026-12-01 or a span such as 7d, not {since!r}."
        ) from None


def _view(found: dict[str, Any]) -> Group:
    queue, decisions = found["queue"], found["decisions"]
    share = found["automated_share"]
    waiting = f"{queue['waiting']:,} waiting, {queue['overdue']:,} overdue"
    if queue["waiting"]:
        oldest, median = duration(queue["oldest_seconds"]), duration(queue["median_seconds"])
        waiting += f" · oldest {oldest}, median {median}"
    made = f"{decisions['made']:,}"
    if decisions["made"]:
        median, most = duration(decisions["median_seconds"]), duration(decisions["p90_seconds"])
        made += f" · median {median} to decide, nine in ten within {most}"
    automated = None if share is None else f"{share:.0%} ({found['automated']:,})"
    if found["came_back"]:
        automated = f"{automated}, without {found['came_back']:,} that came back unsatisfied"
    refunds = (
        f"{total['amount']} {currency} ({total['count']:,})"
        for currency, total in found["refunds"].items()
    )
    summary = [
        ("Tickets", f"{found['tickets']:,}"),
        ("Automated", automated),
        ("First reply", _first_response(found["first_response"])),
        ("Queue", waiting),
        ("Decisions", made),
        (
            "Corrected",
            f"intent {found['intents_corrected']:,} · proposal {decisions['proposals_changed']:,} "
            f"· declined {decisions['by_kind']['reject']:,}",
        ),
        ("Refunds", " · ".join(refunds) or "none"),
        ("Tokens", f"{found['tokens']:,}" if found["tokens"] else None),
        ("Left out", found["demo_left_out"] and counted(found["demo_left_out"], "demo ticket")),
    ]
    intents = dict(list(found["by_intent"].items())[:_INTENTS_DRAWN])
    return Group(
        fields(summary),
        *_chart("By day (UTC)", _latest_days(found["by_day"])),
        *_chart("By intent", intents),
        *_trust(found["approved_unchanged"]),
        *_reasons(found["waiting_reasons"]),
        *_reviewers(found["by_reviewer"]),
    )


def _first_response(times: Mapping[str, Any]) -> str | None:
    if not times["tickets"]:
        return None
    median, most = duration(times["median_seconds"]), duration(times["p90_seconds"])
    said = f"median {median}, nine in ten within {most}"
    by_person = times["by_person"]["median_seconds"]
    return said if by_person is None else f"{said} · from a person, median {duration(by_person)}"


def _trust(intents: Mapping[str, Any]) -> list[Text | Table]:
    columns = ("Proposed", "Unchanged", "Share", "At least (95%)")
    rows = [
        (
            name,
            f"{one['of']:,}",
            f"{one['count']:,}",
            f"{one['rate']:.0%}",
            f"{int(one['lower_bound'] * 100)}%",  # a bound is never rounded up
        )
        for name, one in intents.items()
    ]
    return _section("Drafts and plans approved unchanged", ("Intent", *columns), rows)


def _reasons(reasons: Mapping[str, int]) -> list[Text | Table]:
    rows = [(reason, f"{count:,}") for reason, count in reasons.items()]
    return _section("Why tickets waited", ("Reason", "Times"), rows)


def _reviewers(reviewers: Mapping[str, Any]) -> list[Text | Table]:
    rows = [
        (name, *(f"{count:,}" for count in (one["made"], *one["by_kind"].values())))
        for name, one in reviewers.items()
    ]
    kinds = (word.capitalize() for word in PAST_TENSE.values())
    return _section("By reviewer", ("Name", "Decisions", *kinds), rows)


def _section(
    title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]
) -> list[Text | Table]:
    grid = table(*headings, right=headings[1:])
    for row in rows[:_INTENTS_DRAWN]:
        grid.add_row(*map(text, row))
    return [Text(), text(title, "bold"), grid] if rows else []


def _latest_days(counts: Mapping[str, int]) -> dict[str, int]:
    if not counts:
        return {}
    first, last = date.fromisoformat(min(counts)), date.fromisoformat(max(counts))
    days = [
        str(last - timedelta(back)) for back in range(min((last - first).days + 1, _DAYS_DRAWN))
    ]
    return {day: counts.get(day, 0) for day in reversed(days)}


def _chart(title: str, counts: Mapping[str, int]) -> list[Text | Table]:
    if not counts:
        return []
    grid = Table.grid(padding=(0, 1))
    grid.add_column(max_width=28, no_wrap=True)
    grid.add_column(justify="right")
    most = max(counts.values())
    for label, count in counts.items():
        grid.add_row(text(label), f"{count:,}", text("█" * -(-count * _BAR // most), "cyan"))
    return [Text(), text(title, "bold"), grid]
