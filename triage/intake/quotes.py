"""Separates what a customer wrote from the history that their mail program quoted.

Where the two can't be told apart the text is kept: a line too many costs a review, and a line
too few can lose a request.
"""

import re
from dataclasses import dataclass

from triage.intake import limits

_REPLY = re.compile(r"\s*(re|aw|sv|antw|odp|rif|res|回复|答复)\s*(\[\d+\])?\s*[:：]", re.IGNORECASE)
_FORWARD = re.compile(r"\s*\[?(fwd?|wg|tr|rv|enc|doorst|vb|转发)\s*[:：]", re.IGNORECASE)
_FORWARD_MARK = re.compile(
    r"""-{2,}\ ?(forwarded\ message|weitergeleitete\ nachricht|message\ transféré
    |mensaje\ reenviado|messaggio\ inoltrato|doorgestuurd\ bericht)\ ?-{2,}
    |(begin\ forwarded\ message|anfang\ der\ weitergeleiteten\ nachricht
    |début\ du\ message\ réexpédié|inicio\ del\ mensaje\ reenviado)\ ?:""",
    re.IGNORECASE | re.VERBOSE,
)
_ORIGINAL_MARK = re.compile(
    r"""-{2,}\ ?(original\ message|ursprüngliche\ nachricht|message\ d.origine|mensaje\ original
    |messaggio\ originale|oorspronkelijk\ bericht|mensagem\ original)\ ?-{2,}""",
    re.IGNORECASE | re.VERBOSE,
)
_HEADER = re.compile(
    r"""\*?(?:(?P<sender>from|von|de|da|van|från|fra|od)
    |(?P<date>sent|date|gesendet|datum|envoyé|enviado(?:\ el)?|fecha|inviato|data|verzonden|skickat)
    |(?P<subject>subject|betreff|objet|asunto|oggetto|onderwerp|assunto|ämne|emne|temat)
    |(?P<other>to|cc|an|à|para|a|aan|till|reply-to|importance))\ ?:""",
    re.IGNORECASE | re.VERBOSE,
)
_OPENS = re.compile(r"(On|Am|Le|El|Il|Op|Em|Den|Dne|W dniu|På)\s|\d{4}\s?[-/年년]|\w{2,3}, \d")
_WROTE = re.compile(
    r"wrote|schrieb|écrit|escribió|scritto|schreef|escreveu|skrev|napisał|napsal|писал|写道|작성|>:$"
)
_WHEN_OR_WHO = re.compile(r"\w@\w|\d{4}|\d[/.]\d\d?[/.]\d\d")
_OWN_VOICE = re.compile(r"\b(I|you|your|we|my)\b(?![@.])")
_POINTS_BELOW = re.compile(
    r"\b(below|in-?line|in (red|blue|green|bold|caps|capitals)|unten|ci-dessous|abajo)\b",
    re.IGNORECASE,
)
_GREETING = re.compile(r"(hi|hello|hey|dear|hallo|bonjour|hola)( \w+){0,2}[,!.]?", re.IGNORECASE)
_DEVICE = re.compile(
    r"(sent from (my \w+( \w+)?|(mail|outlook|yahoo mail) for \w+)|get outlook for \w+)\.?|--",
    re.IGNORECASE,
)
_LONGEST_MARK = 300

_MIXED = "The customer's words may be mixed with quoted history, so all of it is kept."
_ONLY_QUOTES = "The message holds nothing but quoted history."
TOO_LONG = "The message is very long, and only its start was read."


@dataclass(frozen=True)
class Words:
    text: str  # the subject if there are no others
    forwarded: bool = False
    holds: tuple[str, ...] = ()


def is_forward(subject: str) -> bool:
    return bool(_FORWARD.match(subject))


def is_attribution(line: str) -> bool:
    """Such as "On 13 Dec 2026 at 16:10, Shop <…> wrote:", which a program writes."""
    return bool(
        len(line) <= _LONGEST_MARK
        and line.endswith((":", "：", "wrote ----"))
        and _OPENS.match(line.lstrip("- "))
        and _WROTE.search(line)
        and _WHEN_OR_WHO.search(line)
        and not _OWN_VOICE.search(line)
    )


def own_words(body: str, subject: str, *, is_mail: bool = False, is_reply: bool = False) -> Words:
    holds = (TOO_LONG,) if len(body) > limits.TEXT_CHARS else ()
    body = body[: limits.TEXT_CHARS].strip()
    if "\n" not in body and not body.startswith(">"):  # most rows
        return Words(subject if subject and _says_nothing([body]) else body, holds=holds)
    lines = [line.rstrip() for line in body.split("\n")]
    # Elsewhere a line may start with > for other reasons: "> 3 weeks and no parcel".
    quoting = is_mail and (is_reply or bool(_REPLY.match(subject)))
    kept, forwarded, hold = _cut(lines, quoting, is_forward(subject))
    if _says_nothing(kept):
        if len(kept) < len(lines):
            hold = _ONLY_QUOTES
        kept = [subject] if subject else lines
    text = "\n".join(kept).strip()
    return Words(re.sub(r"\n{3,}", "\n\n", text), forwarded, (*holds, hold) if hold else holds)


def _cut(lines: list[str], quoting: bool, forwarding: bool) -> tuple[list[str], bool, str | None]:
    """The lines to keep, whether some are forwarded ones, and why a person should look."""
    kept: list[str] = []
    bare = [line.lstrip("> ").strip() if len(line) <= _LONGEST_MARK else "." for line in lines]
    at, mixed = 0, False
    while at < len(lines):
        quoted = _is_quoted(lines[at])
        end = _history_start(bare, at)
        marked = _FORWARD_MARK.fullmatch(bare[at]) and not (quoted and quoting)
        if marked or (forwarding and (end or quoted)):
            return [*kept, "", *_forwarded(lines[at:], bare[at:])], True, None
        if end:
            following = next((line for line in lines[end : end + 5] if line), ">")
            if quoted or _is_quoted(following):
                quoting = True
            elif end - at <= 3 and _OPENS.match(bare[at]) and "@" not in "".join(bare[at:end]):
                kept += lines[at:end]  # "On 3 May 2026 the courier wrote:"
            elif not mixed:
                # Nothing marks where this history ends, so it runs to the end, unless the
                # customer seems to have written in it or under it.
                above = "\n".join(kept)
                if not (_says_nothing(kept, _GREETING) or _POINTS_BELOW.search(above)):
                    return _without_rule(kept), False, None
                mixed = True
            kept, at = _without_rule(kept), end
            continue
        if not (quoted and quoting) or _only_looks_quoted(lines, at):
            kept.append(lines[at])
        at += 1
    return kept, False, _MIXED if mixed else None


def _history_start(bare: list[str], at: int) -> int:
    """Where the quoted text begins, if the line at `at` introduces some. Otherwise 0."""
    line = bare[at]
    if _ORIGINAL_MARK.fullmatch(line):
        return _header_block(bare, at + 1) or at + 1
    if _OPENS.match(line.lstrip("- ")):
        for end in range(at + 1, min(at + 3, len(bare)) + 1):  # it may be wrapped
            if end > at + 1 and (not bare[end - 1] or _OPENS.match(bare[end - 1])):
                break
            if is_attribution(" ".join(bare[at:end])):
                return end
    return _header_block(bare, at)


def _header_block(bare: list[str], at: int) -> int:
    """The end of Outlook's From, Sent, To and Subject lines, if they start at `at`."""
    first = _HEADER.match(bare[at]) if at < len(bare) else None
    if not first or first.lastgroup != "sender":
        return 0
    kinds, end = set(), at
    while end < min(at + 10, len(bare)):
        if header := _HEADER.match(bare[end]):
            kinds.add(header.lastgroup)
        elif "subject" in kinds or "@" not in bare[end]:  # a list of recipients may be wrapped
            break
        end += 1
    # A contact form lists From, Date and Subject too, but no recipient.
    sent = any(line.lower().lstrip("*").startswith("sent") for line in bare[at:end])
    return end if {"date", "subject"} <= kinds and ("other" in kinds or sent) else 0


def _forwarded(lines: list[str], bare: list[str]) -> list[str]:
    """The forwarded subject and words, without the other headers."""
    kept: list[str] = []
    in_headers = True
    for line, short in zip(lines, bare, strict=True):
        header = _HEADER.match(short) if in_headers else None
        if header and header.lastgroup == "subject":
            kept.append(short[header.end() :].strip("* "))
        elif header or _FORWARD_MARK.fullmatch(short) or _ORIGINAL_MARK.fullmatch(short):
            continue
        elif short or kept:
            in_headers = False
            kept.append(line.lstrip("> ") if _is_quoted(line) else line)
    return kept


def _is_quoted(line: str) -> bool:
    return line.lstrip(" ").startswith(">")


def _only_looks_quoted(lines: list[str], at: int) -> bool:
    """An angry face, or a line that a mail server escaped, with no quote beside it."""
    near = lines[max(at - 1, 0) : at + 2]
    return lines[at].startswith((">From ", ">:", ">.<", ">_<")) and sum(map(_is_quoted, near)) == 1


def _says_nothing(lines: list[str], *also: re.Pattern[str]) -> bool:
    return all(
        not line.strip("_- ") or any(it.fullmatch(line) for it in (_DEVICE, *also))
        for line in lines
    )


def _without_rule(lines: list[str]) -> list[str]:
    """Outlook draws a line above the history."""
    while lines and not lines[-1].strip("_"):
        lines.pop()
    return lines
