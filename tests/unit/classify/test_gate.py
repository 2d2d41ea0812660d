import csv
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest

from triage.classify.ahead import Ahead
from triage.classify.encoder import load_encoder
from triage.classify.gate import LONGEST_TEXT, load_gate
from triage.settings import Classifier

CHAT = "Hope you are well. We have been away on holiday. The weather was lovely. "


@cache
def gate(model=Classifier.model):
    return load_gate(Classifier(model), load_encoder(model, print), None, print)


def rows(name):
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("name", "model", "automated"),
    [
        ("tuning.csv", Classifier.model, 0.75),
        ("kept_aside.csv", Classifier.model, 0.25),
        ("tuning.csv", "none", 0.4),
    ],
)
def test_risky_messages_wait_and_routine_ones_pass(name, model, automated):
    judged = [(row, gate(model).judge(row["text"])) for row in rows(name)]
    passed = [(row, judgement) for row, judgement in judged if not judgement.reasons]
    assert [row["text"] for row, _ in passed if row["expect"] == "person"] == []
    right = sum(row["expect"] == judgement.intent for row, judgement in passed)
    assert right >= automated * sum(row["expect"] != "person" for row, _ in judged)


@pytest.mark.parametrize(
    "text",
    [
        "Where is my order? Please put the money back on my card.",
        "Where is my order, and please put the money back on my card",
        f"{CHAT * 40}Please put the money back on my card. {CHAT * 40}",
    ],
    ids=["sentence", "clause", "buried"],
)
def test_a_message_is_as_risky_as_its_riskiest_part_and_the_reason_quotes_it(text):
    judgement = gate().judge(text)
    assert judgement.intent == "refund_request"
    assert "the money back on my card" in judgement.reasons[0]


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("I don't want a refund, only the tracking link", "order_status"),
        ("I'm not trying to cancel, just tell me when it ships", "order_status"),
        ("What is your policy on refunds?", "general_question"),
        ("where is w2611340?", "order_status"),
        ("how do i reset my pwd", "general_question"),
    ],
)
def test_negation_policy_and_shorthand_are_routine(text, intent):
    judgement = gate().judge(text)
    assert (judgement.intent, judgement.reasons) == (intent, ())


@pytest.mark.parametrize(
    "text",
    [
        "Wo bleibt meine Bestellung?",
        "Where is my order? 返金してください",
        "asdf qwer zxcv",
        "I don't want a refund, I want it replaced",
        "Where is my order? I also need an invoice.",
        "Where is my order? " * (LONGEST_TEXT // 10),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_or_done_waits(text):
    assert gate().judge(text).reasons


def test_only_real_questions_are_answered_beside_a_risky_request():
    assert gate().judge("Could you refund it so I can buy another?").asks == ()
    [ask] = gate().judge("Please refund it, and do you ship to Spain?").asks
    assert "Spain" in ask.text


def test_a_request_in_the_subject_counts():
    assert gate().judge("Where is it? Thanks.", "Cancel my order").intent == "cancel_order"


def test_an_encoder_that_cannot_be_had_is_named_and_the_gate_is_stricter(tmp_path):
    said = []
    assert load_encoder(str(tmp_path), said.append) is None
    assert "words alone" in said[0]
    assert gate("none").limits.min_confidence > gate().limits.min_confidence


@pytest.mark.parametrize("helper_dies", [False, True])
def test_judging_ahead_gives_what_each_message_gives_alone(helper_dies):
    messages = [(row["text"], "") for row in rows("tuning.csv")]
    with closing(Ahead(gate(), Classifier(), None)) as ahead:
        if helper_dies:
            ahead._helper.kill()
        ahead.expect(messages)
        from_helper = [future.result() for future in ahead._parcels.values()]
        assert all(from_helper) != helper_dies
        assert [ahead.judge(*message) for message in messages] == [
            gate().judge(*message) for message in messages
        ]
