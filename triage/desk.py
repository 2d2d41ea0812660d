"""The Python API: the command line's work on tickets, as methods."""

import logging
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from types import EllipsisType, SimpleNamespace
from typing import Any, Self, overload

from triage.domain import tickets
from triage.domain.tickets import DecisionKind, Priority, Request, Status
from triage.errors import BadInput, PartlyDone, ServiceError
from triage.intake.amounts import typed_amount
from triage.service.api import Service
from triage.service.reviewer import reviewer
from triage.settings.file import find_home
from triage.store.tickets import Selection
from triage.text import storable

_log = logging.getLogger("triage")
_log.addHandler(logging.NullHandler())


class Ticket(SimpleNamespace):
    """A ticket as it stood when it was returned: its JSON keys, with `sender` for `from`."""

    id: str
    status: Status
    sender: str | None
    subject: str | None
    text: str
    messages: int
    intent: str | None
    confidence: float | None
    language: str | None
    risk: str | None
    priority: Priority
    reasons: list[str]
    order: dict[str, Any] | None
    candidates: list[dict[str, Any]]
    proposal: dict[str, Any] | None
    plan: list[dict[str, Any]]
    doubts: list[str]
    related: list[str]
    assignee: str | None
    snoozed_until: str | None
    merged_into: str | None
    draft: str | None
    draft_complete: bool
    draft_by: str | None
    decision: DecisionKind | None
    by: str | None
    reply: str | None
    sources: list[str]
    verified: bool | None
    attachments: list[str]
    warnings: list[str]
    created_at: str
    waiting_since: str | None
    overdue: bool
    model: str | None
    tokens: int
    demo: bool
    # From `Desk.ticket` only.
    conversation: list[dict[str, Any]]
    replies: list[dict[str, Any]]
    history: list[dict[str, Any]]
    actions: list[dict[str, Any]]


class Desk:
    """One home. Threads may share it, and take turns. Notices go to the logger `triage`."""

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self._lock = threading.Lock()
        self._is_closed = False
        with _named_errors():
            self._service = Service(find_home(Path(home) if home else None), _log.info)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def submit(self, text: str, sender: str | None = None, id: str | None = None) -> Ticket:
        """Works one message. The id of one of the sender's tickets makes it a follow-up."""
        with self._turn() as service:
            given = storable(_text("text", text)), id and _text("id", id), sender
            return self._settle(service.submit_text(*given).ticket)

    def pending(self, limit: int | None = None) -> list[Ticket]:
        """The waiting tickets, most urgent first, then oldest."""
        if limit is not None and limit < 0:
            raise BadInput("limit is negative. Give 0 or more.")
        with self._turn() as service:
            waiting = service.tickets(Selection(queue=True), limit)
            return [_ticket(service.as_json(one)) for one in waiting]

    def ticket(self, id: str) -> Ticket:
        """With its conversation, history and actions."""
        with self._turn() as service:
            return _ticket(service.as_full_json(service.ticket(_text("id", id))))

    def approve(
        self,
        id: str,
        *,
        by: str | None = None,
        note: str | None = None,
        seen: int | None = None,
        amount: str | Decimal | int | None = None,
        order: str | None = None,
        reply: str | None = None,
        skip: Sequence[int] = (),
        args: Mapping[str, object] | None = None,
        lines: Sequence[str] = (),
        do: str | None = None,
        anyway: bool = False,
    ) -> Ticket:
        """Carries out the plan. The keywords are the options of `triage resume`."""
        return self._decide(
            "approve",
            id,
            by,
            note,
            seen,
            **typed_amount(None if amount is None else str(amount)),
            order=_words("order", order),
            reply=_words("reply", reply),
            skip=tuple(skip),
            args=tuple((name, storable(str(value))) for name, value in (args or {}).items()),
            lines=tuple(map(storable, [lines] if isinstance(lines, str) else lines)),
            do=_words("do", do),
            anyway=anyway,
        )

    def reject(
        self,
        id: str,
        *,
        by: str | None = None,
        note: str | None = None,
        seen: int | None = None,
        reply: str | None = None,
    ) -> Ticket:
        """Declines politely, or in the words of `reply`."""
        return self._decide("reject", id, by, note, seen, reply=_words("reply", reply))

    def reply(
        self,
        id: str,
        text: str,
        *,
        by: str | None = None,
        note: str | None = None,
        seen: int | None = None,
    ) -> Ticket:
        """Answers in these words, and carries out nothing."""
        return self._decide("reply", id, by, note, seen, reply=_words("text", _text("text", text)))

    @overload
    def close(self) -> None: ...

    @overload
    def close(
        self, id: str, *, by: str | None = None, note: str | None = None, seen: int | None = None
    ) -> Ticket: ...

    def close(
        self,
        id: str | EllipsisType = ...,
        *,
        by: str | None = None,
        note: str | None = None,
        seen: int | None = None,
    ) -> Ticket | None:
        """Ends that ticket with no reply. With no id, closes the desk, as leaving `with` does."""
        if id is not ...:
            return self._decide("close", id, by, note, seen)
        with self._lock:
            self._is_closed = True
            self._service.close()
        return None

    def sync(self) -> list[Ticket]:
        """Fetches, finishes, acts, sends and reminds. Returns the tickets that changed."""
        with self._turn() as service:
            report = service.sync()
            if report.problems:
                raise PartlyDone("\n".join(report.problems))
            return [_ticket(service.as_json(one)) for one in report.tickets]

    @contextmanager
    def _turn(self) -> Iterator[Service]:
        with self._lock, _named_errors():
            if self._is_closed:
                raise BadInput("The desk is closed. Open another.")
            self._service.app.follow_shared_data()
            yield self._service

    def _decide(
        self,
        kind: DecisionKind,
        id: str,
        by: str | None,
        note: str | None,
        seen: int | None,
        **edits: Any,
    ) -> Ticket:
        request = Request(kind, reviewer(by), note=note and storable(note), seen=seen, **edits)
        with self._turn() as service:
            decided = service.decide(_text("id", id), request)
            for notice in decided.notices:
                _log.warning(notice)
            return self._settle(decided.ticket)

    def _settle(self, ticket: tickets.Ticket) -> Ticket:
        report = self._service.settle(ticket)
        for problem in report.problems:  # all is stored, so `sync` or a person takes it from here
            _log.warning(problem)
        return _ticket(self._service.as_json(report.tickets[0]))


@contextmanager
def _named_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ServiceError(f"{error}. Check the home's permissions and its disk.") from error


def _ticket(data: dict[str, Any]) -> Ticket:
    return Ticket(**{"sender" if key == "from" else key: value for key, value in data.items()})


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise BadInput(f"{name} should be a str, not {type(value).__name__}.")
    return value


def _words(name: str, value: str | None) -> str | None:
    if value is not None and not _text(name, value).strip():
        raise BadInput(f"{name} is empty.")
    return value and storable(value)
