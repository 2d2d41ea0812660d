from dataclasses import replace

import pytest

from tests.servers.endpoint import Reply
from tests.servers.stripe import API_KEY, error
from tests.servers.stripe_billing import PERIOD_END, FakeBilling
from triage.connectors.base import Context
from triage.connectors.stripe import Stripe
from triage.errors import ServiceDown, ServiceError
from triage.models import Action
from triage.settings import Settings

KIM = "kim@example.com"
CANCEL = Action("key-1", "t1", "cancel_subscription", None, None, None, "pending", "sam", KIM)
AT_PERIOD_END = {"when": "period_end", "ends_at": "2027-01-15T08:00:00Z"}


@pytest.fixture
def fake(monkeypatch):
    monkeypatch.setenv("TRIAGE_STRIPE_SECRET", API_KEY)
    with FakeBilling() as server:
        yield server


@pytest.fixture
def kim(fake):
    return fake.add_customer(KIM)


@pytest.fixture
def billing(fake, tmp_path):
    return Stripe(url=fake.url).connect(Context(tmp_path, Settings(), print))


def writes(fake):
    return [request.method for request in fake.requests if request.method != "GET"]


def test_charges_are_gathered_from_every_customer_of_the_address_and_no_other(fake, billing, kim):
    fake.page_size = 1
    fake.unindexed.add(kim["id"])
    first = fake.add_charge(kim, 2900, invoice="INV-1")
    fake.add_refund(first["payment_intent"], 400)
    fake.add_charge(kim, 2900, status="failed")
    fake.add_charge(kim, 2900, captured=False)
    fake.add_charge(fake.add_customer("Kim@Example.com"), 50_000, "isk", receipt_number="12-34")
    fake.add_charge(fake.add_customer("joakim@example.com"), 1)
    guest = fake.add_guest_charge(KIM, 700, shipping={"name": "Kim"})
    orders = billing.orders(KIM)
    assert [(one.id, one.total, one.currency, one.refunded, one.status) for one in orders] == [
        ("INV-1", 2900, "USD", 400, "completed"),
        ("12-34", 500, "ISK", 0, "completed"),
        (guest["id"], 700, "USD", 0, None),
    ]
    assert orders[0].items.startswith("1 x Pro") and orders[0].refunded_at


def test_an_account_without_search_still_finds_the_address_in_lower_case(fake, billing, kim):
    fake.has_search = False
    assert billing.customer(KIM).name == "Kim Lee"
    assert billing.customer("nobody@example.com") is None


@pytest.mark.parametrize(
    ("fields", "dates"),
    [
        ({}, ["renews_on"]),
        ({"status": "trialing", "trial_end": PERIOD_END}, ["renews_on", "trial_ends_on"]),
        ({"cancel_at_period_end": True}, ["ends_on"]),
        ({"cancel_at": PERIOD_END}, ["ends_on"]),
        ({"status": "canceled", "ended_at": PERIOD_END}, ["ends_on"]),
        ({"status": "unpaid"}, []),
        ({"pause_collection": {"behavior": "void"}}, []),
    ],
)
def test_only_a_plan_that_will_renew_has_a_renewal_date(fake, billing, kim, fields, dates):
    fake.add_subscription(kim, "Old", status="canceled", created=1)
    fake.add_subscription(kim, **fields)
    told = {"plan": "Pro", "status": fields.get("status", "active")}
    assert billing.customer(KIM).extra == told | dict.fromkeys(dates, "2027-01-15")


def test_what_is_unclear_is_not_told(fake, billing, kim):
    kim["balance"] = -500
    assert billing.customer(KIM).balance == 500
    fake.add_subscription(kim)
    fake.add_subscription(fake.add_customer(KIM, delinquent=True), "Team")
    customer = billing.customer(KIM)
    assert (customer.balance, customer.extra) == (None, {})


@pytest.mark.parametrize(
    ("args", "told", "status"),
    [({}, AT_PERIOD_END, "active"), ({"when": "now"}, {"when": "now"}, "canceled")],
)
def test_a_cancellation_whose_answer_was_lost_ends_no_other(fake, billing, kim, args, told, status):
    subscription = fake.add_subscription(kim)
    fake.fail_next("drop")
    with pytest.raises(ServiceError):
        billing.run(replace(CANCEL, args=args))
    fake.add_subscription(kim, "Begun since")
    outcome = billing.run(replace(CANCEL, args=args))
    assert (outcome.status, outcome.reference, outcome.args) == ("done", subscription["id"], told)
    assert (subscription["status"], len(writes(fake))) == (status, 1)


def test_an_earlier_end_is_not_put_off(fake, billing, kim):
    fake.add_subscription(kim, cancel_at=PERIOD_END - 86400)
    assert billing.run(CANCEL).args["ends_at"] == "2027-01-14T08:00:00Z"
    assert writes(fake) == []


def test_the_subscription_is_never_guessed_or_a_strangers(fake, billing, kim):
    theirs = fake.add_subscription(fake.add_customer("joakim@example.com"))
    assert "no running subscription" in billing.run(CANCEL).detail
    fake.add_subscription(kim)
    team = fake.add_subscription(kim, "Team")
    for args in ({}, {"subscription": theirs["id"]}):
        outcome = billing.run(replace(CANCEL, args=args))
        assert outcome.status == "failed" and f"{team['id']} (Team)" in outcome.detail
    assert writes(fake) == []
    assert billing.run(replace(CANCEL, args={"subscription": team["id"]})).reference == team["id"]


def test_a_refusal_is_told_from_an_outage(fake, billing, kim):
    fake.add_subscription(kim, schedule="sub_sched_1")
    fake.fail_next(error(400, "Locked", "lock_timeout"))
    with pytest.raises(ServiceError):
        billing.run(CANCEL)
    outcome = billing.run(CANCEL)
    assert outcome.status == "failed" and "schedule" in outcome.detail


def test_a_rate_limit_is_kept(fake, billing):
    fake.script(Reply(429, headers={"Retry-After": "60"}))
    for _ in range(2):
        with pytest.raises(ServiceDown, match="pause"):
            billing.orders(KIM)
    assert len(fake.requests) == 1


def test_check_names_every_missing_permission(fake, billing):
    billing.check()
    fake.forbidden = {"invoices", "checkout/sessions"}
    with pytest.raises(ServiceDown, match="may not read Invoices, Checkout Sessions"):
        billing.check()
    assert writes(fake) == []
