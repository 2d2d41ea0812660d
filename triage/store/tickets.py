"""Tickets: the authority on status."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from triage import clock
from triage.domain.tickets import PRIORITIES, Priority, Status, Ticket
from triage.errors import BadInput
from triage.store.database import Database, Row, details, marks
from triage.store.search import matching
from triage.text import one_line, storable

_PLAIN_COLUMNS = (
    "id", "sender", "created_at", "version", "status", "intent", "waiting_since",
    "corrected_intent", "tokens", "snoozed_until", "assignee", "thread_of",
)  # fmt: skip
_PAGE = 200
_MOST_RELATED = 20


@dataclass(frozen=True)
class Selection:
    """Which tickets to list. The queue is most urgent first, then oldest; others newest first."""

    queue: bool = False
    status: Status | None = None
    intent: str | None = None
    priority: Priority | None = None
    waiting_before: str | None = None
    search: str | None = None
    assignee: str | None = None
    with_snoozed: bool = False  # the queue leaves them out otherwise


class Tickets:
    def __init__(self, database: Database) -> None:
        self._db = database
        self.made_due: set[int] = set()  # by the transaction under way

    def find(self, ticket_id: str) -> Ticket | None:
        row = self._db.one("SELECT * FROM tickets WHERE id = ?", (storable(ticket_id),))
        return None if row is None else _ticket(row)

    def get(self, ticket_id: str) -> Ticket:
        ticket = self.find(ticket_id)
        if ticket is None:
            raise BadInput(f"There is no ticket {one_line(ticket_id, 80)}. See `triage list`.")
        return ticket

    def at(self, seq: int) -> Ticket:
        return next(self.each([seq]))

    def each(self, seqs: Sequence[int]) -> Iterator[Ticket]:
        """In the order given, a page at a time, so that no read stays open."""
        for start in range(0, len(seqs), _PAGE):
            page = seqs[start : start + _PAGE]
            rows = self._db.rows(f"SELECT * FROM tickets WHERE seq IN ({marks(page)})", page)
            by_seq = {row["seq"]: row for row in rows}
            yield from (_ticket(by_seq[seq]) for seq in page)

    def add(self, ticket: Ticket) -> None:
        ticket.seq = self._db.insert("tickets", _row(ticket), "RETURNING seq")[0]["seq"]
        if ticket.due:
            self.made_due.add(ticket.seq)

    def save(self, ticket: Ticket) -> bool:
        """False, with nothing written, if someone has changed the ticket since it was read."""
        row = _row(ticket) | {"version": ticket.version + 1}
        # Left out of the update so that their indexes are not rewritten.
        del row["id"], row["created_at"], row["sender"], row["thread_of"]
        changed = self._db.execute(
            f"UPDATE tickets SET {' = ?, '.join(row)} = ? WHERE seq = ? AND version = ?",
            [*row.values(), ticket.seq, ticket.version],
        )
        if changed:
            ticket.version += 1
            if ticket.due:
                self.made_due.add(ticket.seq)
        return bool(changed)

    def due(self, limit: int) -> list[int]:
        sql = "SELECT seq FROM tickets WHERE due = 1 ORDER BY seq LIMIT ?"
        return [row["seq"] for row in self._db.rows(sql, (limit,))]

    def count_due(self) -> int:
        return int(self._db.value("SELECT count(*) FROM tickets WHERE due = 1"))

    def with_unanswered(self, limit: int) -> list[int]:
        """The latest that had a question which no article answered."""
        sql = (
            "SELECT seq FROM tickets WHERE status <> 'ignored' AND details LIKE ? "
            "ORDER BY seq DESC LIMIT ?"
        )
        return [row["seq"] for row in self._db.rows(sql, ('%"unanswered":%', limit))]

    def opened_since(self, moment: str) -> list[int]:
        sql = "SELECT seq FROM tickets WHERE created_at >= ? ORDER BY seq"
        return [row["seq"] for row in self._db.rows(sql, (moment,))]

    def finished_before(self, moment: str) -> list[int]:
        sql = "SELECT seq FROM tickets WHERE status = 'resolved' AND updated_at <= ? ORDER BY seq"
        return [row["seq"] for row in self._db.rows(sql, (moment,))]

    def recent_from(self, sender: str, before: int, since: str, enough: int) -> int:
        """How many tickets the sender opened lately, ahead of this one."""
        sql = (
            "SELECT created_at FROM tickets WHERE sender = ? AND seq < ? ORDER BY seq DESC LIMIT ?"
        )
        rows = self._db.rows(sql, (sender, before, enough))
        return sum(row["created_at"] >= since for row in rows)

    def related(self, ticket: Ticket) -> list[str]:
        """The ids of the latest others in its mail thread or from its sender, newest first."""
        latest = f"ORDER BY seq DESC LIMIT {_MOST_RELATED + 1}"
        sql = (
            f"SELECT * FROM (SELECT seq, id FROM tickets WHERE sender = ? {latest}) AS theirs "
            f"UNION SELECT * FROM (SELECT seq, id FROM tickets WHERE thread_of = ? {latest}) AS cc "
            "UNION SELECT seq, id FROM tickets WHERE seq = ? ORDER BY seq DESC"
        )
        rows = self._db.rows(sql, (ticket.sender, ticket.seq, ticket.thread_of))
        return [row["id"] for row in rows if row["seq"] != ticket.seq]

    def has_earlier_from(self, sender: str, seq: int) -> bool:
        """Whether the sender has an earlier ticket, apart from those ignored as spam."""
        sql = (
            "SELECT 1 FROM tickets WHERE sender = ? AND seq < ? "
            "AND NOT (status = 'ignored' AND coalesce(intent, '') = 'spam') LIMIT 1"
        )
        return bool(self._db.value(sql, (sender, seq)))

    def waiting_before(self, sender: str, before: int) -> str | None:
        """The id of a waiting ticket among the sender's latest ahead of this one."""
        return next((row["id"] for row in self._waiting_before(sender, before)), None)

    def all_waiting_before(self, sender: str, before: int) -> list[int]:
        return [row["seq"] for row in self._waiting_before(sender, before)]

    def _waiting_before(self, sender: str, before: int) -> list[Row]:
        sql = "SELECT seq, id, status FROM tickets WHERE sender = ? AND seq < ? ORDER BY seq DESC"
        rows = self._db.rows(f"{sql} LIMIT 50", (sender, before))
        return [row for row in rows if row["status"] == "waiting"]

    def select(self, selection: Selection, limit: int | None = None) -> list[int]:
        where, params = self._where(selection)
        order = "rank, created_at, seq" if selection.queue else "seq DESC"
        tail = "" if limit is None else f"LIMIT {int(limit)}"
        sql = f"SELECT seq FROM {self._table(selection)} WHERE {where} ORDER BY {order} {tail}"
        return [row["seq"] for row in self._db.rows(sql, params)]

    def count(self, selection: Selection) -> int:
        where, params = self._where(selection)
        sql = f"SELECT count(*) FROM {self._table(selection)} WHERE {where}"
        return int(self._db.value(sql, params))

    def _table(self, selection: Selection) -> str:
        return self._db.using_index("tickets", "tickets_waiting") if selection.queue else "tickets"

    def _where(self, selection: Selection) -> tuple[str, list[object]]:
        tests = {
            "status = ?": selection.status,
            "coalesce(corrected_intent, intent) = ?": selection.intent
            and storable(selection.intent),
            "rank = ?": selection.priority and _rank(selection.priority),
            "waiting_since < ?": selection.waiting_before,
            "coalesce(snoozed_until, '') < ?": selection.waiting_before,
            "lower(assignee) = lower(?)": selection.assignee and one_line(selection.assignee),
        }
        clauses = [test for test, value in tests.items() if value is not None]
        params: list[object] = [value for value in tests.values() if value is not None]
        if selection.queue:
            clauses.append("status = 'waiting'")
        if selection.queue and not selection.with_snoozed:
            clauses.append("coalesce(snoozed_until, '') <= ?")
            params.append(clock.now())
        if selection.search is not None:
            query, values = matching(self._db, selection.search)
            clauses.append(f"seq IN ({query})")
            params += values
        return " AND ".join(clauses) or "TRUE", params


def _rank(priority: Priority) -> int:
    return -PRIORITIES.index(priority)


def _row(ticket: Ticket) -> dict[str, Any]:
    return {name: getattr(ticket, name) for name in _PLAIN_COLUMNS} | {
        "due": int(ticket.due),
        "rank": _rank(ticket.priority),
        "automated": int(ticket.automated),
        "updated_at": clock.now(),
        "details": details(ticket, without=(*_PLAIN_COLUMNS, "seq", "priority", "automated")),
    }


def _ticket(row: Row) -> Ticket:
    return Ticket(
        **{name: row[name] for name in _PLAIN_COLUMNS},
        **json.loads(row["details"]),
        seq=row["seq"],
        priority=PRIORITIES[-row["rank"]],
        automated=bool(row["automated"]),
    )
