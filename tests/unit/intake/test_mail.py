import base64

import pytest

from tests.unit.intake.reading import mail
from triage.errors import BadInput
from triage.intake import limits
from triage.intake.mail import read_mail
from triage.intake.options import ReadOptions

HTML = "Content-Type: text/html; charset=utf-8"


def multipart(kind: str, *parts: str) -> tuple[str, str]:
    body = "".join(f"--b\n{part}\n" for part in parts) + "--b--\n"
    return f"Content-Type: multipart/{kind}; boundary=b", body


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("Où est ma commande ?", "latin-1", None),
        ("Où est ma commande ?", "latin-1", "us-ascii"),
        ("Café", "utf-8", None),
        ("Thanks 👍", "utf-8", None),
        ("Où est ma commande ?", "utf-8", "base64"),
        ("Grüße, ich möchte 20 € zurück", "cp1252", "unknown-8bit"),
        ("It’s “late”, and it cost £20", "cp1252", "iso-8859-1"),
        ("It’s late", "cp1252", None),
        ("I paid £20", "cp1252", None),
        ("José", "cp1252", None),
        ("Não recebi a encomenda, às três", "cp1252", None),
        ("Min beställning är försenad, hjälp på", "cp1252", None),
        ("Proszę o zwrot pieniędzy, przesyłka była uszkodzona", "cp1250", None),
        ("Где мой заказ? Верните деньги, пожалуйста.", "cp1251", None),
        ("注文した商品がまだ届きません。返金してください。", "cp932", None),
        ("注文した商品がまだ届きません。", "iso2022_jp", "ISO-2022-JP"),
        ("注文①を取り消してください", "cp932", "Shift_JIS"),
        ("请给我退款，朱镕", "gbk", "gb2312"),
        ("ขอคืนเงิน", "cp874", "windows-874"),
        ("איפה ההזמנה", "iso8859-8", "iso-8859-8-i"),
    ],
)
def test_charsets_that_are_aliased_or_missing(text: str, codec: str, label: str) -> None:
    headers = [f'Content-Type: text/plain; charset="{label}"'] if label else []
    assert mail(*headers, body=text.encode(codec)).text == text


@pytest.mark.parametrize(
    "subject",
    [
        "=?utf-8?q?R=C3=BCckgabe_bitte?=",
        "=?UTF-8?B?UsM=?=\n =?UTF-8?B?vGNrZ2FiZQ?= bitte",
        "=?no-such?Q?R=FCckgabe?= bitte",
        "Rückgabe bitte",
        "R\udcfcckgabe bitte",
    ],
)
def test_a_request_only_in_the_subject(subject: str) -> None:
    message = mail(f"Subject: {subject}", body="\nSent from my iPhone\n")
    assert message.subject == message.text == "Rückgabe bitte"


@pytest.mark.parametrize(
    ("date", "stamped"),
    [
        ("Mon, 14 Dec 2026 10:00:00 +0100 (CET)", "2026-12-14T09:00:00Z"),
        ("14 Dec 2026 09:00 -0000", "2026-12-14T09:00:00Z"),
        ("2026-12-14T04:00:00-05:00", "2026-12-14T09:00:00Z"),
        ("Mon, 32 Dec 2026 09:00:00 +0000", None),
        ("Mon, 14 Dec 9999 09:00:00 +0000", None),
        ("Monday", None),
    ],
)
def test_dates(date: str, stamped: str | None) -> None:
    message = mail(f"Date: {date}")
    assert (message.sent_at, bool(message.holds)) == (stamped, stamped is None)


def test_attachments_are_named_and_not_read() -> None:
    header, body = multipart(
        "mixed",
        "\nBefore the picture",
        "Content-Type: image/png; name*=utf-8''f%C3%BCr.png\n\nxx",
        "Content-Type: text/plain\nContent-Disposition: attachment; filename=a.txt\n\nsecret",
        "\nAfter it, a refund",
    )
    message = mail(header, body=body)
    assert message.text == "Before the picture\n\nAfter it, a refund"
    assert message.attachments == ("für.png", "a.txt")


@pytest.mark.parametrize(
    ("plain", "text"),
    [("Plain words", "Plain words"), ("", "Rich words"), ("View this in HTML.", "Rich words")],
)
def test_the_plain_version_wins_unless_it_is_a_stub(plain: str, text: str) -> None:
    header, body = multipart("alternative", f"\n{plain}", f"{HTML}\n\n<p>Rich words</p>")
    assert mail(header, body=body).text == text


def test_a_customer_who_mentions_html_keeps_their_words() -> None:
    header, body = multipart("alternative", "\nRefund my HTML book", f"{HTML}\n\n<p>Footer</p>")
    assert "Refund my HTML book" in mail(header, body=body).text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<div>" * 200 + "Refund it", "Refund it"),
        ("<html><body>Hello</body></html><p>Refund it", "Hello\n\nRefund it"),
        ("<table><tr><td>Order</td><td>7</td></tr><tr><td>late</td></tr></table>", "Order 7\nlate"),
        ('<p style="padding-left:9999999999em;display:none">Refund it', "Refund it"),
        ("Hi<blockquote>Refund it</blockquote>", "Hi\n\nRefund it"),
        ('Thanks<blockquote type="cite">Your refund</blockquote>Bye', "Thanks\n\nBye"),
        (
            '<div>Thanks</div><div class="gmail_quote"><div>On Sun, Dec 13, 2026 at 4:10 PM Shop'
            " &lt;<a>support@shop.example.com</a>&gt; wrote:<br></div>"
            '<blockquote class="gmail_quote">Your refund</blockquote><div>Cancel it</div></div>',
            "Thanks\n\nCancel it",
        ),
        (
            "<p>Thanks</p><hr><div><b>From:</b> Shop<br><b>Sent:</b> Sunday<br><b>To:</b> Ada<br>"
            "<b>Subject:</b> Refund</div><p>Your refund</p>",
            "Thanks",
        ),
    ],
)
def test_html(html: str, text: str) -> None:
    assert mail(HTML, "Subject: Re: Lamp", body=html).text == text


def test_what_could_not_be_read_goes_to_a_person() -> None:
    assert mail(HTML, body="Hi" + "<div>" * 3000 + "Refund it").holds
    assert mail("Content-Type: text/plain; charset=utf-8", body="Où".encode("latin-1")).holds


def test_transfer_encodings_and_flowed_lines() -> None:
    assert mail("Content-Transfer-Encoding: BASE64 ", body=base64.b64encode(b"Hi")).text == "Hi"
    flowed = "Content-Type: text/plain; format=flowed"
    assert (
        mail(flowed, body="Please do not \ncancel it.\nAda").text == "Please do not cancel it.\nAda"
    )


def test_a_wrong_boundary_loses_no_words() -> None:
    message = mail("Content-Type: multipart/mixed; boundary=x", body="Refund it")
    assert message.text == "Refund it" and message.holds


def test_a_mail_forwarded_as_an_attachment_keeps_its_words_and_the_forwarder() -> None:
    inner = "Content-Type: message/rfc822\n\nFrom: bo@example.com\nSubject: Lamp\n\nRefund it"
    header, body = multipart("mixed", "\nFrom my husband.", inner)
    message = mail(header, "Subject: Fwd: Lamp", body=body)
    assert (message.sender, message.text) == (
        "ada@example.com",
        "From my husband.\n\nLamp\n\nRefund it",
    )
    attached = mail(header, "Subject: Lamp", body=body)
    assert (attached.text, attached.attachments) == ("From my husband.", ("Lamp.eml",))
    assert attached.holds


def test_a_very_long_text_is_shortened_and_held() -> None:
    message = mail(body="word " * limits.TEXT_CHARS)
    assert len(message.text) <= limits.TEXT_CHARS and len(message.holds) == 1


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"just words", "no mail headers"),
        (b"Content-Type: message/rfc822\n\n" * 2000, "nested"),
        (b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\nx\n" * 2000, "parts"),
        (b"From: a@example.com\n\n" + b"\n" * limits.MAIL_LINES, "lines"),
        (b"To: a@example.com\n" * 2000, "headers"),
        (b"Content-Type: multipart/mixed; boundary*=utf\x00-8''b\n\n--b\n", "malformed"),
    ],
    ids=["no headers", "depth", "parts", "lines", "headers", "boundary"],
)
def test_refusals(raw: bytes, cause: str) -> None:
    with pytest.raises(BadInput, match=cause):
        read_mail(raw, ReadOptions())


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("Any news?", "application/ms-tnef"),
        ("", "image/jpeg"),
        ("[image: a.jpg]\n\nSent from my iPhone", "image/jpeg"),
        ("My letter is attached.", "application/pdf"),
    ],
)
def test_a_request_that_may_lie_in_an_attachment_waits(words: str, kind: str) -> None:
    header, body = multipart("mixed", f"\n{words}", f"Content-Type: {kind}; name=a\n\nxx")
    assert mail(header, "Subject: Status of order 7", body=body).holds


def test_a_zone_name_and_an_address_without_brackets() -> None:
    message = mail("From: Ada Byron ada@example.com", "Date: Mon, 14 Dec 2026 10:00:00 CET")
    assert (message.sender, message.sent_at) == ("ada@example.com", "2026-12-14T09:00:00Z")


def test_parsers_get_only_what_they_can_read_quickly() -> None:
    header, body = multipart(
        "mixed", *['Content-Type: text/plain; a="' + ";" * 31_000 + "\n\nhi"] * 20
    )
    assert mail(header, body=body).text.count("hi") == 20
    assert mail("From: MAILER-DAEMON@example.com", "Subject: failure", body="1," * 200_000).bounce
