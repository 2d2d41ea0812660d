import pytest

from tests.unit.intake.reading import SHOP, mail
from triage.intake.mail import read_mail
from triage.intake.options import ReadOptions

MX = ("mx.shop.example.com",)
RESULTS = "Authentication-Results: mx.shop.example.com"
REPORT = "Content-Type: multipart/report; report-type=delivery-status; boundary=r"
DAEMON = "From: Mail Delivery <MAILER-DAEMON@mx.example.com>"


@pytest.mark.parametrize(
    "header",
    [
        'From: "Lovelace, Ada" <ADA@example.com>',
        "From: Lovelace, Ada <ada@example.com>",
        "From: ada@example.com (Ada)",
        'From: "bo@example.com" <ada@example.com>',
        "From: =?utf-8?q?=3Cbo=40example.com=3E?= <ada@example.com>",
        "Reply-To: bo@example.com",
        "Auto-Submitted: no (really)",
        "X-Auto-Response-Suppress: All",
        "Subject: Out of office chairs?",
    ],
)
def test_a_customers_mail(header: str) -> None:
    message = mail(header)
    assert (message.sender, message.automatic, message.holds) == ("ada@example.com", None, ())


@pytest.mark.parametrize(
    "header",
    [
        "Auto-Submitted: Auto-Replied (vacation); x=1",
        "X-Autoreply: yes",
        "Subject: Automatic reply: Your refund",
        "Return-Path: <>",
        "Precedence: bulk",
        "List-Id: <news.example.org>",
        "From: DoNotReply@example.com",
        "From: orders-noreply@example.com",
        f"From: Shop <{SHOP}>",
        "From: billing@shop.example.com",
    ],
)
def test_a_machines_mail(header: str) -> None:
    message = mail(header, own_addresses=("billing@shop.example.com",))
    assert message.automatic and message.bounce is None


@pytest.mark.parametrize(
    "headers",
    [
        ["Auto-Submitted: auto-generated"],
        ["From: nobody"],
        ["From: ada@example.com, bo@example.com"],
        ["From: no-reply@shop.example.com", "Reply-To: ada@example.com"],
        [f"From: {SHOP}", "Reply-To: ada@example.com"],
    ],
)
def test_doubt_is_held_and_not_discarded(headers: list[str]) -> None:
    message = mail(*headers)
    assert message.holds and message.automatic is None


def test_with_no_shop_address_set_a_mailbox_writing_to_itself_is_the_shop() -> None:
    raw = f"From: {SHOP}\nTo: {SHOP}\n\nWe got your message".encode()
    assert read_mail(raw, ReadOptions()).automatic
    assert mail("To: ada@example.com").automatic is None


def test_mail_through_the_shops_own_group_is_a_customers() -> None:
    group = ("List-Id: <support.shop.example.com>", "Precedence: list")
    assert (mail(*group).automatic, mail(*group).holds) == (None, ())
    rewritten = mail(
        f"From: 'Ada' via Support <{SHOP}>", "X-Original-Sender: ada@example.com", *group
    )
    assert (rewritten.sender, rewritten.automatic) == ("ada@example.com", None)


def test_a_customers_mail_forwarded_by_the_shop_is_held() -> None:
    body = "---------- Forwarded message ---------\nFrom: ada@example.com\n\nRefund it"
    message = mail(f"From: {SHOP}", "Subject: Fwd: Lamp", body=body)
    assert (message.text, message.automatic, bool(message.holds)) == ("Refund it", None, True)


@pytest.mark.parametrize("form", ["no-reply@forms.example.net", SHOP])
def test_a_form_is_never_a_machine_or_the_shop(form: str) -> None:
    headers = (f"From: {form}", "Reply-To: ada@example.com", "Auto-Submitted: auto-generated")
    message = mail(*headers, contact_forms=(form,))
    assert (message.sender, message.verified, message.automatic) == ("ada@example.com", False, None)


@pytest.mark.parametrize(
    ("headers", "verified"),
    [
        ([f"{RESULTS} 1;\n spf=pass; dmarc=pass (p=NONE) header.from=example.com"], True),
        ([f"{RESULTS}; dmarc=pass header.from=example.org"], False),
        ([f"{RESULTS}; dkim=pass header.d=example.com"], None),
        ([f"{RESULTS}; dmarc=fail", f"{RESULTS}; dmarc=pass"], False),
        ([f"{RESULTS}; spf=none", f"{RESULTS}; dmarc=pass"], None),
        (
            [f'{RESULTS}; spf=pass (x; dmarc=pass) smtp.mailfrom="; dmarc=pass "@x; dmarc=fail'],
            False,
        ),
        ([f"{RESULTS}; spf=none", f"{RESULTS}; dmarc=pass", "Received: by mx"], True),
        ([f"{RESULTS}; spf=none", "Received: by mx", f"{RESULTS}; dmarc=pass"], None),
        ([f"{RESULTS}.example.org; dmarc=pass"], None),
    ],
)
def test_authentication_results(headers: list[str], verified: bool | None) -> None:
    message = mail(*headers, trusted_servers=MX)
    assert (message.verified, bool(message.holds)) == (verified, verified is False)


def test_a_delay_notice_is_no_bounce() -> None:
    body = (
        "--r\n\nStill trying.\n--r\nContent-Type: message/delivery-status\n\nReporting-MTA: dns; mx"
        "\n\nFinal-Recipient: rfc822; bo@example.com\nAction: delayed\nStatus: 4.4.1\n\n--r--\n"
    )
    for message in (mail(DAEMON, REPORT, body=body), mail(DAEMON, "Subject: Warning: delayed")):
        assert message.automatic and message.bounce is None


def test_a_bounce_in_prose() -> None:
    body = (
        "Hi. This is the qmail-send program at mx.example.com.\nI'm afraid I wasn't able to deliver"
        " your message.\n\n<bo@example.com>:\nNo mailbox here by that name.\n\n"
        "--- Below this line is a copy of the message.\n\nMessage-ID: <out-1@shop.example.com>\n"
    )
    bounce = mail(DAEMON, "Subject: failure notice", body=body).bounce
    assert bounce and bounce.recipient == "bo@example.com"
    assert bounce.message_id == "<out-1@shop.example.com>"


@pytest.mark.parametrize(
    "sender", ["no-reply@forms.example.net", "mailer@host.example.net", "Ada <x@host.example.net>"]
)
def test_a_form_that_is_not_named_waits_for_the_customer(sender: str) -> None:
    message = mail(f"From: {sender}", "Reply-To: ada@example.com")
    assert (message.sender, message.verified, message.automatic) == ("ada@example.com", False, None)
    assert "mail.contact_forms" in message.holds[0]


def test_a_newsletter_is_no_form_and_no_request() -> None:
    body = "Sale! Free exchanges and refunds. Please click here to cancel your subscription."
    headers = ("From: no-reply@a.example.net", "Reply-To: hello@b.example.org", "Precedence: bulk")
    assert mail(*headers, body=body).automatic


@pytest.mark.parametrize("header", ["List-Id: <x.example.org>", "From: no-reply@example.org"])
@pytest.mark.parametrize("body", ["Please refund the lamp.", "Meine Lampe ist kaputt."])
def test_mail_that_looks_automatic_waits_if_it_holds_a_request(header: str, body: str) -> None:
    message = mail(header, body=body)
    assert message.holds and message.automatic is None


def test_any_group_address_of_the_shop_is_no_mailing_list() -> None:
    assert mail("List-Id: <help.shop.example.com>", "Precedence: list").automatic is None


def test_a_colleagues_forward_waits_and_is_addressed_to_the_customer() -> None:
    body = (
        "FYI\n\nFrom: Ada <ada@example.com>\nSent: Sunday\nTo: Sam\nSubject: Lamp\n\nWhere is it?"
    )
    message = mail("From: sam@shop.example.com", "Subject: FW: Lamp", body=body)
    assert (message.sender, message.verified) == ("ada@example.com", False) and message.holds


@pytest.mark.parametrize(
    ("body", "is_receipt"),
    [
        ("Your request (4411) has been received and is being reviewed.", True),
        ("Wir haben Ihre Anfrage erhalten und melden uns.", True),
        ("We received your email, but the parcel is still not here.", False),
        ("Thanks, we have received the lamp.", False),
    ],
)
def test_another_helpdesks_acknowledgement(body: str, is_receipt: bool) -> None:
    assert bool(mail("X-Auto-Response-Suppress: OOF", body=body).automatic) == is_receipt
    assert (bool(mail(body=body).holds), mail(body=body).automatic) == (is_receipt, None)


def test_reactions() -> None:
    assert mail(body="👍\n\nAda reacted via Gmail").is_reaction
    assert mail(body="[heart] Ada Byron hat auf Ihre Nachricht reagiert:").is_reaction
    assert mail(body="[sad] Ada reacted to your message:").holds
    assert not mail(body="My skin reacted badly to the soap").is_reaction


def test_copies_are_shown_and_a_mere_copy_waits() -> None:
    shared = mail(f"To: {SHOP}, bo@example.com", "Cc: cy@example.com")
    assert not shared.holds and "bo@example.com, cy@example.com" in shared.warnings[0]
    assert "only in Cc" in mail("To: care@courier.example.org", f"Cc: {SHOP}").holds[0]


@pytest.mark.parametrize(("verdict", "verified"), [("pass", True), ("fail", False)])
def test_dmarc_at_microsoft_and_fastmail(verdict: str, verified: bool) -> None:
    dmarc = f"dmarc={verdict} action=none header.from=example.com"
    microsoft = f"Authentication-Results: spf=pass smtp.mailfrom=example.com; {dmarc};compauth=pass"
    assert mail(microsoft, trusted_servers=("outlook.com",)).verified is verified
    assert mail(microsoft, trusted_servers=MX).verified is None
    fastmail = "Authentication-Results: phl-mx-03.messagingengine.com"
    headers = (f"{fastmail}; x-csa=none", f"{fastmail}; arc=none", f"{fastmail}; {dmarc}")
    assert mail(*headers, trusted_servers=("messagingengine.com",)).verified is verified
