"""A real SMTP server (aiosmtpd) on loopback that keeps what it receives."""

import base64
import email
import email.policy
import tempfile
from collections import defaultdict, deque
from dataclasses import dataclass
from email.message import EmailMessage
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import MISSING, AuthResult

from tests.servers import programs
from tests.servers.certificates import server_context, write_certificates
from tests.servers.programs import HOST
from triage.connectors.mail import Smtp

USER = "support@shop.example.com"


@dataclass(frozen=True)
class Received:
    sender: str
    recipients: list[str]
    raw: bytes

    @property
    def message(self) -> EmailMessage:
        return email.message_from_bytes(self.raw, policy=email.policy.default)


class SmtpServer:
    """With a `password`, which also serves as the OAuth2 token, it wants a login."""

    def __init__(self, security="none", password: str | None = None, utf8=True):
        self.security = security
        self.password = password
        self.received: list[Received] = []
        self.env = {"TRIAGE_SMTP_PASSWORD": password} if password else {}
        self._utf8 = utf8
        self._script = defaultdict(deque)
        self._controller = None

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.ca_file, self._key = write_certificates(Path(self._folder.name))
        self.port = programs.free_port()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()

    def start(self) -> None:
        context = server_context(self._key)
        self._controller = Controller(
            self,
            hostname=HOST,
            port=self.port,
            ready_timeout=60,
            server_hostname="mail.test",
            enable_SMTPUTF8=self._utf8,
            ssl_context=context if self.security == "tls" else None,
            tls_context=context if self.security == "starttls" else None,
            auth_require_tls=self.security == "starttls",
            authenticator=self._authenticate,
        )
        self._controller.start()

    def stop(self) -> None:
        if self._controller is not None:
            self._controller.stop()
            self._controller = None

    def script(self, step: str, *replies: str) -> None:
        """The next replies to MAIL, RCPT, DATA, RSET or QUIT, such as "451 Try later".

        "drop" hangs up instead; at DATA it first keeps the message.
        """
        self._script[step].extend(replies)

    def settings(self, **changes) -> Smtp:
        return Smtp(**self._values() | changes)

    @property
    def toml(self) -> str:
        return programs.section("smtp", self._values())

    def _values(self) -> dict:
        return {
            "host": HOST,
            "port": self.port,
            "security": self.security,
            "user": USER if self.password else None,
            "ca_file": None if self.security == "none" else self.ca_file,
        }

    def _scripted(self, step, server):
        reply = self._script[step].popleft() if self._script[step] else MISSING
        if reply == "drop":
            server.transport.abort()
        return reply

    def _authenticate(self, server, session, envelope, mechanism, given):
        if (given.login.decode(), given.password.decode()) == (USER, self.password):
            return AuthResult(success=True)
        # A careless server, so that tests can see that the password goes no further.
        message = f"535 5.7.8 Wrong password {given.password.decode()}"
        return AuthResult(success=False, handled=False, message=message)

    async def auth_XOAUTH2(self, server, arguments):
        expected = f"user={USER}\x01auth=Bearer {self.password}\x01\x01".encode()
        return AuthResult(success=base64.b64decode(arguments[1]) == expected, handled=False)

    async def handle_MAIL(self, server, session, envelope, address, options):
        if self.password and not session.authenticated:
            return "530 5.7.0 Authentication required"
        return self._scripted("MAIL", server)

    async def handle_RCPT(self, server, session, envelope, address, options):
        return self._scripted("RCPT", server)

    async def handle_DATA(self, server, session, envelope):
        if not self._script["DATA"] or self._script["DATA"][0] == "drop":
            self.received.append(Received(envelope.mail_from, envelope.rcpt_tos, envelope.content))
        return self._scripted("DATA", server)

    async def handle_RSET(self, server, session, envelope):
        return self._scripted("RSET", server)

    async def handle_QUIT(self, server, session, envelope):
        return self._scripted("QUIT", server)
