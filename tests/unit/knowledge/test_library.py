import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.unit.knowledge import centres
from triage.errors import BadInput
from triage.knowledge import evaluation
from triage.knowledge.encoders import Models
from triage.knowledge.evaluation import compare_searches
from triage.knowledge.index import build_index, open_index
from triage.knowledge.library import Library
from triage.knowledge.questions import question_from
from triage.models import Passage
from triage.settings import Articles

PASSAGES = [
    Passage("faq", "Paying", "Payment methods", "We take Visa and PayPal.", "en"),
    Passage("faq", "Delivery", "Shipping costs", "Shipping costs $4.", "en"),
]


def load_library(blob, encoder, settings):
    return Library(open_index(blob, Models(encoder)), Models(encoder), settings)


def answer(library, text, language="en"):
    return evaluation.answer(library, question_from(text, language)[0])


class Crowded:
    """The real encoder, with all its vectors pushed together as some models have them."""

    name = "crowded"

    def knows(self, word):
        return centres.encoder().knows(word)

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
        ("Do gift cards expire?", "Do gift cards expire?"),
        ("do you offer gift wrapping", None),
        ("is shipping insured", None),
        ("what's your privacy policy", None),
        ("can you help me please", None),
    ],
)
def test_the_demo_shop_answers_only_what_it_covers(question, heading):
    passage = answer(centres.library("demo"), question)
    assert (passage and passage.heading) == heading


@pytest.mark.parametrize(("vectors", "least"), [(True, 0.7), (False, 0.45)])
def test_quality_on_the_help_centre_that_was_kept_aside(vectors, least):
    library = centres.library("pets", vectors=vectors)
    result = compare_searches(library, [c[:2] for c in centres.cases("pets") if c.kind == "terse"])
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
    cases = [(question_from(text), articles) for text, articles in cases]
    assert compare_searches(centres.library("demo", vectors=False), cases) == {
        "questions": 4,
        "keyword": {"top1": 0.5, "top3": 0.5},
        "vector": None,
        "combined": {"top1": 0.5, "top3": 0.5},
        "reranked": None,
        "rerank_ms": None,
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


def test_a_passage_of_an_earlier_import_is_not_quoted():
    assert centres.library("demo").check(question_from("do you take PayPal")[0], PASSAGES) is None


def test_threads_get_the_answers_that_one_thread_gets():
    library = centres.library_of(centres.passages("pets"))
    questions = [case.questions[0].text for case in centres.cases("pets")[:20]]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda question: answer(library, question), questions))
    assert together == [answer(library, question) for question in questions]


@given(st.text(max_size=60))
@example('" OR * NEAR( \x00 \ud800 [')
@example("and how " * 300)
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
def test_any_text_is_a_safe_query(text):
    for library in (centres.library("demo"), centres.library("demo", vectors=False)):
        found = answer(library, text or "?")
        assert found is None or found.article in {p.article for p in centres.passages("demo")}


DELIVERY = Passage(
    "delivery",
    "Delivery",
    "",
    "Orders within the US ship free from $50. Parcels to Australia cost $25 and take 12 days. "
    "We pack in recycled paper.",
)


def test_only_the_sentences_that_answer_are_quoted():
    library = centres.library_of([DELIVERY, *PASSAGES[:1]])
    found = answer(library, "How much is shipping to Australia?")
    assert found.text == "Parcels to Australia cost $25 and take 12 days."


@pytest.mark.parametrize(
    ("language", "question", "rate"),
    [
        ("en", "How much is shipping to Sweden?", "$25"),
        ("de", "Was kostet der Versand nach Schweden?", "$25"),
        ("en", "How much is shipping to Brazil?", None),
        ("es", "¿Cuánto cuesta el envío a Brasil?", None),
    ],
)
def test_a_country_gets_its_regions_answer_and_no_others(language, question, rate):
    text = "Shipping to Europe costs $25. Shipping to Canada costs $12."
    abroad = Passage("abroad", "Shipping abroad", "", text, "en")
    found = answer(centres.library_of([abroad, *PASSAGES[:1]]), question, language)
    assert (found and re.search(r"\$\d+", found.text)[0]) == rate


@pytest.mark.parametrize(
    ("own", "base", "url"),
    [
        (None, None, None),
        (None, "https://shop.example/help/", "https://shop.example/help/faq"),
        ("/pay", "https://shop.example/help", "https://shop.example/pay"),
        ("https://help.example/pay", None, "https://help.example/pay"),
        ("javascript:alert(1)", None, None),
    ],
)
def test_an_answer_has_its_articles_address(own, base, url):
    library = centres.library_of([replace(PASSAGES[0], url=own), PASSAGES[1]], base_url=base)
    assert answer(library, "can I pay by PayPal?").url == url


def test_an_article_in_the_customers_language_comes_before_the_shops():
    german = Passage(
        "zahlung",
        "Zahlung",
        "Zahlungsarten",
        "Sie können bei uns mit PayPal, mit Kreditkarte oder auf Rechnung bezahlen.",
    )
    library = centres.library_of([*centres.passages("demo"), german])
    assert answer(library, "Kann ich mit PayPal bezahlen?", "de").article == "zahlung"
    assert answer(library, "Can I pay with PayPal?").article == "payments"
    other = answer(library, "Wie kann ich mein Passwort zurücksetzen?", "de")
    assert (other.article, other.language) == ("password", "en")


def test_the_cross_encoder_prefers_the_passage_that_answers():
    question, reranker = "How much is shipping to Australia?", centres.reranker()
    assert reranker.relevance(question, [DELIVERY.text]) > 0
    assert reranker.relevance(question, ["We take Visa."]) < 0


def test_words_find_their_counterparts_in_another_language():
    question, relevance = "Dürfen Hunde in den Laden?", centres.multilingual().relevance
    near_miss = relevance(question, ["Bikes may come into the shop.", "..."])
    assert relevance(question, ["Dogs may come into the shop."]) > near_miss > 0
    assert relevance("?", ["..."]) == 0
