"""Input that could not be read."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from triage import clock
from triage.models import Unreadable
from triage.store.database import Database, Row, to_json
from triage.text import digest, storable

_WHOLE_FILES = "open = 1 AND kind = ? AND form = 'file' AND line IS NULL"


@dataclass(frozen=True)
class Held:
    id: int
    kind: str  # tickets, orders or customers
    record: Unreadable
    at: str
    options: dict[str, Any]  # as the file was read


class Quarantine:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, kind: str, record: Unreadable, options: Mapping[str, Any]) -> bool:
        """False if it was reported before, even if it has been dismissed since."""
        row = vars(record) | {
            "fingerprint": _fingerprint(kind, record),
            "kind": kind,
            "file": storable(record.file),
            "cause": storable(record.cause),
            "at": clock.now(),
            "open": 1,
            "options": storable(to_json(options)),
        }
        return bool(self._db.insert("quarantine", row, "ON CONFLICT DO NOTHING RETURNING seq"))

    def all(self) -> list[Held]:
        rows = self._db.rows("SELECT * FROM quarantine WHERE open = 1 ORDER BY seq")
        return [_held(row) for row in rows]

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM quarantine WHERE open = 1"))

    def restate(self, held: int, cause: str) -> None:
        self._db.execute("UPDATE quarantine SET cause = ? WHERE seq = ?", (storable(cause), held))

    def rewrite(self, held: int, record: Unreadable) -> None:
        self._db.execute(
            "UPDATE quarantine SET raw = ?, cause = ?, file = ? WHERE seq = ?",
            (record.raw, record.cause, record.file, held),
        )

    def close(self, held: int) -> None:
        """Only the fingerprint stays, so that the record is not reported again."""
        self._db.execute(
            "UPDATE quarantine SET open = 0, raw = ?, cause = '', file = '' WHERE seq = ?",
            (b"", held),
        )

    def files(self, kind: str) -> set[str]:
        """Those that could not be read at all."""
        sql = f"SELECT file FROM quarantine WHERE {_WHOLE_FILES}"
        return {row["file"] for row in self._db.rows(sql, (kind,))}

    def clear_file(self, kind: str, file: str) -> None:
        """Drops the complaint about a whole file that has now been read."""
        self._db.execute(
            f"DELETE FROM quarantine WHERE {_WHOLE_FILES} AND file = ?", (kind, storable(file))
        )


def _fingerprint(kind: str, record: Unreadable) -> str:
    if record.form == "mail" and record.raw:  # a Maildir renames a file when it is opened
        return digest(kind, record.raw)
    # Line numbers shift as an export grows, so they count only where the record itself is no help.
    is_distinct = len(record.raw) > 40
    return digest(
        kind, record.file, record.raw or record.cause, None if is_distinct else record.line
    )


def _held(row: Row) -> Held:
    record = Unreadable(row["file"], row["line"], row["cause"], bytes(row["raw"]), row["form"])
    return Held(row["seq"], row["kind"], record, row["at"], json.loads(row["options"]))
