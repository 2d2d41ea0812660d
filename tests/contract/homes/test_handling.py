"""Notes, assignees, snoozes, merges, replies that keep a ticket open, and several ids at once."""

import pytest

from tests.home import mail
from triage import clock
from triage.store.claims import claims_of_a_screen

KIM, LEE = "kim@example.com", "lee@example.com"


@pytest.fixture(autouse=True)
def refund(home):
    home.orders({"order_id": "A-1001"}, {"order_id": "B-2002", "email": LEE, "total": "60.00"})
    home.ask("Please refund order A-1001", KIM, "t1")


def ids(home, *args):
    return [row["id"] for row in home.rows(*args)]


def test_a_reply_that_keeps_it_open_is_sent_once_and_the_story_has_it_in_its_place(home):
    for _ in range(2):
        ticket = home.one("resume", "t1", "--reply", "We are looking.", "--keep-open")
    assert (ticket["status"], ticket["decision"], len(home.outbox())) == ("waiting", None, 1)
    assert ticket["proposal"]["amount"] == "100.00"
    home("note", "t1", "Asked the [b]warehouse", "--by", "ann")
    home.ask("Any news on my refund?", KIM, "t1")
    home("resume", "t1", "--reply", "Soon.", "--keep-open", code=3)
    shown = home("show", "t1").out
    said = ["\nMessage 1", "We are looking.", "Note by ann", "[b]warehouse", "NEW Message 2"]
    assert sorted(said, key=shown.index) == said
    home("resume", "t1", "--approve", "--amount", "100", "--seen", "2")
    assert [reply["answers"] for reply in home.one("show", "t1")["replies"]] == [1, 2]
    assert len(home.outbox()) == 2
    assert not any("warehouse" in one.get_content() for one in home.outbox())
    home("resume", "t1", "--reply", "More.", "--keep-open", code=3)
    home("note", "t1", " ", code=2)


def test_a_snooze_ends_at_its_time_or_when_the_customer_writes(home, monkeypatch):
    for wrong in ("soon", "0d", "2020-01-01", "01/02/2030", "99999d"):
        home("snooze", "t1", wrong, code=2)
    assert home.one("snooze", "t1", "3d")["snoozed_until"] > clock.from_now(days=2.9)
    assert (ids(home, "pending"), ids(home, "pending", "--all")) == ([], ["t1"])
    with monkeypatch.context() as later:
        later.setattr(clock, "now", lambda: clock.from_now(days=4))
        assert home.one("pending")["snoozed_until"] is None
    home.ask("Any news on my refund?", KIM, "t1")
    assert ids(home, "pending") == ["t1"]
    home("resume", "t1", "--close", "--seen", "2")
    home("snooze", "t1", "2999-01-01", code=3)


def test_tickets_are_filtered_by_assignee(home):
    home.ask("Please refund my order", LEE, "t2")
    assert home.one("assign", "t2", "Sam")["assignee"] == "Sam"
    assert ids(home, "pending", "--assignee", "sam") == ["t2"]
    home("assign", "t2", "--clear")
    assert ids(home, "list", "--assignee", "sam") == []
    home("assign", "t2", code=2)


def test_a_merged_ticket_hands_over_its_messages_notes_and_further_mail(home):
    home.ask("I still want a refund of order A-1001", KIM, "t2")
    home.ask("Please refund my order", LEE, "t3")
    home("note", "t2", "Rang twice.")
    assert "different addresses" in home("merge", "t3", "t1", code=3).err
    home("merge", "t1", "t1", code=2)
    for _ in range(2):
        ticket = home.one("merge", "t2", "t1")
    assert (ticket["id"], ticket["messages"], ticket["related"]) == ("t1", 2, ["t2"])
    assert ticket["proposal"]["amount"] == "100.00"
    assert "Rang twice." in home("show", "t1").out
    home("merge", "t1", "t2", code=3)
    assert "merged into t1" in home("resume", "t2", "--approve", code=3).err
    assert home.ask("I still want a refund of order A-1001", KIM, "t2")["merged_into"] == "t1"
    ticket = home.ask("Hello? Please refund it", KIM, "t2")
    assert (ticket["id"], ticket["messages"], home.outbox()) == ("t1", 3, [])
    home("forget", KIM, "--yes")
    assert "Rang twice." not in home("show", "t1").out


def test_a_merge_into_a_finished_ticket_makes_it_wait(home):
    assert home.ask("Where is my order?", LEE, "t2")["status"] == "resolved"
    home.ask("Please refund my order", LEE, "t3")
    ticket = home.one("merge", "t3", "t2")
    assert (ticket["status"], ticket["proposal"]["amount"]) == ("waiting", "60.00")
    assert home.one("resume", "t2", "--approve")["status"] == "resolved"


def test_another_address_in_the_thread_is_related_and_learns_nothing(home, drain):
    home("batch", home.write("1.eml", mail("Where is my order?", LEE, Message_ID="<1@x>")))
    drain()
    thread = {"Message_ID": "<2@x>", "In_Reply_To": home.outbox()[0]["Message-ID"]}
    home("batch", home.write("2.eml", mail("Where is order B-2002?", "eve@example.com", **thread)))
    tickets = drain()
    first, other = tickets["ticket-1"], tickets["ticket-2"]
    assert (first["related"], other["related"]) == (["ticket-2"], ["ticket-1"])
    assert (first["messages"], other["order"]) == (1, None)
    assert "delivered" not in (other["reply"] or "") + (other["draft"] or "")
    assert "same thread, from eve@example.com" in home("show", "ticket-1").out


def test_an_ignored_mail_can_be_reopened_and_answered(home):
    home("batch", home.write("1.eml", mail("Away.", LEE, Auto_Submitted="auto-replied")))
    assert home.one("reopen", "ticket-1")["status"] == "waiting"
    assert home.one("resume", "ticket-1", "--reply", "Hello")["reply"] == "Hello"


def test_several_ids_are_decided_one_by_one_after_their_total(home):
    home.ask("Please refund my order", LEE, "t2")
    home.ask("Someone hacked my account", "eve@example.com", "t3")
    home("resume", "t1", "nope", "--approve", code=2)
    home("resume", "t1", "t2", "--approve", "--amount", "5", code=2)
    assert home.rows("actions") == []
    done = home("resume", "t3", "t1", "t2", "t1", "--approve", "--json", code=1)
    assert "160.00 USD" in done.err and "t3 was not decided" in done.err
    assert [row["id"] for row in done.rows] == ["t1", "t2"]
    home("resume", "t1", "t2", "--approve")
    home("resume", "t1", "t2", "--close", code=3)
    assert len(home.rows("actions")) == len(home.outbox()) == 2


def test_a_claim_keeps_a_ticket_from_others_until_it_lapses_or_its_screen_ends(home, monkeypatch):
    with home.app() as one, home.app() as two, claims_of_a_screen(two.store) as bob:
        with claims_of_a_screen(one.store) as ann:
            assert ann.take_first([1, 2, 3], [2]) == 1
            assert (bob.take_first([1, 2, 3], []), bob.take_first([1, 2], [])) == (3, None)
            with monkeypatch.context() as later:
                later.setattr(clock, "now", lambda: clock.from_now(minutes=11))
                assert bob.take_first([1, 2], []) == 1
            assert ann.take_first([1, 2], []) == 2
        assert bob.take_first([2], []) == 2
