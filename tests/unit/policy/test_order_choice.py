import pytest

from triage.domain.orders import facts
from triage.languages import supported
from triage.languages.cues import pattern
from triage.languages.locales import language_data
from triage.models import Order, Shipment
from triage.policy.order_choice import Clues, choose

AT = "2026-03-20T09:00:00Z"  # a Friday


def order(name, status, day, items, **more):
    placed = f"2026-{day}T10:00:00Z"
    return facts(
        Order(name, "k@example.com", 9000, "USD", status, placed_at=placed, items=items, **more), []
    )


LAMP = order("ORD-1001", "shipped", "03-14", "Desk Lamp; Green Tea")
SOFA = order("ORD-1002", "processing", "03-17", "Sofa; Black Tea")
OLD = order(
    "#W2611340", "shipped", "01-03", "Rug", shipments=(Shipment(shipped_at="2026-01-05T00:00:00Z"),)
)


def chosen(text, intent="order_status", orders=(LAMP, SOFA, OLD), **more):
    texts = [text] if isinstance(text, str) else text
    return choose(intent, Clues(texts, AT, **more), orders)


def ids(pick, key="orders"):
    return sorted(one["id"][-4:] for one in pick[key])


@pytest.mark.parametrize("language", supported())
def test_every_language_has_every_cue(language):
    cues = language_data(language)["cues"]
    assert cues.keys() == language_data("en")["cues"].keys()
    assert not any(pattern(f"<{name}>", language).fullmatch("") for name in cues)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        *[("en", text, "1340") for text in ("#W2611340", "is w2611340 out?", "W 2611340")],
        *[("en", text, "1001") for text in ("order 1001", "ord1001", "Order#1001.", "1001")],
        ("en", "Where are orders 1001 and 1002?", "1001 1002"),
        ("en", "Is 1001 on its way?", "1001"),
        ("en", "Where is my last order?", "1002"),
        ("en", "Please refund the last payment", "1002"),
        ("de", "Bitte erstatten Sie die letzte Abbuchung", "1002"),
        ("en", "where are the lamps", "1001"),
        ("en", "When does the green tea come?", "1001"),
        ("en", "Where are the lamp and the sofa?", "1001 1002"),
        ("en", "Any news of the one from the 14th?", "1001"),
        ("en", "Ordered 3/17, where is it?", "1002"),
        ("en", "I ordered on Saturday. Has it shipped?", "1001"),
        ("en", "Where is my March 14 order? I need it by March 17.", "1001"),
        ("en", "Where are both my orders?", "1001 1002"),
        ("en", "The lamp arrived and I love it. When will the rest of my stuff come?", "1002"),
        ("en", "1001 came today. Where is the other order?", "1002"),
        ("es", "¿Dónde está el pedido del 14 de marzo?", "1001"),
        ("es", "¿Cuándo llegan mis dos pedidos?", "1001 1002"),
        ("de", "Wo bleibt meine Bestellung vom 17.03.?", "1002"),
        ("de", "Wo ist meine letzte Bestellung?", "1002"),
        ("fr", "Où en est ma commande du 14 ?", "1001"),
        ("pt", "Onde está o pedido mais recente?", "1002"),
        ("it", "Dov'è l'ordine del 17 marzo?", "1002"),
        ("nl", "Waar blijft mijn bestelling van 14 maart?", "1001"),
    ],
)
def test_the_order_that_is_awaited(language, text, expected):
    pick = chosen(text, language=language)
    assert (ids(pick), pick["missing"], pick["doubts"]) == (expected.split(), [], [])


@pytest.mark.parametrize(
    "noise",
    [
        "Call 555-1002", "My number is 020 7946 1002", "+49 171 2233 1002", "(415) 555 1002",
        "I live at 1002 Old Mill Road", "Hauptstraße 1002", "Calle de Alcalá, 1002",
        "1002 rue Victor Hugo", "Kerkstraat 5, 1002 AB Amsterdam", "Perth WA 1002", "Apt #1002",
        "Ordered 10/02", "I paid $1002", "card ending in 1002", "Tel. 7788", "since 2019",
    ],
)  # fmt: skip
def test_other_numbers_are_not_orders(noise):
    pick = chosen(f"Please refund the lamp.\n{noise}", "refund_request")
    assert (ids(pick), pick["missing"], pick["doubts"]) == (["1001"], [], [])


@pytest.mark.parametrize(
    ("text", "missing"),
    [("order 10010", "10010"), ("where is W9999999", "W9999999"), ("Bestellnr. 7788", "7788")],
)
def test_an_order_that_is_not_theirs(text, missing):
    pick = chosen(text)
    assert (ids(pick), pick["missing"]) == ([], [missing])


@pytest.mark.parametrize(
    "text",
    [
        "ORD-1002 was great, thanks. But I want a refund for the lamp.",
        "My last order was fine but I want a refund for the lamp",
        "Please refund my first order, not my last order",
        "Refund the lamp, not the green tea",
        "I love the lamp. Sadly it has to go back.",
    ],
)
def test_all_the_clues_count(text):
    pick = chosen(text, "refund_request", (LAMP, SOFA))
    assert (ids(pick), pick["doubts"]) == (["1001"], [])


def test_clues_that_conflict_are_reported():
    assert "ORD-1001" in chosen("Refund the lamp from order 1002", "refund_request")["doubts"][0]
    near = chosen(["Refund the lamp", "Re: order 1002"], "refund_request")
    assert ids(near) == ["1001"] and "ORD-1002" in near["doubts"][0]


def test_with_no_clue_the_thread_and_then_the_open_order_decide():
    assert ids(chosen("Cancel this", "cancel_order", quoted="Thanks for order ORD-1001")) == [
        "1001"
    ]
    assert ids(chosen("Any news?", earlier="ORD-1001")) == ["1001"]
    guess = chosen("Where is it?", orders=(LAMP, OLD))
    assert ids(guess) == ["1001"] and guess["guessed"]
    for unclear in (chosen("Where is it?"), chosen("Where is my tea?")):
        assert (ids(unclear), ids(unclear, "candidates")) == ([], ["1001", "1002"])
    assert ids(chosen("refund please", "refund_request")) == []


@pytest.mark.parametrize(
    ("language", "answer", "expected"),
    [
        ("en", "The second one", "1001"),
        ("en", "the older one please", "1001"),
        ("en", "Both", "1001 1002"),
        ("en", "the one with the sofa", "1002"),
        ("en", "no idea", ""),
        ("es", "El primero", "1002"),
        ("de", "Die vom 14.", "1001"),
        ("fr", "Les deux", "1001 1002"),
        ("pt", "A segunda", "1001"),
        ("it", "Entrambi", "1001 1002"),
        ("nl", "De tweede", "1001"),
    ],
)
def test_an_answer_to_our_list_which_has_the_newest_first(language, answer, expected):
    assert ids(chosen("?", language=language, answers=[answer])) == expected.split()


@pytest.mark.parametrize(("at", "expected"), [("2026-04-10", ["1001"]), ("2026-11-10", [])])
def test_of_old_orders_the_newest_is_likelier_only_for_a_while(at, expected):
    pick = choose("order_status", Clues(["Where is it?"], f"{at}T09:00:00Z"), [LAMP, OLD])
    assert ids(pick) == expected
