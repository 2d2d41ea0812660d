"""Mail that is read against what the home already holds, and imports that change it."""

import pytest

from tests.home import mail
from triage.store.shop import Shop

WHERE = "Where is my order A-1?"


@pytest.fixture
def receive(home, drain):
    home.configure('[shop]\naddress = "support@shop.example.com"')
    home.orders({"order_id": "A-1", "status": "shipped"})

    def batch(*mails):
        paths = [home.write(f"{at}.eml", raw) for at, raw in enumerate(mails)]
        home("batch", *paths)
        return list(drain().values())

    return batch


def test_a_new_mail_waits_behind_its_senders_waiting_ticket(home, receive):
    tickets = receive(mail("Please cancel order A-1."), mail(WHERE))
    tickets = receive(mail(f"Hello again. {WHERE}"))
    assert [ticket["status"] for ticket in tickets] == ["waiting"] * 3
    assert sum("earlier ticket" in str(ticket["reasons"]) for ticket in tickets) == 2
    assert home.ask(WHERE, "kim@example.com")["status"] == "resolved"


def test_a_like_changes_nothing_and_a_bounce_is_matched_by_its_recipient(home, receive):
    like = mail("[like] Kim reacted to your message:", References="<1@x>", Message_ID="<2@x>")
    receive(mail(WHERE, Message_ID="<1@x>"), like)
    [ticket] = receive(like)
    assert (ticket["status"], ticket["messages"]) == ("resolved", 1)
    home("sync", code=None)
    bounce = mail("No such user", "MAILER-DAEMON@x.example", X_Failed_Recipients="kim@example.com")
    assert {it["id"]: it["status"] for it in receive(bounce)}[ticket["id"]] == "waiting"


def test_an_import_that_breaks_off_stores_nothing(home, monkeypatch):
    put = Shop.put_order

    def put_until_the_last(shop, order):
        assert order.id != "1500"
        put(shop, order)

    monkeypatch.setattr(Shop, "put_order", put_until_the_last)
    rows = "".join(f"{at},kim@example.com,5\n" for at in range(1501))
    with pytest.raises(AssertionError):
        home("import", "orders", home.write("o.csv", f"id,email,total\n{rows}"))
    with home.app() as app:
        assert app.demo and app.store.shop.count("orders") == 0


def test_an_order_keeps_its_lines_and_its_refunds_under_the_customers_number(home):
    home.orders({"order_id": "91", "total": "50"})
    home.ask("Please refund order 91", "kim@example.com", "t")
    home("resume", "t", "--approve", "--amount", "20")
    table = "order_id,order_number,email,total,item,price\n91,7,kim@example.com,50,Pot,50\n"
    home("import", "orders", home.write("o.csv", table))
    home.orders({"order_id": "7", "total": "50"})
    with home.app() as app:
        [order] = app.store.shop.orders("kim@example.com")
    assert (order.id, order.source_id, order.lines[0].paid) == ("7", "91", 5000)
    assert home.ask("Please refund order 7", "kim@example.com")["order"]["left"] == "30.00"
