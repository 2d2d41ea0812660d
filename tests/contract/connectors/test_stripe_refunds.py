import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pytest

from tests.servers.endpoint import Reply
from tests.servers.stripe import API_KEY, FakeStripe, error
from triage.connectors.actions import Actions
from triage.connectors.base import Context
from triage.domain.plans import new_step
from triage.errors import BadInput, ServiceDown, ServiceError
from triage.models import Action, Order, Outcome
from triage.settings import Settings

REFUND = Action(
    "key-1", "ticket-1", "refund", "A1", 1250, "USD", "pending", "sam", payment_id="pi_1"
)
DONE = Outcome("done", reference="re_1")


@pytest.fixture
def fake(monkeypatch):
    monkeypatch.setenv("TRIAGE_ACTIONS_SECRET", API_KEY)
    with FakeStripe() as server:
        server.add_payment("pi_1", 10_000)
        yield server


@pytest.fixture
def provider(fake, tmp_path):
    return Actions("stripe", fake.url).connect(Context(tmp_path, Settings(), print))


def posts(fake):
    return [request for request in fake.requests if request.method == "POST"]


@pytest.mark.parametrize("payment", ["pi_2", "ch_2", "py_2"])
def test_a_refund_carries_our_key_and_no_telemetry(fake, provider, payment):
    fake.add_payment(payment, 5000)
    assert provider.run(replace(REFUND, payment_id=payment)) == DONE
    assert fake.refunded(payment) == 1250
    assert fake.refunds[0]["metadata"] == {"triage_key": "key-1"}
    assert [post.headers["Idempotency-Key"] for post in posts(fake)] == ["key-1"]
    assert not any("telemetry" in str(request.headers).lower() for request in fake.requests)


@pytest.mark.parametrize("fault", ["drop", "500 after"])
def test_a_lost_answer_is_found_pages_deep_after_the_key_has_expired(fake, provider, fault):
    fake.fail_next(fault)
    with pytest.raises(ServiceError, match=r"^Stripe: ") as failure:
        provider.run(REFUND)
    assert failure.type is ServiceError
    fake.expire_keys()
    fake.page_size = 2
    for _ in range(5):
        fake.add_refund("pi_1", 1)
    assert provider.run(REFUND) == DONE
    assert fake.refunded("pi_1") == 1255


@pytest.mark.parametrize(
    ("made", "known", "status"),
    [
        (["hand"], 0, "failed"),
        (["hand"], 1000, "done"),
        (["ours", "hand"], 1000, "failed"),
        (["hand", "ours"], 1000, "done"),
        (["returned", "ours"], 0, "done"),
    ],
)
def test_a_refund_by_hand_must_be_known_to_the_approval(fake, provider, made, known, status):
    for maker in made:
        refund = fake.add_refund("pi_1", 1000, {"triage_key": "other"} if maker == "ours" else {})
        refund["status"] = "failed" if maker == "returned" else "succeeded"
    order = Order("A1", "kim@example.com", 10_000, "USD", refunded=known, payment_id="pi_1")
    assert provider.run(replace(REFUND, order_details=order)).status == status
    assert provider.run(replace(REFUND, order_details=provider.reread(order))).status == "done"


def test_a_replayed_500_is_waited_out_with_the_same_key(fake, provider):
    fake.fail_next("500 before")
    for _ in range(3):
        with pytest.raises(ServiceError, match="HTTP 500"):
            provider.run(REFUND)
    fake.expire_keys()
    assert provider.run(REFUND) == DONE
    assert [post.headers["Idempotency-Key"] for post in posts(fake)] == ["key-1"] * 4


def test_racing_attempts_with_dropped_answers_pay_each_refund_once(fake, provider):
    fake.drop_rate = 0.5

    def finish(number):
        for _ in range(20):
            with suppress(ServiceError):
                return provider.run(replace(REFUND, key=f"key-{number // 2}", amount=100))
        return None

    with ThreadPoolExecutor(4) as pool:
        assert {outcome.status for outcome in pool.map(finish, range(30))} == {"done"}
    assert len(fake.refunds) == 15


@pytest.mark.parametrize("reference", [None, "re_1"])
@pytest.mark.parametrize(
    ("end", "reason", "status", "words"),
    [
        ("succeeded", None, "done", ""),
        ("failed", "expired_or_canceled_card", "failed", "expired_or_canceled_card"),
        ("canceled", None, "failed", "canceled"),
        ("requires_action", None, "pending", "requires_action"),
    ],
)
def test_a_pending_refund_is_followed(fake, provider, reference, end, reason, status, words):
    fake.new_status = "pending"
    first = provider.run(REFUND)
    assert (first.status, first.reference) == ("pending", "re_1")
    fake.settle(end, reason)
    last = provider.run(replace(REFUND, reference=reference))
    assert (last.status, last.reference) == (status, "re_1")
    assert words in last.detail
    assert len(posts(fake)) == 1


@pytest.mark.parametrize(
    ("currency", "ours", "theirs"),
    [
        ("JPY", 500, 500),
        ("ISK", 500, 50_000),
        ("UGX", 500, 50_000),
        ("MGA", 50_000, 500),
        ("HUF", 50_050, 50_050),
        ("KWD", 5120, 5120),
        ("KWD", 5124, None),
        ("MGA", 50_050, None),
        ("IQD", 5000, None),
    ],
)
def test_currency_units(fake, provider, currency, ours, theirs):
    fake.add_payment("pi_1", 10**6, currency)
    outcome = provider.run(replace(REFUND, amount=ours, currency=currency))
    assert outcome.status == ("done" if theirs else "failed")
    assert [refund["amount"] for refund in fake.refunds] == ([theirs] if theirs else [])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"amount": 10_001}, "greater than unrefunded amount"),
        ({"currency": "EUR"}, "is in USD, not EUR"),
        ({"payment_id": None}, "no payment_id"),
        ({"payment_id": "c123.1"}, "c123.1 is not a Stripe payment"),
        ({"payment_id": "pi_absent"}, "No such payment_intent"),
        ({"payment_id": "ch_disputed"}, "charged back"),
        ({"action": "cancel_order"}, "can only refund"),
    ],
)
def test_a_refusal_gives_its_reason(fake, provider, changes, words):
    fake.add_payment("ch_disputed", 5000, disputed=True)
    outcome = provider.run(replace(REFUND, **changes))
    assert outcome.status == "failed"
    assert words in outcome.detail
    assert fake.refunds == []


def test_a_refusal_caused_by_our_own_earlier_attempt_is_no_refusal(fake, provider):
    route = fake.default

    def land_late(request):
        if request.method == "POST":
            fake.add_refund("pi_1", 10_000, {"triage_key": "key-1"})
        return route(request)

    fake.default = land_late
    assert provider.run(replace(REFUND, amount=10_000)) == DONE


@pytest.mark.parametrize(
    "reply",
    [
        error(409, "In use", "idempotency_key_in_use"),
        error(400, "Locked", "lock_timeout"),
        error(400, "Other parameters", kind="idempotency_error"),
        error(403, "The key may not write refunds"),
        replace(error(400, "Again"), headers={"Stripe-Should-Retry": "true"}),
        Reply(400, "<html>A proxy</html>"),
        Reply(400, {"error": "A proxy"}),
        Reply(200, {}),
        Reply(200, []),
        Reply(307, headers={"Location": "/v1/refunds"}),
    ],
)
def test_doubt_is_never_a_refusal(fake, provider, reply):
    fake.fail_next(reply)
    with pytest.raises(ServiceError):
        provider.run(REFUND)
    assert provider.run(REFUND) == DONE


@pytest.mark.parametrize("listing", [Reply(200, {}), error(500, "Oops"), error(400, "No")])
def test_nothing_is_paid_without_a_look_at_earlier_refunds(fake, provider, listing):
    fake.script(Reply(200, fake.payments["pi_1"]), listing)
    with pytest.raises(ServiceError):
        provider.run(REFUND)
    assert posts(fake) == []


def test_the_same_key_for_another_amount_pays_nothing_and_tells_what_was_paid(fake, provider):
    provider.run(REFUND)
    outcome = provider.run(replace(REFUND, amount=2000))
    assert (outcome.status, outcome.paid) == ("done", 1250)
    assert fake.refunded("pi_1") == 1250


@pytest.mark.parametrize("key", ["sk_test_s3cret", "s3cret", "s3cret\nmore", "s3creté", ""])
def test_a_bad_key_is_never_a_refusal(provider, monkeypatch, key):
    monkeypatch.setenv("TRIAGE_ACTIONS_SECRET", key)
    for call in (provider.check, lambda: provider.run(REFUND)):
        with pytest.raises(ServiceDown, match=r"^Stripe: ") as failure:
            call()
        assert "s3cret" not in str(failure.value)


def test_check_only_reads(fake, provider):
    provider.check()
    assert {request.method for request in fake.requests} == {"GET"}
    assert provider.can(new_step("refund"))
    assert not provider.can(new_step("cancel_order"))


def test_the_missing_extra_is_named(monkeypatch, request):
    monkeypatch.setitem(sys.modules, "stripe", None)
    with pytest.raises(BadInput, match=r"support-triage\[stripe\]"):
        request.getfixturevalue("provider")
