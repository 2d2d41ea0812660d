"""Each kind of mail that broke another helpdesk, from the file to the ticket and the outbox."""

import pytest

from tests.home import MAIL, SHOP


@pytest.fixture
def work(home):
    def batch(case, *settings):
        home.configure(SHOP, *settings)
        [file] = MAIL.glob(f"{case}-*")
        home("batch", file)
        assert home.rows("batch", file) == []
        return home.rows("list")[::-1]

    return batch


def test_an_aliased_charset_is_read_and_waits(work):
    [ticket] = work("01")
    assert "똠얌" in ticket["text"] and "\ufffd" not in ticket["text"]
    assert ticket["status"] == "waiting"


def test_lines_between_quotes_are_kept(work):
    [ticket] = work("03")
    assert (len(list(filter(None, ticket["text"].splitlines()))), ticket["status"]) == (
        3,
        "waiting",
    )


def test_quoted_history_proposes_nothing(work):
    [ticket] = work("03b")
    assert (ticket["text"], ticket["proposal"]) == ("All sorted, thank you.", None)


def test_automatic_mail_is_kept_and_never_answered(home, work):
    *automatic, normal = work("04")
    assert [(t["status"], t["reply"]) for t in automatic] == [("ignored", None)] * 4
    assert normal["status"] != "ignored"
    assert {letter["To"] for letter in home.outbox()} <= {normal["from"]}


def test_a_bad_date_is_a_warning(work):
    _, second, _ = work("05")
    assert second["warnings"] and second["status"] == "waiting"


def test_a_bounce_gets_no_reply_and_a_person_is_told(home):
    home.configure(SHOP)
    told = home("batch", MAIL / "06-bounce-null-sender.eml").err
    assert "could not be delivered" in told and home.outbox() == []


def test_duplicates_without_a_message_id_are_one_ticket(work):
    assert len(work("07")) == 2


def test_references_join_a_ticket_and_a_subject_does_not(work):
    first, other = work("08")
    assert (first["messages"], first["status"], other["messages"]) == (2, "waiting", 1)


def test_a_form_that_is_not_named_waits_and_names_the_setting(home, work):
    [ticket] = work("09")
    assert (ticket["from"], ticket["status"]) == ("hana@example.com", "waiting")
    assert ticket["verified"] is False and "mail.contact_forms" in str(ticket["reasons"])
    assert home.outbox() == []


def test_reply_to_is_the_customer_of_a_named_form(work):
    [ticket] = work("09", '[mail]\ncontact_forms = ["form@shop.example.com"]')
    assert (ticket["from"], ticket["verified"]) == ("hana@example.com", False)


def test_html_is_read_without_its_style_sheet(work):
    [ticket] = work("10")
    assert ticket["text"].split() == ["Has", "order", "2113", "shipped?", "Thanks", "&", "bye"]


def test_ids_keep_their_zeros(work):
    assert [ticket["id"] for ticket in work("12")] == ["0071", "0072"]


def test_a_failed_dmarc_check_waits(work):
    [ticket] = work("13", '[mail]\ntrusted_servers = ["mx.shop.example.com"]')
    assert (ticket["verified"], ticket["status"]) == (False, "waiting")
