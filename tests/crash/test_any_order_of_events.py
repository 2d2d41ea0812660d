"""A model of the desk, checked against the real one over random sequences of events."""

import tempfile
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.home import Home
from triage.domain.tickets import Request
from triage.errors import BadInput, Refused
from triage.models import Incoming
from triage.service import work
from triage.service.api import Service
from triage.service.submit import submit

SENDERS = ["kim@example.com", "lee@example.com"]
TEXTS = ["refund please", "Where is my order?", "Please cancel my order", "Thank you!", "A-1001"]
TOTAL = 10000


class Desk(RuleBasedStateMachine):
    tickets = Bundle("tickets")

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.home = Home(Path(self.folder.name))
        self.home.orders({"order_id": "A-1001"}, {"order_id": "B-2002", "email": SENDERS[1]})
        self.service = Service(self.home.path, print)
        self.app = self.service.app
        self.said = {}
        self.approved = 0

    def store(self, ticket, sender, text):
        with self.app.store.write():
            stored = submit(self.app.store, Incoming(text, sender, ticket)).ticket
        said = self.said.setdefault(stored.id, [])
        assert stored.messages > len(said) or text in self.said[ticket] + said
        said += [text] * (stored.messages - len(said))

    @rule(target=tickets, sender=st.sampled_from(SENDERS), text=st.sampled_from(TEXTS))
    def submit(self, sender, text):
        ticket = f"t{len(self.said)}"
        self.store(ticket, sender, text)
        self.work()
        return ticket

    @rule(ticket=tickets, text=st.sampled_from(TEXTS))
    def follow_up(self, ticket, text):
        self.store(ticket, self.app.store.tickets.get(ticket).sender, text)

    @rule(
        ticket=tickets,
        kind=st.sampled_from(["approve", "approve", "reject", "close"]),
        amount=st.sampled_from([None, Decimal(40), Decimal(70)]),
        has_read=st.booleans(),
    )
    def decide(self, ticket, kind, amount, has_read):
        before = self.app.store.tickets.get(ticket)
        seen = before.messages if has_read else None
        request = Request(kind, "lead", amount if kind == "approve" else None, seen=seen)
        try:
            decided = self.service.decider.decide(ticket, request)
        except Refused:
            assert self.app.store.tickets.get(ticket) == before
            return
        if before.status == "waiting":
            assert has_read or before.seen == before.messages
            self.approved += len(decided.decision.steps)

    @rule(ticket=tickets, into=tickets)
    def merge(self, ticket, into):
        with suppress(BadInput, Refused):
            if self.service.merge(ticket, into, "lead").messages > len(self.said[into]):
                self.said[into] += self.said[ticket]

    @rule(ticket=tickets, way=st.sampled_from(["reopen", "snooze", "keep open"]))
    def handle(self, ticket, way):
        with suppress(Refused):
            if way == "reopen":
                self.service.reopen(ticket, "lead")
            elif way == "snooze":
                self.service.snooze(ticket, "2999-01-01T00:00:00Z", "lead")
            else:
                self.service.reply_and_keep_open(ticket, Request("reply", "lead", reply="Soon."))

    @rule()
    def work(self):
        list(work.sweep(self.app))
        assert self.app.store.tickets.count_due() == 0

    @rule()
    def restart(self):
        self.app.close()
        self.service = Service(self.home.path, print)
        self.app = self.service.app

    @invariant()
    def no_message_is_lost(self):
        store = self.app.store
        for ticket, texts in self.said.items():
            assert [
                message.text for message in store.messages.of(store.tickets.get(ticket))
            ] == texts

    @invariant()
    def only_what_was_approved_is_paid_and_never_too_much(self):
        actions = [booking.action for booking in self.app.store.ledger.all()]
        assert len(actions) == self.approved
        for sender, order in zip(SENDERS, ["A-1001", "B-2002"], strict=True):
            theirs = [action for action in actions if action.order == order]
            assert sum(action.amount or 0 for action in theirs) <= TOTAL
            assert {action.customer for action in theirs} <= {sender}

    def teardown(self):
        self.work()
        tickets = [self.app.store.tickets.get(ticket) for ticket in self.said]
        assert all(t.status == "waiting" or t.last == t.messages for t in tickets)
        assert len(self.home.outbox()) == len(self.home.sql("SELECT seq FROM outbox"))
        self.app.close()
        self.folder.cleanup()


def test_the_promises_hold_in_any_order_of_events(real_model):
    seeded = settings(
        derandomize=True, database=None, deadline=None, max_examples=25, stateful_step_count=25
    )
    run_state_machine_as_test(Desk, settings=seeded)
