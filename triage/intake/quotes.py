"""Separates what a customer wrote from the history that their mail program quoted.

Where the two can't be told apart the text is kept: a line too many costs a review, and a line
too few can lose a request.
"""

import re
from dataclasses import dataclass, field

from triage.intake import cues, limits
from triage.intake import quote_marks as marks
from triage.intake.boilerplate import DEVICE, without_boilerplate
from triage.intake.quote_marks import Context
from triage.text import FORWARD_MARK, REPLY_MARK

_GREETING = re.compile(r"(hi|hello|hey|dear|hallo|bonjour|hola)( \w+){0,2}[,!.]?", re.IGNORECASE)
_PICTURE = re.compile(r"\[(image|cid):[^\]]*\]|<[\w -]+\.(jpe?g|png|heic)>|\ufffc+", re.IGNORECASE)
# What a customer types into a shop's mail, and a shop hardly writes.
_TYPED_IN = re.compile(
    r"""\?[\s*\[(>-]{1,9}(?i:yes|no|nope|ja|nein|nee|oui|non|s[ií]|sim|não)\s?(?:[,.!*\])-]|$)
    |\b(?i:(?:refund|reimburse|pay|charge)\ me|i\ (?:want|demand|changed|never|don.t\ want)
    |my\ (?:order|money|parcel|package|refund|card|address)|please\ (?:just\ )?(?:cancel|refund)
    |meine?\ (?:bestellung|geld)|bitte\ (?:stornieren|erstatten)|ma\ commande|remboursez
    |mi\ (?:pedido|dinero)|mio\ ordine|minha\ encomenda|meu\ pedido|mijn\ (?:bestelling|geld))\b""",
    re.VERBOSE | re.MULTILINE,
)
_SHOUTED = re.compile(r"\b(?:[A-ZÀ-Þ]{2,30}[ ,.!']{1,3}){1,20}[A-ZÀ-Þ]{2,30}\b")

MIXED = "The customer's words may be mixed with quoted history, so all of it is kept."
_ONLY_QUOTES = "The message holds nothing but quoted history."
TOO_LONG = "The message is very long, and only its start was read."


@dataclass(frozen=True)
class Words:
    text: str  # the subject if there are no others
    forwarded: bool = False
    holds: tuple[str, ...] = ()
    untrimmed: str | None = None  # with its signature, footer and banner, if it had any
    quoted: str = ""  # the nearest quoted mail
    quoted_from: str | None = None  # the address that the history or the forward names first
    is_blank: bool = False  # the body says nothing


@dataclass
class _Cut:
    kept: list[str] = field(default_factory=list)
    quoted: list[str] = field(default_factory=list)
    quoted_from: str | None = None
    forwarded: bool = False
    mixed: bool = False


def is_forward(subject: str) -> bool:
    return bool(FORWARD_MARK.match(subject))


def is_greeting(text: str) -> bool:
    return _says_nothing(text.split("\n"), _GREETING)


def own_words(
    body: str,
    subject: str,
    *,
    is_mail: bool = False,
    is_reply: bool = False,
    own: frozenset[str] = frozenset(),
    sender: str | None = None,
) -> Words:
    """`own` are the shop's addresses."""
    holds = (TOO_LONG,) if len(body) > limits.TEXT_CHARS else ()
    body = body[: limits.TEXT_CHARS].strip()
    if "\n" not in body and not body.startswith(">"):  # most rows
        is_blank = _says_nothing([body])
        return Words(subject if subject and is_blank else body, holds=holds, is_blank=is_blank)
    lines = [line.rstrip() for line in body.split("\n")]
    # Elsewhere a line may start with > for other reasons: "> 3 weeks and no parcel".
    context = Context(is_mail and (is_reply or bool(REPLY_MARK.match(subject))), own)
    cut = _cut(lines, context, is_forward(subject), sender)
    whole = _joined(cut.kept)
    text = whole if cut.mixed else without_boilerplate(whole)
    hold = MIXED if cut.mixed else None
    if is_blank := _says_nothing(text.split("\n")):
        if len(cut.kept) < len(lines):
            hold = _ONLY_QUOTES
        text = whole = subject or _joined(lines)
    return Words(
        text,
        cut.forwarded,
        (*holds, hold) if hold else holds,
        whole if whole != text else None,
        _joined(cut.quoted),
        cut.quoted_from,
        is_blank,
    )


def _joined(lines: list[str]) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines).strip())


def _cut(lines: list[str], context: Context, forwarding: bool, sender: str | None) -> _Cut:
    cut, quoting, at = _Cut(), context.is_reply, 0
    bare, quoted = [*map(marks.bare, lines)], [*map(_is_quoted, lines)]
    is_nearest = True  # older mails lie deeper in the history
    while at < len(lines):
        end = marks.history_start(bare, quoted, at, context)
        marked = marks.FORWARD.fullmatch(bare[at]) and not (quoted[at] and quoting)
        if marked or (forwarding and (end or quoted[at])):
            cut.kept += ["", *_forwarded(lines[at:], bare[at:])]
            cut.forwarded, cut.quoted_from = True, _writer(bare[at : at + 8])
            return cut
        if end:
            is_nearest = not (cut.quoted and quoted[at])
            cut.quoted_from = cut.quoted_from or _writer(bare[at:end])
            following = next((line for line in lines[end : end + 5] if line), ">")
            if quoted[at] or _is_quoted(following):
                quoting = True
            elif not cut.mixed:
                # Nothing marks where this history ends, so it runs to the end, unless the
                # customer seems to have written in it or under it.
                later = range(end, len(lines))
                older = (i for i in later if marks.history_start(bare, quoted, i, context))
                cut.quoted = [it for it in lines[end : next(older, None)] if not _is_quoted(it)]
                above = "\n".join(cut.kept)
                points = _says_nothing(cut.kept, _GREETING) or cues.BELOW.search(above)
                cut.mixed = bool(points) or _has_answers(cut, sender)
                if not cut.mixed:
                    _drop_rule(cut.kept)
                    return cut
            _drop_rule(cut.kept)
            at = end
            continue
        if not (quoted[at] and quoting) or _only_looks_quoted(lines, at):
            cut.kept.append(lines[at])
        elif is_nearest and not _is_quoted(inner := lines[at].lstrip(" ")[1:]):
            cut.quoted.append(inner.strip())
        at += 1
    if not cut.mixed and cut.quoted_from and _has_answers(cut, sender):
        cut.kept, cut.mixed = [*cut.kept, "", *cut.quoted], True
    return cut


def _writer(lines: list[str]) -> str | None:
    """The address in an attribution, or in the From line of a block of headers."""
    for line in lines:
        header = marks.HEADER.match(line)
        found = marks.ADDRESS.findall(line)
        if header and header.lastgroup == "sender":
            return found[-1].lower() if found else None
        if found and not header:
            return str(found[-1]).lower()
    return None


def _has_answers(cut: _Cut, sender: str | None) -> bool:
    """Whether the quoted mail has words in a customer's voice, though it is not theirs."""
    if sender is None or cut.quoted_from == sender:
        return False
    text = "\n".join(cut.quoted)
    shouted = (run[0] for run in _SHOUTED.finditer(text) if _follows_question(text, run))
    return bool(_TYPED_IN.search(text)) or any(map(cues.TROUBLE.search, shouted))


def _forwarded(lines: list[str], bare: list[str]) -> list[str]:
    """The forwarded subject and words, without the other headers."""
    kept: list[str] = []
    in_headers = True
    for line, short in zip(lines, bare, strict=True):
        header = marks.HEADER.match(short) if in_headers else None
        if header and header.lastgroup == "subject":
            kept.append(short[header.end() :].strip("* "))
        elif header or marks.FORWARD.fullmatch(short) or (in_headers and _is_rule(short)):
            continue
        elif short or kept:
            in_headers = False
            kept.append(line.lstrip("> ") if _is_quoted(line) else line)
    return kept


def _is_rule(line: str) -> bool:
    return bool(marks.RULE.fullmatch(line) or (line and not line.strip("_")))


def _is_quoted(line: str) -> bool:
    return line.lstrip(" \u200e\u200f").startswith(">")


def _only_looks_quoted(lines: list[str], at: int) -> bool:
    """An angry face, or a line that a mail server escaped, with no quote beside it."""
    near = lines[max(at - 1, 0) : at + 2]
    return lines[at].startswith((">From ", ">:", ">.<", ">_<")) and sum(map(_is_quoted, near)) == 1


def _says_nothing(lines: list[str], *also: re.Pattern[str]) -> bool:
    return all(
        not line.strip("_- ") or any(it.fullmatch(line) for it in (DEVICE, _PICTURE, *also))
        for line in lines
    )


def _drop_rule(lines: list[str]) -> None:
    """Outlook draws a line above the history."""
    while lines and not lines[-1].strip("_-"):
        lines.pop()


def _follows_question(text: str, run: re.Match[str]) -> bool:
    return "?" in text[max(0, run.start() - 80) : run.start()]
