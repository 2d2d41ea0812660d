"""What every source of accounts and every provider must do. Each has a rig in rigs.py."""

from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from tests.contract.connectors.rigs import PROVIDERS, SOURCES, OwnCode, Sql
from tests.servers.endpoint import Reply
from triage import clock
from triage.app import App
from triage.connectors.base import NotAttempted
from triage.errors import ServiceError
from triage.models import Action, Outcome

KIM = "kim@example.com"
BROKEN = [
    Reply(500, "<h1>s3cret</h1>"),
    Reply(200, "<h1>Down for repairs</h1>"),
    Reply(200, {"data": 7}),
    Reply(drop=True),
]


def each(rigs):
    return pytest.mark.parametrize("rig", rigs, indirect=True, ids=lambda rig: rig.__name__)


sources, providers = each(SOURCES), each(PROVIDERS)
web_sources = each([rig for rig in SOURCES if rig not in (Sql, OwnCode)])


@pytest.fixture
def rig(request, tmp_path, monkeypatch):
    with ExitStack() as stack:
        rig = request.param(stack, tmp_path)
        (tmp_path / "triage.toml").write_text(rig.toml)
        for name, value in rig.env.items():
            monkeypatch.setenv(name, value)
        rig.app = stack.enter_context(closing(App(tmp_path, print)))
        rig.connectors = rig.app.connectors
        yield rig


@sources
def test_a_source_gives_all_of_the_senders_orders_and_no_other(rig):
    for number, email in enumerate([f"{KIM}.au", f"jo.{KIM}", "bob@example.com"], 1001):
        rig.add_order(number, email)
    own = [rig.add_order(number, KIM) for number in range(2001, 2013)]
    orders = rig.connectors.orders(KIM)
    assert sorted(order.id for order in orders) == sorted(own)
    assert {(one.email, one.total, one.currency) for one in orders} == {(KIM, 10000, "USD")}


@sources
@pytest.mark.parametrize("email", ["nobody@example.com", "*@example.com", "o'k%+&=@example.com"])
def test_an_address_is_never_a_pattern(rig, email):
    rig.add_order(1001, KIM)
    assert list(rig.connectors.orders(email)) == []
    assert rig.connectors.customer(email) is None


@web_sources
@pytest.mark.parametrize("reply", BROKEN)
def test_a_broken_answer_is_a_failure_and_not_an_empty_list(rig, reply):
    rig.connectors.orders(KIM)
    rig.server.default = reply
    with pytest.raises(ServiceError) as failure:
        rig.connectors.orders(KIM)
    assert "s3cret" not in str(failure.value)


@web_sources
def test_a_source_that_keeps_failing_is_left_alone(rig):
    rig.server.default = Reply(502)
    for number in range(10):
        with pytest.raises(ServiceError):
            rig.connectors.orders(f"c{number}@example.com")
    assert len(rig.server.requests) == 3


@web_sources
def test_a_batch_looks_a_sender_up_once_and_a_decision_asks_again(rig):
    rig.add_order(1001, KIM)
    with rig.app.looking_up_once():
        first, asked = rig.app.tools.orders(KIM), len(rig.server.requests)
        rig.add_order(1002, KIM)
        assert (rig.app.tools.orders(KIM), len(rig.server.requests)) == (first, asked)
        assert len(rig.app.orders.accounts.orders(KIM)) == 2
    assert len(rig.app.tools.orders(KIM)) == 2


def refund(rig, cents=2500, key="a" * 32):
    order = rig.order(1001) if hasattr(rig, "order") else rig.connectors.orders(KIM)[0]
    details = {"customer": KIM, "payment_id": order.payment_id, "order_details": order}
    return Action(key, "t1", "refund", order.id, cents, "USD", "pending", "sam", **details)


def settle(rig, action, between=lambda: None):
    """Tries it to its end, by the rules in connectors/base.py."""
    provider = rig.connectors.provider(rig.connectors.provider_for(action.as_step()))
    in_doubt, outcome = False, Outcome("pending")
    for _ in range(4):
        try:
            if in_doubt and not provider.is_safe_to_repeat(action):
                outcome = provider.look_up(action) or Outcome("unknown")
            else:
                in_doubt = True
                outcome = provider.run(action)
        except NotAttempted:
            in_doubt = False
        except ServiceError:
            pass
        if outcome.status != "pending":
            break
        action = replace(action, reference=outcome.reference or action.reference)
        between()
    return outcome


@providers
def test_each_key_pays_once_even_after_a_restored_backup(rig):
    rig.add_order(1001, KIM)
    first, second = refund(rig), refund(rig, key="b" * 32)
    outcomes = [settle(rig, first), settle(rig, second)]
    rig.forget_keys()
    assert [settle(rig, first), settle(rig, second)] == outcomes
    assert [outcome.status for outcome in outcomes] == ["done", "done"]
    assert rig.paid(1001) == [2500, 2500]


@providers
def test_an_answer_that_is_lost_after_paying_leads_to_no_second_payment(rig):
    rig.add_order(1001, KIM)
    rig.lose_answer()
    assert settle(rig, refund(rig), rig.forget_keys).status == "done"
    assert rig.paid(1001) == [2500]


@providers
@pytest.mark.parametrize("reply", [Reply(502), Reply(drop=True)])
def test_a_refund_waits_out_a_service_that_is_down(rig, reply):
    rig.add_order(1001, KIM)
    action, working = refund(rig), rig.server.default
    rig.server.default = reply
    assert settle(rig, action, lambda: setattr(rig.server, "default", working)).status == "done"
    assert rig.paid(1001) == [2500]


@providers
def test_a_provider_that_lists_refunds_names_each_as_its_outcome_did(rig):
    rig.add_order(1001, KIM)
    action = refund(rig)
    outcome = settle(rig, action)
    [provider] = rig.connectors.providers().values()
    if (refunds := provider.refunds(clock.from_now(days=-1))) is not None:
        [listed] = refunds
        assert (listed.reference, listed.key) == (outcome.reference, action.key)
        assert (listed.money, listed.status) == (action.money, "done")
        assert list(provider.refunds(clock.from_now(days=1))) == []


@providers
def test_choosing_a_provider_makes_no_request_and_checking_it_pays_nothing(rig):
    rig.add_order(1001, KIM)
    [provider] = rig.connectors.providers().values()
    assert provider.can(Action("k", "t1", "refund", "1001", 1, "USD", "pending", "sam").as_step())
    assert rig.server.requests == []
    provider.check()
    assert rig.paid(1001) == []
