import pytest

from triage.knowledge.questions import focus, split
from triage.knowledge.spelling import Speller


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Where are your terms and conditions?",
        "what are the shipping and handling fees",
        "Hi! How are you? I bought a tent last year. How long is the warranty? Thanks!",
        "I forgot my password. How do I reset it? Can you help?",
        "I can't log in and I forgot my password",
        "If the boots are too big, can I return them?",
        "Do you ship to the U.S. Virgin Islands?",
        "How and when do I pay?",
        "Have a nice day. Do you take PayPal?",
        "What is your returns policy? Is that ok?",
    ],
)
def test_one_question_is_left_as_it_is(text):
    assert split(text) == [text]


@pytest.mark.parametrize(
    ("text", "questions"),
    [
        (
            "do you take PayPal and how much is express delivery?",
            ["do you take PayPal", "how much is express delivery?"],
        ),
        (
            "Hello. Love the shop. Do you ship to Canada? Also, is there a warranty?",
            ["Do you ship to Canada?", "Also, is there a warranty?"],
        ),
        (
            "Two things:\n1. what are your hours\n2. do you gift wrap",
            ["what are your hours", "do you gift wrap"],
        ),
        (
            "What are your return policy and shipping costs?",
            ["What are your return policy?", "What are shipping costs?"],
        ),
        ("I can't log in. Do you take PayPal?", ["I can't log in.", "Do you take PayPal?"]),
        (
            "Do you sell gift cards and do they expire?",
            ["Do you sell gift cards", "do they expire? (gift card)"],
        ),
        (
            "Do you ship to Canada and how much is it?",
            ["Do you ship to Canada", "how much is it? (ship canada)"],
        ),
    ],
)
def test_several_questions_are_parted(text, questions):
    assert split(text) == questions


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("Hi. We go camping in May. Is there a warranty? Bye", "Is there a warranty?"),
        ("I was away all month and forgot my password so I'm stuck", "forgot my password"),
        ("I may send back my boots. How long do I have?", "How long do I have? (return boots)"),
        ("size chart", "size chart"),
    ],
)
def test_focus_drops_the_story(text, asked):
    assert focus(text) == asked


def test_slips_are_mended_and_other_words_left():
    speller = Speller(["label", "card", "warp", "return"])
    assert speller.correct("retrun lable, pasword, returnlabel") == (
        "return label, password, return label"
    )
    assert speller.correct("cart returned Brazil") == "cart returned Brazil"
