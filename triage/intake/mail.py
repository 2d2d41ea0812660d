"""One mail as a message for the desk."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from email.message import Message
from email.utils import parsedate_to_datetime

from triage.errors import BadInput
from triage.intake import automatic, cues, mime, quotes
from triage.intake.boilerplate import without_boilerplate
from triage.intake.bounces import bounce_of
from triage.intake.dates import parse_date
from triage.intake.forms import read_form
from triage.intake.options import ReadOptions
from triage.intake.origin import origin_of, own_addresses
from triage.models import Incoming
from triage.text import one_line

_USUAL_HEADERS = ("From", "To", "Subject", "Date", "Message-ID", "Received", "Content-Type")
_SEEN_BY = ("To", "Cc")
_NAME = re.compile(r"(?:[^\W\d_]+(?:\.? |[-'’])){0,4}[^\W\d_]+\.?")
_NO_TEXT = "(no text)"


def read_mail(raw: bytes, options: ReadOptions) -> Incoming:
    return read_parsed(mime.parse(raw), raw, options)


def read_parsed(mail: Message, raw: bytes, options: ReadOptions) -> Incoming:
    if not any(name in mail for name in _USUAL_HEADERS):
        raise BadInput("It has no mail headers such as From. Save a plain message as .txt.")
    with mime.refusing_malformed():
        return _incoming(mail, raw, options)


def _incoming(mail: Message, raw: bytes, options: ReadOptions) -> Incoming:
    subject, own = mime.header(mail, "Subject"), own_addresses(mail, options)
    body = mime.read_body(mail)
    words = _words(mail, body, own)
    form = read_form(words.untrimmed or words.text)
    origin = origin_of(mail, options, own, words, form)
    if origin.is_form and form and form.text:
        words = replace(words, text=without_boilerplate(form.text) or form.text, untrimmed=None)
        subject = subject if cues.is_personal(subject) else ""  # "New form submission"
    holds = [*words.holds, *_unread(mail, body, words), *filter(None, [origin.hold])]
    warnings = _warnings(mail, words, {*own, origin.sender})

    date = mime.header(mail, "Date")
    sent_at = _sent_at(date) if date else None
    if date and sent_at is None:
        warnings.append(f"The date {date[:60]!r} can't be read, so the time of receipt is used.")
        holds.append("The mail's date can't be read.")

    bounce = bounce_of(mail, body.text)
    reason = "It reports that a mail was not delivered." if bounce else origin.automatic
    is_reaction = not reason and automatic.is_reaction(mail, words.text)
    if is_reaction and automatic.is_dislike(words.text):
        is_reaction = False
        holds.append("The customer reacted with displeasure.")
    return Incoming(
        text=words.text or _NO_TEXT,
        sender=origin.sender,
        subject=subject,
        sent_at=sent_at,
        is_mail=True,
        message_id=next(iter(mime.message_ids(mail.get("Message-ID", ""))), None),
        references=_references(mail),
        verified=origin.verified,
        attachments=tuple(body.attachments),
        warnings=tuple(warnings),
        holds=() if reason else tuple(dict.fromkeys(holds)),
        automatic="It is only a reaction, such as a like." if is_reaction else reason,
        bounce=bounce,
        raw=raw,
        untrimmed=words.untrimmed,
        quoted=words.quoted,
        is_reaction=is_reaction,
        name=_name(mail, origin.sender),
    )


def _name(mail: Message, sender: str | None) -> str | None:
    """Only what reads as a name, since a reply repeats it to an address that may be forged."""
    name = mime.header(mail, "From").partition("<")[0].strip(" \"'")
    if not sender or mime.addresses(mail, "From") != [sender] or name == sender.partition("@")[0]:
        return None
    return name if len(name) <= 60 and _NAME.fullmatch(name) else None


def _words(mail: Message, body: mime.Body, own: frozenset[str]) -> quotes.Words:
    subject = mime.header(mail, "Subject")
    words = quotes.own_words(
        body.text,
        subject,
        is_mail=True,
        is_reply=bool(_references(mail)),
        own=own,
        sender=next(iter(mime.addresses(mail, "From")), None),
    )
    if body.mails and (quotes.is_forward(subject) or not body.text):  # forwarded as attachment
        whole = quotes.own_words(_with_forwarded(words.text, body.mails), "Fwd:")
        writer = next(iter(mime.addresses(body.mails[0], "From")), None)
        return replace(whole, holds=words.holds, forwarded=True, quoted_from=writer)
    return words


def _unread(mail: Message, body: mime.Body, words: quotes.Words) -> Iterator[str]:
    """Why the request may lie in something that was not read."""
    if body.mails:
        yield "Another mail is attached, and the request may be in it."
    elif mime.has_closed_body(mail):
        yield "Its words may be in a part that can't be read here. Open it in a mail program."
    elif body.attachments and (words.is_blank or quotes.is_greeting(words.text)):
        yield "The mail is only an attachment, which was not read."
    elif body.attachments and cues.ATTACHED.search(words.text):
        yield "The mail points to an attachment, which was not read."
    if not words.text:
        yield "The mail has no text and no subject."
    elif words.is_blank and not (words.holds or body.attachments) and _references(mail):
        yield "The reply has no words of its own."
    if not body.whole:
        yield quotes.TOO_LONG
    if mime.is_cut_off(mail):
        yield "The mail is cut off or malformed, so some of it may be missing."
    if "\ufffd" in words.text:
        yield "Some characters could not be read."


def _warnings(mail: Message, words: quotes.Words, known: set[str | None]) -> list[str]:
    warnings = []
    if words.forwarded:
        warnings.append(
            "The text includes a forwarded message, which someone else may have written."
        )
    to, copied = ([it for it in mime.addresses(mail, name) if it not in known] for name in _SEEN_BY)
    # A lone address in To is the shop's, under whatever name.
    if len(mime.addresses(mail, "To")) < 2 and not mime.addresses(mail, "Cc")[len(copied) :]:
        to = []
    if others := ", ".join(dict.fromkeys([*to, *copied])):
        warnings.append(f"Also sent to {one_line(others, 500)}. A reply goes only to the sender.")
    return warnings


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
        moment = parsedate_to_datetime(date)
        # `email` knows only the American zone names, and drops others such as CET.
        return (None if moment.tzinfo else parse_date(date)) or parse_date(moment)
    return parse_date(date)
