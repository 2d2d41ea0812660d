"""The figures that `stats` shows."""

from typing import Any

from triage import clock
from triage.domain.money import Money
from triage.store.database import Database


def figures(database: Database, since: str, overdue_before: str) -> dict[str, Any]:
    """Of tickets opened, and decisions made, from `since`. The queue is as it stands now."""
    with database.snapshot():
        return _volume(database, since) | {
            "queue": _queue(database, overdue_before),
            "decisions": _decisions(database, since),
            "refunds": _refunds(database, since),
        }


def _volume(database: Database, since: str) -> dict[str, Any]:
    rows = database.rows(
        "SELECT substr(created_at, 1, 10) AS day, status, coalesce(corrected_intent, intent) AS "
        "meant, count(*) AS tickets, sum(automated) AS automated, count(corrected_intent) AS "
        "corrected, sum(tokens) AS tokens FROM tickets WHERE created_at >= ? GROUP BY 1, 2, 3",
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
    return {
        "since": since or None,
        "tickets": total("tickets"),
        "by_status": by("status"),
        "by_day": dict(sorted(by("day").items())),
        "by_intent": dict(sorted(by("meant").items(), key=lambda item: -item[1])),
        "automated": total("automated"),
        "automated_share": total("automated") / judged if judged else None,
        "intents_corrected": total("corrected"),
        "tokens": total("tokens"),
    }


def _queue(database: Database, overdue_before: str) -> dict[str, Any]:
    sql = "SELECT waiting_since FROM tickets WHERE status = 'waiting' ORDER BY waiting_since"
    times = [row["waiting_since"] for row in database.rows(sql)]

    def age(position: int) -> int | None:
        return int(clock.age(times[position]).total_seconds()) if times else None

    return {
        "waiting": len(times),
        "overdue": sum(time < overdue_before for time in times),
        "oldest_seconds": age(0),
        "median_seconds": age(len(times) // 2),
    }


def _decisions(database: Database, since: str) -> dict[str, Any]:
    rows = database.rows(
        "SELECT kind, waited, edited FROM decisions WHERE at >= ? ORDER BY waited", (since,)
    )
    kinds = ("approve", "reject", "reply", "close")
    return {
        "made": len(rows),
        "by_kind": {kind: sum(row["kind"] == kind for row in rows) for kind in kinds},
        "proposals_changed": sum(row["edited"] for row in rows),
        "median_seconds": rows[len(rows) // 2]["waited"] if rows else None,
        "p90_seconds": rows[len(rows) * 9 // 10]["waited"] if rows else None,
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
