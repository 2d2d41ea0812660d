from decimal import Decimal

import pytest

from triage.domain.money import Money
from triage.domain.orders import Entry, facts
from triage.domain.plans import new_step, plan_of
from triage.models import Order
from triage.policy.amounts import asked_for
from triage.policy.priority import priority
from triage.settings import Policy


def order(name="ORD-4471", entries=(), currency="USD", **more):
    return facts(Order(name, "kim@example.com", 10000, currency, **more), entries)


@pytest.mark.parametrize(
    ("text", "minor", "is_unclear"),
    [
        ("Please refund $20", 2000, False),
        ("refund 12,50 please", 1250, False),
        ("I paid $100 and want $15.50 back", 1550, False),
        ("refund half of it", 5000, False),
        ("a 10% refund", 1000, False),
        ("refund order 4471, bought 3 days ago", None, False),
        ("Please refund 15", 1500, False),
        ("a refund of 20 please, one cup was chipped", 2000, False),
        ("refund 4471 please", None, False),
        ("refund 2 cups", None, True),
        ("Please refund twenty dollars", None, True),
        ("Please refund the shipping", None, True),
        ("refund €20", None, True),
        ("refund $20 or $30", None, True),
    ],
)
def test_the_amount_asked_for(text, minor, is_unclear):
    amount, note = asked_for(text, order())
    assert (amount, bool(note)) == (minor, is_unclear)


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
