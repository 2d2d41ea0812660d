"""Splits an mbox file into its mails, holding one at a time."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import IO

from triage.intake import limits

_ENVELOPE = re.compile(rb"From \S* +\w{3},? .{0,20}\d:\d\d|From (\S+@\S*|-|MAILER-DAEMON)\s*$")
_HEADER = re.compile(rb"[A-Za-z][\w-]*:")
_ESCAPED = re.compile(rb">+From ")
_BLANK = (b"\n", b"\r\n")
_PIECE = 1 << 16


def is_mbox(head: bytes) -> bool:
    first, _, rest = head.removeprefix(b"\xef\xbb\xbf").lstrip().partition(b"\n")
    return first.startswith(b"From ") and bool(_HEADER.match(rest) or _ENVELOPE.match(first))


def split_mbox(file: IO[bytes]) -> Iterator[tuple[int, bytes, bool]]:
    """Each mail's first line number, its bytes, and whether it is the last.

    A mail over the limit comes cut short a little past it.
    """
    mail, start, number, previous = bytearray(), 0, 0, b"\n"
    pieces = chain(iter(lambda: file.readline(_PIECE), b""), [b""])
    for line, following in pairwise(pieces):
        starts_line = previous.endswith(b"\n")
        number += starts_line
        if not start:
            start = number if line.strip(b"\xef\xbb\xbf \r\n") else 0
        elif starts_line and line.startswith(b"From ") and _separates(previous, line, following):
            yield start, _finished(mail), False
            start = number
        elif len(mail) <= limits.MAIL_BYTES + _PIECE:
            mail += line[1:] if starts_line and _ESCAPED.match(line) else line
        previous = line
    if start:
        yield start, _finished(mail), True


def _separates(previous: bytes, line: bytes, following: bytes) -> bool:
    """Not every program escapes a customer's "From what I hear…"."""
    if not following.endswith(b"\n") and len(following) < _PIECE:  # the file ends here
        return previous in _BLANK and bool(_ENVELOPE.match(line) or re.match(rb"From \S+@", line))
    if _ENVELOPE.match(line):
        return previous in _BLANK or bool(_HEADER.match(following))
    return previous in _BLANK and following.startswith((b"From:", b"Return-Path:", b"Received:"))


def _finished(mail: bytearray) -> bytes:
    """Without the empty line that comes before the next mail. Empties the buffer."""
    for ending in (b"\r\n\r\n", b"\n\n"):
        if mail.endswith(ending) and ending in mail[: min(len(mail) - 1, _PIECE)]:
            del mail[-len(ending) // 2 :]
            break
    raw = bytes(mail)
    mail.clear()
    return raw
