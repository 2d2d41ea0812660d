import pytest

from tests.home import SHOP
from tests.servers.endpoint import Reply
from tests.servers.shopify import FakeShopify

KIM = "kim@example.com"


@pytest.fixture
def shop(home):
    with FakeShopify() as server:
        server.add_order(1001, KIM)
        home.configure(SHOP, server.toml)
        home.env |= server.env
        yield server


def test_a_confirmation_number_names_an_order(home, shop):
    shop.add_order(1002, KIM, confirmationNumber="R7KQZBWTA")
    shop.ship(1001), shop.ship(1002)
    assert "1Z1002" in home.ask("Where is my order R7KQZBWTA?", KIM)["reply"]
    assert home.ask("Where is my order R8KQZBWTA?", KIM)["status"] == "needs_info"
    home.ask("Please refund my order", KIM, "t1")
    home("resume", "t1", "--approve", "--order", "r7kqzbwta", "--amount", "5")
    assert shop.paid(1002) == [5]


def test_an_order_that_the_app_may_be_unable_to_see_goes_to_a_person(home, shop):
    shop.add_order(900, KIM, days_old=70)
    shop.scopes.remove("read_all_orders")
    for text, sender in [("Where is my order #900?", KIM), ("Where is my order?", "b@example.com")]:
        ticket = home.ask(text, sender)
        assert (ticket["status"], ticket["plan"]) == ("waiting", [])
        assert "read_all_orders" in " ".join(ticket["reasons"])
    assert home.ask("Where is my order #1001?", KIM)["status"] == "resolved"


def test_cancelling_an_order_that_was_only_authorised_proposes_no_refund(home, shop):
    shop.orders[1001]["displayFinancialStatus"] = "AUTHORIZED"
    plan = home.ask("Please cancel my order #1001", KIM)["plan"]
    assert [step["action"] for step in plan] == ["cancel_order"]


def test_a_batch_asks_once_for_a_sender_and_a_failing_shop_holds_only_what_needs_it(home, shop):
    rows = [{"id": f"t{n}", "from": KIM, "text": f"Where is my order?{'?' * n}"} for n in range(3)]
    home("batch", home.tickets(*rows))
    assert sum(b"query Orders" in request.body for request in shop.requests) == 1
    shop.default = Reply(503)
    texts = ["Where is my order?", "Thank you very much!"]
    later = [{"id": f"u{n}", "from": f"c{n}@example.com", "text": t} for n, t in enumerate(texts)]
    tickets = home.rows("batch", home.tickets(*later, name="later.jsonl"))
    assert [ticket["status"] for ticket in tickets] == ["waiting", "resolved"]
