"""An answer must be for the customer's country, and for whom they ask about."""

import pytest

from tests.unit.knowledge import centres
from triage.domain.questions import Question
from triage.knowledge.evaluation import answer
from triage.knowledge.places import covers, in_words_of, leaves_out, named
from triage.knowledge.questions import question_from
from triage.knowledge.suitability import names_whom
from triage.languages import supported
from triage.languages.asking import asking
from triage.models import Passage

PUPPIES = "They are suitable for puppies from 12 weeks."


@pytest.mark.parametrize(
    ("question", "answers", "does_not"),
    [
        (Question("Are the treats safe for cats?"), "Never feed them to a cat.", PUPPIES),
        (Question("Can my kitten eat these?"), "Kittens love them.", PUPPIES),
        (Question("Is it cat-safe?"), "It is harmless to cats.", PUPPIES),
        (Question("Can I give them to my ferret?"), "Ferrets may have one.", PUPPIES),
        (Question("Is it OK for my 3 year old?"), "It suits children.", "It suits adults."),
        (Question("Can I drink it while pregnant?"), "Avoid it in pregnancy.", "Drink it hot."),
        (Question("Is it safe to take with warfarin?"), "Not with warfarin.", "It is safe."),
        (Question("Is it safe for him?", "He is allergic to egg."), "No egg.", "Nut allergy: no."),
        (Question("Is it safe for her?", "I have a rabbit."), "It suits rabbits.", PUPPIES),
        (Question("Sind sie für Katzen geeignet?", "", "de"), "It suits cats.", PUPPIES),
        (Question("¿Puedo tomarlo embarazada?", "", "es"), "Not if pregnant.", "Take it daily."),
    ],
)
def test_what_is_safe_for_somebody_is_told_by_a_passage_that_names_them(
    question, answers, does_not
):
    assert names_whom(Passage("a", "", "", answers, "en"), question)
    assert not names_whom(Passage("a", "", "", does_not, "en"), question)


@pytest.mark.parametrize(
    "text",
    [
        "Is it suitable for someone 180 cm tall?",
        "Is the dog bowl dishwasher safe?",
        "Do you take PayPal?",
        "Is it OK to pay by Visa?",
    ],
)
def test_other_questions_need_nobody_named(text):
    assert names_whom(Passage("a", "", "", "Yes.", "en"), Question(text))


def test_every_language_names_the_same_beings_and_conditions():
    assert len({(*asking(one).beings, *asking(one).conditions) for one in supported()}) == 1


@pytest.mark.parametrize(
    ("longer", "shorter"),
    [
        ("Northern Ireland", "Ireland"),
        ("New Mexico", "Mexico"),
        ("South Sudan", "Sudan"),
        ("Papua New Guinea", "Guinea"),
        ("Guinea-Bissau", "Guinea"),
        ("New South Wales", "Wales"),
        ("South Africa", "Kenya"),
    ],
)
def test_a_longer_name_is_not_the_place_inside_it(longer, shorter):
    text = f"We deliver to {longer}."
    assert covers(text, named(longer, "en")) and leaves_out(text, named(shorter, "en"))
    assert leaves_out(f"We deliver to {shorter}.", named(longer, "en"))


def test_part_of_a_country_is_covered_by_the_country():
    assert in_words_of("Ireland and the UK", "en Irlande du Nord", "fr") == "en UK"


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("en", "Are the salmon treats safe for cats?", None),
        ("en", "Are the salmon treats ok for a 4 month old puppy?", "puppies"),
        ("en", "How much is delivery to Ireland?", "£9.95"),
        ("fr", "Bonjour, est-ce que je peux payer avec PayPal ?", "PayPal"),
        ("de", "Fallen in Deutschland Zollgebühren an?", None),
        ("es", "Hola, ¿cuánto cuesta el envío a España?", "£9.95"),
        ("de", "Hallo, liefern Sie auch nach Österreich und was kostet der Versand?", "£9.95"),
    ],
)
def test_a_small_help_centre(language, text, words):
    for question in question_from(text, language):
        found = answer(centres.library("dogs"), question)
        assert words in found.text if words else found is None


def test_the_second_search_still_knows_for_whom():
    question = Question("Are the salmon treats safe for him?", "My dog is allergic to chicken.")
    assert answer(centres.library("dogs"), question) is None


def test_where_the_customer_lives_bears_only_on_sending():
    origin = Passage("beans", "Where our beans are grown", "", "They are grown in Peru.", "en")
    question = Question("Where are your beans grown?", "I live in Germany.")
    assert answer(centres.library_of([origin]), question) == origin


def test_only_the_sentences_for_the_place_are_quoted():
    text = "UK delivery costs £3. Delivery to Europe costs £9."
    library = centres.library_of([Passage("post", "Delivery costs", "", text, "en")], min_score=0)
    found = answer(library, Question("Was kostet der Versand?", "Ich wohne in Österreich.", "de"))
    assert found.text == "Delivery to Europe costs £9."
