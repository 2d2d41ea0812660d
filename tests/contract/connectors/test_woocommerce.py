import pytest

from tests.contract.connectors.shops import CUP, do, step, woo
from tests.contract.connectors.test_contract import settle
from tests.servers.woocommerce import gmt


@woo
def test_a_lines_refund_has_its_tax_apart_and_restocks_nothing(shop):
    do(shop, "refund", 1375, lines=[CUP])
    [made] = shop.refunds[1001]
    sent = made["line_items"][0]["sent"]
    assert (sent["refund_total"], sent["refund_tax"]) == (12.5, [{"id": 7, "refund_total": 1.25}])
    assert not made["restocked"]


@woo
@pytest.mark.parametrize(("gateway", "paid"), [("declines", []), ("times out", [5])])
def test_a_refusal_that_may_have_paid_goes_to_a_person_and_is_not_retried(shop, gateway, paid):
    shop.gateway = gateway
    assert (do(shop, "refund", 500).status, shop.paid(1001)) == ("unknown", paid)
    assert sum(map(shop.is_change, shop.requests)) == 1


@woo
def test_a_refund_that_the_gateway_never_confirms_waits_and_then_goes_to_a_person(shop):
    shop.gateway, action = "dies", step(shop, "refund", 500)
    assert settle(shop.rig, action).status == "pending"
    shop.refunds[1001][0]["date_created_gmt"] = gmt(minutes=-11)
    assert (shop.connector.look_up(action).status, shop.paid(1001)) == ("unknown", [5])


@woo
def test_a_key_that_may_only_read_holds_a_refund_until_it_may_write(shop):
    shop.may_write = False
    outcome = settle(shop.rig, step(shop, "refund", 500), lambda: setattr(shop, "may_write", True))
    assert (outcome.status, shop.paid(1001)) == ("done", [5])
