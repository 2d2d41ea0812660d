import pytest

from tests.unit.knowledge import centres
from triage.domain.questions import Question
from triage.knowledge.questions import question_from, questions_in, split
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


def test_a_word_that_the_encoder_knows_is_no_slip():
    speller = Speller(["ring", "weight", "label"], centres.encoder().knows)
    assert speller.correct("hiring, weigh three, lable") == "hiring, weigh three, label"


@pytest.mark.parametrize(
    ("language", "first", "joint", "second"),
    [
        ("en", "Do you offer gift wrap", ", and ", "what does it cost?"),
        ("en", "Do you ship to Norway", "? ", "How long does it take?"),
        ("de", "Liefern Sie nach Wien", " und ", "was kostet das?"),
        ("es", "¿Hacen envíos a Chile", " y ", "cuánto tarda?"),
        ("fr", "Livrez-vous en Suisse", ", et ", "combien ça coûte ?"),
        ("it", "Spedite anche in Sardegna", " e ", "quanto costa?"),
        ("nl", "Verzenden jullie naar Gent", " en ", "wat kost dat?"),
        ("pt", "Enviam para a Madeira", " e ", "quanto custa?"),
    ],
)
def test_a_bare_price_or_time_is_asked_of_the_question_before(language, first, joint, second):
    found = question_from(first + joint + second, language)
    assert [one.text for one in found[1:]] == [f"{first}, {second}"]


def test_a_price_of_something_else_is_a_question_of_its_own():
    found = question_from("Do you offer gift wrap, and how much is delivery?")
    assert [one.text for one in found] == ["Do you offer gift wrap", "how much is delivery?"]
