import pytest

from triage.graph.nodes import Nodes

KIM = "kim@example.com"


@pytest.fixture
def refund(home):
    home.orders({"order_id": "A-1001"})
    return home.ask("refund please", KIM, "t1")


def test_the_demo_refund_pauses_and_is_approved_once(home):
    paused = home.ask("refund please", ticket="ticket-8821")
    assert (paused["status"], paused["intent"], paused["risk"]) == (
        "waiting",
        "refund_request",
        "high",
    )
    assert paused["proposal"] == {
        "action": "refund",
        "order": "ORD-4471",
        "amount": "249.00",
        "currency": "USD",
    }
    assert [row["id"] for row in home.rows("pending")] == ["ticket-8821"]

    done = home.one("resume", "ticket-8821", "--approve", "--by", "Noor")
    assert (done["status"], done["decision"]) == ("resolved", "approve")
    assert "249.00 USD for order ORD-4471 has been approved" in done["reply"]
    [action] = home.rows("actions")
    assert (action["amount"], action["status"], action["by"]) == ("249.00", "recorded", "Noor")
    [letter] = home.outbox()
    assert (letter["To"], letter["Auto-Submitted"]) == ("ada@example.com", None)
    assert home.rows("pending") == []


def test_resuming_neither_classifies_nor_fetches_again(home, refund, monkeypatch):
    def never(self, state):
        raise AssertionError

    monkeypatch.setattr(Nodes, "classify", never)
    monkeypatch.setattr(Nodes, "fetch", never)
    home("resume", "t1", "--approve", "--note", "loyal customer", "--by", "Noor")
    history = [(event["event"], event["by"]) for event in home.one("show", "t1")["history"]]
    assert history == [
        ("received", "customer"), ("classify", "agent"), ("fetch", "agent"),
        ("human_review", "agent"), ("approved", "Noor"), ("note", "Noor"), ("respond", "agent"),
    ]  # fmt: skip
    assert "loyal" not in home.outbox()[0].get_content()


def test_the_same_decision_again_changes_nothing_and_another_is_refused(home, refund):
    home("resume", "t1", "--approve", "--by", "Noor")
    assert "Noor" in home("resume", "t1", "--approve").err
    home("resume", "t1", "--approve", "--amount", "100", "--order", "1001")
    for other in (
        ["--reject"],
        ["--close"],
        ["--approve", "--amount", "5"],
        ["--approve", "--reply", "Hi"],
    ):
        assert "Noor" in home("resume", "t1", *other, code=3).err
    assert len(home.rows("actions")) == len(home.outbox()) == 1


def test_a_plain_approval_is_not_the_same_as_an_earlier_partial_one(home, refund):
    home("resume", "t1", "--approve", "--amount", "12.50")
    home("resume", "t1", "--approve", "--amount", "12.5")
    home("resume", "t1", "--approve", code=3)


@pytest.mark.parametrize(
    ("decision", "said"),
    [
        (["--reject"], "can't accept"),
        (["--reply", "Keep it, on us."], "Keep it, on us."),
        (["--close"], None),
    ],
)
def test_other_decisions_move_no_money(home, refund, decision, said):
    done = home.one("resume", "t1", *decision)
    assert (done["status"], done["decision"]) == ("resolved", decision[0][2:])
    assert said in done["reply"] if said else done["reply"] is None
    assert (home.rows("actions"), len(home.outbox())) == ([], bool(said))


def test_two_tickets_on_one_order_share_what_is_left(home, refund):
    home.ask("I want my money back", KIM, "t2")
    home("resume", "t1", "--approve", "--amount", "60")
    assert "40.00 USD left" in home("resume", "t2", "--approve", code=3).err
    assert home.one("show", "t2")["order"]["left"] == "40.00"
    home("resume", "t2", "--approve", "--amount", "40")
    assert home.ask("refund please", KIM, "t3")["proposal"] is None
    home("resume", "t3", "--approve", code=3)
    assert [row["amount"] for row in home.rows("actions")] == ["60.00", "40.00"]


def test_approval_rereads_the_order(home, refund):
    home.orders({"order_id": "A-1001", "refunded": "70.00"})
    assert "30.00" in home("resume", "t1", "--approve", code=3).err
    assert home.one("show", "t1")["status"] == "waiting"


@pytest.mark.parametrize(
    ("shop_says", "left"),
    [("", "70.00"), ("0", "70.00"), ("30", "70.00"), ("20", "50.00"), ("45", "55.00")],
)
def test_importing_again_neither_forgets_nor_doubles_a_refund(home, refund, shop_says, left):
    home("resume", "t1", "--approve", "--amount", "30")
    home.orders({"order_id": "#a-1001", "refunded": shop_says})
    second = home.ask("refund please", KIM, "t2")
    assert second["proposal"]["amount"] == left
    assert any("overlap" in reason for reason in second["reasons"]) == (shop_says in ("20", "45"))


def test_a_cancellation_is_recorded_as_one_and_only_once(home):
    home.orders({"order_id": "A-1001", "status": "pending"})
    for ticket in ("t1", "t2"):
        home.ask("Please cancel my order", KIM, ticket)
    reply = home.one("resume", "t1", "--approve")["reply"]
    assert "approved" in reply and "cancelled" not in reply and "refund" not in reply
    home("resume", "t2", "--approve", code=3)
    [action] = home.rows("actions")
    assert (action["action"], action["order"], action["amount"]) == ("cancel_order", "A-1001", None)


def test_the_reviewer_settles_which_order_among_the_senders_own(home):
    home.orders(
        {"order_id": "A-1001"},
        {"order_id": "A-1002", "total": "1500", "currency": "JPY"},
        {"order_id": "A-1003", "email": "lee@example.com"},
    )
    paused = home.ask("refund please", KIM, "t1")
    assert (paused["proposal"], [o["id"] for o in paused["candidates"]]) == (
        None,
        ["A-1001", "A-1002"],
    )
    home("resume", "t1", "--approve", code=3)
    home("resume", "t1", "--approve", "--order", "A-1003", code=2)
    home("resume", "t1", "--approve", "--order", "a-1002", "--amount", "10.50", code=2)
    home("resume", "t1", "--approve", "--order", "a-1002")
    [action] = home.rows("actions")
    assert (action["order"], action["amount"], action["currency"]) == ("A-1002", "1500", "JPY")


def test_an_amount_makes_a_refund_of_any_waiting_ticket(home):
    home.orders({"order_id": "A-1001"})
    assert home.ask("Could somebody ring me about my order?", KIM, "t1")["proposal"] is None
    home("resume", "t1", "--approve", code=3)
    assert "15.00 USD" in home.one("resume", "t1", "--approve", "--amount", "15")["reply"]


def test_the_daily_cap_keeps_a_ticket_waiting(home, refund):
    home.configure('[policy]\ndaily_refund_cap = "80"')
    home.ask("I want my money back", KIM, "t2")
    home("resume", "t1", "--approve", "--amount", "50")
    assert "cap" in home("resume", "t2", "--approve", "--amount", "30.01", code=3).err
    home("resume", "t2", "--approve", "--amount", "30", "--anyway")


def test_draft_only_holds_every_reply_until_it_is_approved(home):
    home.configure("[policy]\ndraft_only = true")
    held = home.ask("Where is my order?", ticket="t1")
    assert (held["status"], held["proposal"]["action"], held["reply"]) == ("waiting", "reply", None)
    assert home.outbox() == []
    assert home.one("resume", "t1", "--approve")["reply"] == held["draft"]
    assert home.rows("actions") == []


def test_demo_tickets_never_move_real_money_and_are_worked_afresh(home):
    home.ask("refund please", ticket="demo")
    home.ask("refund please", ticket="paid")
    home("resume", "paid", "--approve")
    assert home.ask("Where is my order?", KIM, "real")["status"] == "needs_info"
    home.orders(
        {"order_id": "ORD-4471", "email": "ada@example.com", "total": "249"},
        {"order_id": "A-1", "tracking": "TRACK1"},
    )
    assert "demo" in home("resume", "demo", "--approve", code=3).err
    assert "TRACK1" in home.ask("Where is my order?", KIM, "real")["reply"]
    assert home.ask("refund please", "ada@example.com")["proposal"]["amount"] == "249.00"
    assert home.ask("Do you ship to Canada?", KIM)["status"] == "waiting"


def test_importing_again_never_changes_a_currency_unasked(home):
    home.orders({"order_id": "A-1001", "total": "5000", "currency": "JPY"})
    home.ask("refund please", KIM, "t1")
    home("resume", "t1", "--approve")
    bare = home.write("bare.csv", f"order_id,email,total\nA-1001,{KIM},5000\n")
    assert "--currency JPY" in home("import", "orders", bare, code=1).err
    assert home.ask("refund please", KIM)["order"]["currency"] == "JPY"
    home("quarantine", "retry", "--all", "--currency", "USD")
    changed = home.ask("refund please", KIM)
    assert (changed["order"]["currency"], changed["proposal"]) == ("USD", None)


def test_an_order_that_changes_hands_keeps_nothing_of_its_last_owner(home):
    home.orders({"order_id": "#1001", "tracking": "SECRET"})
    home.orders({"order_id": "1001", "email": "lee@example.com"})
    assert home.ask("Where is my order?", "lee@example.com")["order"]["tracking"] is None


def test_a_draft_about_an_order_that_has_changed_is_not_sent(home):
    home.configure("[policy]\ndraft_only = true")
    home.orders({"order_id": "A-1001", "status": "processing"})
    home.ask("Where is my order?", KIM, "t1")
    home.orders({"order_id": "A-1001", "status": "cancelled"})
    assert "has changed" in home("resume", "t1", "--approve", code=3).err
    home("resume", "t1", "--approve", "--reply", "It was cancelled.")
    assert (len(home.outbox()), home.rows("actions")) == (1, [])


def test_going_live_answers_no_closed_ticket_and_keeps_no_demo_name(home, drain):
    row = {"id": "t1", "from": KIM, "text": "Where is my order?"}
    home("batch", home.tickets(row))
    home.ask("Where is my order?", "ben@example.com", "t2")
    drain()
    home.orders({"order_id": "A-1001"})
    home("batch", home.tickets(row | {"status": "closed"}))
    assert (drain()["t1"]["status"], drain()["t1"]["reply"]) == ("resolved", None)
    assert "Okafor" not in home.ask("Thank you!", "ben@example.com", "t2")["reply"]


def test_the_reasons_say_what_a_proposal_leaves_out(home):
    home.orders({"order_id": "A-1001", "status": "awaiting payment"})
    both = home.ask("Please cancel my order and refund me", KIM, "t1")
    assert both["proposal"]["action"] == "cancel_order" and "was paid" in str(both["doubts"])
    assert "wrote again" in home.ask("Sorry, I meant $30", KIM, "t1")["reasons"][0]


def test_a_currency_can_have_a_daily_cap_of_its_own(home):
    home.configure("[policy]\ndaily_refund_cap = 100\ndaily_refund_caps = { JPY = 4000 }")
    home.orders({"order_id": "A-1001", "total": "5000", "currency": "JPY"})
    home.ask("refund please", KIM, "t1")
    home("resume", "t1", "--approve", code=3)
    home("resume", "t1", "--approve", "--amount", "3000")
