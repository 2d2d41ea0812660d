"""Finds the mail that is new since a place in a folder. It changes nothing there."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from email.utils import parsedate_to_datetime

from triage import clock
from triage.connectors.mail import Imap
from triage.connectors.mail.imap_session import Folder, Summary, open_folder
from triage.errors import BadInput, ServiceError
from triage.text import counted, one_line

_CLOCK_SKEW = timedelta(minutes=15)  # between the server and us
_DAY = timedelta(days=1)
_MOST_SKIPPED = 200


@dataclass(frozen=True)
class Place:
    """How far a folder was read, and how to tell old mail from new if it is renumbered."""

    validity: int
    uid: int
    start: str | None = None  # mail that arrived earlier is old; None: no mail is
    skipped: tuple[str, ...] = ()  # fingerprints of old mail that arrived after `start`
    backlog: int = 0  # up to this UID, old and new mail are mixed
    missed: tuple[int, ...] = ()  # UIDs that the server listed, and has not handed over

    def dump(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def load(cls, text: str) -> "Place":
        fields = json.loads(text)
        return cls(**fields | {name: tuple(fields.get(name, ())) for name in ("skipped", "missed")})


@dataclass(frozen=True)
class Fetched:
    """With neither `raw` nor `problem`, it only moves the place."""

    place: Place
    raw: bytes | None = field(default=None, repr=False)
    problem: str | None = None
    uid: int = 0
    flags: frozenset[bytes] = frozenset()


class Mailbox:
    def __init__(self, settings: Imap, token: Callable[[], str] | None = None) -> None:
        self._token = token
        self._settings = settings
        self._service = f"IMAP server {settings.host}"
        self._start = _chosen_start(settings.since)
        folder = "INBOX" if settings.folder.upper() == "INBOX" else settings.folder
        self.name = f"imap://{settings.user.lower()}@{settings.host.lower()}/{folder}"

    def fetch(self, place: Place | None, max_bytes: int) -> Iterator[Fetched]:
        with open_folder(self._settings, self._service, self._token) as folder:
            if place is None and self._settings.since is None:
                yield Fetched(_from_now(folder))
                return
            if place is None or place.validity != folder.validity:
                old = place or Place(0, 0, self._start)
                place = Place(folder.validity, 0, old.start, old.skipped, folder.last_uid())
                yield Fetched(place)
            yield from self._read(folder, place, max_bytes)

    def check(self) -> None:
        with open_folder(self._settings, self._service, self._token):
            pass

    def _read(self, folder: Folder, place: Place, max_bytes: int) -> Iterator[Fetched]:
        """A message that the server withholds blocks no other, and is asked for at every run."""
        missed_before = place.missed
        for uid, summary in folder.summaries([*missed_before, *_unread(folder, place)]):
            raw = problem = None
            missed = set(place.missed) - {uid}
            if summary and uid <= place.backlog and _is_old(summary, place):
                if uid not in missed_before:
                    continue
            elif summary and summary.size > max_bytes:
                why = f"has {summary.size:,} bytes, over the limit of {max_bytes:,}"
                problem = _problem(summary, why)
            elif not (summary and (raw := folder.download(summary))) and folder.holds(uid):
                missed.add(uid)
                if uid in missed_before:
                    problem = _problem(summary, "can't be downloaded, and each sync tries again")
            place = replace(place, uid=max(place.uid, uid), missed=tuple(sorted(missed)))
            yield Fetched(place, raw, problem, uid, summary.flags if summary else frozenset())
        if place.uid < place.backlog:
            yield Fetched(replace(place, uid=place.backlog))
        if newly := set(place.missed).difference(missed_before):
            raise ServiceError(
                f"{self._service}: {counted(len(newly), 'mail')} can't be downloaded. "
                "The next sync tries again."
            )


def _chosen_start(since: str | None) -> str | None:
    if since is None or since == "all":
        return None
    try:
        start = datetime.fromisoformat(since)
        if start.year < 1970:
            return None
        return clock.stamp(start if start.tzinfo else start.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        raise BadInput('[imap] since must be a date such as "2026-12-01", or "all".') from None


def _from_now(folder: Folder) -> Place:
    place = Place(folder.validity, folder.last_uid(), clock.stamp(datetime.now(UTC) - _CLOCK_SKEW))
    recent = [uid for uid in _maybe_recent(folder, place, 0) if uid <= place.uid]
    summaries = (summary for _, summary in folder.summaries(recent[-_MOST_SKIPPED:]) if summary)
    return replace(
        place, skipped=tuple(_fingerprint(s) for s in summaries if not _is_old(s, place))
    )


def _unread(folder: Folder, place: Place) -> Iterator[int]:
    if place.uid < place.backlog:
        yield from (uid for uid in _maybe_recent(folder, place, place.uid) if uid <= place.backlog)
    # Whatever is put into the folder later is new, even old mail rescued from spam.
    yield from folder.uids_after(max(place.uid, place.backlog))


def _maybe_recent(folder: Folder, place: Place, after: int) -> list[int]:
    # The server searches by whole days in its own time zone.
    since = (datetime.fromisoformat(place.start) - _DAY).date() if place.start else None
    return folder.uids_after(after, since)


def _is_old(summary: Summary, place: Place) -> bool:
    if place.start is None:
        return False
    start = datetime.fromisoformat(place.start)
    if (summary.arrived and summary.arrived < start) or _fingerprint(summary) in place.skipped:
        return True
    # A move to another server can make all mail seem to have arrived today. The top Received
    # header still knows, and unlike Date it does not depend on the sender's clock.
    try:
        received = parsedate_to_datetime(str(summary.headers["Received"]).rpartition(";")[2])
        return received.replace(tzinfo=received.tzinfo or UTC) < start - _DAY
    except (ValueError, OverflowError):
        return False


def _fingerprint(summary: Summary) -> str:
    values = [" ".join(str(value).split()) for value in summary.headers.values()]
    return hashlib.sha256(ascii([summary.size, *values]).encode()).hexdigest()[:16]


def _problem(summary: Summary | None, why: str) -> str:
    if summary is None:
        return f"A mail {why}. Read it in the mailbox."
    sender, subject = (_readable(summary.headers.get(name, "")) for name in ("From", "Subject"))
    return f'The mail "{subject}" from {sender or "nobody"} {why}. Read it in the mailbox.'


def _readable(header: str) -> str:
    with suppress(ValueError, LookupError, HeaderParseError):
        header = str(make_header(decode_header(header)))
    return one_line(str(header), 80)
