"""Takes one customer's words and address out of every table."""

import json
import re
import zlib
from collections.abc import Callable
from functools import cached_property
from typing import Any

from triage.domain.plans import anonymous
from triage.domain.tickets import Ticket
from triage.store.answers import Answers
from triage.store.database import Database, to_json
from triage.store.search import containing

ERASED = "[erased]"
_ABOUT_THE_TICKET = ("erased", "approved", "confirmed", "classify")  # events with no one's words
# Where else the address may stand, as table, key and columns.
_MENTIONS = (
    ("tickets", ("seq",), ("details",)),
    ("messages", ("ticket", "number"), ("subject", "text", "details")),
    ("history", ("seq",), ("detail",)),
    ("decisions", ("ticket", "turn", "refusals"), ("details",)),
    ("outbox", ("seq",), ("details",)),
    ("actions", ("seq",), ("detail",)),
    ("answers", ("seq",), ("question", "text")),
    ("corrections", ("ticket", "turn"), ("text",)),
)


class Eraser:
    def __init__(self, database: Database, address: str, decode: Callable[[bytes], str]) -> None:
        """`decode` gives all the text of a mail, without its encodings."""
        self._db, self._address, self._decode = database, address, decode
        # Not the end of o'neil@. In JSON a line break reads as "\n", whose letter is no name's.
        start = r"(?:(?<![\w.+-])(?<!\w')|(?<=\\[nrt])|(?<=\\[nrt]'))"
        self._pattern = re.compile(rf"{start}{re.escape(address)}(?![\w-]|\.\w)", re.IGNORECASE)

    def is_in_mail(self, raw: bytes) -> bool:
        return self.is_in(raw) or self.is_in(self._decode(raw))

    def is_in(self, content: bytes | str) -> bool:
        text = (
            content
            if isinstance(content, str)
            else content.replace(b"\0", b"").decode(errors="replace")
        )
        return self._address in text.lower() and self._pattern.search(text) is not None

    def redacted(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._pattern.sub(ERASED, value)
        if isinstance(value, list | tuple):
            return [self.redacted(item) for item in value]
        if isinstance(value, dict):
            return {key: self.redacted(item) for key, item in value.items()}
        return value

    def own_tickets(self) -> list[int]:
        """Theirs, and the bounces and other automatic mail about them."""
        own = [
            row["seq"]
            for row in self._db.rows("SELECT seq FROM tickets WHERE sender = ?", (self._address,))
        ]
        ignored = {
            row["seq"] for row in self._db.rows("SELECT seq FROM tickets WHERE status = 'ignored'")
        }
        about = {ticket for ticket, _ in self._raw_mentions if ticket in ignored}
        return sorted({*own, *about})

    @cached_property
    def _raw_mentions(self) -> list[tuple[int, int]]:
        found = []
        for row in self._db.rows("SELECT ticket, number FROM messages WHERE raw IS NOT NULL"):
            key = (row["ticket"], row["number"])
            mail = self._db.rows(
                "SELECT raw, text FROM messages WHERE ticket = ? AND number = ?", key
            )[0]
            if self.is_in(mail["text"]) or self.is_in_mail(zlib.decompress(mail["raw"])):
                found.append(key)
        return found

    def named_tickets(self, own: list[int]) -> list[int]:
        """Those whose id holds the address. In their own, it may run into a prefix or a number."""
        sql = "SELECT seq, id FROM tickets WHERE lower(id) LIKE ? ESCAPE '!'"
        rows = self._db.rows(sql, (containing(self._address),))
        return [row["seq"] for row in rows if row["seq"] in own or self.is_in(row["id"])]

    def rename(self, ticket: Ticket, new_id: str) -> None:
        self._db.execute("UPDATE tickets SET id = ? WHERE seq = ?", (new_id, ticket.seq))
        self._db.execute("UPDATE actions SET ticket = ? WHERE ticket = ?", (new_id, ticket.id))
        ticket.id = new_id

    def erase_ticket(self, ticket: Ticket) -> None:
        """Message fingerprints stay, so that reading the same files again brings nothing back."""
        db, seq = self._db, (ticket.seq,)
        db.execute(
            "DELETE FROM examples WHERE text IN (SELECT text FROM messages WHERE ticket = ?)", seq
        )
        db.execute(
            "UPDATE messages SET text = ?, subject = '', message_id = NULL, raw = NULL, details "
            "= ? WHERE ticket = ?",
            (ERASED, to_json({"received_at": ticket.created_at}), *seq),
        )
        db.execute(
            f"UPDATE history SET detail = '' WHERE ticket = ? AND event NOT IN {_ABOUT_THE_TICKET}",
            seq,
        )
        for row in db.rows("SELECT turn, refusals, details FROM decisions WHERE ticket = ?", seq):
            kept = json.loads(row["details"]) | {"reply": None, "draft": None, "beside": []}
            if (steps := list(map(anonymous, kept.get("steps", [])))) != kept.get("steps", []):
                kept["steps"] = steps
                sql = "UPDATE history SET detail = '' WHERE ticket = ? AND event = 'approved'"
                db.execute(sql, seq)
            db.execute(
                "UPDATE decisions SET details = ? WHERE ticket = ? AND turn = ? AND refusals = ?",
                (to_json(kept), *seq, row["turn"], row["refusals"]),
            )
        db.execute("DELETE FROM outbox WHERE ticket = ?", seq)
        Answers(db).forget(ticket.id)
        db.execute("DELETE FROM corrections WHERE ticket = ?", seq)
        db.execute("UPDATE tickets SET sender = NULL WHERE seq = ?", seq)
        db.execute(
            "UPDATE actions SET customer = NULL, detail = '', args = '{}', lines = '[]' "
            "WHERE ticket = ?",
            (ticket.id,),
        )

    def erase_records(self) -> None:
        db, address = self._db, (self._address,)
        db.execute("DELETE FROM orders WHERE email = ?", address)
        db.execute("DELETE FROM customers WHERE email = ?", address)
        db.execute("DELETE FROM examples WHERE sender = ?", address)
        for row in db.rows(
            "SELECT seq, text FROM examples WHERE lower(text) LIKE ? ESCAPE '!'",
            (containing(self._address),),
        ):
            if self.is_in(row["text"]):
                db.execute("DELETE FROM examples WHERE seq = ?", (row["seq"],))

    def redact_mentions(self) -> set[int]:
        """Blanks the address in other people's tickets, and returns those whose messages had it."""
        touched = set()
        for key in self._raw_mentions:
            self._db.execute("UPDATE messages SET raw = NULL WHERE ticket = ? AND number = ?", key)
        for table, keys, columns in _MENTIONS:
            for column in columns:
                mentions = f"lower({column}) LIKE ? ESCAPE '!'"
                sql = f"SELECT {', '.join(keys)}, {column} FROM {table} WHERE {mentions}"
                for row in self._db.rows(sql, (containing(self._address),)):
                    self._db.execute(
                        f"UPDATE {table} SET {column} = ? WHERE {' = ? AND '.join(keys)} = ?",
                        (self.redacted(row[column]), *(row[key] for key in keys)),
                    )
                    if table in ("tickets", "messages"):
                        touched.add(row[keys[0]])
        return touched
