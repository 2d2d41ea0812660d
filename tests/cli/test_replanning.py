"""A follow-up, a withdrawal or a corrected intent makes a new plan."""

import pytest

from tests.home import Home
from triage.domain.transitions import OUTDATED

KIM = "kim@example.com"
ORDERS = """order_id,email,total,status,Lineitem name,Lineitem quantity,Lineitem price
A-1001,kim@example.com,70.00,processing,Glass Vase,1,40.00
A-1001,kim@example.com,70.00,processing,Wool Blanket,1,30.00
"""
NEVER_MIND = "Please ignore my last message, I have changed my mind and will keep it."


@pytest.fixture
def home(tmp_path, real_model):
    made = Home(tmp_path)
    made("import", "orders", made.write("orders.csv", ORDERS))
    return made


def steps(ticket):
    return [(step["action"], step["amount"]) for step in ticket["plan"] or []]


def test_a_follow_up_changes_the_plan_only_if_it_says_something_new(home):
    assert steps(home.ask("Please refund the vase.", KIM, "t1")) == [("refund", "40.00")]
    same = home.ask("Any news?", KIM, "t1")
    assert (steps(same), same["doubts"]) == ([("refund", "40.00")], [OUTDATED])
    other = home.ask("Sorry, I meant the blanket.", KIM, "t1")
    assert steps(other) == [("refund", "30.00")] and "40.00" in other["doubts"][0]
    assert OUTDATED not in other["doubts"]
    assert steps(home.ask("Actually $12 would be enough.", KIM, "t1")) == [("refund", "12.00")]
    home("resume", "t1", "--approve", code=3)
    home("resume", "t1", "--approve", "--seen", "4")
    assert [action["amount"] for action in home.rows("actions")] == ["12.00"]


@pytest.mark.parametrize("ticket", ["t1", "t2"])
def test_a_request_that_is_taken_back_is_no_longer_proposed(home, ticket):
    home.ask("refund please", KIM, "t1")
    assert steps(home.ask(NEVER_MIND, KIM, ticket)) == []
    first = home.one("show", "t1")
    assert (first["status"], steps(first)) == ("waiting", [])
    assert "70.00" in str(first["reasons"]) and (ticket == "t1" or "t2" in first["reasons"][0])


def test_of_two_requests_neither_is_dropped_on_a_guess(home):
    home.ask("refund please", KIM, "t1")
    home.ask("Please cancel my subscription.", KIM, "t2")
    home.ask(NEVER_MIND, "lee@example.com", "t3")
    assert home.one("show", "t1")["doubts"] == []
    home.ask(NEVER_MIND, KIM, "t4")
    for ticket in (home.one("show", "t1"), home.one("show", "t2")):
        assert steps(ticket) and "t4" in ticket["doubts"][0]


def test_a_corrected_intent_gets_its_own_plan(home):
    home.ask("I want my money back.", KIM, "t1")
    with home.service() as service:
        service.correct(service.ticket("t1"), "cancel_order", "sam")
    ticket = home.one("show", "t1")
    assert (ticket["intent"], steps(ticket)) == ("cancel_order", [("cancel_order", None)])
