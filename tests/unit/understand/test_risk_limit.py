"""Where the limit on risk is laxer, with a network whose scores are given."""

import numpy as np
import pytest

from triage.understand.built_in import BuiltIn
from triage.understand.networks import Scores
from triage.understand.outputs import LABELS, PERSON, TAGS

LINE = "Is my rug on its way?"
MAIL = "We have been wondering about this for a while, so could you let us know?"
VAGUE = {"other_request": 0.3, "other_request.other": 0.9}
REFUND = {"refund_request": 0.3}


class Given:
    name = "given"

    def __init__(self, scores):
        self._row = [scores.get(label, 0) for label in LABELS]

    def score(self, sentences):
        words = sum(len(sentence.words) for sentence in sentences)
        return Scores(np.array([self._row] * len(sentences)), np.zeros((words, len(TAGS))))


@pytest.mark.parametrize(
    ("text", "intent", "doubt", "risk", "waits"),
    [
        (LINE, "order_status", REFUND, 0.4, False),
        (LINE, "order_status", REFUND, 0.55, True),
        (MAIL, "order_status", VAGUE, 0.4, True),
        (MAIL, "general_question", VAGUE, 0.4, False),
        (MAIL, "general_question", VAGUE, 0.55, True),
        (MAIL, "general_question", REFUND, 0.4, True),
        (LINE, "general_question", REFUND, 0.4, True),
    ],
)
def test_only_one_line_or_a_question_with_a_vague_doubt_gets_twice_the_limit(
    text, intent, doubt, risk, waits
):
    network = Given({intent: 0.9, PERSON: risk} | doubt)
    found = BuiltIn(network, lambda: network, ["en"]).find(text, "", max_risk=0.25)
    assert bool(found.risky) == waits
