"""The one API. Front ends parse their input, call this, and render what it returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from triage.app import App
from triage.catalog.intents import BUILT_IN
from triage.domain.ports import OnStep
from triage.domain.tickets import Event, Message, Request, Ticket
from triage.models import Incoming
from triage.service import handling
from triage.service.story import Story, story_of
from triage.service.views import action_json, reply_json, ticket_json
from triage.settings import Settings
from triage.store.ledger import Booking
from triage.store.tickets import Selection

# Imported where they are used, so that commands that only read start quickly.
if TYPE_CHECKING:
    from triage.service.batch import Batch
    from triage.service.decide import Decider, Preview, Recorded
    from triage.service.ingest import Reading
    from triage.service.submit import Submitted


@dataclass(frozen=True)
class Report:
    """The tickets that some work left, and what failed on the way and is kept for a retry."""

    tickets: list[Ticket]
    problems: list[str]


class Service:
    """One home. It prints nothing: notices go to `notify`, and failures are TriageErrors.

    `submit` and `decide` only store. `settle` then does the work, and `sync` does any that was
    cut short. Looking after a home (import, train, backup) is in the modules beside this one,
    whose functions take `app`.
    """

    def __init__(
        self, home: Path, notify: Callable[[str], None], settings: Settings | None = None
    ) -> None:
        self.app = App(home, notify, settings)
        self.settings = self.app.settings

    def close(self) -> None:
        self.app.close()

    def submit(self, incoming: Incoming) -> "Submitted":
        """Stores a message. With no `ticket_id`, the same words twice are two tickets."""
        from triage.service.submit import submit

        store = self.app.store
        with store.write():
            if incoming.ticket_id is None:
                incoming = replace(incoming, ticket_id=store.new_ticket_id())
            return submit(store, incoming)

    def submit_text(
        self, text: str | BinaryIO, ticket_id: str | None = None, sender: str | None = None
    ) -> "Submitted":
        from triage.service.text_input import incoming_from

        return self.submit(incoming_from(self.app.store, text, ticket_id, sender))

    @property
    def decider(self) -> "Decider":
        """For a screen that previews decisions, and has another thread settle them."""
        from triage.service.decide import Decider

        return Decider(self.app.store, self.app.orders, self.settings, self.app.connectors)

    def decide(self, ticket_id: str, request: Request) -> "Recorded":
        if self.app.store.tickets.get(ticket_id).status == "waiting":
            # Loaded first, so that a faulty template stops the decision and not its reply.
            self.app.runner  # noqa: B018
        return self.decider.decide(ticket_id, request)

    def preview(self, ticket: Ticket, request: Request) -> "Preview":
        return self.decider.preview(ticket, request)

    def correct(self, shown: Ticket, intent: str, by: str) -> Ticket:
        """Notes a waiting ticket's right intent, and makes its plan anew."""
        ticket = replace(shown, corrected_intent=None if intent == shown.intent else intent)
        self.app.runner.replanner.anew(ticket)
        return self.decider.correct(ticket, intent, by)

    def reopen(self, ticket_id: str, by: str) -> Ticket:
        from triage.service.todo import reopen

        return reopen(self.app.store, ticket_id, by)

    def reply_and_keep_open(self, ticket_id: str, request: Request) -> tuple[Ticket, list[str]]:
        return self.decider.reply_and_keep_open(ticket_id, request)

    def note(self, ticket_id: str, text: str, by: str) -> Ticket:
        return handling.note(self.app.store, ticket_id, text, by)

    def assign(self, ticket_id: str, name: str | None, by: str) -> Ticket:
        return handling.assign(self.app.store, ticket_id, name, by)

    def snooze(self, ticket_id: str, until: str, by: str, version: int | None = None) -> Ticket:
        return handling.snooze(self.app.store, ticket_id, until, by, version)

    def merge(self, ticket_id: str, into: str, by: str) -> Ticket:
        return handling.merge(self.app.store, ticket_id, into, by)

    def tick_off(self, key: str, by: str) -> Booking:
        from triage.service.todo import tick_off

        return tick_off(self.app.store, key, by)

    def void(self, key: str, by: str) -> Booking:
        from triage.service.todo import void

        return void(self.app.store, key, by)

    def settle(self, ticket: Ticket, on_step: OnStep | None = None) -> Report:
        """Does at once all that can be done for one ticket."""
        from triage.service.work import Round

        problems = Round(self.app, [ticket.seq], on_step=on_step).finish()
        return Report([self.app.store.tickets.at(ticket.seq)], problems)

    def finish_leftovers(self) -> int:
        from triage.service.work import finish_leftovers

        return finish_leftovers(self.app)

    def sync(self) -> Report:
        from triage.service.sync import Sync

        job = Sync(self.app)
        job.run()
        return Report(list(self.app.store.tickets.each(list(job.changed))), job.problems)

    def batch(self, reading: "Reading", *, trial: bool) -> "Batch":
        from triage.service.batch import Batch

        return Batch(self.app, reading, trial=trial)

    def ticket(self, ticket_id: str) -> Ticket:
        """With its order as it stands now."""
        ticket = self.app.store.tickets.get(ticket_id)
        ticket.order = self.app.orders.current_order(ticket)
        return ticket

    def tickets(self, selection: Selection, limit: int | None = None) -> Iterator[Ticket]:
        return self.app.store.tickets.each(self.app.store.tickets.select(selection, limit))

    def count(self, selection: Selection) -> int:
        return self.app.store.tickets.count(selection)

    def messages(self, ticket: Ticket) -> list[Message]:
        return self.app.store.messages.of(ticket)

    def latest_message(self, ticket: Ticket) -> Message:
        return self.app.store.messages.latest(ticket)

    def raw_mail(self, ticket_id: str, number: int) -> bytes | None:
        return self.app.store.messages.raw(self.app.store.tickets.get(ticket_id), number)

    def history(self, ticket: Ticket) -> list[Event]:
        return self.app.store.history.of(ticket)

    def story(self, ticket: Ticket) -> Story:
        return story_of(self.app.store, ticket)

    def actions(self) -> list[Booking]:
        return self.app.store.ledger.all()

    def intents(self) -> list[str]:
        """The built-in ones, then the shop's own."""
        own = [*self.app.settings.procedures, *self.app.settings.lookups]
        return list(dict.fromkeys([*BUILT_IN, *own, *self.app.store.learning.labels()]))

    def as_json(self, ticket: Ticket) -> dict[str, Any]:
        related = self.app.store.tickets.related(ticket)
        return ticket_json(ticket, self.latest_message(ticket), self.settings.policy, related)

    def as_full_json(self, ticket: Ticket) -> dict[str, Any]:
        return self.as_json(ticket) | {
            "conversation": [vars(message) for message in self.messages(ticket)],
            "replies": [reply_json(one) for one in self.app.store.outbox.replies(ticket.seq)],
            "history": [vars(event) for event in self.history(ticket)],
            "actions": [action_json(one) for one in self.app.store.ledger.of(ticket.id)],
        }
