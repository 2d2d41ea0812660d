import re
from pathlib import Path

import pytest
from jinja2 import Environment
from jinja2.ext import extract_from_ast

from triage.domain.money import Money
from triage.domain.orders import Entry, facts
from triage.domain.plans import new_step
from triage.domain.tickets import Ticket
from triage.errors import BadInput
from triage.languages import supported
from triage.languages.locales import translations
from triage.models import Line, Order, Shipment
from triage.replies.mail import NO_SUBJECT
from triage.replies.wording import BUILT_IN, SHIPPED_DIGESTS, Replies, template_digest
from triage.settings import Delivery, Settings, Shop

RELEASED = Path(__file__).with_name("released_order_status.txt").read_text()
CUPS = [{"sku": "CUP", "name": "Cup", "quantity": 2}]


def status(entries=(), kind="order_status", **more):
    order = Order("A-1", "kim@example.com", 120050, "EUR", **{"status": "shipped"} | more)
    return {"kind": kind, "order": facts(order, entries)}


def steps(*made):
    return {"kind": "steps", "steps": list(made)}


def step(action, outcome="done", **more):
    return new_step(action, "A-1", Money(2800, "EUR"), **more) | {"outcome": outcome}


@pytest.fixture
def say(tmp_path):
    def say(part, language="en", own=(), **settings):
        for name, source in dict(own).items():
            (tmp_path / "templates" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "templates" / name).write_text(source)
        replies = Replies(tmp_path, Settings(**settings), pytest.fail)
        return replies.body(Ticket("t", None, "", language=language), [part])

    return say


@pytest.mark.parametrize("language", supported()[1:])
def test_every_sentence_is_translated_with_the_same_blanks(language):
    used = {NO_SUBJECT}
    for path in BUILT_IN.glob("*.txt"):
        found = extract_from_ast(Environment().parse(path.read_text()), babel_style=False)
        used |= {messages[0] for _, _, messages in found}
    assert set(translations(language)) == used
    for english, other in translations(language).items():
        assert sorted(re.findall(r"%\(\w+\)s", english)) == sorted(re.findall(r"%\S*?\)s", other))


def test_the_built_in_templates_are_known_when_copied():
    listed = SHIPPED_DIGESTS.read_text().splitlines()
    for path in BUILT_IN.glob("*.txt"):
        assert f"{template_digest(path.read_text())} {path.name}" in listed


@pytest.mark.parametrize(
    ("language", "amount", "day"),
    [
        ("en", "1200.50 EUR", "14 December 2026"),
        ("de", "1.200,50\xa0€", "14. Dezember 2026"),
        ("fr", "1\u202f200,50\xa0€", "14 décembre 2026"),
        ("nl", "€\xa01.200,50", "14 december 2026"),
        ("pl", "1200.50 EUR", "14 December 2026"),
    ],
)
def test_a_refund_is_told_with_its_sum_and_date_as_the_customer_writes_them(
    say, language, amount, day
):
    made = Entry("refund", 120050, "done", 0, at="2026-12-14T09:00:00Z")
    text = say(status([made], "refund_status"), language)
    assert amount in text and day in text


def test_an_unknown_language_gets_the_shops(say):
    assert say({"kind": "thanks"}, "pl", shop=Shop(language="de")).startswith("Gern geschehen")


def test_a_partly_shipped_order_says_what_left_when_how_and_what_is_to_come(say):
    lines = (Line("Cup", 3, shipped=2), Line("Kettle", shipped=0))
    parcel = Shipment("1Z999", "UPS", shipped_at="2026-12-14T09:00:00Z")
    text = say(status(status="partially shipped", lines=lines, shipments=(parcel,)))
    assert "Part of your order A-1 was shipped on 14 December 2026." in text
    assert "Shipped: 2 × Cup\nStill to come: Cup; Kettle" in text
    assert "The carrier is UPS." in text and "https://www.ups.com/track?tracknum=1Z999" in text


def test_the_shops_own_tracking_page_is_for_its_usual_carrier(say):
    delivery = Delivery(carrier="Hare", tracking_url="https://hare.example/{tracking}")
    assert "https://hare.example/H1" in say(status(tracking="H1"), delivery=delivery)
    other = status(shipments=(Shipment("T1", "Tortoise"),))
    assert "https://" not in say(other, delivery=delivery)


def test_no_status_code_is_shown_and_completed_is_not_delivered(say):
    assert "wh stage b" not in say(status(status="wh stage b"))
    assert "has shipped" in say(status(status="completed", tracking="H1"))


def test_an_unedited_copy_hides_nothing_and_an_edited_one_is_for_english(say):
    part = status(items="Cup")
    assert say(part, own={"order_status.txt": RELEASED.replace("\n", "\r\n")}).count("Cup") == 1
    edited = {"order_status.txt": RELEASED.replace("has shipped", "has sailed")}
    assert say(part, own=edited) == "Your order A-1 has sailed."
    assert "wurde versandt" in say(part, "de")
    assert say(part, "de", own={"de/order_status.txt": "{{ order.id }} ist weg"}) == "A-1 ist weg"
    with pytest.raises(BadInput, match="no language"):
        say(part, own={"xx/thanks.txt": "x"})


@pytest.mark.parametrize(
    "action",
    [
        "refund",
        "cancel_order",
        "change_address",
        "change_items",
        "return",
        "exchange",
        "replace",
        "cancel_subscription",
        "extend_trial",
    ],
)
def test_a_step_is_said_to_be_done_only_if_it_was(say, action):
    done, approved, refused = (
        say(steps(step(action, outcome, lines=CUPS))) for outcome in ("done", "approved", "refused")
    )
    assert "approved" in approved and "approved" not in done + refused
    assert "not been able" in refused and "not been able" not in done + approved


def test_several_steps_make_one_reply_and_an_old_template_words_only_what_it_knows(say):
    plan = steps(
        step("change_address", args={"address": "1 Elm Road"}),
        step("refund", "approved", lines=CUPS),
        step("cancel_subscription", args={"when": "period_end", "ends_at": "2027-01-05"}),
        step("replace", "refused"),
    )
    text = say(plan, own={"approved.txt": "Ours: {{ action }} {{ amount }}"})
    assert text.split("\n\n") == [
        "The delivery address of your order A-1 has been changed.\nNew address: 1 Elm Road",
        "Ours: refund 28.00 EUR",
        "Your subscription will not renew. It ends on 5 January 2027.",
        "We have not been able to arrange the replacement for order A-1.",
    ]


def test_an_article_in_another_language_is_introduced_and_linked(say):
    source = {"title": "Post", "text": "Free.", "language": "en", "url": "https://x.example/post"}
    part = {"kind": "articles", "sources": [source, source], "worded": None}
    assert say(part, "de").count("nur auf Englisch:") == say(part).count(source["url"]) == 1
    assert "only in" not in say(part)
    assert "Englisch" not in say(part | {"worded": "Gratis."}, "de")


@pytest.mark.parametrize("language", supported())
@pytest.mark.parametrize("action", ["return", "exchange"])
def test_goods_are_sent_back_to_the_return_address_if_there_is_one(say, language, action):
    part, address = steps(step(action, lines=CUPS, args={"to": "a large"})), "Oak\n4 Mill Lane"
    plain, told = say(part, language), say(part, language, shop=Shop(return_address=address))
    assert told.startswith(plain) and told.endswith(f":\n{address}") and plain.endswith(".")
    assert ("To be replaced with: a large" in plain) == ((language, action) == ("en", "exchange"))
