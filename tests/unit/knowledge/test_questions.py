import pytest

from triage.domain.questions import Question
from triage.knowledge.questions import questions_in, split
from triage.knowledge.spelling import Speller


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Where are your terms and conditions?",
        "what are the shipping and handling fees",
        "I can't log in and I forgot my password",
        "I bought a lamp and can I return it?",
        "Do you ship to the U.S. Virgin Islands?",
        "How and when do I pay?",
    ],
)
def test_one_question_is_left_as_it_is(text):
    assert split(text) == [text]


@pytest.mark.parametrize(
    ("language", "first", "joint", "second"),
    [
        ("en", "do you take PayPal", " and ", "how much is express delivery?"),
        ("de", "Liefern Sie nach Wien", " und ", "was kostet das?"),
        ("es", "¿Hacen envíos a Chile", " y ", "cuánto tarda?"),
        ("fr", "Livrez-vous en Suisse", ", et ", "combien ça coûte ?"),
    ],
)
def test_two_questions_in_a_sentence_are_parted(language, first, joint, second):
    assert split(first + joint + second, language) == [first, second]


def test_each_ask_is_a_question_with_the_subject_and_story_as_its_context():
    subject, asked = "Re: Pan", ["Is it oven safe?", "Do you take PayPal payments?"]
    text = f"Hi,\nI have my eye on the small skillet. {' '.join(asked)} Lovely weather."
    starts = [f"{subject}\n\n{text}".index(one) for one in asked]
    asks = [
        {"intent": "general_question", "text": one, "start": start, "end": start + len(one)}
        for one, start in zip(asked, starts, strict=True)
    ]
    assert questions_in(asks, subject, text, "en") == [
        Question(asked[0], "Pan. I have my eye on the small skillet."),
        Question(asked[1], "Pan"),
    ]


def test_slips_are_mended_and_other_words_left():
    speller = Speller(["label", "card", "warp", "return"])
    assert speller.correct("retrun lable, pasword, returnlabel") == (
        "return label, password, return label"
    )
    assert speller.correct("cart returned Brazil") == "cart returned Brazil"
