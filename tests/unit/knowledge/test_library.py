import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.unit.knowledge import centres
from triage.errors import BadInput
from triage.knowledge.evaluation import answer, compare_searches
from triage.knowledge.index import build_index, load_library
from triage.models import Passage
from triage.settings import Articles

PASSAGES = [
    Passage("faq", "Paying", "Payment methods", "We take Visa and PayPal."),
    Passage("faq", "Delivery", "Shipping costs", "Shipping costs $4."),
]


class Crowded:
    """The real encoder, with all its vectors pushed together as some models have them."""

    name = "crowded"

    def encode(self, texts):
        vectors = centres.encoder().encode(texts)
        return np.hstack([vectors * 0.5, np.full((len(texts), 1), 0.75**0.5, np.float32)])


@pytest.mark.parametrize(
    ("question", "heading"),
    [
        ("do you take PayPal", "Which payment methods do you accept?"),
        ("how much is express delivery?", "Shipping options and costs"),
        ("how do I reset my pasword", "Reset a forgotten password"),
        ("can't remember my login", "Reset a forgotten password"),
        (
            "Hi! We're off hiking soon, and very excited. Do gift cards expire?",
            "Do gift cards expire?",
        ),
        ("do you offer gift wrapping", None),
        ("is shipping insured", None),
        ("what's your privacy policy", None),
        ("can you help me please", None),
    ],
)
def test_the_demo_shop_answers_only_what_it_covers(question, heading):
    passage = answer(centres.library("demo"), question)
    assert (passage and passage.heading) == heading


@pytest.mark.parametrize(("vectors", "least"), [(True, 0.75), (False, 0.45)])
def test_quality_on_the_help_centre_that_was_kept_aside(vectors, least):
    library = centres.library(centres.KEPT_ASIDE, vectors=vectors)
    result = compare_searches(library, centres.cases(centres.KEPT_ASIDE))
    assert result["answered"] >= least
    assert result["wrong"] <= 0.04
    assert result["combined"]["top1"] >= result["keyword"]["top1"] >= 0.75


def test_the_comparison_counts_hits_answers_and_wrong_answers():
    cases = [
        ("do you take PayPal", ["payments"]),
        ("do you take PayPal and how long is the warranty?", ["payments", "warranty"]),
        ("do you take PayPal", ["sizes"]),
        ("zebra", ["sizes"]),
    ]
    assert compare_searches(centres.library("demo", vectors=False), cases) == {
        "questions": 4,
        "keyword": {"top1": 0.5, "top3": 0.5},
        "vector": None,
        "combined": {"top1": 0.5, "top3": 0.5},
        "answered": 0.5,
        "wrong": 0.25,
    }


@pytest.mark.parametrize("built_with", [lambda: None, Crowded, centres.encoder])
@pytest.mark.parametrize("loaded_with", [lambda: None, Crowded, centres.encoder])
def test_an_index_serves_any_encoder_or_none(built_with, loaded_with):
    library = load_library(build_index(PASSAGES, built_with()), loaded_with(), Articles())
    assert answer(library, "can I pay by PayPal?") == PASSAGES[0]
    assert answer(library, "how much is delivery") == PASSAGES[1]
    assert answer(library, "is delivery insured") is None


def test_an_index_of_another_format_is_rebuilt_from_its_passages():
    header = {"format": 0, "passages": [["faq", "Paying", "Payment methods", PASSAGES[0].text]]}
    blob = io.BytesIO()
    np.savez(blob, header=np.frombuffer(json.dumps(header).encode(), np.uint8))
    assert load_library(blob.getvalue(), None, Articles()).search("paypal") == PASSAGES[:1]


@pytest.mark.parametrize("blob", [b"", b"junk", build_index(PASSAGES, None)[:300]])
def test_a_damaged_index_names_the_remedy(blob):
    with pytest.raises(BadInput, match="import articles"):
        load_library(blob, None, Articles())


@pytest.mark.parametrize("passages", [[], [Passage("a", "?", "", "...")]])
def test_a_library_without_words_answers_nothing(passages):
    for encoder in (None, centres.encoder()):
        library = load_library(build_index(passages, encoder), encoder, Articles())
        assert answer(library, "do you take PayPal") is None


def test_min_score_sets_how_sure_the_check_must_be():
    encoder = centres.encoder()
    blob = build_index(PASSAGES, encoder)
    assert answer(load_library(blob, encoder, Articles(1)), "do you take PayPal") is None
    assert answer(load_library(blob, encoder, Articles(0)), "is delivery insured") == PASSAGES[1]


def test_a_passage_of_an_earlier_import_can_still_be_checked():
    assert centres.library("demo").check("do you take PayPal", PASSAGES) == PASSAGES[0]


def test_threads_get_the_answers_that_one_thread_gets():
    library = centres.library(centres.KEPT_ASIDE)
    questions = [question for question, _ in centres.cases(centres.KEPT_ASIDE)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda question: answer(library, question), questions))
    assert together == [answer(library, question) for question in questions]


@given(st.text(max_size=60))
@example('" OR * NEAR( \x00 \ud800 [')
@example("and how " * 300)
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
def test_any_text_is_a_safe_query(text):
    for library in (centres.library("demo"), centres.library("demo", vectors=False)):
        questions = library.split(text)
        assert questions
        assert answer(library, questions[0]) in [None, *centres.passages("demo")]
