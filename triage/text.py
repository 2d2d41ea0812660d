"""Keeps customers' text as text."""

import hashlib
import json
import re
from typing import Any

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# Control codes drive terminals, and direction overrides make text read as something else.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
REPLY_MARK = re.compile(
    r"\s*(\[[^\]]{1,30}\]\s*)?(re|aw|sv|vs|antw|odp|rif|res|r|ynt|ответ|回复|答复|回覆)\s*(\[\d+\])?\s*[:：]",
    re.IGNORECASE,
)
FORWARD_MARK = re.compile(
    r"\s*(\[[^\]]{1,30}\]\s*)?\[?(fwd?|wg|tr|rv|enc|doorst|vb|转发)\s*[:：]", re.IGNORECASE
)
_MARKS = re.compile(f"^(?:{REPLY_MARK.pattern}|{FORWARD_MARK.pattern})+", re.IGNORECASE)


def bare_subject(subject: str) -> str:
    return _MARKS.sub("", subject).strip()


def charset_of(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    return found["encoding"] or "utf-8"


def decode(data: bytes, label: str | None = None) -> str:
    """By the declared charset, if it is a known one. Damaged bytes become U+FFFD."""
    import webencodings

    if declared := webencodings.lookup(label or ""):
        return str(webencodings.decode(data, declared)[0])
    return data.decode(charset_of(data), "replace")


def parse_html(html: str) -> tuple[Any, bool]:
    """An lxml tree, and whether it holds all of the page, which deep nesting can prevent."""
    import lxml.html

    # lxml refuses an empty page, and text (not bytes) that declares an encoding.
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True)
    tree = lxml.html.document_fromstring(f"{html}<p>".encode("utf-8", "replace"), parser)
    return tree, not parser.error_log.filter_from_fatals()


def render_html(tree: Any) -> str:
    from inscriptis.css_profiles import CSS_PROFILES
    from inscriptis.html_engine import Inscriptis
    from inscriptis.model.config import ParserConfig

    return str(Inscriptis(tree, ParserConfig(css=CSS_PROFILES["strict"])).get_text())


def storable(text: str) -> str:
    """Without what databases and checkpoints refuse: NUL and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def printable(text: str) -> str:
    return _ACTIVE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, width: int | None = None) -> str:
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def digest(*parts: object) -> str:
    """A short name for these values. Stored data relies on it never changing."""
    hashed = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
        hashed.update(b"%d:" % len(data) + data)
    return hashed.hexdigest()[:32]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
