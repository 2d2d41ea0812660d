from decimal import Decimal

import pytest

from triage.domain.money import Money
from triage.domain.orders import Entry, facts
from triage.domain.plans import new_step, plan_of
from triage.models import Order
from triage.policy.priority import priority
from triage.settings import Policy


def order(name="ORD-4471", entries=(), currency="USD", **more):
    return facts(Order(name, "kim@example.com", 10000, currency, **more), entries)


@pytest.mark.parametrize(
    ("shop", "left", "unclear"), [(0, 7000, False), (3000, 7000, False), (1000, 6000, True)]
)
def test_a_refund_made_here_counts_once(shop, left, unclear):
    known = order(entries=[Entry("refund", 3000, "recorded", 0)], refunded=shop)
    assert (known["left"], known["unclear"]) == (left, unclear)


@pytest.mark.parametrize(("currency", "minor"), [("JPY", 12), ("USD", 1200), ("KWD", 12000)])
def test_money_has_its_currencys_decimals(currency, minor):
    assert Money.of(Decimal(12), currency).minor == minor


@pytest.mark.parametrize(
    ("intent", "upset", "minor", "contacts", "expected"),
    [
        ("legal_or_safety", False, None, 0, "urgent"),
        ("account_security", False, None, 0, "urgent"),
        ("refund_request", True, 90000, 5, "high"),
        ("refund_request", False, 90000, 0, "high"),
        ("refund_request", False, 900, 2, "high"),
        ("refund_request", False, 900, 0, "normal"),
        ("general_question", False, None, 0, "low"),
    ],
)
def test_priority(intent, upset, minor, contacts, expected):
    understanding = {"intent": intent, "asks": [], "upset": upset, "urgent": expected == "urgent"}
    plan = minor and plan_of(new_step("refund", "A-1", Money(minor, "USD")))
    assert priority(understanding, plan, contacts, Policy()) == expected
