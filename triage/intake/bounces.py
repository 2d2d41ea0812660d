"""Reports that a mail was not delivered."""

import re
from email.message import Message

from triage.domain.addresses import bare_address
from triage.errors import BadInput
from triage.intake import limits, mime
from triage.intake.automatic import has_null_sender
from triage.models import Bounce
from triage.text import decode, one_line

_DAEMON = re.compile(r"\b(mailer-daemon|postmaster)\b", re.IGNORECASE)
_DELAY = re.compile(r"delay|\bwarning\b|not yet been delivered|still being retried", re.IGNORECASE)
_FAILURE = re.compile(
    r"undeliver|fail|returned|not (be )?deliver|unzustellbar|non remis", re.IGNORECASE
)
_QUOTED_ID = re.compile(r"^Message-ID:\s{0,10}(<[^<>\s]{1,900}>)", re.IGNORECASE | re.MULTILINE)


def bounce_of(mail: Message, text: str) -> Bounce | None:
    """None also for a notice of delay or of success, after which nothing needs doing."""
    from_daemon = bool(_DAEMON.search(mime.header(mail, "From")))
    if not (from_daemon or has_null_sender(mail) or mail.get_content_type() == "multipart/report"):
        return None
    if reports := [part for part in mail.walk() if "Action" in part and part is not mail]:
        failed = [it for it in reports if mime.header(it, "Action").lower().startswith("fail")]
        if not failed:
            return None
        to = (mime.header(failed[0], f"{which}-Recipient") for which in ("Original", "Final"))
        recipient = next(filter(None, map(_address, to)), None)
        said = mime.header(failed[0], "Diagnostic-Code").removeprefix("smtp;").strip() or text
        reason = f"{mime.header(failed[0], 'Status')} {said[:1000]}"
        return Bounce(_bounced_id(mail, text), recipient, one_line(reason, 300))

    # Older servers write prose. A null sender alone may be an absence notice.
    subject = mime.header(mail, "Subject")
    named = mime.addresses(mail, "X-Failed-Recipients")
    if _DELAY.search(subject) or not (named or from_daemon):
        return None
    recipients = named or _recipients_in_prose(mail, text)
    if not recipients and not _FAILURE.search(subject):
        return None
    recipient = _address(recipients[0]) if recipients else None
    return Bounce(_bounced_id(mail, text), recipient, one_line(text[:1000] or subject, 300))


def _recipients_in_prose(mail: Message, text: str) -> list[str]:
    from flufl.bounce import scan_message

    # Its patterns are slow on long lines, so it gets only the start of the report.
    short = Message()
    for name in ("From", "Subject", "X-Mailer"):
        short[name] = mime.header(mail, name)[: limits.BOUNCE_LINE_CHARS]
    lines = text.split("\n", limits.BOUNCE_LINES)
    short.set_payload("".join(f"{line[: limits.BOUNCE_LINE_CHARS]}\n" for line in lines))
    try:
        found = scan_message(short)
    except Exception:  # its detectors expect well-formed mail; the bounce stands without a name
        return []
    return sorted(it.decode("ascii", "replace") if isinstance(it, bytes) else it for it in found)


def _address(text: str) -> str | None:
    try:
        return bare_address(text.rpartition(";")[2])
    except BadInput:
        return None


def _bounced_id(mail: Message, text: str) -> str | None:
    """From the returned copy of the mail, else from what the report answers."""
    found = []
    for part in mail.walk():
        if part is not mail and "Message-ID" in part:
            found.append(part["Message-ID"])
        elif part.get_content_type() == "text/rfc822-headers":
            data = part.get_payload(decode=True)
            found += _QUOTED_ID.findall(decode(data) if isinstance(data, bytes) else "")
    found += [*_QUOTED_ID.findall(text), mail.get("In-Reply-To", "")]
    return next((ids[0] for value in found if (ids := mime.message_ids(value))), None)
