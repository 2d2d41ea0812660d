"""The policy's rules, on findings made by hand: no model, database or graph."""

import pytest

from triage.catalog.intents import RISKY, ROUTINE
from triage.domain.orders import Entry, facts
from triage.models import Order
from triage.policy.answers import answer_digest
from triage.policy.assess import assess
from triage.settings import Policy

KIM = "kim@example.com"
CASE = {
    "ticket": "t1", "name": None, "subject": "", "sender": KIM, "at": "2026-03-10T00:00:00Z",
    "holds": [], "handover": None, "questions": 0, "contacts": 0, "is_first_contact": False,
    "earlier_order": None, "answered": [],
}  # fmt: skip
WORDS = {"refund_request": "I want a refund.", "cancel_order": "Cancel my order."}


def order(status="shipped", placed_at="2026-03-09T00:00:00Z", entries=()):
    return facts(Order("A-1", KIM, 5000, "USD", status, placed_at=placed_at), entries)


def findings(*intents, orders=None, upset=False, **case):
    """The last intent names the ticket."""
    words = [WORDS.get(intent, "About my order.") for intent in intents]
    text = " ".join(words)
    asks = [
        {"intent": intent, "kind": None, "text": said, "confidence": 0.99}
        | {"start": text.index(said), "end": text.index(said) + len(said)}
        for intent, said in zip(intents, words, strict=True)
    ]
    pick = {"orders": [order()] if orders is None else orders, "missing": [], "candidates": []}
    return {
        "case": CASE | {"texts": [text]} | case,
        "understanding": {
            "intent": intents[-1], "confidence": 0.99, "model": "m", "language": "en",
            "asks": asks, "details": [], "urgent": False, "upset": upset, "spam": False,
            "reasons": ["It is risky."] if set(intents) - set(ROUTINE) else [],
        },
        "account": {
            "name": None, "balance": None, "currency": None, "has_orders": True,
            "picks": dict.fromkeys(intents, pick),
        },
    }  # fmt: skip


def decide(found, **settings):
    return assess(found, Policy(**settings))


def steps(assessment):
    plan = assessment["plan"] or {"steps": []}
    return [(step["action"], step["amount"]) for step in plan["steps"]]


def test_a_routine_ask_is_answered_alone():
    decided = decide(findings("order_status"))
    assert (decided["reasons"], decided["plan"], decided["order"]["id"]) == ([], None, "A-1")
    assert [part["kind"] for part in decided["parts"]] == ["order_status"]


@pytest.mark.parametrize("intent", [*RISKY, "engraving"])
def test_one_risky_ask_holds_the_whole_message(intent):
    decided = decide(findings("order_status", intent))
    assert "It is risky." in decided["reasons"]


@pytest.mark.parametrize(
    ("case", "settings"),
    [
        ({"holds": ["The sender is not verified."]}, {}),
        ({}, {"draft_only": True}),
        ({}, {"hold_intents": ("order_status",)}),
    ],
)
def test_a_complete_answer_that_is_held_can_be_approved_as_it_is(case, settings):
    decided = decide(findings("order_status", **case), **settings)
    assert (len(decided["reasons"]), steps(decided)) == (1, [("reply", None)])


@pytest.mark.parametrize(
    ("found", "reason"),
    [
        (findings("order_status") | {"fetch_error": "It timed out."}, "could not be fetched"),
        (findings("order_status", sender=None), "no sender"),
        (findings("order_status", "account_lookup"), "balance"),
        (findings("order_status", orders=[], questions=2), "asked twice"),
        (findings("order_status", upset=True, answered=["earlier"]), "unsatisfied"),
    ],
)
def test_an_answer_with_a_gap_waits_and_is_not_proposed(found, reason):
    decided = decide(found)
    assert reason in " ".join(decided["reasons"]) and decided["plan"] is None


@pytest.mark.parametrize(("intent", "waits"), [("order_status", True), ("thanks", False)])
def test_no_answer_is_given_twice(intent, waits):
    given = [answer_digest(part) for part in decide(findings(intent))["parts"]]
    again = decide(findings(intent, answered=given))
    assert (bool(again["reasons"]), bool(again["parts"])) == (waits, waits)


@pytest.mark.parametrize(("paid", "proposed"), [(2000, [("refund", 3000)]), (5000, [])])
def test_a_bare_refund_request_proposes_what_is_left(paid, proposed):
    known = order(entries=[Entry("refund", paid, "recorded", 0)])
    assert steps(decide(findings("refund_request", orders=[known]))) == proposed


@pytest.mark.parametrize(
    "found",
    [
        findings("refund_request", orders=[]),
        findings("refund_request", handover="refund_request"),
        findings("cancel_order", orders=[order("cancelled")]),
    ],
)
def test_no_step_is_proposed_without_an_order_that_allows_it(found):
    decided = decide(found)
    assert decided["reasons"] and steps(decided) == []


@pytest.mark.parametrize(("days", "is_told"), [(30, True), (90, False)])
def test_the_reviewer_is_told_when_the_refund_window_has_passed(days, is_told):
    found = findings("refund_request", orders=[order(placed_at="2026-01-01T00:00:00Z")])
    decided = decide(found, refund_window_days=days)
    assert ("window" in " ".join(decided["reasons"] + decided["plan"]["doubts"])) == is_told


@pytest.mark.parametrize(
    ("language", "text", "waits"),
    [
        ("en", "I have moved since I placed it.", True),
        ("en", "We moved house yesterday btw.", True),
        ("en", "I think it has my old address.", True),
        ("de", "Wir sind letzte Woche umgezogen.", True),
        ("fr", "J'ai déménagé hier.", True),
        ("es", "Me he mudado.", True),
        ("it", "Mi sono appena trasferita.", True),
        ("nl", "Ik ben gisteren verhuisd.", True),
        ("pt", "Mudei de casa ontem.", True),
        ("en", "The tracking hasn't moved. Has it moved at all?", False),
        ("en", "We moved the party to Friday. This is my new email address.", False),
    ],
)
def test_one_who_has_moved_is_not_just_told_that_the_parcel_is_coming(language, text, waits):
    for status, is_held in (("shipped", waits), ("delivered", False)):
        found = findings("order_status", orders=[order(status)], texts=[text])
        found["understanding"]["language"] = language
        decided = decide(found)
        assert (bool(decided["reasons"]), decided["plan"]) == (is_held, None)
