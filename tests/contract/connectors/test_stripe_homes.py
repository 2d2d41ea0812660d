"""Whole homes on the fake Stripe: billing, refunds made by hand, and `reconcile`."""

import pytest

from tests.home import SHOP
from tests.servers.endpoint import Reply
from tests.servers.stripe import FakeStripe, error
from tests.servers.stripe_billing import FakeBilling

KIM = "kim@example.com"
RENEWAL = """[lookups.renewal]
examples = ["When does my plan renew?", "What is my next billing date?"]
reply = "Your {{ customer.plan }} plan renews on {{ customer.renews_on }}."
"""


@pytest.fixture
def stripe(home):
    with FakeStripe() as fake:
        ids = [fake.add_payment(f"pi_{n}", 10_000) for n in range(7)]
        home.orders(*({"order_id": f"A100{n}", "payment_id": ids[n]} for n in range(7)))
        home.configure(SHOP, fake.toml)
        home.env |= fake.env
        yield fake


def refund(home, number, *options, code=0):
    home.ask(f"Please refund order A100{number}", KIM, f"t{number}")
    return home("resume", f"t{number}", "--approve", *options, code=code)


def test_a_saas_is_answered_refunded_and_cancelled_with_no_import(home):
    with FakeBilling() as fake:
        home.configure(SHOP, fake.toml, RENEWAL)
        home.env |= fake.env
        kim = fake.add_customer(KIM)
        fake.add_subscription(kim)
        charge = fake.add_charge(kim, 2900, invoice="F00D1234-0007")
        assert "Pro plan renews on 2027-01-15" in home.ask("When does my plan renew?", KIM)["reply"]
        home.ask("Please refund invoice F00D1234-0007", KIM, "t1")
        assert "has been sent" in home.one("resume", "t1", "--approve")["reply"]
        home.ask("Please cancel my subscription", KIM, "t2")
        assert "ends on 15 January 2027" in home.one("resume", "t2", "--approve")["reply"]
        assert fake.refunded(charge["payment_intent"]) == 2900
        assert "1 refund in both, 0 differences" in home("reconcile").out
        home.configure(fake.toml, '[actions]\nkind = "stripe"')
        assert "remove [actions]" in home("pending", code=2).err


def test_a_refund_made_by_hand_is_counted_before_paying(home, stripe):
    stripe.add_refund("pi_0", 4000)
    assert "60.00 USD left" in refund(home, 0, code=3).err
    assert "40.00 USD has been refunded" in refund(home, 0, "--amount", "40", code=3).err
    assert stripe.refunded("pi_0") == 4000
    refund(home, 0, "--amount", "40", "--anyway")
    assert stripe.refunded("pi_0") == 8000


def test_one_that_the_approval_could_not_see_stops_the_payment(home, stripe):
    stripe.add_refund("pi_0", 4000)
    stripe.script(error(500, "Down"))
    assert "made by hand" in refund(home, 0, "--amount", "40", code=1).err
    home("resume", "t0", "--approve", code=3)
    assert stripe.refunded("pi_0") == 4000


def test_one_that_the_shops_data_shows_is_no_obstacle(home, stripe):
    stripe.add_refund("pi_0", 4000)
    home.orders({"order_id": "A1000", "payment_id": "pi_0", "refunded": "40.00"})
    refund(home, 0)
    assert stripe.refunded("pi_0") == 10_000


def test_reconcile_names_each_kind_of_difference_and_changes_nothing(home, stripe):
    stripe.page_size = 2
    home.configure(SHOP)
    refund(home, 5)  # only recorded, and then made by hand
    stripe.add_refund("pi_5", 10_000)
    home.configure(SHOP, stripe.toml)
    for number in range(4):
        refund(home, number)
    _, _, returned, altered, missing = stripe.refunds
    returned.update(status="failed", failure_reason="lost_or_stolen_card")
    altered["amount"] = 9000
    stripe.add_refund("pi_4", 1500)
    stripe.add_refund("pi_6", 100)["created"] -= 100 * 86400
    stripe.refunds.remove(missing)
    ledger, stripe.requests = home.rows("actions"), []
    found = {row["kind"]: row for row in home.rows("reconcile", code=1)}
    assert {kind: row["action"] and row["action"]["ticket"] for kind, row in found.items()} == {
        "returned": "t1", "amount": "t2", "only_ledger": "t3", "only_provider": None, "status": "t5"
    }  # fmt: skip
    assert "lost_or_stolen_card" in found["returned"]["detail"]
    assert found["only_provider"]["refund"]["amount"] == "15.00"
    assert home.rows("actions") == ledger and {one.method for one in stripe.requests} == {"GET"}
    home("actions", "done", found["status"]["action"]["key"])
    assert "2 refunds in both, 4 differences" in home("reconcile", code=1).out
    assert home.rows("reconcile", "--since", "2020-01-01", "--until", "2020-12-31") == []


def test_reconcile_claims_nothing_that_it_could_not_check(home, stripe):
    refund(home, 0)
    stripe.script(Reply(500))
    down = home("reconcile", code=1)
    assert down.out == "" and "HTTP 500" in down.err
    assert "must be a date" in home("reconcile", "--since", "1/2/26", code=2).err
    home.configure(SHOP)
    assert "No provider can list" in home("reconcile", code=2).err
