"""Which numbers in a request are a procedure's argument."""

import pytest

from tests.unit.policy.test_assess import order
from triage.languages.plan_words import plan_words
from triage.policy.planning.mail import Mail
from triage.policy.planning.procedures import procedure_steps
from triage.settings.procedures import Argument, Procedure


def proposed(request, language="en", rest="", kind="integer"):
    ask = {
        "intent": "extend",
        "kind": "procedure",
        "confidence": 1,
        "start": 0,
        "end": len(request),
    }
    orders = [order() | {"id": "#4471"}]
    mail = Mail(request + rest, 0, [ask], [], plan_words(language), orders, "2026-03-10")
    plan = procedure_steps(mail, {"extend": Procedure((), {"days": Argument(kind, 7)})}, None)
    return plan["steps"][0]["args"]["days"], bool(plan["doubts"])


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", "until 20 January"),
        ("en", "to Jan 20, 2027"),
        ("en", "until the twentieth"),
        ("en", "to 2027-01-20"),
        ("en", "from 5 to 20 January"),
        ("en", "until the end of January"),
        ("en", "on order 512"),
        ("en", "on 4471"),
        ("en", "as we paid $25"),
        ("en", "for 25 euros"),
        ("en", "and ring 0113 496 0000"),
        ("de", "bis zum 20. Januar"),
        ("fr", "jusqu'au 20 février"),
        ("es", "hasta el 20 de enero"),
        ("it", "fino al 20"),
        ("nl", "tot 20 januari"),
        ("pt", "até dia 20"),
    ],
)
def test_a_date_an_order_a_sum_or_a_phone_number_leaves_the_default_with_a_doubt(language, words):
    assert proposed(f"Extend {words}", language) == (7, True)


def test_a_value_beside_such_a_number_is_read():
    assert proposed("Extend by 10 from 3 January") == (10, False)
    assert proposed("Extend it in January 10 days") == (10, False)
    assert proposed("Extend order 512 by two weeks") == (14, False)
    assert proposed("Extend it by $25", kind="number") == (25, False)


def test_outside_the_request_only_a_date_gives_a_doubt():
    assert proposed("Extend it.", rest=" Kim, 0113 496 0000") == (7, False)
    assert proposed("Extend it.", rest=" We need it until 20 January.") == (7, True)
