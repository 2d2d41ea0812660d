import pytest

from tests.home import SHOP, mail
from tests.servers.dovecot import Dovecot
from tests.servers.endpoint import Endpoint, Reply
from tests.servers.smtp import SmtpServer
from tests.servers.stripe import FakeStripe
from triage import clock

KIM = "kim@example.com"


@pytest.fixture(autouse=True)
def shop(home):
    home.orders(
        {"order_id": "A-1001", "payment_id": "pi_1", "status": "pending", "tracking": "TRACK1"}
    )


@pytest.fixture
def smtp(home):
    with SmtpServer() as server:
        home.configure(SHOP, server.toml)
        yield server


@pytest.fixture
def stripe(home, smtp):
    with FakeStripe() as fake:
        fake.add_payment("pi_1", 10000, "usd")
        home.configure(SHOP, smtp.toml, fake.toml)
        home.env |= fake.env
        yield fake


@pytest.fixture
def endpoint(home):
    with Endpoint() as server:
        home.configure(f'[actions]\nkind = "http"\nurl = "{server.url}/actions"')
        home.ask("refund please", KIM, "t1")
        yield server


def test_a_mail_is_fetched_approved_refunded_once_and_answered_in_its_thread(
    home, drain, smtp, stripe
):
    with Dovecot() as imap:
        home.configure(SHOP, smtp.toml, stripe.toml, imap.toml)
        home.env |= imap.env
        imap.deliver(mail("Years old: where is my order?"))
        assert home.rows("sync") == []
        imap.deliver(mail("Please refund my order", Message_ID="<1@example.com>"))
        assert len(home.rows("sync")) == 1
        assert drain()["ticket-1"]["status"] == "waiting"
        assert "has been sent" in home.one("resume", "ticket-1", "--approve")["reply"]
        imap.change_uidvalidity()
        idle = home("sync")
    assert (idle.out, idle.err, len(drain())) == ("", "", 1)
    assert (len(stripe.refunds), stripe.refunded("pi_1"), home.one("actions")["status"]) == (
        1,
        10000,
        "done",
    )
    [letter] = smtp.received
    assert (letter.recipients, letter.message["In-Reply-To"]) == ([KIM], "<1@example.com>")
    stored = b"".join(path.read_bytes() for path in home.path.rglob("*") if path.is_file())
    assert not any(secret.encode() in stored for secret in (imap.env | stripe.env).values())


def test_the_customer_is_told_only_after_confirmation(home, endpoint):
    endpoint.script(503, Reply(drop=True), 429)
    assert home.one("resume", "t1", "--approve", code=1)["status"] == "approved"
    home("sync", code=1)
    home("sync", code=1)
    assert (home.outbox(), home.one("actions")["status"]) == ([], "pending")
    assert "has been sent" in home.one("sync")["reply"]
    keys = {request.headers["Idempotency-Key"] for request in endpoint.requests}
    assert (len(endpoint.requests), keys) == (4, {home.one("actions")["key"]})


def test_a_refusal_releases_the_amount_and_brings_the_ticket_back(home, endpoint):
    endpoint.script(Reply(402, {"error": "card closed"}))
    back = home.one("resume", "t1", "--approve", code=1)
    assert (back["status"], back["decision"], home.outbox()) == ("waiting", None, [])
    assert "card closed" in back["reasons"][0]
    assert home.one("resume", "t1", "--approve")["status"] == "resolved"
    first, second = home.rows("actions")
    assert (first["status"], second["status"]) == ("failed", "done") and first["key"] != second[
        "key"
    ]


@pytest.mark.parametrize(("answer", "letters"), [(200, 1), (400, 0)])
def test_a_follow_up_during_a_pending_action_goes_to_a_person(home, endpoint, answer, letters):
    endpoint.script(500, answer)
    home("resume", "t1", "--approve", code=1)
    home("run", "Where is my order?", "--id", "t1", "--from", KIM, code=None)
    assert (home.one("show", "t1")["status"], len(home.outbox())) == ("waiting", letters)
    assert len(home.rows("actions")) == 1


def test_setting_up_a_provider_or_smtp_replays_nothing(home):
    home.ask("refund please", KIM, "t1")
    home("resume", "t1", "--approve")
    with Endpoint() as endpoint, SmtpServer() as smtp:
        home.configure(SHOP, smtp.toml, f'[actions]\nkind = "http"\nurl = "{endpoint.url}"')
        home("sync")
    assert (endpoint.requests, smtp.received) == ([], [])


def test_what_stripe_cannot_do_is_work_for_a_person(home, stripe):
    home.ask("Please cancel my order", KIM, "t1")
    done = home("resume", "t1", "--approve", "--json")
    assert "A person must cancel order A-1001" in done.err
    assert "cancelled" not in done.rows[0]["reply"] and home.one("actions")["status"] == "recorded"


@pytest.mark.parametrize("amount", ["30", "45"])
def test_a_restored_backup_does_not_pay_twice(home, stripe, smtp, amount):
    home.ask("refund please", KIM, "t1")
    home("backup", home.folder / "copy.db")
    home("resume", "t1", "--approve", "--amount", "30")
    stripe.expire_keys()
    home.env.pop("TRIAGE_DATABASE", None)
    (home.folder / "copy.db").replace(home.path / "triage.db")
    assert "30.00 USD" in home.one("resume", "t1", "--approve", "--amount", amount)["reply"]
    assert (stripe.refunded("pi_1"), home.one("actions")["amount"]) == (3000, "30.00")


def test_a_temporary_mail_failure_is_retried_and_a_permanent_one_needs_a_person(home, smtp):
    smtp.script("RCPT", "451 Later")
    home.ask("Where is my order?", KIM, "t1", code=1)
    home("sync")
    home("sync")
    assert len(smtp.received) == 1
    smtp.script("RCPT", "550 No such user")
    back = home.ask("Where is my order?", KIM, "t2", code=1)
    assert back["status"] == "waiting" and "No such user" in back["reasons"][0]


def test_with_smtp_old_and_addressless_messages_wait(home, drain, smtp):
    old = {"id": "old", "from": KIM, "text": "Where is my order?", "created_at": "2020-01-31"}
    home("batch", home.tickets(old, {"id": "nobody", "text": "Thank you!"}))
    tickets = drain()
    assert (
        "days old" in tickets["old"]["reasons"][0]
        and "no address" in tickets["nobody"]["reasons"][0]
    )
    assert smtp.received == []


def test_one_failing_service_does_not_stop_the_others(home, drain, smtp):
    with Dovecot() as imap:
        home.env |= imap.env
        home.configure(SHOP, smtp.toml, imap.toml, f'[sync]\nfolders = ["{home.folder}/in"]')
        imap.stop()
        home.write("in/1.eml", mail("Where is my order?"))
        [line] = home("sync", code=1).err.splitlines()
    drain()
    assert "IMAP" in line and "TRACK1" in smtp.received[0].message.get_content()


def test_reminders_say_each_thing_once(home, smtp):
    with Endpoint() as webhook:
        home.env["TRIAGE_WEBHOOK_URL"] = f"{webhook.url}/s3cret"
        settings = [SHOP, smtp.toml, '[reminders]\nemail = "lead@example.com"']
        home.configure(*settings)
        home.ask("refund please", KIM, "plain")
        home.ask("Someone hacked my account", KIM, "grave")
        home.sql("UPDATE tickets SET waiting_since = ?", clock.from_now(hours=-2))
        webhook.script(500)
        assert "s3cret" not in home("sync", code=1).err
        home("sync")
        home.configure(*settings, "[policy]\nreview_due_hours = 1")
        home("resume", "grave", "--close")
        home("sync")
        home("sync")
    posts = [request.json["text"] for request in webhook.requests[1:]]
    assert len(posts) == len(smtp.received) == 2
    assert "Urgent:\n- grave" in posts[0] and "New:\n- plain" in posts[0]
    assert "Overdue:\n- plain" in posts[1] and "grave" not in posts[1] and "New" not in posts[1]


def test_a_source_that_is_down_holds_only_the_tickets_that_need_it(home, drain):
    with Endpoint(Reply(503)) as source:
        home.configure(f'[accounts]\nkind = "rest"\norders_url = "{source.url}/?email={{email}}"')
        first = home.ask("Where is my order?", KIM, "t1")
        assert (first["status"], len(source.requests)) == ("waiting", 3)
        assert "could not be fetched" in first["reasons"][0]
        assert home.ask("Thank you!", KIM)["status"] == "resolved"
        source.script(
            503, Reply(200, [{"order_id": "L-1", "email": KIM, "total": "5", "tracking": "LIVE1"}])
        )
        assert "LIVE1" in home.ask("Where is my order?", KIM)["reply"]


def test_after_a_refusal_the_proposal_is_what_was_refused(home, endpoint):
    home.orders({"order_id": "A-1002", "total": "900.00"})
    endpoint.script(422)
    back = home.one("resume", "t1", "--approve", "--order", "1002", "--amount", "5", code=1)
    assert (back["proposal"]["order"], back["proposal"]["amount"]) == ("A-1002", "5.00")
    assert (back["order"]["left"], back["order"]["refunded_here"]) == ("900.00", "0.00")
    home("resume", "t1", "--approve")
    assert [request.json["amount"] for request in endpoint.requests] == ["5.00", "5.00"]


@pytest.mark.parametrize("amount", [[], ["--amount", "30"]])
def test_a_refund_whose_reply_failed_is_told_again_and_not_paid_again(home, smtp, amount):
    home.ask("refund please", KIM, "t1")
    smtp.script("RCPT", "550 No such user")
    back = home.one("resume", "t1", "--approve", *amount, code=1)
    assert (back["status"], back["proposal"]["action"]) == ("waiting", "reply")
    if amount:
        assert "already approved" in home("resume", "t1", "--approve", *amount).err
    home("resume", "t1", "--approve", *amount, "--reply", "Sorry", code=3)
    assert home.one("resume", "t1", "--approve")["status"] == "resolved"
    [sent] = smtp.received
    assert sent.message.get_content().split() == back["reply"].split()
    assert len(home.rows("actions")) == 1


def test_another_ticket_does_not_tell_of_an_unconfirmed_refund(home, endpoint):
    endpoint.script(503)
    home("resume", "t1", "--approve", code=1)
    asked = home.ask("Any news on my refund?", KIM)
    assert (asked["status"], home.outbox()) == ("waiting", [])


def test_an_unusable_outbox_does_not_stop_reminders(home):
    with Endpoint() as webhook:
        home.env["TRIAGE_WEBHOOK_URL"] = webhook.url
        home.configure("[reminders]")
        home.ask("refund please", KIM)
        home.write("home/outbox", "")
        home("run", "Thank you!", code=None)
        assert "outbox" in home("sync", code=1).err
    assert len(webhook.requests) == 1
