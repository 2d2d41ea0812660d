"""Cuts a message into the sentences and clauses that are judged."""

import re
from dataclasses import dataclass

from triage.classify.features import words

_SENTENCE_END = re.compile(
    r"(?<=[.!?…])\s+|(?<=[!?])(?=[^\W\d_]{2})|(?<=[a-z]{2}\.)(?=[A-Z][a-z ])"
)
_ABBREVIATION = re.compile(
    r"\b(?:mrs?|ms|dr|st|e\.g|i\.e|approx|ref|vs|[a-hj-z])\.$", re.IGNORECASE
)
_WRAPPED_LINE = 55
_ASKING = (
    "what|whats|when|whens|where|wheres|which|who|why|how|hows|can|could|would|will|do|does|did|"
    "is|are|has|should|may"
)
_CLAUSE_END = re.compile(
    r"[,;:]\s+|\s[-–—]+\s|[—()]|\.{2,}|,(?=[a-z]{2})"
    r"|\s(?=(?:but|also|however|although|though|otherwise|because|btw|oh and|by the way)\s)"
    rf"|\s(?=(?:and|so|or|plus|then|&)\s(?:{_ASKING}|i|we|it|my|the|please|pls|just|then|now|"
    r"if|tell|send|give|get|make|stop|cancel|refund|return|change|delete|close|remove)\b)",
    re.IGNORECASE,
)
_LINKING = r"(?:(?:and|but|also|so|or|plus|then|oh|btw|hi|hello|hey)\W+)*"
_QUESTION = re.compile(
    rf"{_LINKING}(?:(?:what|where|which|who|why|how)(?:'?s)?\b(?! a\b)"
    r"|(?:when|can|could|would|will|do|does|did|is|are|has|should|may)\s"
    r"(?:i|you|u|we|it|my|the|there|this|that|your)\b(?<!when i)(?<!when you)(?<!when we)"
    r"|when\s(?:will|is|do|does|can|are)\b)",
    re.IGNORECASE,
)
_CONDITION = re.compile(rf"{_LINKING}(?:if|in case|before|suppose|hypothetically)\b", re.IGNORECASE)
_DISCLAIMER = re.compile(
    rf"{_LINKING}(?:(?:i|we) (?:don['’]?t|do not) (?:want|need)|no need|(?:i['’]?m |i am )?not "
    r"(?:asking|looking|trying|after))(?: for| to)?(?: an?| any)? "
    r"(?:refund|return|exchange|cancel|cancellation|complain|my money back)"
    r"(?: it| anything| (?:my|the) order)?\W*",
    re.IGNORECASE,
)
_COURTESY = frozenset({
    "hi", "hello", "hey", "hiya", "dear", "there", "team", "all", "support", "sir", "madam", "good",
    "morning", "afternoon", "evening", "please", "pls", "plz", "kind", "best", "warm", "regards",
    "wishes", "sincerely", "and", "also", "so", "but", "well", "oh", "um", "anyway", "sorry",
    "actually", "however", "btw", "by", "the", "way",
})  # fmt: skip
_THANKS = frozenset({
    "thanks", "thank", "you", "thx", "cheers", "many", "much", "very", "in", "advance", "ok",
    "okay", "great",
})  # fmt: skip
_SUBJECT_PREFIX = re.compile(r"^(?:\s*(?:re|fwd?|aw|sv)\s*:|\s*\[[^\]\s]*\d\])+", re.IGNORECASE)
_LONGEST_SUBJECT = 1000
_LONG_CLAUSE = 20
_WINDOW = 12


@dataclass(frozen=True)
class Sentence:
    text: str
    clauses: tuple[str, ...]  # none if the sentence is a single clause
    windows: tuple[str, ...]  # overlapping stretches of each clause that runs on and on


def sentences(text: str) -> list[Sentence]:
    """All but bare greetings and thanks, each once."""
    found: list[str] = []
    for line in _unwrapped(text):
        continues = False
        for piece in _SENTENCE_END.split(line):
            if continues:
                found[-1] += f" {piece}"
            else:
                found.append(piece)
            continues = bool(_ABBREVIATION.search(piece[-8:]))
    return [_sentence(piece) for piece in dict.fromkeys(found) if not _is_courtesy(piece)]


def is_question(text: str) -> bool:
    return "?" in text or bool(_QUESTION.match(text))


def is_thanks(text: str) -> bool:
    return _is_courtesy(text) and bool({"thanks", "thank", "thx", "cheers"} & set(words(text)))


def subject_line(subject: str) -> str:
    """Without the "Re:" and the "[#123]" that mail programs and helpdesks add."""
    subject = _SUBJECT_PREFIX.sub("", subject[:_LONGEST_SUBJECT]).strip()
    return "" if _is_courtesy(subject) else subject


def _is_courtesy(text: str) -> bool:
    if not any(letter.isalpha() for letter in text):
        return text.isascii()  # an emoji can be the whole complaint
    return all(word in _COURTESY or word in _THANKS for word in words(text))


def _unwrapped(text: str) -> list[str]:
    """The lines, with those that a mail program broke joined again."""
    lines: list[str] = []
    continues = False
    for line in map(str.strip, text.splitlines()):
        if continues and line[:1].isalnum():
            lines[-1] += f" {line}"
        elif line:
            lines.append(line)
        continues = len(line) >= _WRAPPED_LINE
    return lines


def _sentence(text: str) -> Sentence:
    clauses: list[str] = []
    condition = ""
    for clause in map(str.strip, _CLAUSE_END.split(text)):
        if _is_courtesy(clause):
            continue
        # "Can I send it back?" means something else without its "If it doesn't fit".
        if not condition and _CONDITION.match(clause):
            condition = clause
        else:
            clauses.append(f"{condition}, {clause}" if condition else clause)
            condition = ""
    clauses += [condition] if condition else []
    windows = [window for clause in clauses for window in _windows(clause.split())]
    # An encoder hears mostly the "refund" in "I don't want a refund". Its sentence is still judged.
    asking = [clause for clause in clauses if not _DISCLAIMER.fullmatch(clause)]
    return Sentence(text, tuple(asking) if len(clauses) > 1 else (), tuple(windows))


def _windows(tokens: list[str]) -> list[str]:
    if len(tokens) <= _LONG_CLAUSE:
        return []
    starts = [*range(0, len(tokens) - _WINDOW, _WINDOW // 2), len(tokens) - _WINDOW]
    return [" ".join(tokens[start : start + _WINDOW]) for start in starts]
