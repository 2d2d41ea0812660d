"""A read-only session with one IMAP folder."""

import imaplib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from email import message_from_bytes
from email.message import Message
from typing import Any

from imapclient import IMAPClient

from triage.connectors.credentials import Credentials, silence
from triage.connectors.mail import Imap
from triage.connectors.network import cause, tls_context
from triage.errors import ServiceDown, ServiceError

_HEADERS = "BODY.PEEK[HEADER.FIELDS (RECEIVED MESSAGE-ID DATE FROM SUBJECT)]"
_AT_ONCE = 200


@dataclass(frozen=True)
class Summary:
    uid: int
    size: int
    arrived: datetime | None
    headers: Message


class Folder:
    def __init__(self, client: Any, status: dict[bytes, Any]) -> None:
        self._client = client
        self._status = status
        self.validity = int(status[b"UIDVALIDITY"])

    def last_uid(self) -> int:
        if b"UIDNEXT" in self._status:
            return int(self._status[b"UIDNEXT"]) - 1
        return max(self._search("UID", "*"), default=0)

    def uids_after(self, uid: int, since: date | None = None) -> list[int]:
        found = self._search("UID", f"{uid + 1}:*", *(["SINCE", since] if since else []))
        return [each for each in found if each > uid]  # N:* always matches the last message

    def summaries(self, uids: list[int]) -> Iterator[Summary]:
        """Leaves out messages that were removed meanwhile."""
        for start in range(0, len(uids), _AT_ONCE):
            wanted = ["RFC822.SIZE", "INTERNALDATE", _HEADERS]
            for uid, data in sorted(
                self._client.fetch(uids[start : start + _AT_ONCE], wanted).items()
            ):
                headers = next((v for k, v in data.items() if k.startswith(b"BODY[")), None)
                arrived = data.get(b"INTERNALDATE")
                yield Summary(
                    uid,
                    data[b"RFC822.SIZE"],
                    arrived and arrived.astimezone(UTC),
                    message_from_bytes(headers or b""),
                )

    def download(self, uid: int) -> bytes | None:
        """None if the server, though still there, does not hand it over."""
        try:
            raw: bytes | None = (
                self._client.fetch([uid], ["BODY.PEEK[]"]).get(uid, {}).get(b"BODY[]")
            )
        except imaplib.IMAP4.abort:
            raise
        except imaplib.IMAP4.error:
            return None
        return raw

    def holds(self, uid: int) -> bool:
        self._client.noop()  # lets the server tell of removals
        return uid in self._search("UID", str(uid))

    def _search(self, *criteria: object) -> list[int]:
        # Some servers call * in an empty folder an error.
        return sorted(self._client.search(list(criteria))) if self._status[b"EXISTS"] else []


@contextmanager
def open_folder(settings: Imap, service: str) -> Iterator[Folder]:
    silence("imapclient")
    credentials = Credentials(service)
    secret = credentials.for_mail(settings)
    context = None if settings.security == "none" else tls_context(service, settings.ca_file)
    client = None
    step = "can't connect"
    try:
        client = IMAPClient(
            settings.host,
            settings.port,
            ssl=settings.security == "tls",
            ssl_context=context,
            timeout=settings.timeout,
        )
        client.normalise_times = False
        if settings.security == "starttls":
            client.starttls(context)
        step = "can't log in"
        if settings.token_command:
            client.oauth2_login(settings.user, secret)
        elif secret.isascii() and re.fullmatch(r"[\w@.+-]+", settings.user, re.ASCII):
            client.login(settings.user, secret)
        else:  # LOGIN is ASCII only, and imaplib does not quote the name
            client.plain_login(settings.user, secret)
        step = f"can't open the folder {settings.folder}"
        folder = Folder(client, client.select_folder(settings.folder, readonly=True))
        step = "can't read the mail"
        yield folder
        with suppress(OSError, imaplib.IMAP4.error):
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
