"""What was said and done on a ticket: messages, history and decisions."""

import json
import zlib
from collections.abc import Sequence

from triage import clock
from triage.domain.tickets import AGENT, Decision, Event, Message, Ticket
from triage.store import search
from triage.store.database import Database, Row, details, marks

_MESSAGE_COLUMNS = ("number", "message_id", "subject", "text")
_SELECT_MESSAGES = f"SELECT {', '.join(_MESSAGE_COLUMNS)}, details FROM messages"
_MOST_REFERENCES = 200


class Messages:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, ticket: Ticket, message: Message, fingerprint: str, raw: bytes | None) -> None:
        row = {name: getattr(message, name) for name in _MESSAGE_COLUMNS} | {
            "ticket": ticket.seq,
            "fingerprint": fingerprint,
            "details": details(message, without=_MESSAGE_COLUMNS),
            "raw": None if raw is None else zlib.compress(raw, 1),
        }
        self._db.insert("messages", row)
        search.index(
            self._db, ticket.seq, message.number, ticket.sender, message.subject, message.text
        )

    def of(self, ticket: Ticket, first: int = 1, last: int | None = None) -> list[Message]:
        sql = f"{_SELECT_MESSAGES} WHERE ticket = ? AND number BETWEEN ? AND ? ORDER BY number"
        rows = self._db.rows(sql, (ticket.seq, first, last or ticket.messages))
        return [_message(row) for row in rows]

    def numbered(self, ticket: Ticket, number: int) -> Message:
        return self.of(ticket, number, number)[0]

    def latest(self, ticket: Ticket) -> Message:
        return self.numbered(ticket, ticket.messages)

    def openings(self, tickets: Sequence[int]) -> list[tuple[str, str]]:
        """The text and subject of each ticket's first message."""
        sql = (
            f"SELECT text, subject FROM messages WHERE ticket IN ({marks(tickets)}) "
            "AND number = 1 ORDER BY ticket"
        )
        return [(row["text"], row["subject"]) for row in self._db.rows(sql, tickets)]

    def raw(self, ticket: Ticket, number: int) -> bytes | None:
        sql = "SELECT raw FROM messages WHERE ticket = ? AND number = ?"
        packed = self._db.value(sql, (ticket.seq, number))
        return None if packed is None else zlib.decompress(packed)

    def first_fingerprint(self, ticket: Ticket) -> str:
        sql = "SELECT fingerprint FROM messages WHERE ticket = ? AND number = 1"
        return str(self._db.value(sql, (ticket.seq,)))

    def ticket_with(self, fingerprint: str) -> int | None:
        row = self._db.one("SELECT ticket FROM messages WHERE fingerprint = ?", (fingerprint,))
        return None if row is None else int(row["ticket"])

    def ticket_with_mail(self, message_id: str, raw: bytes) -> int | None:
        sql = "SELECT ticket, raw FROM messages WHERE message_id = ? AND raw IS NOT NULL LIMIT 20"
        rows = self._db.rows(sql, (message_id,))
        return next((row["ticket"] for row in rows if zlib.decompress(row["raw"]) == raw), None)

    def ticket_with_id(self, message_id: str) -> int | None:
        row = self._db.one("SELECT ticket FROM messages WHERE message_id = ?", (message_id,))
        return None if row is None else int(row["ticket"])

    def ticket_referred_to(self, references: Sequence[str], sender: str | None) -> int | None:
        """The sender's ticket, or anyone's, with the nearest of these mails, theirs or ours."""
        ids = references[-_MOST_REFERENCES:]
        found = {
            row["message_id"]: int(row["ticket"])
            for table in ("messages", "outbox")
            for row in self._db.rows(
                f"SELECT message_id, ticket FROM {table} JOIN tickets ON tickets.seq = ticket "
                f"WHERE message_id IN ({marks(ids)}) AND sender = coalesce(?, sender) "
                "ORDER BY ticket",
                (*ids, sender),
            )
        }
        return next((found[key] for key in reversed(ids) if key in found), None)


def _message(row: Row) -> Message:
    return Message(**{name: row[name] for name in _MESSAGE_COLUMNS}, **json.loads(row["details"]))


class History:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, ticket: Ticket, event: str, detail: str = "", by: str = AGENT) -> None:
        self.extend(ticket, [(event, detail)], by)

    def extend(self, ticket: Ticket, events: Sequence[tuple[str, str]], by: str = AGENT) -> None:
        now = clock.now()
        self._db.execute(
            "INSERT INTO history (ticket, at, actor, event, detail) VALUES "
            + ", ".join(["(?, ?, ?, ?, ?)"] * len(events)),
            [value for event in events for value in (ticket.seq, now, by, *event)],
        )

    def has(self, ticket: Ticket, event: str) -> bool:
        sql = "SELECT 1 FROM history WHERE ticket = ? AND event = ? LIMIT 1"
        return bool(self._db.one(sql, (ticket.seq, event)))

    def of(self, ticket: Ticket) -> list[Event]:
        sql = "SELECT at, actor, event, detail FROM history WHERE ticket = ? ORDER BY seq"
        return [Event(*row.values()) for row in self._db.rows(sql, (ticket.seq,))]


class Decisions:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, ticket: Ticket, decision: Decision, *, edited: bool) -> None:
        columns = {name: getattr(decision, name) for name in ("turn", "refusals", "kind", "at")}
        row = columns | {
            "ticket": ticket.seq,
            "waited": decision.waited,
            "edited": int(edited),
            "details": details(decision, without=()),
        }
        self._db.insert("decisions", row)

    def last_own_reply(self, ticket: Ticket) -> str | None:
        """When a person last answered on the ticket in their own words."""
        rows = self._db.rows("SELECT at, details FROM decisions WHERE ticket = ?", (ticket.seq,))
        times = (str(row["at"]) for row in rows if json.loads(row["details"]).get("reply"))
        sql = "SELECT at FROM history WHERE ticket = ? AND event = 'replied'"
        kept_open = (str(row["at"]) for row in self._db.rows(sql, (ticket.seq,)))
        return max([*times, *kept_open], default=None)

    def of(self, ticket: Ticket) -> list[Decision]:
        sql = "SELECT details FROM decisions WHERE ticket = ? ORDER BY turn, refusals"
        return [Decision(**json.loads(row["details"])) for row in self._db.rows(sql, (ticket.seq,))]

    def latest(self, ticket: Ticket, turn: int) -> Decision:
        sql = "SELECT details FROM decisions WHERE ticket = ? AND turn = ? ORDER BY refusals DESC"
        return Decision(**json.loads(self._db.value(sql, (ticket.seq, turn))))
