"""Approving plans: their check, their edits, their order and their replies."""

import json

import pytest

from tests.servers.endpoint import Endpoint, Reply
from triage.catalog.actions import ACTIONS, ActionType
from triage.domain.tickets import Request

KIM = "kim@example.com"
LINES = [
    {"sku": "CUP", "name": "Porcelain Cup", "quantity": 3, "line_total": "10.00"},
    {"sku": "POT", "name": "Iron Teapot", "quantity": 1, "line_total": "50.00"},
]
ADDRESS = "5 Mill Lane, Leeds LS1 4AB"


def stock(home, **changes):
    order = {"order_id": "A-1001", "email": KIM, "total": "60.00", "status": "processing"}
    text = json.dumps(order | {"lines": LINES} | changes)
    return home("import", "orders", home.write("orders.jsonl", text))


def ledger(home):
    return [(row["action"], row["amount"], row["status"]) for row in home.rows("actions")]


@pytest.fixture
def cancellation(home):
    """Ticket t1, whose plan is to cancel and then refund."""
    home.configure("[policy]\nrefund_on_cancel = true")
    stock(home)
    plan = home.ask("Please cancel my order", KIM, "t1")["plan"]
    assert [step["action"] for step in plan] == ["cancel_order", "refund"]


@pytest.fixture
def endpoint(home):
    with Endpoint() as server:
        home.configure(f'[actions]\nkind = "http"\nurl = "{server.url}"')
        yield server


def test_steps_run_in_order_and_each_waits_for_the_one_before(home, cancellation, endpoint):
    endpoint.script(503, 200, 503)
    assert home.one("resume", "t1", "--approve", code=1)["status"] == "approved"
    home("sync", code=1)
    assert home.outbox() == []
    [ticket] = home.rows("sync")
    sent = [(one.json["action"], one.headers["Idempotency-Key"]) for one in endpoint.requests]
    assert [action for action, _ in sent] == ["cancel_order"] * 2 + ["refund"] * 2
    assert len({key for _, key in sent}) == 2
    assert "has been cancelled" in ticket["reply"] and "has been sent" in ticket["reply"]


def test_the_loser_of_a_race_to_finish_a_plan_writes_nothing(home, cancellation, monkeypatch):
    with home.service() as service:
        seq = service.decide("t1", Request("approve", "sam")).ticket.seq
        latest = service.app.store.decisions.latest

        def after_the_winner(*args):
            home("resume", "t1", "--approve")
            return latest(*args)

        monkeypatch.setattr(service.app.store.decisions, "latest", after_the_winner)
        assert service.app.runner.advance([seq]) == []
    assert len(home.outbox()) == 1


def test_a_refusal_stops_the_plan_and_releases_the_rest(home, cancellation, endpoint):
    endpoint.script(Reply(422, {"reason": "packed"}))
    ticket = home.one("resume", "t1", "--approve", code=1)
    assert (ticket["status"], len(ticket["plan"]), len(endpoint.requests)) == ("waiting", 2, 1)
    assert (ticket["order"]["left"], home.outbox()) == ("60.00", [])
    assert [status for *_, status in ledger(home)] == ["failed", "failed"]
    reply = home.one("resume", "t1", "--approve", "--skip", "1")["reply"]
    assert "has been sent" in reply and "cancel" not in reply


@pytest.mark.parametrize(
    ("decision", "said"), [("--approve", "has been sent"), ("--reject", "not been able to make")]
)
def test_a_step_done_before_a_refusal_is_told_and_not_repeated(
    home, cancellation, endpoint, decision, said
):
    endpoint.script(200, 422)
    [left] = home.one("resume", "t1", "--approve", code=1)["plan"]
    assert left["action"] == "refund"
    reply = home.one("resume", "t1", decision)["reply"]
    assert "has been cancelled" in reply and said in reply
    assert [one.json["action"] for one in endpoint.requests].count("cancel_order") == 1


def test_a_late_refusal_after_a_new_message_drops_words_that_became_untrue(
    home, cancellation, endpoint, drain
):
    endpoint.script(200, 503, 422)
    home("resume", "t1", "--approve", "--reply", "All paid back.", code=1)
    home("batch", home.tickets({"id": "t1", "from": KIM, "text": "Thank you!"}))
    drain()
    home("sync", code=1)
    ticket = drain()["t1"]
    assert (ticket["status"], ticket["plan"][0]["action"]) == ("waiting", "refund")
    assert "has been cancelled" in ticket["reply"] and "not been able" in ticket["reply"]


def test_a_step_that_no_provider_takes_is_recorded_in_its_turn(home, cancellation, endpoint):
    endpoint.script(503)
    edits = ("--skip", "1", "--line", "cup:1", "--add", "change_address")
    assert "--line does not go" in home("resume", "t1", "--approve", *edits, code=2).err
    edits = ("--skip", "1", "--add", "change_address", "--arg", f"address={ADDRESS}")
    home("resume", "t1", "--approve", *edits, code=1)
    assert home.rows("actions", "--todo") == []
    reply = home.one("resume", "t1", "--approve", *edits)["reply"]
    assert ledger(home) == [("refund", "60.00", "done"), ("change_address", None, "recorded")]
    assert "has been sent" in reply and "address of order A-1001 has been approved" in reply
    assert "subscription" not in reply
    home("resume", "t1", "--approve", code=3)
    home("forget", KIM, "--yes")
    for table in ("tickets", "actions", "decisions", "history"):
        assert "Mill Lane" not in str([dict(row) for row in home.sql(f"SELECT * FROM {table}")])


@pytest.mark.parametrize(
    ("change", "said"), [({"status": "shipped"}, "shipped"), ({"refunded": "5"}, "refunded")]
)
def test_a_change_since_the_proposal_needs_anyway(home, cancellation, change, said):
    stock(home, **change)
    approve = ("resume", "t1", "--approve", "--amount")
    assert said in home(*approve, "20", code=3).err
    home(*approve, "60.01", "--anyway", code=3)
    home(*approve, "20", "--anyway")
    assert ledger(home) == [("cancel_order", None, "recorded"), ("refund", "20.00", "recorded")]


def test_a_step_approved_elsewhere_refuses_only_if_that_came_after_the_proposal(home):
    stock(home)
    for ticket in ("t1", "t2"):
        home.ask("Please cancel my subscription", KIM, ticket)
    home("resume", "t1", "--approve")
    assert "Already approved on t1" in home("resume", "t2", "--approve", code=3).err
    assert "on t1" in home.ask("Please cancel my subscription", KIM, "t3")["doubts"][0]
    home("resume", "t3", "--approve")


def test_a_line_is_never_refunded_twice_and_its_units_add_up_to_its_price(home):
    stock(home, status="delivered")
    for ticket in ("t1", "t2", "t3"):
        home.ask("refund please", KIM, ticket)
    home("resume", "t1", "--approve", "--line", "CUP:1")
    home("resume", "t2", "--approve", "--line", "CUP:3", "--anyway", code=3)
    home("resume", "t2", "--approve", "--line", "porcelain cup", "--anyway")
    assert "already" in home("resume", "t3", "--approve", "--line", "CUP", "--anyway", code=3).err
    assert [amount for _, amount, _ in ledger(home)] == ["3.33", "6.67"]


def test_the_daily_cap_counts_only_money(home, cancellation):
    home.configure("[policy]\ndaily_refund_cap = 10")
    assert "cap" in home("resume", "t1", "--approve", code=3).err
    home("resume", "t1", "--approve", "--skip", "2")


def test_bad_edits_are_named_and_change_nothing(home, cancellation):
    for edits, code, cause in (
        ("--approve --skip 3", 2, "no step 3"),
        ("--approve --skip 1 --skip 2", 3, "nothing to carry out"),
        ("--approve --line MUG", 2, "CUP, POT"),
        ("--approve --line CUP:0", 2, "1 or more"),
        ("--approve --arg colour=red", 2, "--arg colour"),
        ("--approve --arg address", 2, "NAME=VALUE"),
        ("--reject --anyway", 2, "go with --approve"),
        ("--do dance", 2, "not an action"),
        ("--do change_address", 2, "--arg address="),
        ("--do replace --line POT:2", 3, "has 1 of"),
        ("--do return --line POT --amount 5", 2, "--amount does not go"),
    ):
        assert cause in home("resume", "t1", *edits.split(), code=code).err, edits
    assert (ledger(home), home.one("show", "t1")["status"]) == ([], "waiting")


def test_a_shops_own_procedure_is_approved_only_with_valid_arguments(home, cancellation):
    home.configure(
        '[procedures.extend_trial]\nexamples = ["Please extend my trial"]',
        'args.days = { type = "integer", max = 30 }\nreply = "{{ args.days }} more days."',
    )
    do = ("resume", "t1", "--do", "extend_trial")
    assert "--arg days=" in home(*do, code=2).err
    assert "at most 30" in home(*do, "--arg", "days=31", code=2).err
    home(*do, "--arg", "days=10")
    assert home.one("actions")["args"] == {"days": 10}


def test_show_and_the_preview_give_lines_steps_and_changes(home, cancellation):
    shown = home("show", "t1").out
    assert "3 x Porcelain Cup · CUP · 10.00 USD" in shown and "2. refund 60.00 USD" in shown
    stock(home, status="shipped")
    with home.service() as service:
        request = Request("approve", "sam", skip=(1,), lines=("POT",))
        preview = service.preview(service.ticket("t1"), request)
    assert {number: step["amount"] for number, step in preview.steps.items()} == {2: 5000}
    assert (preview.changes, ledger(home)) == (["A-1001 is already shipped."], [])


def test_a_return_leaves_its_refund_waiting_for_the_goods(home):
    stock(home, status="delivered")
    home.ask("refund please", KIM, "t1")
    ticket = home.one("resume", "t1", "--do", "return", "--line", "POT")
    [refund] = ticket["plan"]
    assert (ticket["status"], refund["amount"], ticket["doubts"]) == ("waiting", "50.00", [])
    assert "return for order A-1001 has been approved" in ticket["reply"]
    assert ticket["snoozed_until"] and home.rows("pending") == []
    home("resume", "t1", "--do", "return", "--line", "POT")
    assert home.one("pending", "--all")["id"] == "t1"
    assert home.ask("Thank you!", KIM, "t1")["plan"] == home.one("pending")["plan"] == [refund]
    assert home.one("resume", "t1", "--approve", "--seen", "2")["status"] == "resolved"
    assert ledger(home) == [("return", None, "recorded"), ("refund", "50.00", "recorded")]
    assert len(home.outbox()) == 2


def test_a_voided_return_takes_its_refund_with_it(home):
    stock(home, status="delivered")
    home.ask("refund please", KIM, "t1")
    home("resume", "t1", "--do", "return", "--line", "POT")
    home("actions", "void", home.one("actions")["key"])
    assert [step["action"] for step in home.one("pending")["plan"]] == ["return"]


def test_recorded_actions_are_ticked_off_or_voided(home, cancellation):
    home("resume", "t1", "--approve")
    cancel, refund = (row["key"] for row in home.rows("actions", "--todo"))
    for _ in range(2):
        assert "sam" in home.one("actions", "done", cancel[:8], "--by", "sam")["detail"]
        assert home.one("actions", "void", refund)["status"] == "failed"
    home("actions", "void", cancel, code=3)
    home("actions", "done", "nonesuch", code=2)
    ticket = home.one("pending")
    assert (ticket["order"]["left"], ticket["proposal"]["amount"]) == ("60.00", "60.00")
    home("resume", "t1", "--approve")
    assert [status for *_, status in ledger(home)] == ["done", "failed", "recorded"]


def test_a_refund_is_topped_up_later_and_an_import_ticks_off_what_it_shows(home):
    stock(home)
    home.ask("refund please", KIM, "t1")
    home("resume", "t1", "--approve", "--amount", "20")
    assert home.one("reopen", "t1")["status"] == "waiting"
    home("resume", "t1", "--approve", "--amount", "20")
    for refunded, done in (("25", 0), ("20", 1), ("40", 2)):
        stock(home, refunded=refunded)
        assert [status for *_, status in ledger(home)].count("done") == done
    assert home.one("show", "t1")["order"]["left"] == "20.00"


def test_a_voided_demo_refund_is_never_proposed_on_a_real_order(home):
    home("resume", home.ask("refund please")["id"], "--approve")
    stock(home, order_id="ORD-4471", email="ada@example.com", total="300")
    home("actions", "void", home.one("actions")["key"])
    assert home.one("pending")["plan"] == []


def test_an_action_is_retried_after_a_clock_jump_and_reported_after_a_day(
    home, cancellation, endpoint
):
    endpoint.default = Reply(503)
    home("resume", "t1", "--approve", "--skip", "1", code=1)
    home.sql(
        "UPDATE actions SET next_try = '2999-01-01T00:00:00Z', "
        "created_at = '2020-01-01T00:00:00Z' RETURNING seq"
    )
    assert "pending for a day" in home("sync", code=1).err
    assert "pending for a day" in str(home.rows("doctor", code=None))
    assert "pending for a day" not in home("sync", code=1).err
    endpoint.default = Reply()
    assert home.one("sync")["status"] == "resolved"


def test_an_action_needs_only_its_entry_in_the_catalog(home, monkeypatch):
    wrap = ActionType("gift_wrap", "wrap {order}", needs_order=True)
    monkeypatch.setitem(ACTIONS, wrap.name, wrap)
    order = home.ask("refund please", ticket="t1")["order"]["id"]
    assert home("resume", "t1", "--do", "gift_wrap").code == 0
    (action,) = home("actions", "--json").rows
    assert (action["action"], action["order"], action["status"]) == ("gift_wrap", order, "recorded")
