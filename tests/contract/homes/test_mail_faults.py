import pytest

from tests.home import SHOP, mail
from tests.servers.dovecot import Dovecot
from tests.servers.endpoint import Endpoint
from tests.servers.smtp import SmtpServer
from triage import clock

KIM = "kim@example.com"
QUESTION = "Has order A-1001 shipped yet?"


@pytest.fixture
def smtp(home):
    home.orders({"order_id": "A-1001", "status": "shipped", "tracking": "TRACK1"})
    with SmtpServer() as server:
        home.configure(SHOP, server.toml)
        yield server


@pytest.fixture
def webhook(home, smtp):
    with Endpoint() as server:
        home.env["TRIAGE_WEBHOOK_URL"] = server.url
        home.configure(SHOP, smtp.toml, "[reminders]")
        yield server


def test_mail_that_a_person_has_dealt_with_is_kept_and_not_answered(home, drain, smtp):
    with Dovecot() as imap:
        home.configure(SHOP, smtp.toml, imap.toml + '\nsince = "all"')
        home.env |= imap.env
        for flag in "RTDS":  # answered, deleted, draft, seen
            file = imap.deliver(mail(QUESTION, Message_ID=f"<{flag}@example.com>"))
            file.rename(f"{file}{flag}")
        home("sync")
    statuses = [ticket["status"] for _, ticket in sorted(drain().items())]
    assert statuses == ["resolved", "ignored", "ignored", "resolved"]
    assert [sent.message["In-Reply-To"] for sent in smtp.received] == ["<S@example.com>"]


def test_a_reply_outlasts_a_refused_account_and_people_are_told_once(home, smtp, webhook):
    smtp.script("DATA", *["550 5.4.5 Daily user sending limit exceeded"] * 3)
    assert home.ask(QUESTION, KIM, "t1", code=1)["status"] == "resolved"
    home.sql("UPDATE outbox SET created_at = ?", clock.from_now(days=-9))
    assert "5.4.5" in home("sync", code=1).err
    home("sync", code=1)
    home("sync")
    [post] = webhook.requests
    assert post.json["text"].startswith("Reply not sent yet:\n- t1\n")
    assert "TRACK1" in smtp.received[0].message.get_content()


def test_a_bounce_with_another_message_id_brings_the_reply_back(home, drain, smtp):
    reply = home.ask(QUESTION, KIM, "t1")["reply"]
    report = mail(
        "Message-ID: <replaced@relay.example.net>",
        "MAILER-DAEMON@relay.example.net",
        "Delivery failed",
        X_Failed_Recipients=KIM,
    )
    home("batch", home.write("bounce.eml", report))
    assert drain()["t1"]["status"] == "waiting"
    again = home.one("resume", "t1", "--approve")
    assert (again["status"], again["reply"]) == ("resolved", reply)
    first, second = (sent.message for sent in smtp.received)
    assert first.get_content() == second.get_content()
    assert first["Message-ID"] != second["Message-ID"]


def test_a_long_reminder_goes_in_posts_that_discord_takes(home, drain, webhook):
    ids = [f"{number}-{'&😀' * 90}" for number in range(5)]
    home("batch", home.tickets(*({"id": it, "from": KIM, "text": "refund please"} for it in ids)))
    drain()
    webhook.script(200, 429)
    home("sync", code=1)
    home("sync")
    first, _, *rest = (request.json["text"] for request in webhook.requests)
    assert all(len(text.encode("utf-16-le")) <= 4000 for text in (first, *rest))
    assert all(text.startswith("New:\n") for text in (first, *rest))
    named = [line[2] for text in (first, *rest) for line in text.split("\n") if line[0] == "-"]
    assert sorted(named) == list("01234")
