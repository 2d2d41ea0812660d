import pytest

from triage.intake.quotes import own_words

GMAIL = "On Sun, 13 Dec 2026 at 16:10, Shop <support@shop.example.com> wrote:"
OUTLOOK = "From: Shop <s@example.com>\nSent: Sunday, 13 December\nTo: Ada\nSubject: Your refund\n"
HISTORIES = [
    f"{GMAIL}\n> Your refund\n>\n>> Refund it",
    "On Sun, 13 Dec 2026 at 16:10, Shop <\nsupport@shop.example.com> wrote:\n\n> Your refund",
    "> On 13 Dec 2026, at 16:10, Shop <s@example.com> wrote:\n> \n> Your refund",
    "On 12/13/26 4:10 PM, Shop wrote:\n> Your refund",
    "Am 13.12.2026 um 16:10 schrieb Shop <s@example.com>:\n> Your refund",
    "Le dim. 13 déc. 2026 à 16:10, Shop <s@example.com> a écrit :\n> Your refund",
    f"{GMAIL}\n\nYour refund",
    "W dniu 2026-12-13 16:10, Shop pisze:\n> Your refund",
    f"________________________________\n{OUTLOOK}\nYour refund",
    f"-----Original Message-----\n{OUTLOOK}\nYour refund",
    "Von: Shop\nGesendet: Sonntag\nAn: Ada\nBetreff: Refund\n\nYour refund",
    "From: Shop\nSent: Sunday\nTo: Ada; Bo\n<b@example.com>\nSubject: X\n\nYour refund",
]


@pytest.mark.parametrize("history", HISTORIES)
def test_history_is_cut_even_in_a_table(history: str) -> None:
    words = own_words(f"All sorted.\n\n{history}", "")
    assert (words.text, words.holds) == ("All sorted.", ())


@pytest.mark.parametrize(
    "text",
    [
        "Hello\n> 3 weeks and no parcel, refund it",
        "Thanks\n--\nAda\n\nPS: cancel the other one",
        "Hello\nOn Monday at 10:30 you wrote:\nit has shipped. It has not.",
        "Hello\nOn 3 May 2026 the courier wrote:\nleft at door. Refund it.",
        "New enquiry\nFrom: Ada\nDate: today\nSubject: Lamp\n\nRefund it",
        "Thanks\n\nSent from my iPhone\n\nAnd refund it",
    ],
)
def test_what_only_resembles_history_stays(text: str) -> None:
    assert own_words(text, "Lamp", is_mail=True).text == text


@pytest.mark.parametrize("line", [">From now on, cancel it", ">:( refund it"])
def test_a_line_that_only_looks_quoted_stays_in_a_reply(line: str) -> None:
    assert own_words(f"Hi\n{line}", "Re: Lamp", is_mail=True).text == f"Hi\n{line}"


def test_a_line_above_a_wrapped_attribution_stays() -> None:
    text = f"On second thought, refund it\n{GMAIL}\n> Keep it?"
    assert own_words(text, "").text == "On second thought, refund it"


@pytest.mark.parametrize("above", ["", "Hi Sam,\n", "See my answers below.\n"])
def test_words_inside_unmarked_history_are_kept_and_held(above: str) -> None:
    words = own_words(f"{above}{OUTLOOK}\nAnother one?\nNo, refund it.", "RE: Lamp", is_mail=True)
    assert words.text.endswith("No, refund it.") and words.holds


def test_a_reply_of_nothing_but_quotes_is_held() -> None:
    words = own_words(f"{GMAIL}\n> Another one?", "Re: Lamp", is_mail=True)
    assert words.text == "Re: Lamp" and words.holds


@pytest.mark.parametrize(
    ("subject", "forward"),
    [
        ("Lamp", "---------- Forwarded message ---------\nFrom: Bo\nSubject: Lamp\nTo: Ada\n\n"),
        ("Fwd: Lamp", "Begin forwarded message:\n\n> From: Bo\n> Subject: Lamp\n> \n> "),
        ("FW: Lamp", "From: Bo\nSent: Sunday\nTo: Ada\nSubject: Lamp\n\n"),
    ],
)
def test_forwarded_words_are_kept(subject: str, forward: str) -> None:
    words = own_words(f"From my husband.\n\n{forward}Refund it", subject, is_mail=True)
    assert (words.text, words.forwarded) == ("From my husband.\n\nLamp\n\nRefund it", True)


@pytest.mark.parametrize("unit", [" ", ">", "On 1:11 ", "-", "_", "From:", "On 1\n", "\n", "> "])
def test_long_repetitive_text_finishes(unit: str) -> None:
    assert own_words("Refund it\nx" + unit * 30_000 + "x", "Re: x").text.startswith("Refund it")
    forward = f"Refund it\nBegin forwarded message:\n{unit * 30_000}x"
    assert own_words(forward, "Fwd: x").text.startswith("Refund it")
