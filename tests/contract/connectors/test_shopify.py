from contextlib import closing

import pytest

from tests.contract.connectors.shops import APRON, CUP, do, order_of, shopify, step
from tests.contract.connectors.test_contract import KIM, settle
from triage import clock
from triage.app import App
from triage.errors import ServiceDown


@shopify
@pytest.mark.parametrize(
    ("shown", "status"),
    [("DELIVERED", "delivered"), (None, "shipped"), ("NOT_DELIVERED", "not delivered")],
)
def test_shopify_gives_the_carriers_status_and_estimate(shop, shown, status):
    shop.ship(1001, shown, estimatedDeliveryAt="2026-12-30T12:00:00+01:00")
    shop.ship(1001, status="CANCELLED")
    order = order_of(shop)
    assert (order.status, [line.shipped for line in order.lines]) == (status, [2, 1])
    assert [one.expected_at for one in order.shipments] == ["2026-12-30T11:00:00Z"]


@shopify
def test_shopify_is_read_whole_through_throttling_pages_and_a_lower_cost_limit(shop):
    shop.add_order(1001, KIM, [(f"Tea {n}", f"T{n}", 1, 1, 0, 0) for n in range(23)])
    shop.throttled, shop.most_cost = 2, 200
    assert [line.sku for line in order_of(shop).lines] == [f"T{n}" for n in range(23)]


@shopify
def test_a_fixed_token_needs_no_sign_in(shop, tmp_path):
    shop.tokens.add(*shop.env.values())
    (tmp_path / "triage.toml").write_text(f'[shopify]\nurl = "{shop.url}/admin"')
    with closing(App(tmp_path, print)) as app:
        assert (len(app.connectors.orders(KIM)), len(shop.requests)) == (1, 1)


@shopify
@pytest.mark.parametrize(
    ("end", "status", "listed"),
    [("SUCCESS", "done", "done"), ("FAILURE", "failed", "failed"), ("ERROR", "unknown", "failed")],
)
def test_a_refund_ends_as_its_transaction_does(shop, end, status, listed):
    shop.new_status, action = "PENDING", step(shop, "refund", 500)
    assert settle(shop.rig, action).status == "pending"
    shop.order["transactions"][-1]["status"] = end
    assert (shop.connector.look_up(action).status, shop.changes) == (status, ["refund"])
    assert [one.status for one in shop.connector.refunds(clock.from_now(days=-1))] == [listed]


@shopify
def test_a_refund_goes_back_to_each_payment_and_to_a_gift_card_first(shop):
    shop.add_transaction(shop.order, "SALE", 20, "gift_card")
    shop.add_transaction(shop.order, "SALE", 50, status="FAILURE")
    assert [do(shop, "refund", 1500, key).status for key in "ab"] == ["done", "done"]
    made = shop.order["transactions"][3:]
    assert [one["gateway"] for one in made] == ["gift_card", "gift_card", "shopify_payments"]
    assert shop.paid(1001) == [15, 5, 10]


@shopify
def test_a_user_error_is_a_refusal_only_on_the_first_try(shop):
    shop.order["disputed"], action = True, step(shop, "refund", 500)
    outcome = shop.connector.run(action)
    assert (outcome.status, outcome.detail) == ("failed", "The transaction cannot be refunded.")
    assert shop.connector.look_up(action).status == "unknown"


@shopify
@pytest.mark.parametrize(("error", "status"), [(None, "done"), ("It has a return", "failed")])
def test_a_slow_cancellation_is_followed_to_its_end(shop, monkeypatch, error, status):
    monkeypatch.setattr("triage.connectors.shopify.unshipped._POLLS", [0])
    shop.job_polls, shop.job_error = 2, error
    assert do(shop, "cancel_order").status == status
    assert sum(map(shop.is_change, shop.requests)) == 1


@shopify
def test_a_return_is_opened_once_and_only_for_what_has_shipped(shop):
    assert do(shop, "return", lines=[CUP]).status == "failed"
    shop.ship(1001)
    shop.faults.append("drop")
    assert do(shop, "return", lines=[CUP, APRON]).status == "done"
    [made] = shop.order["returns"]
    assert [line["quantity"] for line in made["returnLineItems"]] == [1, 1]


@shopify
@pytest.mark.parametrize(
    ("wish", "sku"),
    [("a large one", "APR-L"), ("the linen apron in size L", "APR-L"), ("apr-l", "APR-L")]
    + [(wish, None) for wish in ("a large teapot", "not L", "small", "XL", "M", "L or XL")],
)
def test_an_exchange_sends_only_a_variant_that_is_named_in_stock_and_as_dear(shop, wish, sku):
    shop.ship(1001)
    outcome = do(shop, "exchange", lines=[APRON], args={"to": wish})
    sent = [item for made in shop.order["returns"] for item in made["exchangeLineItems"]]
    assert [shop.nodes[item["variantId"]]["sku"] for item in sent] == ([sku] if sku else [])
    assert outcome.status == ("done" if sku else "not_mine")


@shopify
def test_missing_scopes_are_named_and_their_steps_left_to_a_person(shop):
    shop.scopes = {"read_orders"}
    outcomes = [do(shop, "refund", 500), do(shop, "cancel_order"), do(shop, "return", lines=[CUP])]
    assert {(one.status, "Access denied" in one.detail) for one in outcomes} == {("not_mine", True)}
    with pytest.raises(ServiceDown, match="lacks the scopes write_orders, read_all_orders"):
        shop.connector.check()
    shop.scopes = {"write_orders", "write_returns", "read_products"}
    shop.connector.close()
    assert shop.connector.check().endswith("orders older than 60 days can't be seen.")
