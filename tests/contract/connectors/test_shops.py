"""What Shopify and WooCommerce do alike, beyond the contract."""

from decimal import Decimal

import pytest

from tests.contract.connectors.shops import APRON, NEW, both, do, order_of, step
from tests.contract.connectors.test_contract import KIM, settle
from tests.servers.endpoint import Reply
from triage.app import App
from triage.connectors.base import NotAttempted
from triage.errors import BadInput, ServiceDown
from triage.models import Order


@both
def test_an_order_has_its_lines_as_they_were_paid_and_its_parcel(shop):
    shop.add_order(1001, "Kim@Example.com")
    shop.ship(1001)
    order = order_of(shop)
    assert [(one.sku, one.quantity, one.paid) for one in order.lines] == [
        ("CUP-CEL", 2, 2750),
        ("APR-M", 1, 6250),
    ]
    assert (order.total, order.shipping, order.name) == (10000, 1000, "Kim Lee")
    assert order.address == "1 Old Road, Unit 9, Austin TX 78701, US"
    assert [(one.carrier, one.tracking) for one in order.shipments] == [("UPS", "1Z1001")]


@both
@pytest.mark.parametrize(("currency", "price", "total"), [("KWD", "5.125", 15125), ("JPY", 5, 15)])
def test_money_is_exact_in_the_customers_currency(shop, currency, price, total):
    shop.add_order(1001, KIM, [("Tea", None, 1, price, 0, 0)], currency)
    assert (order_of(shop).total, order_of(shop).currency) == (total, currency)
    assert do(shop, "refund", total).status == "done"
    assert shop.paid(1001) == [Decimal(price) + 10]


@both
def test_a_refund_by_line_shows_on_that_line_and_is_not_paid_again(shop):
    assert do(shop, "refund", 6250, lines=[APRON]).status == "done"
    order = order_of(shop)
    assert ([line.refunded for line in order.lines], order.refunded) == ([0, 1], 6250)
    assert order.refunded_at
    assert do(shop, "refund", 100, "b", lines=[APRON]).status == "failed"
    assert do(shop, "refund", 3751, "c").detail.startswith("Only 37.50 USD")
    assert shop.changes == ["refund"]


@both
def test_a_key_that_was_paid_with_another_amount_says_so(shop):
    do(shop, "refund", 1000)
    assert do(shop, "refund", 2000).paid == 1000


@both
def test_an_error_after_paying_is_not_taken_for_a_refusal(shop):
    shop.faults.append(Reply(500, "<h1>Internal error</h1>"))
    assert (do(shop, "refund", 500).status, shop.paid(1001)) == ("done", [5])


@both
def test_a_cancellation_pays_nothing_and_is_made_once(shop):
    shop.faults.append("drop")
    assert [do(shop, "cancel_order").status for _ in range(2)] == ["done", "done"]
    assert (shop.changes, shop.paid(1001), order_of(shop).status) == (["cancel"], [], "cancelled")
    assert do(shop, "refund", 10000).status == "done"


@both
def test_a_new_address_replaces_all_of_the_old_but_the_name(shop):
    shop.faults.append("drop")
    assert do(shop, "change_address", args={"address": NEW}).status == "done"
    assert order_of(shop).address == "12 High St, Apt 4, Springfield IL 62704, US"
    new = (shop.order.get("shippingAddress") or shop.order["shipping"]).values()
    assert ("Kim" in new, "Lee & Co" in new, shop.changes) == (True, False, ["address"])


@both
def test_an_unclear_address_and_another_sources_order_are_left_to_a_person(shop):
    assert do(shop, "change_address", args={"address": "my office"}).status == "not_mine"
    imported = Order("1001", KIM, 10000, "USD", source_id="3")
    assert do(shop, "refund", 500, order_details=imported).status == "not_mine"
    assert shop.changes == []


@both
@pytest.mark.parametrize("name", ["cancel_order", "change_address"])
def test_an_order_that_has_shipped_since_is_left_as_it_is(shop, name):
    action = step(shop, name, args={"address": NEW})
    shop.ship(1001)
    outcome = settle(shop.rig, action)
    assert (outcome.status, "shipped" in outcome.detail, shop.changes) == ("failed", True, [])


@both
def test_what_was_not_paid_through_a_gateway_is_refunded_by_a_person(shop):
    shop.order["payment_method"] = "bacs"
    for payment in shop.order.get("transactions", []):
        payment["manualPaymentGateway"] = True
    assert (do(shop, "refund", 500).status, shop.changes) == ("not_mine", [])


@both
def test_a_wrong_secret_is_named_and_not_repeated(shop, monkeypatch):
    monkeypatch.setenv(next(iter(shop.env)), "wrong-s3cret")
    with pytest.raises(ServiceDown, match=r"invalid_client|key is invalid") as failure:
        shop.connector.check()
    assert "s3cret" not in str(failure.value)


@both
def test_retry_after_holds_a_refund_back_without_putting_it_in_doubt(shop):
    action = step(shop, "refund", 500)
    shop.script(Reply(429, headers={"Retry-After": "120"}))
    before = len(shop.requests)
    for _ in range(2):
        with pytest.raises(NotAttempted, match="pause"):
            shop.connector.run(action)
    assert len(shop.requests) == before + 1


@pytest.mark.parametrize("section", ["[shopify]", '[woocommerce]\nkey = "ck_1"'])
def test_plain_http_is_for_loopback_only(tmp_path, section):
    (tmp_path / "triage.toml").write_text(f'{section}\nurl = "http://shop.example.com"')
    with pytest.raises(BadInput, match="must start with https"):
        App(tmp_path, print)
