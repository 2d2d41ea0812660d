"""Takes a mail apart: its headers as text, its body, and the names of its attachments."""

import binascii
import html
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.errors import CloseBoundaryNotFoundDefect, StartBoundaryNotFoundDefect
from email.feedparser import BytesFeedParser
from email.message import Message
from email.policy import Compat32
from email.utils import getaddresses
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from triage.domain.addresses import bare_address
from triage.errors import BadInput
from triage.intake import limits
from triage.intake.rows import tidy
from triage.text import decode, one_line

_ENCODED_WORD = r"=\?([^?\s]{1,40})\?([bqBQ])\?([^?]*)\?="
_ENCODED_RUN = re.compile(rf"{_ENCODED_WORD}(?:\s*{_ENCODED_WORD})*")
_META_CHARSET = re.compile(rb"<meta[^>]{0,200}charset=[\"']?([\w-]{1,40})", re.IGNORECASE)
_STUB = re.compile(r"(view|read|requires?|support|is in).{0,60}\bhtml\b|html[- ]capable", re.I)
_MACHINERY = (
    *("application/pgp-signature", "application/pkcs7-signature"),
    *("message/delivery-status", "text/rfc822-headers"),
)
_COMMENT_OR_STRING = re.compile(r'\\.|[()"]')
_NAME_THEN_ADDRESS = re.compile(r"[^<>@()]* ([^\s<>@()]+@[^\s<>@()]+)")
_CHUNK = 1 << 16

_REMEDY = "Open it in a mail program."
TOO_LARGE = f"The mail is over {limits.MAIL_BYTES // limits.MB} MB. {_REMEDY}"


class _RawHeaders(Compat32):
    """Headers stay as they came: the modern policy is slow, and raises on malformed ones."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        value = value[: limits.HEADER_CHARS]
        if name.lower().startswith("content-"):  # `email` is quadratic in the parameters
            pieces = value[: limits.CONTENT_HEADER_CHARS].split(";")
            value = ";".join(pieces[: limits.MIME_PARAMETERS])
        return _as_text(value)


@lru_cache(maxsize=64)
def _as_text(value: str) -> str:
    return value if value.isascii() else decode(value.encode("utf-8", "surrogateescape"))


def parse(raw: bytes) -> Message:
    if len(raw) > limits.MAIL_BYTES:
        raise BadInput(TOO_LARGE)
    if max(raw.count(b"\n"), raw.count(b"\r")) > limits.MAIL_LINES:
        raise BadInput(f"The mail has over {limits.MAIL_LINES:,} lines. {_REMEDY}")
    parts = 0

    class Part(Message):
        depth = 0

        def set_raw(self, name: str, value: str) -> None:
            if len(self) >= limits.MAIL_HEADERS:
                raise BadInput(f"The mail has over {limits.MAIL_HEADERS:,} headers. {_REMEDY}")
            super().set_raw(name, value)

        def attach(self, payload: Any) -> None:
            nonlocal parts
            parts += 1
            payload.depth = self.depth + 1
            if payload.depth > limits.MIME_DEPTH or parts > limits.MIME_PARTS:
                raise BadInput(
                    f"The mail has over {limits.MIME_PARTS:,} parts, or parts nested over"
                    f" {limits.MIME_DEPTH} deep. {_REMEDY}"
                )
            super().attach(payload)

    if raw.startswith((b"\xff\xfe", b"\xfe\xff")):  # saved again by a Windows editor
        raw = raw.decode("utf-16", "replace").encode()
    start = re.match(rb"(?:\xef\xbb\xbf)?\s*", raw)
    parser = BytesFeedParser(Part, policy=_RawHeaders())
    with refusing_malformed():
        for at in range(start.end() if start else 0, len(raw), _CHUNK):  # at once costs far more
            parser.feed(raw[at : at + _CHUNK])
        return parser.close()


@contextmanager
def refusing_malformed() -> Iterator[None]:
    """`email` meets some malformed parameters with a plain Python error."""
    try:
        yield
    except (ValueError, LookupError, TypeError) as error:
        raise BadInput(f"The mail is malformed ({type(error).__name__}). {_REMEDY}") from None


def has_closed_body(mail: Message) -> bool:
    """Whether words may lie in a part that is not opened: Outlook's own format, or a cipher."""
    return any(
        part.get_content_type().endswith(("ms-tnef", "pkcs7-mime", "/encrypted"))
        or _file_name(part).lower() == "winmail.dat"
        for part in mail.walk()
    )


def all_text(raw: bytes) -> str:
    """Every header and part, decoded, to be searched. Empty for a mail that can't be parsed."""
    found = []
    with suppress(BadInput), refusing_malformed():
        for part in parse(raw).walk():
            found += [*map(_decoded, part.values()), _file_name(part)]
            if isinstance(data := _payload(part), bytes):
                found.append(data.replace(b"\0", b"").decode(errors="replace"))
    return unquote(html.unescape("\n".join(found)))


def is_cut_off(mail: Message) -> bool:
    unfinished = (CloseBoundaryNotFoundDefect, StartBoundaryNotFoundDefect)
    return any(isinstance(defect, unfinished) for defect in mail.defects)


def header(mail: Message, name: str) -> str:
    return _decoded(mail.get(name, ""))


def keyword(mail: Message, name: str) -> str:
    return without_comments(header(mail, name)).partition(";")[0].strip().lower()


def without_comments(value: str) -> str:
    """Comments and quoted strings can hold a sender's own words, such as "; dmarc=pass"."""
    kept, depth, in_string, at = [], 0, False, 0
    for mark in _COMMENT_OR_STRING.finditer(value):
        if not depth:
            text = value[at : mark.start()]
            kept.append(re.sub(r"[;=\s]", "_", text) if in_string else text)
        if mark[0] == '"' and not depth:
            in_string = not in_string
        elif mark[0] in "()" and not in_string:
            depth = max(0, depth + (1 if mark[0] == "(" else -1))
        at = mark.end()
    return "".join(kept) + ("" if depth or in_string else value[at:])


def addresses(mail: Message, name: str) -> list[str]:
    """The valid addresses in a header. Names stay encoded, or one could pose as an address."""
    found = []
    for value in mail.get_all(name, []):
        value = " ".join(value.split())[:2000]
        unbracketed = _NAME_THEN_ADDRESS.fullmatch(value)
        try:
            found.append(bare_address(unbracketed[1] if unbracketed else value))
        except BadInput:
            if value.count("(") + value.count(":") < 50:  # the parser recurses on these
                found.extend(_valid(address) for _, address in getaddresses([value]))
    return list(dict.fromkeys(filter(None, found)))


def _valid(address: str) -> str:
    try:
        return bare_address(address)
    except BadInput:
        return ""


def message_ids(value: str) -> list[str]:
    value = tidy(value)
    ids = ["".join(found.split()) for found in re.findall(r"<([^<>]{1,900})>", value)]
    if not ids and re.fullmatch(r"[^\s<>]{1,900}", value):
        ids = [value]
    # Measured in bytes, since a database index has a limit.
    return [f"<{found}>" for found in ids if found.isprintable() and 0 < len(found.encode()) <= 900]


def _decoded(value: str) -> str:
    return " ".join(tidy(_ENCODED_RUN.sub(_decode_run, value)).split())


def _decode_run(run: re.Match[str]) -> str:
    """Neighbouring words are joined before decoding, since a character may be split over two."""
    pieces: list[tuple[str, bytes]] = []
    for label, kind, text in re.findall(_ENCODED_WORD, run[0]):
        try:
            if kind in "bB":
                data = binascii.a2b_base64(text.encode() + b"==")
            else:
                data = binascii.a2b_qp(text.encode(), header=True)
        except ValueError:
            return run[0]
        label = label.partition("*")[0].lower()
        if pieces and pieces[-1][0] == label:
            data = pieces.pop()[1] + data
        pieces.append((label, data))
    return "".join(decode(data, label) for label, data in pieces)


@dataclass
class Body:
    texts: list[str] = field(default_factory=list)
    attachments: list[str] = field(default_factory=list)
    mails: list[Message] = field(default_factory=list)  # the message/rfc822 parts
    whole: bool = True  # False: past a limit, so only the start was read

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, self.texts))


def read_body(part: Message, body: Body | None = None) -> Body:
    body = body or Body()
    kind, name = part.get_content_type(), _file_name(part)
    children: Any = part.get_payload() if part.is_multipart() else []
    if kind == "message/rfc822" and children:
        body.mails.append(children[0])
        body.attachments.append(
            name or one_line(header(children[0], "Subject") or "mail", 200) + ".eml"
        )
    elif kind == "multipart/alternative" and children:
        _read_alternatives(children, body)
    elif kind.startswith("multipart/") and children:
        for child in children:
            read_body(child, body)
    elif _is_text(part, name):
        body.texts.append(_text(part, body))
    elif kind not in _MACHINERY:
        body.attachments.append(name or f"unnamed {one_line(tidy(kind), 80)}")
    return body


def _read_alternatives(children: list[Message], body: Body) -> None:
    """The first version that says something, which is the plain one if there is one."""
    chosen = ""
    for child in sorted(children, key=lambda child: child.get_content_type() != "text/plain"):
        is_stub = not chosen or (len(chosen) < 200 and _STUB.search(chosen))
        if is_stub or not child.get_content_type().startswith("text/"):
            version = read_body(child)
            body.attachments += version.attachments
            body.mails += version.mails
            if is_stub and version.text:
                chosen, body.whole = version.text, body.whole and version.whole
    body.texts.append(chosen)


def _is_text(part: Message, name: str) -> bool:
    kind = part.get_content_type()
    # A multipart with no parts had a wrong boundary; its text is still the customer's.
    readable = kind in ("text/plain", "text/html", "text/enriched") or kind.startswith("multipart/")
    return readable and not name and part.get_content_disposition() != "attachment"


def _file_name(part: Message) -> str:
    try:
        return one_line(_decoded(part.get_filename() or ""), 200)
    except (ValueError, TypeError, LookupError):
        return "unnamed file"


def _payload(part: Message) -> object:
    if encoding := part.get("Content-Transfer-Encoding"):  # `email` doesn't allow for spaces
        part.replace_header("Content-Transfer-Encoding", encoding.strip(" \t\r\n;\"'"))
    return part.get_payload(decode=True)


def _text(part: Message, body: Body) -> str:
    data = _payload(part)
    if not isinstance(data, bytes):
        return ""
    label = part.get_content_charset()
    if part.get_content_type() == "text/html":
        from triage.intake.html_text import html_text

        meta = _META_CHARSET.search(data[:4000])
        text, whole = html_text(decode(data, label or (meta[1].decode() if meta else None)))
        body.whole = body.whole and whole
        return tidy(text)
    if len(data) > 4 * limits.TEXT_CHARS:
        data, body.whole = data[: 4 * limits.TEXT_CHARS], False
    text = decode(data, label).replace("\r\n", "\n")
    if str(part.get_param("format")).lower() == "flowed":
        text = _unflow(text, str(part.get_param("delsp")).lower() == "yes")
    return tidy(text)


def _unflow(text: str, delete_space: bool) -> str:
    """Joins the lines that RFC 3676 wrapped. Quoted ones stay apart, since they are cut anyway."""
    lines = text.split("\n")
    pieces = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        quoted = line.startswith(">") or following.startswith(">")
        wrapped = line.endswith(" ") and line != "-- " and following and not quoted
        line = line.removeprefix(" ")
        pieces.append((line[:-1] if delete_space else line) if wrapped else line + "\n")
    return "".join(pieces)
