import pytest

from tests.servers.programs import trickling
from tests.servers.smtp import Received, SmtpServer
from triage.connectors.mail.smtp import Mailer
from triage.errors import PermanentFailure, ServiceDown, ServiceError

RAW = b"Subject: Hello\r\n\r\n.\r\n.A line with a dot first.\r\n"
SHOP, ADA = "support@shop.example.com", "ada@example.com"
SENT = Received(SHOP, [ADA], RAW)

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")


@pytest.fixture
def server():
    with SmtpServer() as smtp:
        yield smtp


def send(settings, recipient=ADA):
    with Mailer(settings) as mailer:
        mailer.send(RAW, SHOP, recipient)


@pytest.mark.parametrize(
    ("security", "password"), [("none", "s3cret"), ("starttls", "s3cret größe"), ("tls", "s3cret")]
)
def test_mail_arrives_unchanged_and_check_sends_none(monkeypatch, security, password):
    monkeypatch.setenv("TRIAGE_SMTP_PASSWORD", password)
    with SmtpServer(security, password) as server:
        Mailer(server.settings()).check()
        send(server.settings())
    assert server.received == [SENT]


def test_a_token_from_a_command():
    with SmtpServer("starttls", "s3cret") as server:
        send(server.settings(token_command="echo s3cret"))
        with pytest.raises(ServiceDown, match="login was refused"):
            send(server.settings(token_command="echo wrong"))
    assert server.received == [SENT]


@pytest.mark.parametrize(
    ("step", "reply", "failure"),
    [
        ("MAIL", "451 Try later", ServiceError),
        ("MAIL", "553 Not your address", ServiceDown),
        ("RCPT", "450 Greylisted", ServiceError),
        ("RCPT", "421 Closing", ServiceError),
        ("RCPT", "550 No such user", PermanentFailure),
        ("RCPT", "530 Log in first", ServiceDown),
        ("RCPT", "553 5.7.1 Sender address rejected: not owned", ServiceDown),
        ("DATA", "452 Disk full", ServiceError),
        ("DATA", "554 Spam", PermanentFailure),
        ("DATA", "552 5.2.2 Mailbox over quota", PermanentFailure),
        ("DATA", "552 5.3.4 Message size limit exceeded", PermanentFailure),
        ("RCPT", "554 5.7.1 Relay access denied", ServiceDown),
        ("DATA", "550 5.4.5 No more today", ServiceDown),
        ("DATA", "554 5.2.252 Not allowed to send as this user", ServiceDown),
        ("DATA", "554 5.2.0 SubmissionQuotaExceeded", ServiceDown),
        ("DATA", "554 Message rejected: Email address is not verified", ServiceDown),
    ],
)
def test_a_refusal_is_sorted_and_spoils_no_later_mail(server, step, reply, failure):
    server.script(step, reply)
    with Mailer(server.settings()) as mailer:
        with pytest.raises(failure, match=f"^SMTP server .*{reply}") as raised:
            mailer.send(RAW, SHOP, "first@example.com")
        mailer.send(RAW, SHOP, ADA)
    assert raised.type is failure
    assert server.received == [SENT]


def test_a_lost_acceptance_is_not_sent_again_here(server):
    server.script("DATA", "drop")
    with pytest.raises(ServiceDown):
        send(server.settings())
    assert server.received == [SENT]


@pytest.mark.parametrize("reply", ["drop", "554 No"])
def test_a_failing_quit_is_no_failure(server, reply):
    server.script("QUIT", reply)
    send(server.settings())
    assert server.received == [SENT]


def test_it_connects_at_first_use_and_again_when_cut_off(server):
    server.stop()
    with Mailer(server.settings()) as mailer:
        with pytest.raises(ServiceDown, match="Connection refused"):
            mailer.send(RAW, SHOP, ADA)
        server.start()
        mailer.send(RAW, SHOP, ADA)
        server.script("RSET", "drop")
        mailer.send(RAW, SHOP, ADA)
    assert server.received == [SENT, SENT]


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_an_unknown_certificate_is_refused(security):
    with SmtpServer(security) as server, pytest.raises(ServiceDown, match="not trusted"):
        send(server.settings(ca_file=None))


def test_there_is_no_falling_back_to_clear_text(server):
    with pytest.raises(ServiceDown, match="STARTTLS"):
        send(server.settings(security="starttls"))
    assert server.received == []


def test_a_password_that_the_server_repeats_is_hidden(monkeypatch):
    monkeypatch.setenv("TRIAGE_SMTP_PASSWORD", "wrong-s3cret")
    with SmtpServer("starttls", "right") as server, pytest.raises(ServiceDown) as failure:
        send(server.settings())
    assert str(failure.value).endswith("the login was refused: 535 5.7.8 Wrong password ***.")


def test_an_address_that_is_not_ascii(server):
    send(server.settings(), "zoë@example.com")
    assert server.received[0].recipients == ["zoë@example.com"]
    with SmtpServer(utf8=False) as old, pytest.raises(PermanentFailure, match="SMTPUTF8"):
        send(old.settings(), "zoë@example.com")


@pytest.mark.parametrize("recipient", ["", "a@example.com\r\nDATA", "a@example.com, b@example.com"])
def test_a_malformed_recipient_gets_nothing(server, recipient):
    with pytest.raises(PermanentFailure):
        send(server.settings(), recipient)
    assert server.received == []


@pytest.mark.parametrize("start", [b"220 ", b"220 Hello\r\n250 "])
def test_a_server_that_never_ends_its_answer(server, start):
    with trickling(start) as port, pytest.raises(ServiceDown, match="did not answer in time"):
        send(server.settings(port=port, timeout=0.1))
