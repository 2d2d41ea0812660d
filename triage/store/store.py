"""All the tables of one home, behind one transaction."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from triage.domain import transitions
from triage.domain.answers import Answer
from triage.domain.tickets import Outgoing, Ticket
from triage.errors import Refused
from triage.store.answers import Answers
from triage.store.conversations import Decisions, History, Messages
from triage.store.database import Database
from triage.store.learning import Learning
from triage.store.ledger import Ledger
from triage.store.outbox import Outbox
from triage.store.quarantine import Quarantine
from triage.store.shop import Shop
from triage.store.tickets import Tickets


class Store:
    def __init__(
        self, database: Database, enqueue: Callable[[Sequence[int]], None] | None = None
    ) -> None:
        """`enqueue` is told, inside each transaction, of the tickets that it left with work."""
        self.database = database
        self._enqueue = enqueue
        self.tickets = Tickets(database)
        self.messages = Messages(database)
        self.history = History(database)
        self.decisions = Decisions(database)
        self.ledger = Ledger(database)
        self.outbox = Outbox(database)
        self.shop = Shop(database)
        self.quarantine = Quarantine(database)
        self.learning = Learning(database)
        self.answers = Answers(database)
        if self.recall("home") is None:
            with database.write():
                row = {"key": "home", "value": secrets.token_hex(16)}
                database.insert("meta", row, "ON CONFLICT DO NOTHING")

    @contextmanager
    def write(self, *, guarded: bool = False) -> Iterator[None]:
        with self.database.write(guarded=guarded):
            self.refuse_retired()
            self.tickets.made_due.clear()
            yield
            if self._enqueue and self.tickets.made_due:
                self._enqueue(sorted(self.tickets.made_due))

    def refuse_retired(self) -> None:
        if self.recall("retired"):
            raise Refused(
                "This home has moved to PostgreSQL. Set `database` in triage.toml, or "
                "TRIAGE_DATABASE. If the move was interrupted, run `triage move` again."
            )

    @cached_property
    def demo(self) -> bool:
        """Whether the demo shop answers, as it did when this process first asked."""
        return not self.recall("live")

    def same_shop(self, ticket: Ticket) -> bool:
        """False if the ticket was worked on the demo shop, and a real one has taken over."""
        return ticket.demo == self.demo

    def remembered_answers(self) -> list[Answer]:
        return self.answers.all(demo=self.demo)

    @cached_property
    def home_id(self) -> str:
        return str(self.recall("home"))

    def recall(self, key: str) -> str | None:
        row = self.database.one("SELECT value FROM meta WHERE key = ?", (key,))
        return None if row is None else str(row["value"])

    def remember(self, key: str, value: str) -> None:
        row = {"key": key, "value": value}
        self.database.insert("meta", row, "ON CONFLICT (key) DO UPDATE SET value = excluded.value")

    def new_ticket_id(self) -> str:
        number = int(self.recall("last number") or 0) + 1
        while self.tickets.find(f"ticket-{number}"):
            number += 1
        self.remember("last number", str(number))
        return f"ticket-{number}"

    def escalate(self, ticket: Ticket, event: str, reason: str) -> None:
        """Puts a ticket before a person, with why in its history. Call inside a transaction."""
        transitions.escalate(ticket, reason)
        self.history.add(ticket, event, reason)
        self.tickets.save(ticket)

    def note_bounce(self, ticket: Ticket, reply: Outgoing, reason: str) -> None:
        """As `escalate`. If it was the ticket's last word, approving sends it again."""
        is_last_word = ticket.status in ("resolved", "needs_info") and ticket.reply == reply.body
        self.escalate(ticket, "bounced", reason)
        if is_last_word:
            ticket.draft = reply.body
            self.tickets.save(ticket)

    def paused_turns(self, ticket: Ticket) -> set[int]:
        """The turns whose threads may yet be resumed."""
        pending = {b.turn for b in self.ledger.of(ticket.id) if b.action.status == "pending"}
        return {*pending, *ticket.to_finish, *([ticket.turn] if ticket.interrupt else [])}

    def watched(self) -> dict[str, str]:
        """How each file of the watched folders stood when it was last read to its end."""
        return {
            row["path"]: row["signature"] for row in self.database.rows("SELECT * FROM watched")
        }

    def watch(self, path: str, signature: str) -> None:
        self.database.insert(
            "watched",
            {"path": path, "signature": signature},
            "ON CONFLICT (path) DO UPDATE SET signature = excluded.signature",
        )
