"""What is the customer's, and what their mail program, firm or form added."""

import pytest

from tests.unit.intake.reading import SHOP, mail
from triage.intake.echoes import against_sent

ASK = "Has the kettle left yet?"
OURS = "We can refund the kettle if you prefer."
REPLY = ("Subject: Re: Kettle", "In-Reply-To: <1@shop.example.com>")
OUTLOOK = f"From: Shop <{SHOP}>\nSent: 3 May 2026 10:00\nTo: Ada\nSubject: Kettle\n\n"


@pytest.mark.parametrize("mark", ["", "> "])
@pytest.mark.parametrize(
    "introduction",
    [
        f"Shop <{SHOP}> schrieb am So., 3. Mai 2026,\n10:00:",
        f"Shop <{SHOP}> wrote:",
        f"On Sun, 03 May 2026 10:00:00 +0000 Shop <{SHOP}> wrote",
        f"---- On Sun, 03 May 2026 10:00:00 +0000 Shop <{SHOP}> wrote ----",
        f'03.05.2026, 10:00, "Shop" <{SHOP}>:',
        f"вс, 3 мая 2026 г. в 10:00, Shop <{SHOP}>:",
        f"su 3. toukok. 2026 klo 10.00 Shop ({SHOP}) kirjoitti:",
        f"2026年5月3日(日) 10:00 Shop <{SHOP}>:",
        f"\u202bבתאריך יום א׳, 3 במאי 2026 ב-10:00 מאת Shop\u200f <\u202a{SHOP}\u202c>:\u202c",
        f"Le dimanche 3 mai 2026 à 10:00:00 UTC+2, Shop <{SHOP}> a écrit :",
        f"Il giorno dom 3 mag 2026 alle ore 10:00 Shop <\n{SHOP}> ha scritto:",
        f"Στις Κυρ 3 Μαΐ 2026, 10:00 ο χρήστης Shop <{SHOP}> έγραψε:",
        f"On Mon, May 4, 2026 at 10:00 AM The tea and cup shop <{SHOP}> wrote:",
        "On May 3, 2026 you wrote:",
        "*-------- Original Message --------*",
        f"--- Iepriekšējā vēstule ---\nNo: Shop <{SHOP}>\nDatums: 03.05.2026\nTēma: Kettle",
        f"发件人: Shop <{SHOP}>\n发送时间: 2026年5月3日 10:00\n收件人: Ada\n主题: Kettle",
        f"*From:* Shop <{SHOP}>\n\n*Sent:* Sunday\n\n*To:* Ada\n\n*Subject:* Kettle",
    ],
)
def test_history_is_known_by_its_shape(introduction, mark):
    message = mail(*REPLY, body=f"{ASK}\n\n{introduction}\n\n{mark}{OURS}")
    assert (message.text, message.holds) == (ASK, ())


@pytest.mark.parametrize(
    "line",
    [
        "Cancel it, as Sam wrote:",
        f"On 3 May 2026 at 10:00 I wrote to {SHOP}:",
        "This is what the courier left on 3 May 2026:",
        "--- Order details ---",
    ],
)
def test_a_customers_own_introduction_stays(line):
    assert line in mail(*REPLY, body=f"Hello\n\n{line}\n> Quoted").text
    assert "Left at door" in mail(*REPLY, body=f"Hello\n\n{line}\nLeft at door").text


@pytest.mark.parametrize("typed", [" No, thanks.", " REFUND IT NOW", "\n\nI want it sent to work."])
def test_words_typed_into_the_history_wait(typed):
    for history in (OUTLOOK, f"Shop <{SHOP}> wrote:\n> "):
        message = mail(*REPLY, body=f"Thanks.\n\n{history}Shall we keep it?{typed}")
        assert typed.strip() in message.text
        assert message.holds or history != OUTLOOK


def test_the_customers_own_earlier_mail_is_no_answer_typed_in():
    body = f"{ASK}\n\n{OUTLOOK}{OURS}\n\nAda <ada@example.com> wrote:\n> I want my money back"
    assert (mail(*REPLY, body=body).text, mail(*REPLY, body=body).holds) == (ASK, ())


def test_a_reply_is_compared_with_what_was_sent():
    sent = f"Hello Ada,\n\n{OURS}\n\nThe Shop"
    plain = against_sent(mail(*REPLY, body=f"{ASK}\n\n{OUTLOOK}{sent}"), sent)
    assert (plain.text, plain.holds) == (ASK, ())
    typed = against_sent(mail(*REPLY, body=f"Thanks\n\n{OUTLOOK}{sent}\nKyllä kiitos"), sent)
    assert typed.text == "Thanks\n\nKyllä kiitos" and typed.holds
    assert against_sent(mail(*REPLY, body=f"{ASK}\n\n{OURS}"), sent).text == ASK


@pytest.mark.parametrize(
    ("added", "left"),
    [
        (
            "Best regards,\nAda Byron\nFraud Analyst | Byron Ltd\nTel 555 0100",
            "Best regards,\nAda Byron",
        ),
        ("-- \nAda Byron\n12 Mill Lane, Leeds\nwww.example.com", "--\nAda Byron"),
        ("Z poważaniem,\nAda Byron\nRadca Prawny\n+48 555 010 010", "Z poważaniem,\nAda Byron"),
        ("Ada\nThis email is confidential. If received in error, notify the sender.", "Ada"),
        ("Diese E-Mail ist vertraulich. Das unbefugte Kopieren ist nicht gestattet.", ""),
        ("Byron Ltd is registered in England, company no. 1234567.", ""),
        ("Thanks,\nAda\nHead Buyer\n\nPS: Cancel The Mug", "Thanks,\nAda\n\nPS: Cancel The Mug"),
    ],
)
def test_signatures_and_footers_are_left_out(added, left):
    message = mail(body=f"{ASK}\n\n{added}")
    assert message.text == f"{ASK}\n\n{left}".strip() and message.untrimmed


@pytest.mark.parametrize(
    "banner",
    [
        "[EXTERNAL EMAIL] Do not click links unless you trust the sender.\n",
        "ACHTUNG: Diese E-Mail stammt von einem externen Absender. Keine Links anklicken.\n\n",
        "You don't often get email from ada@example.com. Learn why this is important\n\n",
    ],
)
def test_a_banner_is_left_out(banner):
    assert mail(body=banner + ASK).text == ASK


@pytest.mark.parametrize(
    "text",
    [
        "Send it to my new address.\n\nThanks,\nAda Byron\n12 Mill Lane\nLeeds LS1 1AA",
        "Where is it?\n\nRegards,\nAda\n\nAlso the lid came cracked",
        "Where is it?\n\n--\nAda\nOrder 1001\nRefund Please\nCANCEL THE REST",
        "Wo bleibt es?\n\nViele Grüße\nAda\nAnsonsten Bestellung stornieren",
        "Hello\n\nConfidential email: my card was charged by mistake, unauthorised.",
        "Hello\n\nThere was an unauthorised payment, made in error, says your email.",
        "The link in your email about the external drive is broken.\n\nAda",
    ],
)
def test_a_request_is_never_taken_for_boilerplate(text):
    assert mail(body=text).text == text


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (f"New message.\n\nCountry Code:\nGB\n\nName:\nAda\n\nPhone:\n\nBody:\n{ASK}", ASK),
        (f"Name: Ada\nOrder number: 7\nMessage: {ASK}\nPhone: 555", f"Order number: 7\n{ASK}"),
        (f"Message Details:\nName: Ada\nMessage: {ASK}\n\nSubmitted 9:05 AM - 3 May 2026", ASK),
        (f"*Nachricht:* {ASK}\n*E-Mail:* ada@example.com", ASK),
    ],
)
def test_a_forms_labels_are_not_the_customers_words(body, text):
    form = "mailer@forms.example.net"
    headers = (f"From: {form}", "Reply-To: ada@example.com", "Subject: New submission")
    message = mail(*headers, body=body, contact_forms=(form,))
    assert (message.text, message.subject, message.holds) == (text, "", ())
