"""Addresses a reply, and writes it out as a mail."""

import quopri
import re
from datetime import datetime
from email.header import Header
from email.utils import format_datetime, formataddr

from triage import clock
from triage.domain.tickets import Message, Outgoing, Ticket
from triage.languages import reply_language
from triage.languages.locales import translate
from triage.settings import Shop
from triage.text import digest, one_line, printable

NO_SUBJECT = "Your message to"
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}>")
_MOST_REFERENCES = 20
_LONGEST_LINE = 998


def new_mail(shop: Shop, key: str, recipient: str | None, subject: str, body: str) -> Outgoing:
    """`key` names the mail for good: its Message-ID and its file come from it."""
    name = digest(key)
    domain = shop.address.partition("@")[2]
    return Outgoing(
        message_id=f"<{name}@{domain if domain.isascii() else 'triage.invalid'}>",
        ticket=None,
        channel="smtp",
        recipient=recipient,
        automatic=True,
        created_at=clock.now(),
        sender=shop.address,
        sender_name=shop.name,
        subject=subject,
        body=body,
        file_name=f"{name[:8]}.eml",
    )


def address_reply(
    shop: Shop, home_id: str, ticket: Ticket, turn: int, to: Message, body: str, mark: str = ""
) -> Outgoing:
    """`mark` sets it apart from the reply that ends the turn."""
    language = reply_language(ticket.language, shop.language)
    subject = one_line(to.subject, 200) or f"{translate(language, NO_SUBJECT)} {shop.name}"
    if not subject.lower().startswith("re:"):
        subject = f"Re: {subject}"
    outgoing = new_mail(
        shop,
        f"{home_id} {ticket.thread(turn)} {ticket.created_at}{mark}",
        ticket.sender,
        subject,
        body,
    )
    outgoing.ticket, outgoing.answers = ticket.seq, to.number
    outgoing.conversation, outgoing.known_reply = ticket.conversation, ticket.known_reply
    outgoing.file_name = (
        f"{re.sub(r'[^A-Za-z0-9_-]', '_', ticket.id)[:60]}.{turn}.{outgoing.file_name}"
    )
    if to.message_id:
        chain = list(filter(_MESSAGE_ID.fullmatch, [*to.references, to.message_id]))
        outgoing.references = chain[:1] + chain[1:][-_MOST_REFERENCES:]
    return outgoing


def as_mail(outgoing: Outgoing) -> bytes:
    # Not an EmailMessage: that decodes encoded words in a customer's subject, and takes 1 ms.
    name = one_line(outgoing.sender_name)
    headers = {
        "From": formataddr((name, outgoing.sender))
        if outgoing.sender.isascii()
        else outgoing.sender,
        "To": outgoing.recipient,
        "Subject": _header(outgoing.subject),
        "Date": format_datetime(datetime.fromisoformat(outgoing.created_at)),
        "Message-ID": outgoing.message_id,
        "In-Reply-To": outgoing.references[-1] if outgoing.references else None,
        "References": "\r\n ".join(outgoing.references),
    }
    if outgoing.automatic:
        headers["Auto-Submitted"] = "auto-replied" if outgoing.ticket else "auto-generated"
        headers["X-Auto-Response-Suppress"] = "All"
    body = printable(outgoing.body).encode() + b"\n"
    is_plain = body.isascii() and max(map(len, body.split(b"\n"))) <= _LONGEST_LINE
    headers |= {
        "MIME-Version": "1.0",
        "Content-Type": 'text/plain; charset="utf-8"',
        "Content-Transfer-Encoding": "7bit" if is_plain else "quoted-printable",
    }
    if not is_plain:
        body = quopri.encodestring(body)
    head = "".join(f"{header}: {value}\r\n" for header, value in headers.items() if value)
    return head.encode() + b"\r\n" + body.replace(b"\n", b"\r\n")


def _header(text: str) -> str:
    """What looks like an encoded word is encoded too, so that it can't unfold into headers."""
    line = one_line(text)
    if line.isascii() and "=?" not in line:
        return line
    return Header(line, "utf-8", header_name="Subject").encode(linesep="\r\n")
