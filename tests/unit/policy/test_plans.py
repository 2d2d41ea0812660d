"""The planner, on mail that is read rightly. Goods are matched with the real encoders."""

from functools import partial

import pytest

from tests.unit.policy.plan_cases import Example, examples
from triage.app import App
from triage.policy.planning import propose
from triage.settings import Policy


@pytest.fixture(scope="module")
def similarity(tmp_path_factory):
    return App(tmp_path_factory.mktemp("home"), print).meanings.similarity


@pytest.mark.parametrize("example", list(examples()), ids=lambda example: example.text[:40])
def test_the_plan_is_right_or_in_doubt(example, similarity):
    plan, notes = propose(example.findings(), Policy(), partial(similarity, example.language))
    assert example.outcome(plan) == "right", plan or notes


def test_with_no_encoder_no_plan_is_wrong_without_a_doubt():
    outcomes = {one.text: one.outcome(propose(one.findings(), Policy())[0]) for one in examples()}
    assert [text for text, outcome in outcomes.items() if outcome == "wrong"] == []


@pytest.mark.parametrize(
    ("marked", "wanted"),
    [
        ("Could I swap [item|the boots] for [to|a size 43], please?", "a size 43"),
        ("Swap [item|the boots] for the brown [to|pair] in 43 instead.", "the brown pair in 43"),
    ],
)
def test_an_exchange_says_what_is_wanted(marked, wanted):
    example = Example("wear", "en", "", f"{{return_or_exchange.exchange|{marked}}}")
    assert propose(example.findings(), Policy())[0]["steps"][0]["args"] == {"to": wanted}


def test_a_cancellation_is_refunded_if_the_policy_says_so():
    example = Example("open", "en", "cancel_order refund:260.95", "{cancel_order|Cancel my order.}")
    plan, _ = propose(example.findings(), Policy(refund_on_cancel=True))
    assert example.outcome(plan) == "right" and plan["steps"][0]["action"] == "cancel_order"
