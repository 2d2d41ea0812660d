import re

import pytest

from tests.cli.terminal import Terminal

KIM = "kim@example.com"


@pytest.fixture(autouse=True)
def refund(home):
    home.orders({"order_id": "A-1001"}, {"order_id": "A-1002", "total": "60.00"})
    home.ask("Please refund order A-1001", KIM, "t1")


def test_the_queue_is_worked_most_urgent_first_with_one_key_each(home):
    home.ask("Someone hacked my account", "lee@example.com", "t2")
    for name in ("t3", "t4", "t5"):
        home.ask("Please refund my order", f"{name}@example.com", name)
    with Terminal(home, "review", "--by", "ann", fresh=True) as screen:
        screen.see("t2 ·", "urgent", "Someone hacked my account", "5 left")
        screen.press("w", "Answer:")
        screen.press("We have locked it.\n", "t2 answered", "t1 ·", "refund 100.00 USD on A-1001")
        screen.see("A refund needs approval", "Please refund order A-1001", "has been approved")
        screen.press("a", "t1 approved", "t3 ·")
        screen.press("r", "t4 ·")
        screen.press("s", "t5 ·")
        assert screen.end("c") == 0
        assert "1 ticket waiting" in screen.text
    decisions = {ticket["id"]: ticket["decision"] for ticket in home.rows("list")}
    assert decisions == {"t1": "approve", "t2": "reply", "t3": "reject", "t4": None, "t5": "close"}
    assert (home.one("actions")["by"], len(home.outbox())) == ("ann", 3)


def test_the_order_amount_reply_and_intent_can_be_changed_before_approving(home):
    editor = home.write("editor", '#!/bin/sh\necho "Sorry for the bother." >> "$1"\n')
    editor.chmod(0o700)
    with Terminal(home, "review", EDITOR=str(editor)) as screen:
        screen.see("t1 ·")
        screen.press("o", "Order id:")
        screen.press("1002\n", "refund 60.00 USD on A-1002")
        screen.press("m", "Amount to refund:")
        screen.press("75\n", "more than the 60.00 USD left")
        screen.press("m", "Amount to refund:")
        screen.press("12.50\n", "refund 12.50 USD on A-1002")
        screen.press("i", "Intent:")
        screen.press("billing_dispute\n", "(corrected)")
        screen.press("e", "Sorry for the bother.")
        assert screen.end("a") == 0
    ticket, action = home.one("show", "t1"), home.one("actions")
    assert (action["order"], action["amount"]) == ("A-1002", "12.50")
    assert ticket["intent"] == "billing_dispute"
    assert "12.50 USD" in ticket["reply"] and ticket["reply"].endswith("Sorry for the bother.")


def test_nothing_is_decided_blind(home):
    with Terminal(home, "review") as screen:
        screen.see("t1 ·")
        home.ask("Please refund only half of it", KIM, "t1")
        screen.press("a", "has a new message meanwhile", "NEW", "only half")
        home("resume", "t1", "--reject", "--seen", "2", "--by", "bob")
        assert screen.end("a") == 0
        assert "declined by bob meanwhile" in screen.text
    assert home.rows("actions") == []


def test_long_and_hostile_text_fits_the_screen_as_text_without_colour(home):
    hostile = "Refund me! [red]x[/red] \x1b]0;owned\x07\x1b[2J" + "\nAnd another line." * 60
    home("resume", "t1", "--close")
    home.ask(hostile, KIM, "t2")
    with Terminal(home, "review", NO_COLOR="1") as screen:
        screen.see("t2 ·", "[red]x[/red]", "more lines: press v", "q quit")
        screen.press("\x1b[A", "t2 ·")  # an arrow key ends in a letter
        screen.press("v", "space: more")
        screen.press("q", "q quit")
        assert screen.end("q") == 0
    assert screen.screen.title == ""
    assert not re.search(rb"\x1b\[(?:\d+;)*(?:3|9)\d[;m]", screen.raw)


def test_off_a_terminal_it_points_to_resume(home):
    assert "triage resume" in home("review", code=2).err


def test_batch_shows_progress_and_a_summary_on_a_terminal(home):
    file = home.tickets({"from": KIM, "text": "Thank you!"})
    for summary in ("1 ticket: 1 resolved.", "Nothing new."):
        with Terminal(home, "batch", file) as screen:
            assert screen.end() == 0
        assert b"Reading" in screen.raw and summary in screen.text


def test_stray_typing_decides_nothing_and_a_pasted_answer_is_sent_whole(home):
    with Terminal(home, "review") as screen:
        screen.see("t1 ·")
        screen.type("Thanks a lot")
        screen.see("not one of the keys")
        screen.press("w", "Answer:")
        assert screen.end("First line\nSecond line\nSam") == 0
    assert home.rows("actions") == []
    assert "First line\nSecond line\nSam" in home.one("show", "t1")["reply"]
