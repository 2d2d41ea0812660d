"""What people do to a ticket short of deciding it, and the review screen, killed and raced."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest

from tests.cli.terminal import Terminal
from tests.crash.dying import die_after
from triage.domain.tickets import Request
from triage.errors import Refused
from triage.service.api import Service
from triage.store.conversations import History
from triage.store.tickets import Tickets

KIM = "kim@example.com"
KEEP_OPEN = ["resume", "t1", "--reply", "We are looking.", "--keep-open"]


@pytest.fixture
def home(any_home):
    any_home.orders({"order_id": "A-1001"})
    any_home.ask("Please refund order A-1001", KIM, "t1")
    any_home.ask("I still want a refund of order A-1001", KIM, "t2")
    return any_home


def race(home, *calls):
    """Whether each went through, on a connection of its own."""
    start = Barrier(len(calls))

    def run(call):
        with closing(Service(home.path, print)) as service:
            service.ticket("t1")
            start.wait(60)
            try:
                call(service)
            except Refused:
                return False
            return True

    with home.service(), ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(run, calls))


def test_a_kill_leaves_no_trace_before_the_commit_and_sync_finishes_after_it(home):
    home("snooze", "t2", "3d")
    before = [home.one("show", name) for name in ("t1", "t2")]
    commands = (["merge", "t2", "t1"], ["snooze", "t1", "3d"], ["assign", "t1", "sam"])
    die_after(History, "add", home, ["note", "t1", "Rang."])
    for command in (*commands, ["reopen", "t2"], KEEP_OPEN):
        die_after(Tickets, "save", home, command)
    assert [home.one("show", name) for name in ("t1", "t2")] == before

    die_after(Service, "reply_and_keep_open", home, KEEP_OPEN)
    die_after(Service, "merge", home, commands[0])
    home("sync")
    home(*commands[0])
    ticket = home.one("pending")
    assert (ticket["id"], ticket["messages"], len(home.outbox())) == ("t1", 2, 1)


def test_of_racing_merges_and_a_decision_only_one_ends_a_ticket(home):
    went = race(
        home,
        lambda service: service.merge("t1", "t2", "ann"),
        lambda service: service.merge("t2", "t1", "bob"),
        lambda service: service.decider.decide("t1", Request("approve", "eve")),
    )
    assert sum(went) == 1
    assert len(home.rows("actions")) == went[2]
    assert sorted(row["messages"] for row in home.rows("list")) == [1, 1 if went[2] else 2]


def test_racing_changes_to_one_ticket_are_all_kept_and_a_reply_goes_once(home):
    request = Request("reply", "ann", reply="We are looking.")
    assert all(
        race(
            home,
            *[lambda service: service.reply_and_keep_open("t1", request)] * 2,
            lambda service: service.assign("t1", "sam", "bob"),
            lambda service: service.snooze("t1", "2999-01-01T00:00:00Z", "eve"),
            lambda service: service.note("t1", "Rang.", "lee"),
        )
    )
    ticket = home.one("show", "t1")
    assert (ticket["assignee"], ticket["snoozed_until"][:4]) == ("sam", "2999")
    assert len(ticket["replies"]) == 1 and "Rang." in [one["detail"] for one in ticket["history"]]


def test_two_screens_show_different_tickets_and_a_killed_one_gives_its_own_up(home, drain):
    home.ask("Please refund my order", "lee@example.com", "t3")
    with Terminal(home, "review") as ann:
        ann.see("t1 ·", "q quit")
        with Terminal(home, "review") as bob:
            bob.see("t2 ·", "q quit")
            ann.press("a", "t3 ·")
            ann.kill()
            bob.press("c", "t3 ·")
            assert bob.end("q") == 0
    home("sync")
    drain()
    assert (home.one("actions")["ticket"], home.one("pending")["id"]) == ("t1", "t3")
    assert len(home.outbox()) == 1
