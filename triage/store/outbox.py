"""The outbox table."""

import json
from collections.abc import Sequence

from triage import clock
from triage.domain.tickets import Outgoing, Ticket
from triage.store.database import Database, Row, details, marks

_COLUMNS = ("message_id", "ticket", "channel", "recipient", "created_at", "status", "attempts")


class Outbox:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, outgoing: Outgoing) -> None:
        row = {name: getattr(outgoing, name) for name in _COLUMNS} | {
            "automatic": int(outgoing.automatic),
            "next_try": "",
            "details": details(outgoing, without=(*_COLUMNS, "automatic")),
        }
        self._db.insert("outbox", row)

    def find(self, message_id: str) -> Outgoing | None:
        return next(iter(self._select("message_id = ?", [message_id])), None)

    def replies(self, ticket: int) -> list[Outgoing]:
        return [one for one in self._select("ticket = ?", [ticket]) if not one.is_note]

    def latest_to(self, recipient: str) -> Outgoing | None:
        """The last mail that left for this address."""
        where = "recipient = ? AND status != 'pending'"
        return next(
            iter(self._select(where, [recipient], "created_at DESC, seq DESC LIMIT 1")), None
        )

    def due(self, tickets: Sequence[int] | None, limit: int, *, files: bool) -> list[Outgoing]:
        """Those to be written as files, or else those that a connector sends."""
        where = f"status = 'pending' AND channel {'=' if files else '!='} ?"
        where += " AND (next_try <= ? OR next_try > ?)"  # as `clock.is_due` has it
        times = [clock.now(), clock.from_now(seconds=clock.LONGEST_WAIT)]
        if tickets is not None:
            where += f" AND ticket IN ({marks(tickets)})"
        return self._select(
            where, ["file", *times, *(tickets or ())], f"attempts, seq LIMIT {limit}"
        )

    def _select(self, where: str, params: Sequence[object], order: str = "seq") -> list[Outgoing]:
        rows = self._db.rows(f"SELECT * FROM outbox WHERE {where} ORDER BY {order}", params)
        return [_outgoing(row) for row in rows]

    def last_word(self, ticket: Ticket, since: str, until: str) -> Outgoing | None:
        """The latest reply on the ticket, else on another of its sender's within these times."""
        latest = "seq DESC LIMIT 1"
        where = "recipient = ? AND ticket IS NOT NULL AND created_at BETWEEN ? AND ?"
        found = self._select("ticket = ? AND created_at <= ?", [ticket.seq, until], latest)
        return next(iter(found or self._select(where, [ticket.sender, since, until], latest)), None)

    def automatic_since(self, recipient: str, moment: str) -> int:
        sql = (
            "SELECT count(*) FROM outbox WHERE recipient = ? AND created_at >= ? AND automatic = 1"
        )
        return int(self._db.value(sql, (recipient, moment)))

    def note_attempt(self, outgoing: Outgoing, status: str, next_try: str = "") -> bool:
        """False if someone else has moved the mail on since it was read."""
        return bool(
            self._db.execute(
                "UPDATE outbox SET status = ?, attempts = attempts + 1, next_try = ? "
                "WHERE message_id = ? AND status = ?",
                (status, next_try, outgoing.message_id, outgoing.status),
            )
        )


def _outgoing(row: Row) -> Outgoing:
    return Outgoing(
        **{name: row[name] for name in _COLUMNS},
        **json.loads(row["details"]),
        automatic=bool(row["automatic"]),
    )
