"""The mails in tests/data/mail, each of a kind that broke another helpdesk."""

from pathlib import Path

import pytest

from tests.unit.intake.reading import messages, texts
from triage.models import Bounce
from triage.settings import Mail

CASES = Path(__file__).parents[2] / "data" / "mail"


@pytest.fixture(autouse=True)
def _checked_out_long_ago(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("triage.intake.limits.QUIET_SECONDS", 0)


def case(number: str) -> Path:
    return next(CASES.glob(f"{number}-*"))


@pytest.mark.parametrize(
    ("number", "text"),
    [
        ("01", "주문 2101 환불해 주세요. 똠얌 소스 병이 깨져서 왔습니다."),
        (
            "03",
            "My answers are below.\n\nThe glass shade is split.\n\nNo, please refund order 2103.",
        ),
        ("03b", "All sorted, thank you."),
        ("10", "Has order 2113 shipped?\n\nThanks & bye"),
    ],
)
def test_the_text_is_the_customers_words(number: str, text: str) -> None:
    [message] = messages(case(number))
    assert (message.text, message.holds, message.ticket_id) == (text, (), None)
    assert message.raw == case(number).read_bytes()


def test_machines_mail_is_told_from_a_customers() -> None:
    assert [bool(it.automatic) for it in messages(case("04"))] == [True, True, True, True, False]


def test_a_bad_date_holds_only_its_own_mail() -> None:
    first, second, third = messages(case("05"))
    assert first.sent_at == third.sent_at == "2026-12-14T09:00:00Z"
    assert not first.holds and not third.holds
    assert second.sent_at is None and second.holds and "Montag" in second.warnings[0]


def test_a_bounce_names_the_reply_that_failed() -> None:
    [message] = messages(case("06"))
    reason = "5.1.1 The mailbox gone@example.com does not exist."
    assert message.bounce == Bounce("<out-2109@shop.example.com>", "gone@example.com", reason)
    assert message.automatic and not message.attachments


def test_two_deliveries_of_one_mail_look_the_same() -> None:
    keys = [
        (it.sender, it.subject, it.text, it.message_id, it.sent_at) for it in messages(case("07"))
    ]
    assert keys[0] == keys[1] != keys[2]


def test_references_end_with_the_parent() -> None:
    threads = [message.references for message in messages(case("08"))]
    assert threads == [(), ("<c08a@example.com>", "<never-seen@shop.example.com>"), ()]


def test_a_form_waits_until_it_is_named() -> None:
    [named] = messages(case("09"), mail=Mail(contact_forms=("Form@shop.example.com",)))
    assert (named.sender, named.verified, named.holds) == ("hana@example.com", False, ())
    [other] = messages(case("09"))
    assert (other.sender, other.verified) == ("hana@example.com", False)
    assert "contact_forms" in other.holds[0]


def test_a_csv_with_a_bom_keeps_zeros_breaks_and_quotes() -> None:
    assert [message.ticket_id for message in messages(case("12"))] == ["0071", "0072"]
    assert texts(case("12")) == [
        'Two things:\nthe "large" mug is chipped, so please refund order 2115',
        "Où est ma commande 2116 ?",
    ]


def test_a_dmarc_failure_counts_only_from_a_trusted_server() -> None:
    [trusted] = messages(case("13"), mail=Mail(trusted_servers=("mx.shop.example.com",)))
    assert trusted.verified is False and "DMARC" in trusted.holds[0]
    [untrusted] = messages(case("13"))
    assert (untrusted.verified, untrusted.holds) == (None, ())
