"""The lines with which mail programs introduce quoted history.

They are known by their shape (a date, a time, an address in brackets, a block of headers),
so that a language need not be listed. Wording only settles what the shape leaves open.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from triage.intake import cues

LONGEST = 300

FORWARD = re.compile(
    r"""-{2,}\ ?(forwarded\ message|weitergeleitete\ nachricht|message\ transféré
    |mensaje\ reenviado|messaggio\ inoltrato|doorgestuurd\ bericht|mensagem\ encaminhada)\ ?-{2,}
    |(begin\ forwarded\ message|anfang\ der\ weitergeleiteten\ nachricht
    |début\ du\ message\ réexpédié|inicio\ del\ mensaje\ reenviado)\ ?:""",
    re.IGNORECASE | re.VERBOSE,
)
RULE = re.compile(r"[-–—=_#]{2,40} ?([^\W\d_][^-–—=_#]{1,60}?) ?[-–—=_#]{2,40}")
HEADER = re.compile(
    r"""\*?(?:(?P<sender>from|von|de|da|van|från|fra|od)
    |(?P<date>sent|date|gesendet|datum|envoyé|enviad[oa](?:\ e[lm])?|fecha|inviato|dat[ao]|verzonden
    |skickat|sendt)
    |(?P<subject>subject|betreff|objet|asunto|oggetto|onderwerp|assunto|ämne|emne|temat)
    |(?P<other>to|cc|an|à|para|a|aan|till?|reply-to|importance))\ ?:""",
    re.IGNORECASE | re.VERBOSE,
)
ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*")
_ORIGINAL = cues.pattern(
    r"""ori[gj]in|ursprüng|ursprung|oorspronk|oprinde|opprinne|alkuperä|oryginal|původn|eredeti
    |исходн|оригінал|αρχικ|原始|元の|원본|reply\ (message|above)|\w+\ (reply|write)\ above"""
)
_LABELLED = re.compile(r"\*?[^\d\s:：*<>][^\d:：*<>]{0,24}\*?[:：](?!//).*")
_WROTE = re.compile(
    r"""wrote|writes|schrieb|écrit|escribió|escrigu\w*|scritto|schreef|geschreven|escreveu|skrev
    |skrifaði|kirjoitti|kirjutas|napisa\w*|napsal\w*|napísal\w*|írta|scris|yazdı|rašė|rakstīja
    |pisze|píše|menulis|viết|\w{0,2}писа\w+|пишет|έγραψε|写道|寫道|작성|書きました|كتب|כתב|نوشت|เขียน|लिखा""",
    re.IGNORECASE | re.VERBOSE,
)
_DATE = re.compile(r"(?<![\d#])(?:19|20)\d\d(?!\d)|\d[/.]\d\d?[/.]\d\d")
_TIME = re.compile(r"(?<![\d.])\d\d?[:.h]\d\d(?![\d.])")
_BRACKETED = re.compile(r"[<(\[] ?(?:mailto:)?[\w.+-]{1,64}@[\w.-]{1,190} ?[<>)\]]")
_FILLER = frozenset({"you", "a", "ha", "у", "on", "at"})
_UNSEEN = dict.fromkeys([0x200E, 0x200F, 0x61C, *range(0x202A, 0x202F), *range(0x2066, 0x206A)])


@dataclass(frozen=True)
class Context:
    is_reply: bool = False
    own: frozenset[str] = frozenset()  # the shop's addresses

    def names_shop(self, text: str) -> bool:
        return not self.own.isdisjoint(ADDRESS.findall(text.lower()))


def bare(line: str) -> str:
    """A line without quote marks, bold marks and direction marks. A long one is no mark."""
    if len(line) > LONGEST:
        return "."
    line = line.translate(_UNSEEN).lstrip("> ").strip()
    return line.strip("*") if line.startswith("*") and line.endswith("*") else line


def history_start(lines: Sequence[str], quoted: Sequence[bool], at: int, context: Context) -> int:
    """Where the quoted text begins, if the bare line at `at` introduces some. Otherwise 0."""
    if not lines[at]:
        return 0
    if (rule := RULE.fullmatch(lines[at])) and not is_attribution(rule[1], context):
        below = at + 1 + (at + 1 < len(lines) and not lines[at + 1])
        end = _header_block(lines, below, context, is_announced=True)
        return end or (at + 1 if _ORIGINAL.search(rule[1]) else 0)
    if end := _header_block(lines, at, context):
        return end
    for end in range(at + 1, min(at + 3, len(lines)) + 1):  # it may be wrapped
        if not lines[end - 1] or not (end == at + 1 or _runs_on(lines[at : end - 1])):
            break
        following = next((i for i in range(end, min(end + 3, len(lines))) if lines[i]), None)
        over_quote = quoted[at] or (following is not None and quoted[following])
        if is_attribution(" ".join(lines[at:end]), context, over_quote=over_quote):
            return end
    return 0


def is_attribution(line: str, context: Context = Context(), *, over_quote: bool = False) -> bool:
    """Such as "On 13 Dec 2026 at 16:10, Shop <…> wrote:", which a program writes."""
    line = line.strip("- ")
    has_colon = line.endswith((":", "："))
    if len(line) > LONGEST or not (has_colon or "@" in line or _TIME.search(line)):
        return False
    wrote, date, time = (bool(it.search(line)) for it in (_WROTE, _DATE, _TIME))
    named = bool(_BRACKETED.search(line)) or context.names_shop(line)
    rest = _WROTE.sub(" ", ADDRESS.sub(" ", line))
    words = re.findall(r"[^\W\d_]+", rest)
    plain = [word for word in words if word.islower() and word not in _FILLER]
    # Dates are written with small words, and in many languages with a lower-case day and month.
    is_prose = sum(len(word) > 3 for word in plain) > 4 if date and time else len(plain) > 2 * date
    if is_prose or len(words) > 20 or "?" in line or _is_personal(rest, is_dated=date and time):
        return False
    if over_quote:
        return (has_colon or wrote) and (wrote or named or (date and time))
    if not has_colon:
        return wrote and named and (date or time)
    if named:
        return wrote or (date and time)
    # With no address and no > below, it may be the customer who quotes a courier.
    to_us = context.is_reply and (time or "you" in words)
    return wrote and date and (to_us or (time and not plain))


def _is_personal(text: str, *, is_dated: bool) -> bool:
    if cues.TROUBLE.search(text) or cues.PLEASE.search(text):
        return True
    # "Mon", "Mi" and "Me" are weekdays too.
    selves = cues.SELF.findall(text)
    return any(not is_dated or word in ("I", "my", "ich", "je", "ik") for word in selves)


def _runs_on(lines: Sequence[str]) -> bool:
    """Whether these lines can be the start of an attribution, and not the customer's last."""
    first = lines[0]
    has_parts = _DATE.search(first) or _BRACKETED.search(first) or first.endswith("<")
    is_long = len(first) > 30 and not cues.ORDER_NUMBER.search(first)
    return bool(has_parts) and is_long and not lines[-1].endswith((":", "!"))


def _header_block(
    lines: Sequence[str], at: int, context: Context, *, is_announced: bool = False
) -> int:
    """The end of the From, Sent, To and Subject lines, if they start at `at`."""
    if at >= len(lines) or not _LABELLED.fullmatch(lines[at]):
        return 0
    block: list[str] = []
    kinds, end = set[str | None](), at
    for index in range(at, min(at + 12, len(lines))):
        line, header = lines[index], HEADER.match(lines[index])
        is_known = "subject" in kinds or len(kinds) > 2
        if header or (_LABELLED.fullmatch(line) and not is_known and end == index):
            kinds |= {header.lastgroup} if header else set()
            block.append(line)
        elif "@" in line and "subject" not in kinds and end == index:  # wrapped recipients
            block[-1] += line
        elif line or not kinds or "subject" in kinds or end < index:
            break
        else:
            continue  # some programs make each header a paragraph
        end = index + 1
    first = HEADER.match(lines[at])
    is_dated = any(_DATE.search(line) or _TIME.search(line) for line in block)
    if first and (first.lastgroup == "sender" or is_announced or context.is_reply):
        # A contact form lists From, Date and Subject too, but no recipient.
        sent = any(line.lower().lstrip("*").startswith("sent") for line in block)
        if {"sender", "date", "subject"} <= kinds and ("other" in kinds or sent or is_announced):
            return end
    is_ours = context.names_shop(block[0]) and (context.is_reply or len(block) > 3)
    is_mail = "@" in "".join(block) and (is_announced or (context.is_reply and len(block) > 3))
    has_sender = is_announced or bool(_BRACKETED.search(block[0]))
    return end if len(block) > 2 and is_dated and (is_ours or (is_mail and has_sender)) else 0
