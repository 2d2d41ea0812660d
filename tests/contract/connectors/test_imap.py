import imaplib
import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from imapclient import IMAPClient

from tests.servers.dovecot import PASSWORD, Dovecot
from tests.servers.programs import HOST, free_port, trickling
from triage.connectors.mail import Imap
from triage.connectors.mail.imap import Mailbox, Place
from triage.errors import BadInput, ServiceDown, ServiceError

LONG_AGO = datetime(2019, 5, 1, tzinfo=UTC)


def mail(subject: str, headers: str = "", body: str = "Hello") -> bytes:
    return f"{headers}From: ada@example.com\r\nSubject: {subject}\r\n\r\n{body}\r\n".encode()


class Reader:
    """Keeps its place as text, as the desk does."""

    def __init__(self, settings):
        self.mailbox = Mailbox(settings)
        self.place = None

    def read(self, stop_after=None):
        found = []
        for fetched in self.mailbox.fetch(self.place and Place.load(self.place), 10_000):
            self.place = fetched.place.dump()
            found += filter(None, [fetched.raw or fetched.problem])
            if len(found) == stop_after:
                break
        return found

    def is_idle(self):
        return not list(self.mailbox.fetch(Place.load(self.place), 10_000))


@pytest.fixture(scope="module")
def server():
    with Dovecot() as dovecot:
        yield dovecot


@pytest.fixture
def dovecot(server, monkeypatch):
    server.empty()
    monkeypatch.setenv("TRIAGE_IMAP_PASSWORD", PASSWORD)
    return server


def test_the_first_run_starts_from_now_and_no_flag_changes(dovecot):
    dovecot.deliver(mail("old"))
    reader = Reader(dovecot.settings())
    assert reader.read() == []
    assert reader.is_idle()
    dovecot.deliver(mail("new", body="Grüße"))
    assert reader.read() == [mail("new", body="Grüße")]
    assert reader.is_idle()
    assert dovecot.flags() == ["", ""]


def test_mail_that_a_person_has_read_or_moved_in_is_still_new(dovecot):
    reader = Reader(dovecot.settings())
    reader.read()
    assert reader.is_idle()
    file = dovecot.deliver(mail("read"))
    file.rename(f"{file}S")
    dovecot.deliver(mail("from spam"), LONG_AGO)
    assert sorted(reader.read()) == [mail("from spam"), mail("read")]


@pytest.mark.parametrize(
    ("since", "expected"),
    [("all", "abc"), ("2020-03-02", "c"), ("2020-03-01", "bc"), ("2021-01-01", "")],
)
def test_since_chooses_the_start(dovecot, since, expected):
    dovecot.deliver(mail("a"), LONG_AGO)
    dovecot.deliver(mail("b"), datetime(2020, 3, 1, 23, tzinfo=UTC))
    dovecot.deliver(mail("c"), datetime(2020, 3, 2, tzinfo=UTC))
    reader = Reader(dovecot.settings(since=since))
    assert reader.read() == [mail(subject) for subject in expected]
    assert reader.is_idle()


def test_renumbering_loses_no_new_mail_and_brings_no_old_even_if_interrupted(dovecot):
    dovecot.deliver(mail("years old"), LONG_AGO)
    dovecot.deliver(mail("just before the first run"))
    reader = Reader(dovecot.settings())
    reader.read()
    dovecot.deliver(mail("stored"))
    assert reader.read() == [mail("stored")]
    moved = mail("moved here today", "Received: by mx; Wed, 1 May 2019 10:00:00 +0000\r\n")
    wrong_clock = mail("new", "Date: Wed, 1 May 2019 10:00:00 +0000\r\n")
    dovecot.deliver(moved)
    dovecot.deliver(wrong_clock)
    dovecot.deliver(mail("slow server clock"), datetime.now(UTC) - timedelta(minutes=5))
    dovecot.deliver(mail("also old"), LONG_AGO)
    dovecot.change_uidvalidity()
    found = reader.read(stop_after=1) + reader.read()
    assert found == [mail("stored"), wrong_clock, mail("slow server clock")]
    assert reader.is_idle()


def test_oversized_mail_is_described_and_passed(dovecot):
    big = mail("=?utf-8?q?Gr=C3=B6=C3=9Fe?=", body="x" * 20_000)
    dovecot.deliver(big)
    dovecot.deliver(mail("small"))
    assert Reader(dovecot.settings(since="all")).read() == [
        f'The mail "Größe" from ada@example.com has {len(big):,} bytes, over the limit of 10,000. '
        "Read it in the mailbox.",
        mail("small"),
    ]


def test_mail_removed_during_a_fetch_is_passed(dovecot):
    files = [dovecot.deliver(mail(subject)) for subject in "abc"]
    found = []
    for fetched in Mailbox(dovecot.settings(since="all")).fetch(None, 10_000):
        found += filter(None, [fetched.raw or fetched.problem])
        if fetched.raw == mail("a"):
            files[1].unlink()
    assert found == [mail("a"), mail("c")]


@pytest.mark.parametrize("part", ["RFC822.SIZE", "BODY.PEEK[]"])
@pytest.mark.parametrize("is_refused", [False, True])
def test_withheld_mail_blocks_no_other_and_is_not_lost(dovecot, monkeypatch, part, is_refused):
    """Dovecot can't be made to fail so, and its answers are changed in the client."""
    reader = Reader(dovecot.settings())
    reader.read()
    broken, fetch = Place.load(reader.place).uid + 1, IMAPClient.fetch

    def busy(client, uids, wanted):
        if is_refused and part in wanted and broken in uids:
            raise imaplib.IMAP4.error("NO Some messages could not be fetched")
        found = fetch(client, uids, wanted)
        return {uid: data for uid, data in found.items() if uid != broken or part not in wanted}

    dovecot.deliver(mail("withheld"))
    dovecot.deliver(mail("fine"))
    with monkeypatch.context() as patched:
        patched.setattr(IMAPClient, "fetch", busy)
        assert reader.read(stop_after=1) == [mail("fine")]
        [problem] = reader.read()
    assert "can't be downloaded" in problem
    assert reader.read() == [mail("withheld")]
    assert reader.is_idle()


def test_newly_withheld_mail_fails_the_run_and_is_dropped_if_removed(dovecot, monkeypatch):
    monkeypatch.setattr(IMAPClient, "fetch", lambda *_: {})
    dovecot.deliver(mail("withheld"))
    reader = Reader(dovecot.settings(since="all"))
    with pytest.raises(ServiceError, match="1 mail can't be downloaded"):
        reader.read()
    dovecot.empty()
    assert reader.read() == []
    assert reader.is_idle()


@pytest.mark.parametrize("greeting", [b"", b"* OK Hello\r\n"])
def test_a_server_that_never_ends_its_answer(dovecot, greeting):
    with trickling(greeting + b"* OK ") as port, pytest.raises(ServiceDown, match="answer in"):
        Mailbox(dovecot.settings(port=port, security="none", timeout=0.1)).check()


@pytest.mark.parametrize("security", ["starttls", "none"])
def test_the_plain_port(dovecot, security):
    Mailbox(dovecot.settings(security=security, port=dovecot.plain_port)).check()


def test_a_token_from_a_command(dovecot, monkeypatch):
    monkeypatch.delenv("TRIAGE_IMAP_PASSWORD")
    Mailbox(dovecot.settings(token_command=f"echo {PASSWORD}")).check()


def test_a_password_that_is_not_ascii(tmp_path):
    (tmp_path / "password").write_text('s3cret "größe"\n', encoding="utf-8")
    with Dovecot('s3cret "größe"') as dovecot:
        Mailbox(dovecot.settings(password_file=str(tmp_path / "password"))).check()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"ca_file": None}, "certificate is not trusted"),
        ({"ca_file": "absent.pem"}, "ca_file absent.pem can't be used"),
        ({"user": "other@example.com"}, r"can't log in: \[AUTHENTICATIONFAILED\]"),
        ({"folder": "Absent"}, "can't open the folder Absent"),
        ({"password_env": "TRIAGE_UNSET"}, "no password. Set TRIAGE_UNSET"),
        ({"password_file": "absent"}, "absent can't be read"),
        ({"token_command": "echo s3cret; echo s3cret >&2; exit 3"}, "exited with 3"),
        ({"token_command": "echo Your token is s3cret"}, "printed no token"),
        ({"token_command": "echo wrong-s3cret"}, "can't log in"),
        ({"token_command": "exec sleep 5", "timeout": 0.1}, "did not finish"),
    ],
)
def test_failures_name_their_cause(dovecot, changes, cause):
    settings = dovecot.settings(**changes)
    with pytest.raises(ServiceDown, match=f"^IMAP server {HOST}: .*{cause}") as failure:
        Mailbox(settings).check()
    assert "s3cret" not in f"{failure.value} {settings}"


def test_starttls_is_verified_too(dovecot):
    settings = dovecot.settings(security="starttls", port=dovecot.plain_port, ca_file=None)
    with pytest.raises(ServiceDown, match="not trusted"):
        Mailbox(settings).check()


def test_a_server_that_is_silent_or_gone(dovecot):
    with socket.create_server((HOST, 0)) as silent:
        mailbox = Mailbox(dovecot.settings(port=silent.getsockname()[1], timeout=0.1))
        with pytest.raises(ServiceDown, match="did not answer in time"):
            mailbox.check()
    with pytest.raises(ServiceDown, match="Connection refused"):
        mailbox.check()


def test_the_name_depends_only_on_host_user_and_folder():
    name = Mailbox(Imap(HOST, "Ada")).name
    assert name == Mailbox(Imap(HOST, "ada", free_port(), "starttls", "Inbox")).name
    assert name != Mailbox(Imap(HOST, "ada", folder="Help")).name


def test_since_must_be_a_date():
    with pytest.raises(BadInput, match="since must be a date"):
        Mailbox(Imap(HOST, "ada", since="yesterday"))


def test_importing_the_connectors_loads_no_heavy_library():
    names = "mail.channel", "stripe.billing", "actions.http", "accounts.live", "webhook"
    code = "".join(f"import triage.connectors.{name}\n" for name in names)
    code += "import sys; print({'httpx', 'stripe', 'psycopg', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
