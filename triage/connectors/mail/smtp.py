"""Sends mail that is already composed."""

import base64
import re
import smtplib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Self

from triage.connectors.credentials import Credentials, sasl_plain, sasl_xoauth2
from triage.connectors.deadline import cut_off_after
from triage.connectors.mail import Smtp
from triage.connectors.network import cause, tls_context
from triage.errors import PermanentFailure, ServiceDown, ServiceError

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_CLOSING = 421
_LOGIN_NEEDED = 530
# Servers often keep their verdict on the sending account until they have the recipient or the
# message. The codes are for a bad sender (5.1.7, 5.1.8), Gmail's limit, and Microsoft's rules.
_ABOUT_THE_ACCOUNT = re.compile(
    rb"\b5\.(1\.([78]|90)|4\.5|2\.25[2-5]|7\.(57|60|23[236]|50[1-3]|70[58]|750))\b"
    rb"|sender (address|identity)|SendAsDenied|OutboundSpam|unusual sending|too many messages"
    rb"|\b(sending|submission|daily|hourly|rate|relay).{0,20}(limit|quota)"
    rb"|(address|domain) is not verified|sending (is )?(paused|suspended|disabled)"
    rb"|relay(ing)? (access )?(denied|not permitted)|authentication (is )?required",
    re.IGNORECASE,
)


class _Smtp(smtplib.SMTP):
    """The timeout is for a whole reply, however it trickles in."""

    def getreply(self) -> tuple[int, bytes]:
        with cut_off_after(self.timeout, lambda: self.sock):
            return super().getreply()


class _SmtpOverTls(_Smtp, smtplib.SMTP_SSL):
    pass


class Mailer:
    """Connects at first use, and keeps the connection until the `with` block ends."""

    def __init__(self, settings: Smtp, token: Callable[[], str] | None = None) -> None:
        self._settings, self._token = settings, token
        self._service = f"SMTP server {settings.host}"
        self._credentials = Credentials(self._service)
        self._smtp: smtplib.SMTP | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(self, raw: bytes, sender: str, recipient: str) -> None:
        if not _is_plain(sender):
            raise ServiceDown(f"{self._service}: {sender!r} can't be a sender's address.")
        if not recipient or not _is_plain(recipient):
            raise PermanentFailure(f"{self._service}: {recipient!r} is not an address.")
        with self._failures():
            smtp = self._ready()
            options = self._options(smtp, raw, sender, recipient)
            self._expect("the sender", smtp.mail(sender, options), ServiceDown)
            self._expect("the recipient", smtp.rcpt(recipient), PermanentFailure)
            try:
                reply = smtp.data(raw)
            except smtplib.SMTPDataError as error:
                reply = error.smtp_code, _as_bytes(error.smtp_error)
            self._expect("the message", reply, PermanentFailure)

    def check(self) -> None:
        with self, self._failures():
            self._ready()

    def close(self) -> None:
        if self._smtp is not None:
            with suppress(OSError):  # what was accepted stays accepted
                self._smtp.quit()
        self._hang_up()

    def _ready(self) -> smtplib.SMTP:
        """A connection with no message under way. Servers close used ones when they like."""
        if self._smtp is not None:
            with suppress(OSError):
                if self._smtp.rset()[0] == 250:
                    return self._smtp
            self._hang_up()
        settings = self._settings
        secret = self._credentials.for_mail(settings, self._token) if settings.user else None
        address = settings.host, settings.port or _PORTS[settings.security]
        if settings.security == "tls":
            context = tls_context(self._service, settings.ca_file)
            self._smtp = _SmtpOverTls(*address, timeout=settings.timeout, context=context)
        else:
            self._smtp = _Smtp(*address, timeout=settings.timeout)
        if settings.security == "starttls":
            self._smtp.starttls(context=tls_context(self._service, settings.ca_file))
        self._smtp.ehlo_or_helo_if_needed()
        if settings.user and secret:
            self._log_in(self._smtp, settings.user, secret)
        return self._smtp

    def _log_in(self, smtp: smtplib.SMTP, user: str, secret: str) -> None:
        if self._settings.token_command or self._token:
            method, proof = "XOAUTH2", sasl_xoauth2(user, secret)
        elif not (user + secret).isascii():  # smtplib's own login is ASCII only
            method, proof = "PLAIN", sasl_plain(user, secret)
        else:
            smtp.login(user, secret)
            return
        code, text = smtp.docmd("AUTH", f"{method} {base64.b64encode(proof.encode()).decode()}")
        if code == 334:  # a refused token: the reason follows an empty line
            code, text = smtp.docmd("")
        if code != 235:
            raise smtplib.SMTPAuthenticationError(code, text)

    def _options(self, smtp: smtplib.SMTP, raw: bytes, sender: str, recipient: str) -> list[str]:
        if raw.isascii() and (sender + recipient).isascii():
            return []
        if not smtp.has_extn("smtputf8"):
            failure = PermanentFailure if sender.isascii() else ServiceDown
            raise failure(f"{self._service}: it takes only ASCII addresses (no SMTPUTF8).")
        return ["SMTPUTF8", "BODY=8BITMIME"]

    def _expect(self, what: str, reply: tuple[int, bytes], refusal: type[ServiceError]) -> None:
        code, text = reply
        if 200 <= code < 300:
            return
        said = f"{code} {self._credentials.clean(text)}"
        if 400 <= code < 500:
            if code == _CLOSING:
                self._hang_up()
            raise ServiceError(f"{self._service}: it put off {what}: {said}.")
        if not 500 <= code < 600 or code == _LOGIN_NEEDED or _ABOUT_THE_ACCOUNT.search(text):
            refusal = ServiceDown
        raise refusal(f"{self._service}: it refused {what}: {said}.")

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except ServiceDown:
            self._hang_up()
            raise
        except (OSError, UnicodeError) as error:  # smtplib's own errors are OSErrors
            self._hang_up()
            said = cause(error)
            if isinstance(error, smtplib.SMTPResponseException):
                said = f"{error.smtp_code} {_as_bytes(error.smtp_error).decode(errors='replace')}"
            if isinstance(error, smtplib.SMTPAuthenticationError):
                said = f"the login was refused: {said}"
            raise ServiceDown(f"{self._service}: {self._credentials.clean(said)}.") from None
        except KeyboardInterrupt:
            self._hang_up()  # a QUIT in mid-message would be taken as part of it
            raise

    def _hang_up(self) -> None:
        if self._smtp is not None:
            self._smtp.close()
            self._smtp = None


def _is_plain(address: str) -> bool:
    """smtplib would quietly send anything else to what it makes of it."""
    return address.isprintable() and smtplib.quoteaddr(address) == f"<{address}>"


def _as_bytes(text: bytes | str) -> bytes:
    return text.encode() if isinstance(text, str) else text
