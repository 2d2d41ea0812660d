"""The figures by which a shop judges the agent and its team. `real` is SQL: not a demo ticket."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from triage.domain.rates import Rate
from triage.domain.tickets import PAST_TENSE
from triage.store.database import Database, Row

_MOST_REASONS = 10
_END_OF_CAUSE = re.compile(r"[.:](?: |$)")
# Quoted words, ids, dates and counts, which would make each ticket's reason its own.
_PARTICULAR = re.compile(r'"[^"]*"?|(?<=earlier ticket )\S+|[^\s(]*[\d@#][^\s,)]*')


def spread(seconds: Sequence[int]) -> dict[str, int | None]:
    ordered = sorted(seconds)
    return {
        "median_seconds": ordered[len(ordered) // 2] if ordered else None,
        "p90_seconds": ordered[len(ordered) * 9 // 10] if ordered else None,
    }


def approved_unchanged(decisions: Sequence[Row]) -> dict[str, Any]:
    """By the intent that the agent read, since that is what `hold_intents` goes by."""
    proposed = Counter(one["proposed_for"] for one in decisions if one.get("proposed_for"))
    held = Counter(one["proposed_for"] for one in decisions if one.get("unchanged"))
    rates = {intent: Rate(held[intent], count) for intent, count in proposed.most_common()}
    return {
        intent: {**vars(rate), "rate": rate.value, "lower_bound": round(rate.interval[0], 4)}
        for intent, rate in rates.items()
    }


def by_reviewer(decisions: Sequence[Row]) -> dict[str, Any]:
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    for decision in decisions:
        kinds[decision["by"]][decision["kind"]] += 1
    return {
        name: {"made": made.total(), "by_kind": {kind: made[kind] for kind in PAST_TENSE}}
        for name, made in sorted(kinds.items(), key=lambda item: (-item[1].total(), item[0]))
    }


def first_response(database: Database, since: str, real: str) -> dict[str, Any]:
    """From when the customer wrote until the first reply was written. A note is no reply."""
    rows = database.rows(
        "SELECT tickets.created_at AS asked, outbox.created_at AS answered, automatic "
        "FROM outbox JOIN tickets ON tickets.seq = ticket WHERE outbox.seq IN "
        "(SELECT min(seq) FROM outbox WHERE message_id NOT LIKE ? GROUP BY ticket) "
        f"AND tickets.created_at >= ? AND ticket {real}",
        ("<note-%", since),
    )
    waits = [
        max(0, int((answered - asked).total_seconds()))
        for row in rows
        for asked, answered in [map(datetime.fromisoformat, (row["asked"], row["answered"]))]
    ]
    by_person = [wait for wait, row in zip(waits, rows, strict=True) if not row["automatic"]]
    return {
        "tickets": len(waits),
        **spread(waits),
        "by_person": {"tickets": len(by_person), **spread(by_person)},
    }


def waiting_reasons(database: Database, since: str, real: str) -> dict[str, int]:
    """Each pause counts once, under its first reason."""
    rows = database.rows(
        "SELECT substr(detail, 1, 200) AS reasons FROM history WHERE event = 'human_review' "
        f"AND detail != '' AND at >= ? AND ticket {real} ORDER BY seq",
        (since,),
    )
    causes: Counter[str] = Counter()
    starts = Counter(_END_OF_CAUSE.split(row["reasons"], maxsplit=1)[0] for row in rows)
    for cause, count in starts.items():
        causes[_PARTICULAR.sub("…", cause)] += count
    return dict(causes.most_common(_MOST_REASONS))
