"""Whether a language model's draft keeps to its sources. The customer's message is not one."""

import re
from collections.abc import Sequence

_LONGEST = 2500  # characters
_LINK = re.compile(r"(?:\w+://|\b[\w.+-]+@|\b(?=[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}\b))[^\s<>()\[\]\"]+")
_ID = re.compile(r"\b[a-z]+-?\d[\w-]*|\b\d+[a-z]+\d\w*")
_NUMBER = r"\d+(?:[.,:]\d+)*"
_PHONE = re.compile(r"\d{3,}(?:[ -]\d{2,})+")
_UNIT = r"%|percent|usd|eur|gbp|dollar|euro|pound|minute|hour|day|week|month|year"
_MEASURE = re.compile(
    rf"([$€£]) ?({_NUMBER})"
    rf"|({_NUMBER})(?:(?: to | or | ?[-–] ?)({_NUMBER}))?[ -]?(?:business |working )?({_UNIT})"
)
_SAME_UNIT = {"percent": "%", "usd": "$", "dollar": "$", "eur": "€", "euro": "€", "gbp": "£"}
_SPELT = {
    "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9,
    "ten": 10, "eleven": 11, "twelve": 12, "fourteen": 14, "fifteen": 15, "twenty": 20,
    "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90, "hundred": 100,
    "thousand": 1000,
}  # fmt: skip

_DEEDS = {
    "refunded": "refunded|reimbursed|credited",
    "sent": "sent|shipped|dispatched|mailed|emailed|on (?:its|the|their) way",
    "delivered": "delivered",
    "cancelled": "cancell?ed",
    "approved": "approved|authori[sz]ed|granted|accepted|confirmed",
    "done": "issued|processed|initiated|arranged|completed?|replaced|updated|changed|deleted",
}
_ADVERBS = r"(?:(?:been|being|now|just|already|also|\w+ly|gone ahead and) )*"
_DONE = rf"(?:\b(?:has|have|had|was|were|we|i|your(?: [\w#-]+){{1,4}} (?:is|are))|'ve) {_ADVERBS}"
_PROMISE = re.compile(
    r"(?:\bwill|'ll) (?:be |\w+ly |now )*(?:(?:issue|process|give|send|get|receive) (?:\w+ ){0,3})?"
    r"(refund|reimburs|cancel|approv|replac|credit)"
)
_IF = re.compile(r"\b(?:if|once|when|after|until|unless|before|whether)\b[^,]*$")
_NOT = re.compile(r"\b(?:not|no|never|cannot|nothing|none)\b|n't|\b0\.00\b")
_ABOUT_AN_ORDER = re.compile(r"\border #?[a-z-]*\d|^\W*(?:status|refunded)\b|\bstatus\b")
_DEBRIS = re.compile(
    r"[{}\ufffd]|```|<[/|]?\w+[|>]|\[[a-z' ]+\](?!\()|customer's message|\bas an ai\b"
)
_COURTESY = re.compile(
    r"thank|sorry|apolog|pleas|happy|glad|help|hear|know|question|hope|welcome|understand|further"
    r"|your?$|that|this|with|have|will|would|there|they|them|from|about|also|just|need|when|what"
)


def fault(draft: str, sources: Sequence[str]) -> str | None:
    """Why the draft can't be used, as a clause; None if it can."""
    said, known = _plain(draft), _plain("\n".join(sources))
    checks = (_unfinished, _new_fact, _new_claim, _contradiction, _nonsense)
    return next(filter(None, (check(said, known) for check in checks)), None)


def _unfinished(said: str, known: str) -> str | None:
    if len(said.split()) < 3:
        return "it is empty or nearly so"
    if len(said) > _LONGEST:
        return "it is too long"
    if any(debris not in known for debris in _DEBRIS.findall(said)):
        return "it is not a finished reply"
    if said.endswith("?") and not re.search(r"[.!]\s", said):
        return "it only asks a question"
    last_line = said.splitlines()[-1]
    ends = said[-1] in ".!?)\"'" or _LINK.fullmatch(said.split()[-1])
    return None if ends or re.match(r"[-*•]|\d+\.", last_line) else "it was cut off"


def _new_fact(said: str, known: str) -> str | None:
    for find in (_links, _ids, _phones, _numbers, _measures):
        if new := find(said) - find(known):
            return f"{min(new)} is not in the sources"
    return None


def _new_claim(said: str, known: str) -> str | None:
    for deed, forms in _DEEDS.items():
        for sentence in _sentences(said):
            claimed = _claims(sentence, forms)
            if claimed and not any(_bears_out(fact, sentence, forms) for fact in _sentences(known)):
                return f"the sources don't say that this was {deed}"
    if any(promise not in known for promise in _PROMISE.findall(said)):
        return "it promises what the sources don't"
    return None


def _claims(sentence: str, forms: str) -> bool:
    found = re.finditer(rf"{_DONE}(?:{forms})\b", sentence)
    return any(not _IF.search(sentence[: claim.start()]) for claim in found)


def _bears_out(fact: str, sentence: str, forms: str) -> bool:
    """A rule ("plans are refunded") or a parcel that was sent doesn't show that a refund was."""
    if sentence in fact:
        return True
    if _NOT.search(fact) or not re.search(rf"\b(?:{forms})\b", fact):
        return False
    if any(thing in sentence and thing not in fact for thing in ("refund", "money", "replacement")):
        return False
    return _claims(fact, forms) or bool(_ABOUT_AN_ORDER.search(fact))


def _contradiction(said: str, known: str) -> str | None:
    """Catches a sentence of the sources that lost or gained its "not"."""
    facts = [(set(_stems(fact)), bool(_NOT.search(fact))) for fact in _sentences(known)]
    for sentence in _sentences(said):
        stems = set(_stems(_NOT.sub("", sentence.replace("n't", ""))))
        denials = {denied for fact, denied in facts if len(stems) > 1 and stems <= fact}
        if denials and bool(_NOT.search(sentence)) not in denials:
            return "it says the opposite of the sources"
    return None


def _nonsense(said: str, known: str) -> str | None:
    words = re.findall(r"\w+", said)
    runs = list(zip(words, words[1:], words[2:], strict=False))
    if len(set(runs)) < 0.7 * len(runs):
        return "it repeats itself"
    telling, sourced = _stems(said), set(_stems(known))
    if sum(stem in sourced for stem in telling) <= len(telling) / 2:
        return "most of it is not from the sources"
    return None


def _plain(text: str) -> str:
    text = text.lower().replace("’", "'").strip()
    for word, number in _SPELT.items():
        text = re.sub(rf"\b{word}\b", str(number), text)
    return re.sub(rf"\bone(?=[ -](?:business |working )?(?:{_UNIT}))", "1", text)


def _stems(text: str) -> list[str]:
    """The starts of the words that say something."""
    return [word[:4] for word in re.findall(r"\w{4,}", text) if not _COURTESY.match(word)]


def _sentences(text: str) -> list[str]:
    return [part for part in re.split(r"[.!?]+(?:\s+|$)|\n", text) if part]


def _links(text: str) -> set[str]:
    return {link.rstrip(".,;:!?'/") for link in _LINK.findall(text)}


def _ids(text: str) -> set[str]:
    return set(_ID.findall(text))


def _phones(text: str) -> set[str]:
    return {re.sub(r"\D", "", number) for number in _PHONE.findall(text)}


def _numbers(text: str) -> set[str]:
    without_list_marks = re.sub(r"(?m)^\s*\d[.)] ", "", text)
    return set(map(_value, re.findall(_NUMBER, without_list_marks)))


def _measures(text: str) -> set[str]:
    """Numbers with their units, so that "30 days" doesn't vouch for "$30"."""
    found = set()
    for sign, amount, low, high, unit in _MEASURE.findall(text):
        name = sign or _SAME_UNIT.get(unit, unit)
        found |= {f"{_value(number)} ({name})" for number in (amount, low, high) if number}
    return found


def _value(number: str) -> str:
    return re.sub(r",(?=\d{3}\b)|[.:]00$", "", number)
