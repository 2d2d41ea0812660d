"""A real process is killed at each step of a plan, on either side of the shop's work."""

from itertools import count

import pytest

from tests.home import SHOP
from tests.servers.shopify import FakeShopify
from tests.servers.woocommerce import FakeWooCommerce

MOMENTS = ["before cancelling", "after cancelling", "before paying", "after paying"]


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("double", [FakeShopify, FakeWooCommerce])
def test_a_kill_at_any_step_of_a_plan_leads_to_no_second_payment(home, double, moment):
    with double() as shop:
        shop.add_order(1001, "kim@example.com")
        home.configure(SHOP, shop.toml)
        home.env |= shop.env
        home.ask("Please cancel my order #1001", "kim@example.com", "t1")
        moments = count()

        def kill(when):
            if next(moments) == MOMENTS.index(moment):
                resume.kill()
                return True
            return False

        shop.on_change = kill
        resume = home.fork("resume", "t1", "--approve")
        resume.communicate()
        assert resume.returncode == -9
        getattr(shop, "keys", {}).clear()
        home("sync", code=None)
        home("sync")
        statuses = [action["status"] for action in home.rows("actions")]
    if (double, moment) == (FakeWooCommerce, "before paying"):  # nothing can prove that
        assert (shop.changes, statuses) == (["cancel"], ["done", "recorded"])
        assert home.one("show", "t1")["status"] == "waiting"
    else:
        assert (shop.changes, shop.paid(1001)) == (["cancel", "refund"], [100])
        assert (statuses, len(home.outbox())) == (["done", "done"], 1)
