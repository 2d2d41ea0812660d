import pytest

from tests.unit.knowledge import centres
from triage.domain.questions import Question
from triage.knowledge.evaluation import answer
from triage.knowledge.questions import question_from


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("en", "Can I return unused gear? What's the deadline?", "60 days"),
        ("en", "Does your workshop repair zippers? How long would I be without it?", "three weeks"),
        # Alone, these two are nearest to the article on ways to pay.
        ("en", "Can I return unused gear, and do I have to pay for that?", "$8 for the label"),
        ("en", "Do you ship to Canada? Will I have to pay duties there?", "Import duties"),
        ("en", "Is there a warranty on stoves? Do you take PayPal?", "PayPal"),
        ("en", "Do you have a showroom? Is there parking there?", None),
        ("en", "What canisters does the Ember stove use? How much does it weigh?", None),
        # The article on returns has the word "color".
        ("en", "Are the Ridgeline tents freestanding? What colours do they come in?", None),
        ("en", "Are the Ridgeline tents freestanding, and what colours do they come in?", None),
        ("en", "Are the Ridgeline tents freestanding? Is it possible to use PayPal?", "PayPal"),
        ("es", "¿Qué cartuchos usa el hornillo Ember y cuánto pesa?", None),
    ],
)
def test_a_follow_on_is_answered_from_the_article_on_the_question_before(language, text, words):
    library = centres.library("camping")
    first, second = (answer(library, one) for one in question_from(text, language))
    assert first is not None
    assert words in second.text if words else second is None


def test_a_pronoun_points_to_the_sentence_before():
    question = Question("How should I store it?", "I have one of your down sleeping bags.")
    assert "cotton sack" in answer(centres.library("camping"), question).text
