"""The messages in one row of a ticket table or a helpdesk's export."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from triage.errors import BadInput
from triage.intake.dates import parse_date
from triage.intake.quotes import Words, own_words
from triage.intake.rows import Row, tidy
from triage.intake.table import Ambiguous, Conventions
from triage.models import Incoming

_CLOSED = {"solved", "closed", "resolved", "done", "completed", "answered", "deleted", "spam"}
_FRESHDESK_CLOSED = (4, 5)
_HTML = re.compile(r"<(!doctype|html|body|div|p)[\s>]", re.IGNORECASE)


@dataclass(frozen=True)
class _Comment:
    text: str
    by_customer: bool | None  # None: the export doesn't say
    sent_at: str | None = None
    attachments: tuple[str, ...] = ()


def messages_in(row: Row, conventions: Conventions) -> Iterable[Incoming]:
    subject = " ".join((row.text("subject") or "").split())
    if comments := _zendesk_comments(row) or _freshdesk_comments(row):
        return _conversation(_message(row, conventions, subject, Words("")), comments)
    words = _words(row.words("text"), subject)
    if not words.text:
        raise row.error("text", "it is empty, so there is no message. Fill it in or drop the row.")
    if "text" not in row.columns:
        words = Words(subject, holds=("The export has the subject but not the message.",))
    return [_message(row, conventions, subject, words)]


def _message(row: Row, conventions: Conventions, subject: str, words: Words) -> Incoming:
    sent_at, warnings = None, []
    try:
        sent_at = conventions.date(row, "created_at")
    except Ambiguous:
        raise
    except BadInput as error:
        warnings.append(f"{error} The time of receipt is used.")
    status = row.get("status")
    closed = isinstance(status, str) and row.keyword("status") in _CLOSED
    return Incoming(
        text=words.text,
        sender=row.address("from"),
        ticket_id=row.identifier("id"),
        subject=subject,
        sent_at=sent_at,
        warnings=tuple(warnings),
        holds=words.holds,
        untrimmed=words.untrimmed,
        quoted=words.quoted,
        answered=closed or ("requester_id" in row.cells and status in _FRESHDESK_CLOSED),
    )


def _words(text: str, subject: str) -> Words:
    if _HTML.match(text) and text.endswith(">"):
        from triage.intake.html_text import html_text

        plain, whole = html_text(text)
        text = tidy(plain) if whole and plain else text
    return own_words(text, subject)


def _conversation(ticket: Incoming, comments: list[_Comment]) -> Iterator[Incoming]:
    last_reply = max((at for at, it in enumerate(comments) if it.by_customer is False), default=-1)
    if any(comment.by_customer is None for comment in comments):
        hold = "The export has later comments, and doesn't say who wrote them."
        ticket = replace(ticket, holds=(hold,))
    if not any(comment.by_customer for comment in comments):
        hold = "The export has no comment by the customer, so the subject stands in for one."
        answered = ticket.answered or last_reply >= 0
        yield replace(ticket, text=ticket.subject or "(no text)", holds=(hold,), answered=answered)
    for at, comment in enumerate(comments):
        if comment.by_customer:
            words = _words(comment.text, ticket.subject)
            yield replace(
                ticket,
                text=words.text or "(no text)",
                holds=ticket.holds + words.holds,
                untrimmed=words.untrimmed,
                quoted=words.quoted,
                sent_at=comment.sent_at or (None if at else ticket.sent_at),
                attachments=comment.attachments,
                answered=ticket.answered or at < last_reply,
            )


def _zendesk_comments(row: Row) -> list[_Comment]:
    if not (listed := _objects(row.cells.get("comments"))):
        return []
    public = [it for it in listed if str(it.get("public", True)).lower() not in ("false", "0")]
    if not public:  # the description repeats the first comment, even a private one
        return [_Comment("", by_customer=None)]
    if all(it.get("created_at") for it in public):
        public.sort(key=lambda comment: _time(comment) or "")
    requester = row.cells.get("requester.id") or row.cells.get("requester_id") or _author(public[0])
    comments = []
    for at, comment in enumerate(public):
        by_customer = True if at == 0 else None
        if (author := _author(comment)) and requester:
            by_customer = str(author) == str(requester)
        comments.append(_comment(comment, by_customer))
    return comments


def _freshdesk_comments(row: Row) -> list[_Comment]:
    if not (listed := _objects(row.cells.get("conversations"))):
        return []
    later = [_comment(it, it.get("incoming")) for it in listed if not it.get("private")]
    return [_Comment(row.words("text"), by_customer=True), *later]


def _comment(comment: dict[str, Any], by_customer: bool | None) -> _Comment:
    texts = (comment.get(key) for key in ("body_text", "plain_body", "body", "text", "html_body"))
    files = (it.get("file_name") or it.get("name") for it in _objects(comment.get("attachments")))
    return _Comment(
        tidy(str(next(filter(None, texts), ""))),
        by_customer if isinstance(by_customer, bool) else None,
        _time(comment),
        tuple(tidy(str(name or "unnamed file")) for name in files),
    )


def _author(comment: dict[str, Any]) -> object:
    author = comment.get("author")
    return comment.get("author_id") or (author.get("id") if isinstance(author, dict) else None)


def _time(comment: dict[str, Any]) -> str | None:
    return parse_date(comment.get("created_at"))


def _objects(value: object) -> list[dict[str, Any]]:
    return [it for it in value if isinstance(it, dict)] if isinstance(value, list) else []
