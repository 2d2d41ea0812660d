"""The review screen's keys for plans, groups, saved answers and tickets that live on."""

from tests.cli.terminal import Terminal
from triage.service.assistant import leave_draft

KIM, LEE, ESCAPE = "kim@example.com", "lee@example.com", "\x1b"


def test_a_plan_is_changed_step_by_step_and_a_marked_group_shows_its_total(home):
    home.orders({"order_id": "A-1001", "status": "processing"}, {"order_id": "B-2", "email": LEE})
    home.ask("Please cancel my order", KIM, "t1")
    home.ask("Please refund my order", LEE, "t2")
    with Terminal(home, "review") as screen:
        screen.see("t1 ·", "cancel order A-1001")
        screen.press("i", "Intent:")
        screen.press(ESCAPE, "Cancelled.")
        screen.press("+", "Step to add:")
        screen.press("refund\n", "Amount to refund")
        screen.press("5\n", "2. refund 5.00 USD")
        screen.press("p", "Step to change:")
        screen.press("2\n", "Amount to refund")
        screen.press("7\n", "2. refund 7.00 USD")
        screen.press("d", "Step to drop:")
        screen.press("1\n", "Proposal  refund 7.00 USD")
        screen.press("x", "t2 ·", "1 marked")
        screen.press("x", "Approving pays 107.00 USD")
        home("resume", "t2", "--reject")
        assert screen.end("a") == 0
        assert "1 of 2 approved" in screen.text and "t2 was not decided" in screen.text
    action = home.one("actions")
    assert (action["ticket"], action["action"], action["amount"]) == ("t1", "refund", "7.00")
    assert "corrected" not in [event["event"] for event in home.one("show", "t1")["history"]]


def test_an_order_that_shipped_meanwhile_is_cancelled_only_with_another_key(home):
    home.orders({"order_id": "A-1001", "status": "processing"})
    home.ask("Please cancel my order", KIM, "t1")
    with Terminal(home, "review") as screen:
        screen.see("t1 ·", "q quit")
        home.orders({"order_id": "A-1001", "status": "shipped"})
        screen.press("a", "already shipped", "Press ! to approve anyway")
        assert home.rows("actions") == []
        assert screen.end("!") == 0
    assert home.one("actions")["action"] == "cancel_order"


def test_answers_are_found_filled_in_kept_open_and_remembered(home):
    home.orders({"order_id": "A-1001"})
    home.write("help/hours.md", "# The shop\n## Opening hours\nWe open at nine on weekdays.")
    home("import", "articles", home.folder / "help")
    home.write("home/saved/chased-the-bank.txt", "We asked the bank about {{ order_id }}.")
    home.ask("You charged me twice for order A-1001", KIM, "t1")
    home.ask("Do you offer gift wrapping?", LEE, "t2")
    with Terminal(home, "review", "--by", "ann") as screen:
        screen.see("t1 ·", "A-1001 came to 100.00 USD")
        screen.press("a", "nothing to approve")
        screen.press("k", "Enter alone")
        screen.press("\n", "keeps waiting", "Our reply", "none: answer with w")
        screen.press("f", "Saved answer:")
        screen.press("chasd bank\n", "We asked the bank about A-1001.")
        screen.press("f", "Saved answer:")
        screen.press("opening\n", "Press a to send")
        screen.press("a", "t1 answered", "t2 ·")
        screen.press("l", "Answer:")
        screen.press("Yes, we wrap any item for free.\n", "This is kept", "gift wrapping?")
        assert screen.end("y") == 0
    first, second = (reply["text"] for reply in home.one("show", "t1")["replies"])
    assert "hide your card number" in first
    assert "about A-1001.\n\nWe open at nine" in second
    assert "wrap any item" in home.ask("Do you offer gift wrapping?", "eve@example.com")["reply"]


def test_an_assistants_draft_is_marked_and_is_sent_only_once_all_of_it_was_shown(home):
    home.orders({"order_id": "A-1001"})
    home.ask("Someone hacked my account", LEE, "t1")
    home.ask("Please refund my order", KIM, "t2")
    with home.app() as app:
        leave_draft(app.store, "t1", "A harmless line.\n" * 15 + "The last line.")
        leave_draft(app.store, "t2", "Have a voucher.")
    with Terminal(home, "review") as screen:
        screen.see("t1 ·", "The assistant's draft, unchecked")
        screen.press("a", "space: more")
        screen.press(" ", "The last line.")
        screen.press("q", "Press a again")
        assert home.outbox() == []
        screen.press("a", "t2 ·", "Unsent    The assistant's draft")
        assert screen.end("a") == 0
    assert home.one("show", "t1")["reply"].endswith("The last line.")
    assert "voucher" not in home.one("show", "t2")["reply"]
