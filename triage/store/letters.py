"""The outbox table."""

import json
from collections.abc import Sequence

from triage import clock
from triage.records import Letter
from triage.store.database import Database, Row, details, marks

_COLUMNS = ("message_id", "ticket", "channel", "recipient", "created_at", "status", "attempts")


class Letters:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, letter: Letter) -> None:
        row = {name: getattr(letter, name) for name in _COLUMNS} | {
            "automatic": int(letter.automatic),
            "next_try": "",
            "details": details(letter, without=(*_COLUMNS, "automatic")),
        }
        self._db.insert("outbox", row)

    def find(self, message_id: str) -> Letter | None:
        return next(iter(self._select("message_id = ?", [message_id])), None)

    def due(self, channel: str, tickets: Sequence[int] | None, limit: int) -> list[Letter]:
        where = "status = 'pending' AND channel = ? AND next_try <= ?"
        if tickets is not None:
            where += f" AND ticket IN ({marks(tickets)})"
        return self._select(
            where, [channel, clock.now(), *(tickets or ())], f"attempts, seq LIMIT {limit}"
        )

    def _select(self, where: str, params: Sequence[object], order: str = "seq") -> list[Letter]:
        rows = self._db.rows(f"SELECT * FROM outbox WHERE {where} ORDER BY {order}", params)
        return [_letter(row) for row in rows]

    def automatic_since(self, recipient: str, moment: str) -> int:
        sql = (
            "SELECT count(*) FROM outbox WHERE recipient = ? AND created_at >= ? AND automatic = 1"
        )
        return int(self._db.value(sql, (recipient, moment)))

    def note_attempt(self, letter: Letter, status: str, next_try: str = "") -> bool:
        """False if someone else has moved the letter on since it was read."""
        return bool(
            self._db.execute(
                "UPDATE outbox SET status = ?, attempts = attempts + 1, next_try = ? "
                "WHERE message_id = ? AND status = ?",
                (status, next_try, letter.message_id, letter.status),
            )
        )


def _letter(row: Row) -> Letter:
    return Letter(
        **{name: row[name] for name in _COLUMNS},
        **json.loads(row["details"]),
        automatic=bool(row["automatic"]),
    )
