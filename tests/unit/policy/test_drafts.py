"""A held ticket has a draft that fits, or none, and the plan `reply` only if it is complete."""

import pytest

from tests.unit.policy.test_assess import decide, findings, order, steps
from triage.policy.answers import answer_digest
from triage.policy.estimates import estimate
from triage.settings import Delivery


def held(*intents, kind=None, confidence=0.99, unread=False, **more):
    """The first intent is the risky one."""
    found = findings(*intents, **more)
    found["understanding"]["asks"][0] |= {"kind": kind, "confidence": confidence}
    found["understanding"]["unread"] = unread
    return found


def outcome(found):
    decided = decide(found)
    assert decided["reasons"]
    return [part["kind"] for part in decided["parts"]], steps(decided) == [("reply", None)]


def test_a_faint_risk_leaves_the_answer_ready_to_send_with_a_doubt():
    found = held("complaint", "order_status", confidence=0.3)
    assert outcome(found) == (["order_status"], True)
    assert decide(found)["plan"]["doubts"]


@pytest.mark.parametrize(
    "found",
    [
        held("legal_or_safety", "order_status", confidence=0.3),
        held("complaint", "order_status", confidence=0.3, unread=True),
        held("complaint", "account_lookup", "order_status", confidence=0.3),
    ],
)
def test_a_grave_hint_unread_words_or_a_gap_leave_the_draft_incomplete(found):
    assert outcome(found) == (["order_status"], False)


@pytest.mark.parametrize("confidence", [0.3, 0.99])
def test_no_held_message_is_told_that_it_is_welcome(confidence):
    found = held("damaged_or_missing", "thanks", kind="faulty", confidence=confidence)
    assert "thanks" not in outcome(found)[0]


@pytest.mark.parametrize("intent", ["legal_or_safety", "account_security", "privacy_request"])
def test_an_answer_to_the_lesser_ask_is_no_draft(intent):
    assert outcome(held(intent, "order_status", intent)) == ([], False)


@pytest.mark.parametrize(("kind", "is_complete"), [(None, True), ("wants_person", False)])
def test_a_status_settles_a_complaint_of_delay_but_not_a_wish_to_be_rung(kind, is_complete):
    found = held("complaint", "order_status", "complaint", kind=kind)
    assert outcome(found) == (["delay", "order_status"], is_complete)


def test_a_request_without_an_order_gets_a_question_that_approving_does_not_send():
    assert outcome(held("refund_request", orders=[])) == (["which_order"], False)


def test_a_faint_hint_of_a_request_is_not_told_that_no_order_was_found():
    assert outcome(held("change_order", orders=[], confidence=0.03)) == ([], False)


def test_one_who_has_bought_nothing_and_has_questions_is_not_asked_for_an_order():
    found = held("change_order", "general_question", "change_order", orders=[])
    found["account"]["has_orders"] = False
    found["answers"] = {"sources": [], "unanswered": ["Does it fit?"], "worded": None}
    assert outcome(found) == ([], False)


@pytest.mark.parametrize(
    ("intent", "kind", "draft"),
    [
        ("legal_or_safety", "harm", ["harm"]),
        ("legal_or_safety", "legal", []),
        ("account_security", "break_in", ["break_in"]),
        ("account_security", "access", []),
        ("billing_dispute", None, ["charge"]),
    ],
)
def test_a_grave_report_has_a_first_reply_once_and_approving_never_sends_it(intent, kind, draft):
    assert outcome(held(intent, kind=kind)) == (draft, False)
    assert outcome(held(intent, kind=kind, confidence=0.3)) == ([], False)
    assert outcome(held(intent, kind=kind, person_replied_at="2026-03-09")) == ([], False)


def test_a_first_reply_would_not_meet_a_request_of_another_kind():
    found = held("account_security", "privacy_request", "account_security", kind="break_in")
    assert outcome(found) == ([], False)


def test_harm_with_a_legal_threat_has_no_draft():
    found = held("legal_or_safety", "legal_or_safety", kind="harm")
    found["understanding"]["asks"][1]["kind"] = "legal"
    assert outcome(found) == ([], False)


def test_the_status_of_a_refunded_order_gives_the_sum_once():
    refunded = order("refunded") | {"shop_refunded": 5000, "left": 0}
    for intents in (["order_status"], ["order_status", "refund_status"]):
        parts = decide(findings(*intents, orders=[refunded]))["parts"]
        assert [part["kind"] for part in parts] == ["order_status", "refund_status"]


@pytest.mark.parametrize(
    ("address", "at", "expected"),
    [
        ("1 Elm St, US", "2026-03-10", ("2026-03-12", "2026-03-13", None)),
        ("1 Elm St, Canada", "2026-03-10", ("2026-03-17", "2026-03-20", None)),
        (None, "2026-03-10", ("2026-03-12", "2026-03-20", None)),
        ("1 Elm St, US", "2026-03-19", ("2026-03-13", "2026-03-13", "2026-03-13")),
    ],
)
def test_an_estimate_counts_working_days_by_destination(address, at, expected):
    parcel = {"shipped_at": "2026-03-10", "delivered_at": None, "expected_at": None}
    shipped = order() | {"address": address, "shipments": [parcel]}
    found = estimate(shipped, at, Delivery(transit_days=(2, 3), countries={"CA": (5, 8)}))
    assert (found["earliest"], found["latest"], found["late_since"]) == expected


def guessing(found):
    sure, near = ({"article": name, "title": name, "heading": "", "text": name} for name in "ab")
    found["answers"] = {"sources": [sure], "unanswered": ["Does it fit?"], "worded": None}
    found["answers"]["guess"] = {"questions": ["Does it fit?"], "sources": [sure, near]}
    return found


def quoted(found):
    return [one["article"] for part in decide(found)["parts"] for one in part.get("sources", [])]


def test_a_guess_joins_the_answers_and_the_question_to_the_customer_stays_last():
    found = guessing(findings("order_status", "general_question", orders=[]))
    assert (outcome(found), quoted(found)) == ((["articles", "which_order"], False), ["a", "b"])


@pytest.mark.parametrize(("confidence", "is_drafted"), [(0.3, True), (0.99, False)])
def test_a_guess_is_not_drafted_beside_a_sure_risky_ask(confidence, is_drafted):
    found = guessing(held("complaint", "general_question", confidence=confidence))
    assert ("b" in quoted(found), outcome(found)[1]) == (is_drafted, False)


@pytest.mark.parametrize(("intent", "articles"), [("unknown", ["a"]), ("privacy_request", [])])
def test_an_answer_is_kept_as_a_draft_beside_a_request_that_has_no_name(intent, articles):
    found = guessing(held(intent, "general_question", intent))
    assert (quoted(found), outcome(found)[1]) == (articles, False)


def test_what_the_customer_was_already_told_is_no_guess():
    found = guessing(findings("general_question"))
    found["case"]["answered"] = [answer_digest(part) for part in decide(found)["parts"]]
    assert quoted(found) == ["a"]
