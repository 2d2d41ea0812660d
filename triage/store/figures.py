"""The figures that `stats` shows."""

import json
from typing import Any

from triage import clock
from triage.domain.money import Money
from triage.store import trust
from triage.store.database import Database, Row


def figures(database: Database, since: str, overdue_before: str) -> dict[str, Any]:
    """Of tickets opened, and decisions made, from `since`. The queue is as it stands now."""
    with database.snapshot():
        demo = _demo_tickets(database)
        real = f"NOT IN ({', '.join(map(str, demo or [0]))})"
        rows = database.rows(
            f"SELECT edited, details FROM decisions WHERE at >= ? AND ticket {real} "
            "ORDER BY waited",
            (since,),
        )
        decisions = [json.loads(row["details"]) | {"edited": row["edited"]} for row in rows]
        return _volume(database, since, real) | {
            "queue": _queue(database, overdue_before, real),
            "decisions": _decisions(decisions),
            "refunds": _refunds(database, since),
            "approved_unchanged": trust.approved_unchanged(decisions),
            "by_reviewer": trust.by_reviewer(decisions),
            "first_response": trust.first_response(database, since, real),
            "waiting_reasons": trust.waiting_reasons(database, since, real),
            "demo_left_out": len(demo),
        }


def _demo_tickets(database: Database) -> list[int]:
    """None while the shop is the demo."""
    if not database.one("SELECT 1 FROM meta WHERE key = 'live'"):
        return []
    sql = "SELECT seq FROM tickets WHERE details LIKE ?"
    return [int(row["seq"]) for row in database.rows(sql, ('%"demo":true%',))]


def _volume(database: Database, since: str, real: str) -> dict[str, Any]:
    rows = database.rows(
        "SELECT substr(created_at, 1, 10) AS day, status, coalesce(corrected_intent, intent) AS "
        "meant, count(*) AS tickets, sum(automated) AS automated, count(corrected_intent) AS "
        f"corrected, sum(tokens) AS tokens FROM tickets WHERE created_at >= ? AND seq {real} "
        "GROUP BY 1, 2, 3",
        (since,),
    )
    came_back = database.rows(
        f"SELECT automated FROM tickets WHERE created_at >= ? AND seq {real} AND seq IN "
        "(SELECT ticket FROM history WHERE event = 'came back')",
        (since,),
    )

    def by(column: str) -> dict[str, int]:
        counts: dict[str, int] = {}
        for row in rows:
            if row[column] is not None:
                counts[row[column]] = counts.get(row[column], 0) + row["tickets"]
        return counts

    def total(column: str) -> int:
        return sum(int(row[column]) for row in rows)

    judged = sum(by("meant").values())
    automated = total("automated") - sum(row["automated"] for row in came_back)
    return {
        "since": since or None,
        "tickets": total("tickets"),
        "by_status": by("status"),
        "by_day": dict(sorted(by("day").items())),
        "by_intent": dict(sorted(by("meant").items(), key=lambda item: -item[1])),
        "automated": automated,
        "came_back": len(came_back),
        "automated_share": automated / judged if judged else None,
        "intents_corrected": total("corrected"),
        "tokens": total("tokens"),
    }


def _queue(database: Database, overdue_before: str, real: str) -> dict[str, Any]:
    sql = f"SELECT waiting_since FROM tickets WHERE status = 'waiting' AND seq {real} ORDER BY 1"
    times = [row["waiting_since"] for row in database.rows(sql)]

    def age(position: int) -> int | None:
        return int(clock.age(times[position]).total_seconds()) if times else None

    return {
        "waiting": len(times),
        "overdue": sum(time < overdue_before for time in times),
        "oldest_seconds": age(0),
        "median_seconds": age(len(times) // 2),
    }


def _decisions(rows: list[Row]) -> dict[str, Any]:
    kinds = ("approve", "reject", "reply", "close")
    return {
        "made": len(rows),
        "by_kind": {kind: sum(row["kind"] == kind for row in rows) for kind in kinds},
        "proposals_changed": sum(row["edited"] for row in rows),
        **trust.spread([row["waited"] for row in rows]),
    }


def _refunds(database: Database, since: str) -> dict[str, Any]:
    rows = database.rows(
        "SELECT currency, count(*) AS refunds, sum(amount) AS minor FROM actions WHERE action = "
        "'refund' AND status != 'failed' AND created_at >= ? AND (demo = 0 OR NOT EXISTS "
        "(SELECT 1 FROM meta WHERE key = 'live')) GROUP BY currency ORDER BY currency",
        (since,),
    )
    return {
        row["currency"]: {
            "count": row["refunds"],
            "amount": Money(int(row["minor"]), row["currency"]).amount,
        }
        for row in rows
    }
