"""The shipped networks, on sentences that they were not trained on."""

import ast
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from triage.domain.understanding import passage
from triage.errors import ServiceError
from triage.understand.built_in import LONGEST_TEXT, BuiltIn, load_built_in
from triage.understand.hub import Hub
from triage.understand.prefetch import Prefetcher
from triage.understand.reader import Reader
from triage.understand.training import corpus

CHAT = "Hope your week is going well. We have been away by the sea. The weather held up nicely. "
MONEY_BACK = "Please put what I paid back onto my card."


@cache
def reader(words_alone=False):
    return Reader(load_built_in(Hub(print), (), words_alone=words_alone))


def read(text, subject=""):
    return reader().read(text, subject)


@cache
def held_out(english):
    return [mail for mail in corpus.load(held_out=True) if (mail.language == "en") == english]


@pytest.mark.parametrize(
    ("english", "words_alone", "least"),
    [(True, False, 0.75), (False, False, 0.7), (True, True, 0.2)],
)
def test_other_writers_risky_mail_waits_and_their_routine_mail_passes(english, words_alone, least):
    mails = [mail for mail in held_out(english)[::3] if not mail.spam]
    passed = [m for m in mails if not reader(words_alone).read(m.text, m.subject)["reasons"]]
    assert sum(mail.is_risky for mail in passed) <= 0.025 * sum(mail.is_risky for mail in mails)
    assert len(passed) >= least * sum(not mail.is_risky for mail in mails)


def test_spam_is_recognised_and_no_customer_is_taken_for_it():
    found = [(mail.spam, read(mail.text, mail.subject)["spam"]) for mail in held_out(True)[::2]]
    assert (False, True) not in found
    assert found.count((True, True)) >= 0.7 * sum(is_spam for is_spam, _ in found)


def test_no_sentence_of_this_file_is_training_mail():
    nodes = ast.walk(ast.parse(Path(__file__).read_text(encoding="utf-8")))
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    mails = corpus.load(held_out=False)
    trained = {" ".join(one.words) for mail in mails for one in mail.sentences}
    assert {text for text in texts & trained if len(text.split()) > 2} == set()
    whole = [mail for mail in mails if mail.writer != "en-single-sentences"]
    assert len(whole) >= 6000 and sum(mail.language != "en" for mail in whole) >= len(whole) / 3


@pytest.mark.parametrize(
    "text",
    [
        f"Where has my parcel got to? {MONEY_BACK}",
        f"Where has my parcel got to, and {MONEY_BACK.lower()}",
        f"{CHAT * 40}{MONEY_BACK} {CHAT * 40}",
        f"{CHAT * 300}{MONEY_BACK}",
    ],
    ids=["sentence", "clause", "buried", "last"],
)
def test_a_message_is_as_risky_as_its_riskiest_part_and_the_reason_quotes_it(text):
    found = read(text)
    assert found["intent"] == "refund_request"
    assert "back onto my card" in found["reasons"][0]


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("I don't want a refund, only the tracking link", "order_status"),
        ("I'm not trying to cancel, just tell me when it ships", "order_status"),
        ("What's the shop's policy on refunds?", "general_question"),
        ("where is w2611340?", "order_status"),
        ("how do i reset my pwd", "general_question"),
        ("Has the rug been sent yet?\n\nSue Burns\nSolicitor, Fire Safety Team", "order_status"),
    ],
)
def test_negation_policy_shorthand_and_signatures_are_routine(text, intent):
    found = read(text)
    assert (found["intent"], found["reasons"], found["urgent"]) == (intent, [], False)


@pytest.mark.parametrize(
    ("text", "language", "intent"),
    [
        ("Hola, ¿sabéis cuándo me llegará la alfombra?", "es", "order_status"),
        ("Guten Tag, ist mein Teppich schon unterwegs?", "de", "order_status"),
        ("Bonjour, livrez-vous les tapis en Corse ?", "fr", "general_question"),
        ("Olá, já enviaram o meu tapete? Obrigada.", "pt", "order_status"),
        ("Buongiorno, vorrei annullare l'ordine del tappeto.", "it", "cancel_order"),
        ("Ik wil graag mijn geld terug voor het vloerkleed.", "nl", "refund_request"),
    ],
)
def test_each_language_is_named_and_read(text, language, intent):
    found = read(text)
    assert (found["language"], found["intent"]) == (language, intent)
    assert bool(found["reasons"]) == (intent in ("cancel_order", "refund_request"))


@pytest.mark.parametrize(
    "text",
    [
        "Gdzie jest moja paczka z dywanem?",
        "Where has my parcel got to? 返金してください",
        "Where has my parcel got to? Bitte den Teppich stornieren.",
        "Tracking order 5512 liever niet versturen",
        "qpwo eiru tyal skdj",
        "I don't want a refund, I want a new one sent",
        "Where has my parcel got to? I also need an invoice for it.",
        "Where has my parcel got to? Could somebody ring me about it?",
        "Where has my parcel got to? " + "x" * LONGEST_TEXT,
        "",
    ],
    ids=range(10),
)
def test_what_cannot_be_read_or_done_waits(text):
    assert read(text)["reasons"]


@pytest.mark.parametrize(
    ("text", "language"),
    [("Tracking 5512 svp annuler", "fr"), ("Status of 5512? Order 5512 stornieren", "de")],
)
def test_one_foreign_word_gives_a_short_text_its_language(text, language):
    found = read(text)
    assert (found["language"], bool(found["reasons"])) == (language, True)


def test_a_short_text_with_a_word_of_an_unknown_language_is_not_read():
    assert read("Status order 5512 zrušit")["unread"]
    assert not read("Where is order 5512?\n\nMerci!\nDušan")["unread"]


def test_text_too_short_to_tell_has_no_language():
    assert read("It is B-771")["language"] is None
    assert read("Could you tell me where the rug is now?")["language"] == "en"


def test_a_language_that_is_not_listed_or_whose_encoder_is_missing_waits_and_says_why():
    def missing():
        raise ServiceError("the Hub answered 503")

    text, english = "Guten Tag, ist mein Teppich schon unterwegs?", reader().built_in.english
    [narrowed] = Reader(BuiltIn(english, missing, ["en"])).read(text)["reasons"][:1]
    [unread] = Reader(BuiltIn(english, missing, ["en", "de"])).read(text)["reasons"][:1]
    assert "(de) can't be read" in narrowed and "503" in unread


@pytest.mark.parametrize(
    ("text", "urgent"),
    [
        ("The heater I got from you threw sparks and scorched the wall.", True),
        ("Lovely biscuits! My boy's lips puffed up a bit after one. When is box two due?", True),
        ("Pay me by Monday or I will take you to court.", True),
        ("Somebody has got into my account and ordered things to another town.", True),
        ("I'm locked out, and the reset mail never comes.", False),
        ("Third time of asking, where on earth is my rug?!", False),
    ],
)
def test_only_harm_legal_threats_and_break_ins_are_urgent(text, urgent):
    found = read(text)
    assert found["reasons"] and found["urgent"] == urgent


def test_asks_and_details_point_at_their_words():
    subject, text = "Rug", "The runner is fine. Please swap the grey doormat for a green one."
    found, whole = read(text, subject), passage(subject, text)
    assert all(whole[one["start"] : one["end"]] == one["text"] for one in found["asks"])
    details = {one["tag"]: whole[one["start"] : one["end"]] for one in found["details"]}
    assert "doormat" in details["item"] and "green" in details["to"]


def test_a_request_in_the_subject_counts():
    assert read("Details are above. Thanks.", "Cancel my rug order")["intent"] == "cancel_order"


def test_stricter_settings_hold_more():
    text = "Could you tell me where the rug is now?"
    assert not read(text)["reasons"]
    assert replace(reader(), max_risk=0).read(text)["reasons"]
    assert "uncertain" in replace(reader(), min_confidence=1.01).read(text)["reasons"][0]


def test_a_mail_is_read_the_same_alone_as_in_a_batch():
    messages = [(mail.text, mail.subject) for mail in held_out(True)[:40] + held_out(False)[:10]]
    with closing(Prefetcher(reader())) as prefetcher:
        prefetcher.expect(messages)
        assert [prefetcher.read(*one) for one in messages] == [read(*one) for one in messages]


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("Waar is mijn bestelling?", "order_status"),
        ("Waar blijft mijn bestelling 2044?", "order_status"),
        ("Wo ist meine Bestellung 2044?", "order_status"),
        ("Wo bleibt meine Rückerstattung?", "refund_status"),
        ("Obrigado", "thanks"),
    ],
)
def test_the_plainest_messages_pass(text, intent):
    found = read(text)
    assert (found["intent"], found["reasons"]) == (intent, [])
