"""Takes the customer and their order out of a text, so that it can be said to anyone."""

import re
from dataclasses import dataclass

from babel import Locale

from triage.knowledge.words import terms
from triage.languages import ENGLISH, supported
from triage.languages.claims import Claims, claims
from triage.languages.sentences import sentences
from triage.text import printable

_TITLES = r"(?:mrs?|ms|dr|herr|frau|sra?|mme|m|sig|dhr|mevr)\.? "
_RULES = ("sent", "delivered")


@dataclass(frozen=True)
class Particulars:
    names: list[str]
    orders: list[str]  # their ids
    private: list[str]  # addresses and tracking numbers: a sentence that has one is only for them
    mail: str = ""  # what they wrote
    language: str = ENGLISH


def general_question(text: str, about: Particulars) -> str:
    body, greeted = _unframed(printable(text).strip())
    for word in about.private:
        body = re.sub(f"(?i) ?{re.escape(word)}", "", body)
    return " ".join(_unnamed(one, about, greeted) for one in sentences(body)).strip()


def general_answer(text: str, about: Particulars, question: str) -> str:
    """Without its greeting and signature too, since every reply gets its own."""
    body, greeted = _unframed(printable(text).strip())
    topic = None if len(sentences(body)) == 1 else set(terms(question)) - {"order"}
    theirs = _their_names(body, about, f"{question} {greeted}")
    lines = [
        " ".join(
            _unnamed(one, about, greeted)
            for one in sentences(line)
            if not _is_personal(one, about, topic) and theirs.isdisjoint(re.findall(r"\w+", one))
        ).strip()
        for line in body.split("\n")
    ]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _unframed(text: str) -> tuple[str, str]:
    """The body, and whom it greets."""
    words = _every_language()
    greeting = "|".join(one.greeting for one in words)
    farewell = "|".join([*(one.farewell for one in words), "cheers", "(?:many )?thanks"])
    greeted = ""
    if found := re.match(rf"(?i)(?:{greeting})\b((?: [\w.'-]+?){{0,3}}) ?[,!:.\n–—]\s*", text):
        greeted, text = found[1], text[found.end() :]
    signed = rf"(?i)(?:\n|(?<=[.!?]) )\s*(?:{farewell})(?:[,!.]?(?:\n.*){{0,5}}|,(?: \w+){{1,3}})\Z"
    return re.sub(signed, "", text), greeted


def _their_names(answer: str, about: Particulars, question: str) -> set[str]:
    """The names that the answer takes from the mail: of a pet, say, but not of what is asked."""
    # In German every noun has a capital, so a name is told by the noun before it: "mein Hund Rex".
    before = (
        r"\b(?:(?:[Mm]ein|[Uu]nser)\w* [A-ZÄÖÜ]\w+|heißt)"
        if about.language == "de"
        else r"[^\W\d],?"
    )
    mail = _unframed(about.mail)[0]
    found = re.findall(rf"{before} (?=(\w{{3,}}))|\b(\w{{3,}})['’]s\b", f"{mail}\n{answer}")
    names = {name for name in map("".join, found) if name.istitle()} & set(re.findall(r"\w+", mail))
    locale = Locale(about.language if about.language in supported() else ENGLISH)
    dates = [*locale.days["format"]["wide"].values(), *locale.months["format"]["wide"].values()]
    general = set(terms(" ".join([question, *about.names, *dates])))
    return {name for name in names if not general.issuperset(terms(name))}


def _every_language() -> list[Claims]:
    return [one for code in supported() if (one := claims(code))]


def _is_personal(sentence: str, about: Particulars, topic: set[str] | None) -> bool:
    """It has their details, says what was done for them, or is about their order alone."""
    said = sentence.casefold().replace("’", "'")
    names_order = _no_orders(sentence, about) != sentence
    if any(word.casefold() in said for word in about.private):
        return True
    for words in _every_language():
        if re.match(rf"\W*(?:{words.wish})", said):
            return True
        # "Your order is shipped in a plain box" is a rule, unless it names the order.
        deeds = [form for name, form in words.deeds.items() if names_order or name not in _RULES]
        deed = "|".join([*deeds, *([r"\w{2,}[^e]ed"] if names_order else [])])
        if re.search(words.done.replace("DEED", rf"(?:{deed})\b"), said):
            return True
    return names_order and topic is not None and topic.isdisjoint(terms(sentence))


def _unnamed(sentence: str, about: Particulars, greeted: str) -> str:
    names = {part for name in (*about.names, greeted) for part in re.findall(r"\w[\w'-]+", name)}
    name = "|".join(map(re.escape, names)) or "(?!)"
    who = rf"(?i:\b{_TITLES})?\b(?![a-z])(?i:{name})(?: (?i:{name}))*\b"
    # Opening a sentence with no comma after it, "Rose" or "Will" is just a word.
    kept = re.sub(rf",? {who}(?:'s)?|^{who}(?:[,:] ?|\W*$)", "", _no_orders(sentence, about))
    is_link = re.match(r"\S*[/@]", kept)
    return kept if is_link else kept[:1].upper() + kept[1:]


def _no_orders(text: str, about: Particulars) -> str:
    """A bare number counts only if it is too long to be a price or a count."""
    for order_id in about.orders:
        digits = re.sub(r"\D", "", order_id)
        forms = [re.escape(order_id)] if not order_id.isdigit() else []
        forms += [f"#{digits}"] if digits else []
        forms += [digits] if len(digits) > 3 else []
        one = rf"#?(?<![\w$€£])(?:{'|'.join(forms)})\b"
        text = re.sub(rf"(?i) ?(?:\({one}\)|{one})", "", text)
    return text.strip()
