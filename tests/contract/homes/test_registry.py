"""A connector from another package, found by its entry point, in every role."""

import sys
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest
from pydantic import BaseModel, Field

from tests.servers.endpoint import Endpoint
from triage.connectors.base import Accounts, Inbox, NotAttempted, Polled, Provider, Section, Sender
from triage.errors import ServiceError
from triage.models import Incoming, Order, Outcome

KIM = "kim@example.com"


@dataclass
class Acme(Accounts, Provider, Inbox, Sender):
    texts: list = field(default_factory=list)
    sent: list = field(default_factory=list)
    runs: list = field(default_factory=list)
    failures: list = field(default_factory=list)
    found: Outcome | None = None
    cursor_key = "acme"

    def orders(self, email):
        return [Order("A-1001", email, 5000, "USD", "processing")]

    def can(self, step):
        return step["action"] == "refund"

    def run(self, action):
        self.runs.append(action.key)
        if self.failures:
            raise self.failures.pop()
        return Outcome("done")

    def look_up(self, action):
        return self.found

    def poll(self, cursor):
        for number in range(int(cursor or 0), len(self.texts)):
            name = f"acme-{number}"
            message = Incoming(self.texts[number], KIM, name, channel="acme", conversation=name)
            yield Polled(str(number + 1), message)

    def send(self, reply, key):
        self.sent.append(reply)

    def check(self):
        return "Signed in."


@pytest.fixture
def acme(home, tmp_path, monkeypatch):
    connector = Acme()

    class Settings(BaseModel, Section):
        seats: int = Field(gt=0)

        def roles(self):
            return ["accounts", "provider", "inbox", "sender"]

        def connect(self, context):
            return connector

    home.write("site/acme-1.dist-info/METADATA", "Name: acme\nVersion: 1\n")
    home.write("site/acme-1.dist-info/entry_points.txt", "[triage.connectors]\nacme = acme:Acme\n")
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setitem(sys.modules, "acme", SimpleNamespace(Acme=Settings))
    home.configure("[acme]\nseats = 1")
    return connector


def test_its_settings_are_validated_and_doctor_checks_it(home, acme):
    assert {"check": "acme", "ok": True, "detail": "Signed in."} in home.rows("doctor")
    for line, cause in (("seats = 0", "acme.seats should be greater"), ("seat = 1", "mean seats")):
        home.configure("[acme]", line)
        assert cause in home("pending", code=2).err


def test_a_channel_gets_the_replies_to_its_own_tickets_and_a_note_on_those_that_wait(
    home, acme, drain
):
    acme.texts += ["Where is my order?", "Please refund my order"]
    home("sync")
    drain()
    home("resume", "acme-1", "--approve")
    assert home.rows("sync") == [] and home.outbox() == []
    assert [(reply.conversation, reply.is_note) for reply in acme.sent] == [
        ("acme-0", False), ("acme-1", True), ("acme-1", False)
    ]  # fmt: skip
    assert "refund 50.00 USD on A-1001" in acme.sent[1].body


def test_each_provider_does_what_it_can(home, acme):
    with Endpoint() as endpoint:
        home.configure("[acme]\nseats = 1", f'[actions]\nkind = "http"\nurl = "{endpoint.url}"')
        for text in ("Please refund my order", "Please cancel my order"):
            home("resume", home.ask(text, KIM)["id"], "--approve")
    assert [(row["provider"], row["status"]) for row in home.rows("actions")] == [
        ("acme", "done"), ("http", "done")
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("failure", "found", "runs", "action", "ticket"),
    [
        (NotAttempted("No connection."), None, 2, "done", "resolved"),
        (ServiceError("No answer."), Outcome("done"), 1, "done", "resolved"),
        (ServiceError("No answer."), None, 1, "recorded", "waiting"),
    ],
)
def test_a_run_that_is_unsafe_to_repeat_is_looked_up_or_goes_to_a_person(
    home, acme, drain, failure, found, runs, action, ticket
):
    acme.failures, acme.found = [failure], found
    home.ask("Please refund my order", KIM, "t1")
    home("resume", "t1", "--approve", code=1)
    home("sync", code=int(ticket == "waiting"))
    assert drain()["t1"]["status"] == ticket
    assert (len(acme.runs), home.one("actions")["status"]) == (runs, action)
    assert ("has been sent" in home.one("show", "t1")["reply"]) == (action == "done")


def test_a_step_that_a_provider_passes_on_goes_to_the_next_or_is_recorded(home, acme):
    acme.run = lambda action: Outcome("not_mine", f"{action.order_details.id} is a gift.")
    home.ask("Please refund my order", KIM, "t1")
    assert "been approved" in home.one("resume", "t1", "--approve", "--amount", "5")["reply"]
    with Endpoint() as endpoint:
        home.configure("[acme]\nseats = 1", f'[actions]\nkind = "http"\nurl = "{endpoint.url}"')
        home("resume", home.ask("Please refund my order", KIM)["id"], "--approve")
    first, second = home.rows("actions")
    assert first["status"] == "recorded" and "A-1001 is a gift" in first["detail"]
    assert (second["provider"], second["status"]) == ("http", "done")


def test_an_unknown_outcome_stops_the_plan_and_proposes_the_rest(home, acme):
    acme.run = lambda action: Outcome("unknown")
    home.ask("Please refund my order", KIM, "t1")
    ticket = home.one("resume", "t1", "--approve", "--add", "cancel_order", code=1)
    assert (ticket["status"], ticket["proposal"]["action"]) == ("waiting", "cancel_order")
    assert [row["status"] for row in home.rows("actions")] == ["recorded", "failed"]
