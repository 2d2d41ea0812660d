from dataclasses import replace

import pytest

from tests.unit.knowledge import centres
from triage.domain.questions import Question
from triage.knowledge.evaluation import answer
from triage.knowledge.general import Particulars, general_answer, general_question
from triage.knowledge.grouping import grouped
from triage.models import Passage

KIM = Particulars(["Kim Rose"], ["A-1001", "#17"], ["kim@example.com", "1Z999"])
WRAP = "We wrap gifts for $17."


def rewordings():
    """The model-written answers, and questions that each does (+) or does not (-) answer."""
    kept, questions = [], []
    for line in (centres.DATA / "remembered.txt").read_text(encoding="utf-8").splitlines():
        if line[0] in "+-":
            questions.append((Question(line[2:], "", kept[-1].language), line[0] == "+", kept[-1]))
        else:
            language, said = line.split(": ", 1) if line[2] == ":" else ("en", line)
            kept.append(Passage(f"answer-{len(kept)}", "", *said.split(" => "), language))
    return kept, questions


def test_a_remembered_answer_serves_most_rewordings_and_no_near_miss():
    kept, questions = rewordings()
    library = centres.library_of(centres.passages("demo"), remembered=kept)
    served = {one for one, _, passage in questions if answer(library, one) == passage}
    same = {one for one, is_same, _ in questions if is_same}
    assert served <= same and len(served) >= 0.7 * len(same)


def test_a_question_about_it_is_told_apart_by_its_context():
    mug = Question("Is it dishwasher safe?", "Enamel mug")
    kept = Passage("answer-1", "", mug.standalone, "Yes, it is.", "en")
    library = centres.library_of([], remembered=[kept])
    assert answer(library, mug) == kept
    assert answer(library, Question(mug.text, "Wooden spoon")) is None


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        (f"Hi Kim,\n\n{WRAP}\n\nKind regards,\nSam\nThe Shop", WRAP),
        ("Hello Kimberly, we wrap gifts for $17. Best, Sam", WRAP),
        ("Dear Ms. Rose,\nwe wrap gifts for $17, Kim.", WRAP),
        (f"Sehr geehrte Frau Rose,\n\n{WRAP}\n\nViele Grüße\nSam", WRAP),
        (f"{WRAP} Order A-1001 leaves on Monday.", WRAP),
        (f"{WRAP} I've added gift wrap to order #17.", WRAP),
        (f"{WRAP} I have refunded your postage.", WRAP),
        (f"{WRAP} Track it with 1Z999. I'll write to KIM@example.com.", WRAP),
        ("Yes, we can wrap your order (a-1001) for $17.", "Yes, we can wrap your order for $17."),
        (
            "Rose petals go in each box.\n\n- one\n- two",
            "Rose petals go in each box.\n\n- one\n- two",
        ),
        ("Your order is shipped in a gift box.", "Your order is shipped in a gift box."),
        ("Hi Kim!", ""),
    ],
)
def test_an_answer_is_kept_without_what_is_only_for_one_customer(typed, kept):
    assert general_answer(typed, KIM, "Do you gift wrap?") == kept


@pytest.mark.parametrize(
    ("language", "mail", "aside"),
    [
        ("en", "", "Hope Rex's paw is better soon!"),
        ("en", "", "Have a lovely trip."),
        ("en", "Rex has hurt his paw.", "Give Rex a pat from us."),
        ("en", "It's for my sister Anna.", "Anna will love it."),
        ("de", "Mein Hund Rex mag Geschenke.", "Grüßen Sie Rex von uns."),
        ("fr", "", "Bon rétablissement à lui !"),
    ],
)
def test_nor_are_kind_wishes_or_names_from_the_mail_kept(language, mail, aside):
    about = replace(KIM, mail=mail, language=language)
    assert general_answer(f"{WRAP} {aside}", about, "Do you gift wrap?") == WRAP


def test_a_day_or_a_name_that_is_asked_about_stays():
    question, said = "Can I collect from Leeds?", "Yes, in Leeds. We open on Monday."
    about = replace(KIM, mail=f"I'm in town on Monday. {question}")
    assert general_answer(said, about, question) == said


@pytest.mark.parametrize(
    ("said", "serves"),
    [
        ("Sorry, we're online only.", True),
        ("No, sorry.", False),
        ("Sorry, no animals in the shop.", False),
    ],
)
def test_a_question_may_lack_an_aside_that_the_answer_does_not_rest_on(said, serves):
    asked = "Do you have a physical shop I can visit"
    kept = Passage("answer-1", "", f"{asked} with my dog?", said, "en")
    library = centres.library_of([], remembered=[kept])
    assert answer(library, Question(f"{asked}?")) == (kept if serves else None)


def test_so_is_its_question():
    assert general_question("Hi, can you wrap order A-1001?", KIM) == "Can you wrap order?"


@pytest.mark.parametrize(
    ("encoder", "last"), [(centres.encoder, [0, 2, 3]), (lambda: None, [0, 3])]
)
def test_questions_are_grouped_by_meaning_or_else_by_their_words(encoder, last):
    asked = [
        "Do you sell kayaks?",
        "Are dogs welcome?",
        "Can I buy a kayak?",
        "do you sell a kayak",
    ]
    groups = [sorted(group) for group in grouped(asked, encoder())]
    assert last in groups and [1] in groups
