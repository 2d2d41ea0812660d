"""A read-only session with one IMAP folder."""

import imaplib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from email import message_from_bytes
from email.message import Message
from functools import partial
from typing import Any

from imapclient import IMAPClient

from triage.connectors.credentials import Credentials, silence
from triage.connectors.deadline import cut_off_after, within
from triage.connectors.mail import Imap
from triage.connectors.network import cause, tls_context
from triage.errors import ServiceDown, ServiceError

_HEADERS = "BODY.PEEK[HEADER.FIELDS (RECEIVED MESSAGE-ID DATE FROM SUBJECT)]"
_SUMMARY = ["RFC822.SIZE", "INTERNALDATE", "FLAGS", _HEADERS]
_AT_ONCE = 200
_BYTES_PER_TIMEOUT = 1_000_000  # a download is given longer for each of these

Fetch = dict[int, dict[bytes, Any]]  # by UID


@dataclass(frozen=True)
class Summary:
    uid: int
    size: int
    arrived: datetime | None
    headers: Message
    flags: frozenset[bytes]  # in lower case


class Folder:
    def __init__(self, client: Any, status: dict[bytes, Any], timeout: float) -> None:
        self._client = client
        self._status = status
        self._timeout = timeout
        self.validity = int(status[b"UIDVALIDITY"])

    def last_uid(self) -> int:
        if b"UIDNEXT" in self._status:
            return int(self._status[b"UIDNEXT"]) - 1
        return max(self._search("UID", "*"), default=0)

    def uids_after(self, uid: int, since: date | None = None) -> list[int]:
        found = self._search("UID", f"{uid + 1}:*", *(["SINCE", since] if since else []))
        return [each for each in found if each > uid]  # N:* always matches the last message

    def summaries(self, uids: list[int]) -> Iterator[tuple[int, Summary | None]]:
        """None for a message that was removed meanwhile, or that the server leaves out."""
        for start in range(0, len(uids), _AT_ONCE):
            batch = uids[start : start + _AT_ONCE]
            found = self._fetch(batch, _SUMMARY, size=5_000 * len(batch))
            for uid in batch:
                # One broken message can make the server refuse the whole batch.
                yield uid, _summary(uid, found) or _summary(uid, self._fetch([uid], _SUMMARY))

    def download(self, summary: Summary) -> bytes | None:
        """None if the server, though still there, does not hand it over."""
        found = self._fetch([summary.uid], ["BODY.PEEK[]"], summary.size)
        return found.get(summary.uid, {}).get(b"BODY[]") or None

    def holds(self, uid: int) -> bool:
        with cut_off_after(self._timeout, self._client.socket):
            self._client.noop()  # lets the server tell of removals
        return uid in self._search("UID", str(uid))

    def _fetch(self, uids: list[int], wanted: list[str], size: int = 0) -> Fetch:
        try:
            with cut_off_after(
                self._timeout * (1 + size / _BYTES_PER_TIMEOUT), self._client.socket
            ):
                return dict(self._client.fetch(uids, wanted))
        except imaplib.IMAP4.abort:
            raise
        except imaplib.IMAP4.error:
            return {}

    def _search(self, *criteria: object) -> list[int]:
        if not self._status[b"EXISTS"]:  # some servers call * in an empty folder an error
            return []
        with cut_off_after(self._timeout, self._client.socket):
            return sorted(self._client.search(list(criteria)))


def _summary(uid: int, found: Fetch) -> Summary | None:
    data = found.get(uid, {})
    if data.get(b"RFC822.SIZE") is None:
        return None
    headers = next((value for key, value in data.items() if key.startswith(b"BODY[")), None)
    arrived = data.get(b"INTERNALDATE")
    return Summary(
        uid,
        data[b"RFC822.SIZE"],
        arrived and arrived.astimezone(UTC),
        message_from_bytes(headers or b""),
        frozenset(flag.lower() for flag in data.get(b"FLAGS") or () if isinstance(flag, bytes)),
    )


@contextmanager
def open_folder(
    settings: Imap, service: str, token: Callable[[], str] | None = None
) -> Iterator[Folder]:
    silence("imapclient")
    credentials = Credentials(service)
    secret = credentials.for_mail(settings, token)
    context = None if settings.security == "none" else tls_context(service, settings.ca_file)
    client = None
    step = "can't connect"
    try:
        connect = partial(
            IMAPClient,
            settings.host,
            settings.port,
            ssl=settings.security == "tls",
            ssl_context=context,
            timeout=settings.timeout,
        )
        client = within(service, 3 * settings.timeout, connect)  # connection, TLS and greeting
        client.normalise_times = False
        limited = partial(cut_off_after, settings.timeout, client.socket)
        if settings.security == "starttls":
            with limited():
                client.starttls(context)
        step = "can't log in"
        with limited():
            _log_in(client, settings, secret)
        step = f"can't open the folder {settings.folder}"
        with limited():
            status = client.select_folder(settings.folder, readonly=True)
        folder = Folder(client, status, settings.timeout)
        step = "can't read the mail"
        yield folder
        with suppress(OSError, imaplib.IMAP4.error), limited():
            client.logout()
    except (OSError, imaplib.IMAP4.error, UnicodeError) as error:
        said = re.sub(r"^b(['\"])(.*)\1$", r"\2", cause(error))  # imaplib shows bytes by repr
        raise ServiceDown(f"{service}: {step}: {credentials.clean(said)}.") from None
    except (KeyError, TypeError, ValueError):
        raise ServiceError(f"{service}: {step}: the reply was not understood.") from None
    finally:
        if client is not None:
            with suppress(OSError):
                client.shutdown()


def _log_in(client: Any, settings: Imap, secret: str) -> None:
    if settings.token_command or settings.client_id:
        client.oauth2_login(settings.user, secret)
    elif secret.isascii() and re.fullmatch(r"[\w@.+-]+", settings.user, re.ASCII):
        client.login(settings.user, secret)
    else:  # LOGIN is ASCII only, and imaplib does not quote the name
        client.plain_login(settings.user, secret)
