"""Mail addresses, in the one form in which they are stored and compared."""

import re
from urllib.parse import urlsplit

from triage.errors import BadInput

_PART = r"[^\s@<>()\[\],;:\"\\\x00-\x1f\x7f-\x9f\ud800-\udfff]+"
_ADDRESS = re.compile(f"{_PART}@{_PART}")
_NAMED = re.compile(r"(?:\"[^\"]*\"|[^<>@\r\n]*|\S+@[^<>\s,;]+)\s*<([^<>]*)>")
_LONGEST = 254


def bare_address(text: str) -> str:
    """`Ada <ADA@example.com>` and `mailto:ada@example.com` are ada@example.com."""
    text = text.strip()
    named = _NAMED.fullmatch(text) if len(text) <= 1000 else None
    address = (named[1] if named else text).strip().lower().removeprefix("mailto:")
    if len(address) > _LONGEST or not _ADDRESS.fullmatch(address):
        raise BadInput(f"{text[:80]!r} is not an e-mail address such as ada@example.com.")
    return address


def check_url(setting: str, url: str | None) -> str:
    try:
        parts = urlsplit(url or "")
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not url or not valid or not url.isprintable() or " " in url:
        raise BadInput(f"{setting} must be an address that starts with https:// or http://.")
    return url
