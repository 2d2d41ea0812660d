from tests.home import ROOT

PITCH = (
    "Hi, our agency gets shops like yours to the top of Google with premium backlinks. "
    "Reply for a free audit and our price list."
)


def test_a_strangers_pitch_is_ignored_listed_and_never_answered(home):
    ticket = home.ask(PITCH, "sales@agency.example")
    assert (ticket["status"], ticket["intent"]) == ("ignored", "spam")
    assert [row["id"] for row in home.rows("list", "--status", "ignored")] == [ticket["id"]]
    assert home.ask(f"{PITCH} Still keen?", "sales@agency.example")["status"] == "ignored"
    assert home.outbox() == []


def test_a_sender_with_an_order_or_a_ticket_is_never_ignored(home):
    assert home.ask(PITCH, "ada@example.com")["status"] == "waiting"
    home.ask("Do you ship to Canada?", "new@example.com")
    assert home.ask(PITCH, "new@example.com")["status"] == "waiting"


def test_a_risky_ask_is_never_ignored(home):
    text = f"{PITCH} Also, delete all the personal data that you hold about me."
    assert home.ask(text, "sales@agency.example")["status"] == "waiting"


def test_the_sample_day_is_mostly_answered_in_its_own_languages(home):
    tickets = {row["id"]: row for row in home.rows("batch", ROOT / "tickets")}
    answered = [row for row in tickets.values() if row["status"] == "resolved"]
    assert len(answered) >= 11 and len({row["language"] for row in answered}) >= 5
    assert [tickets[f"ticket-{n}"]["status"] for n in (8836, 8839)] == ["waiting", "ignored"]


def test_a_stranger_is_asked_for_an_order_only_if_they_speak_of_one(home):
    nudge = home.ask("Hi, following up. Any news for me?", "sales@agency.example")
    assert nudge["status"] in ("waiting", "ignored") and not nudge["draft"]
    for number, text in enumerate(["Where is my order?", "Wann kommt mein Paket an?"]):
        assert home.ask(text, f"new{number}@example.com")["status"] == "needs_info"
