"""One mail as a message for the desk."""

from contextlib import suppress
from email.message import Message
from email.utils import parsedate_to_datetime

from triage.errors import BadInput
from triage.intake import mime, quotes
from triage.intake.bounces import bounce_of
from triage.intake.dates import parse_date
from triage.intake.options import ReadOptions
from triage.intake.origin import origin_of
from triage.models import Incoming

_USUAL_HEADERS = ("From", "To", "Subject", "Date", "Message-ID", "Received", "Content-Type")
_NO_TEXT = "(no text)"


def read_mail(raw: bytes, options: ReadOptions) -> Incoming:
    return read_parsed(mime.parse(raw), raw, options)


def read_parsed(mail: Message, raw: bytes, options: ReadOptions) -> Incoming:
    if not any(name in mail for name in _USUAL_HEADERS):
        raise BadInput("It has no mail headers such as From. Save a plain message as .txt.")
    with mime.refusing_malformed():
        return _incoming(mail, raw, options)


def _incoming(mail: Message, raw: bytes, options: ReadOptions) -> Incoming:
    subject = mime.header(mail, "Subject")
    references = _references(mail)
    body = mime.read_body(mail)
    words = quotes.own_words(body.text, subject, is_mail=True, is_reply=bool(references))
    bounce = bounce_of(mail, body.text)
    text, holds, warnings = words.text, [*words.holds], []

    forwarded = words.forwarded
    if body.mails and (quotes.is_forward(subject) or not body.text):  # forwarded as attachment
        text = quotes.own_words(_with_forwarded(text, body.mails), "Fwd:").text
        forwarded = True
    if body.mails:
        holds.append("Another mail is attached, and the request may be in it.")
    if forwarded:
        warnings.append(
            "The text includes a forwarded message, which someone else may have written."
        )
    if not text:
        holds.append("The mail has no text and no subject.")
    if not body.whole:
        holds.append(quotes.TOO_LONG)
    if mime.is_cut_off(mail):
        holds.append("The mail is cut off or malformed, so some of it may be missing.")
    if "\ufffd" in text:
        warnings.append("Some characters could not be read.")

    date = mime.header(mail, "Date")
    sent_at = _sent_at(date) if date else None
    if date and sent_at is None:
        warnings.append(f"The date {date[:60]!r} can't be read, so the time of receipt is used.")
        holds.append("The mail's date can't be read.")

    origin = origin_of(mail, options, forwarded=forwarded)
    if origin.hold:
        holds.append(origin.hold)
    automatic = "It reports that a mail was not delivered." if bounce else origin.automatic
    return Incoming(
        text=text or _NO_TEXT,
        sender=origin.sender,
        subject=subject,
        sent_at=sent_at,
        is_mail=True,
        message_id=next(iter(mime.message_ids(mail.get("Message-ID", ""))), None),
        references=references,
        verified=origin.verified,
        attachments=tuple(body.attachments),
        warnings=tuple(warnings),
        holds=() if automatic else tuple(dict.fromkeys(holds)),
        automatic=automatic,
        bounce=bounce,
        raw=raw,
    )


def _references(mail: Message) -> tuple[str, ...]:
    parent = mime.message_ids(mail.get("In-Reply-To", ""))[:1]
    earlier = dict.fromkeys(mime.message_ids(mail.get("References", "")))
    return (*(found for found in earlier if found not in parent), *parent)


def _with_forwarded(text: str, mails: list[Message]) -> str:
    parts = [text]
    for mail in mails:
        parts += [mime.header(mail, "Subject"), mime.read_body(mail).text]
    return "\n\n".join(filter(None, parts))


def _sent_at(date: str) -> str | None:
    with suppress(ValueError, OverflowError, IndexError):
        return parse_date(parsedate_to_datetime(date))
    return parse_date(date)
