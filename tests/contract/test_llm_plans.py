"""A language model may fill in a plan. The server is a fake, after OpenAI's documented API."""

import json

import pytest

from tests.servers.endpoint import Reply
from tests.servers.llm import TOKENS, FakeLlm

KIM = "kim@example.com"
ORDERS = """order_id,email,total,status,Lineitem name,Lineitem quantity,Lineitem price
A-1001,kim@example.com,70.00,delivered,Zorba,2,20.00
A-1001,kim@example.com,70.00,delivered,Quill,1,30.00
B-2002,lee@example.com,99.00,delivered,Zorba,1,99.00
"""
TEXT = "Please refund the thingamajig."


def answer(**changes):
    step = {"action": "refund", "order": "A-1001", "amount": None, "words": None}
    return json.dumps({"steps": [step | {"lines": [{"name": "Zorba", "quantity": 1}]} | changes]})


@pytest.fixture
def ask(home):
    home("import", "orders", home.write("orders.csv", ORDERS))

    def ask(reply, text=TEXT):
        with FakeLlm(reply) as server:
            home.configure(f'[llm]\nurl = "{server.url}"\nmodel = "fake"')
            return home.ask(text, KIM), server.requests

    return ask


def test_its_plan_is_priced_from_the_order_and_waits_with_a_doubt(ask, home):
    ticket, [request] = ask(answer())
    assert (ticket["status"], ticket["proposal"]["amount"]) == ("waiting", "20.00")
    assert "language model" in ticket["doubts"][0]
    assert request.json["response_format"]["type"] == "json_schema"
    assert "B-2002" not in str(request.json) and KIM not in str(request.json)
    with home.service() as service:
        assert service.ticket(ticket["id"]).tokens == TOKENS


def test_it_is_not_asked_about_a_plan_that_is_sure(ask):
    ticket, requests = ask(answer(), "refund please")
    assert (ticket["proposal"]["amount"], requests) == ("70.00", [])


@pytest.mark.parametrize(
    "reply",
    [
        answer(order="B-2002"),
        answer(lines=[{"name": "Zorba", "quantity": 3}]),
        answer(lines=[{"name": "Yacht", "quantity": 1}]),
        answer(amount=55),
        answer(action="change_address", words="1 Made Up Street, 12345"),
        answer(action="reply"),
        '{"steps": "none"}',
        "No person is needed.",
        Reply(500),
    ],
)
def test_an_answer_that_the_order_does_not_bear_out_is_not_used(ask, reply):
    ticket, _ = ask(reply)
    assert ticket["status"] == "waiting" and "language model" not in str(ticket["doubts"])
    assert "language model" in str(ticket["reasons"]).lower()
