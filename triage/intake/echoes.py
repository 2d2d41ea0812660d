"""Compares a reply with the mail of ours that it answers."""

import re
from dataclasses import replace

from triage.intake.boilerplate import without_boilerplate
from triage.intake.quotes import MIXED
from triage.models import Incoming

_WORD = re.compile(r"[^\W_]+")
_LINK = re.compile(
    r"<(?:https?|mailto|tel):[^<>\s]*>|\[(?:cid|image):[^\]]*\]"
)  # programs add them
_ECHO_WORDS = 5  # a shorter line of ours could as well be the customer's
_TYPED_IN = "The customer wrote inside the quoted history. Those lines are added to the text."


def against_sent(reply: Incoming, sent: str) -> Incoming:
    """Our own lines leave the text, however they were quoted; lines typed among them join it."""
    ours = f" {_words(sent)} "

    def is_ours(line: str, least: int) -> bool:
        words = _words(_LINK.sub(" ", line))
        return len(words.split()) >= least and (not words or f" {words} " in ours)

    lines = reply.text.split("\n")
    own = [line for line in lines if not is_ours(line, _ECHO_WORDS)]
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(own)).strip() or reply.text
    quoted = without_boilerplate(reply.quoted).split("\n")
    # If none of it is ours, it is some other mail that they quote.
    is_this_mail = any(is_ours(line, 1) for line in quoted)
    inserted = [line for line in quoted if is_this_mail and not is_ours(line, 0)]
    if not inserted or MIXED in reply.holds:
        return replace(reply, text=text)
    return replace(reply, text="\n".join([text, "", *inserted]), holds=(*reply.holds, _TYPED_IN))


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold()))
