"""The facts that a text states, in a form that is the same in every language."""

import re
from dataclasses import dataclass
from functools import cached_property

from triage.languages.claims import Claims
from triage.languages.sentences import sentences

LINK = re.compile(r"(?:\w+://|\b[\w.+-]+@|\b(?=[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}\b))[^\s<>()\[\]\"]+")
_ID = re.compile(r"\b[a-z]+-?\d[\w-]*|\b\d+[a-z]+\d\w*")
_NUMBER = r"\d+(?:[.,:]\d+)*"
_PHONE = re.compile(r"\d{3,}(?:[ -]\d{2,})+")
_CODES = {"%": "%", "$": r"usd|\$", "€": "eur|€", "£": "gbp|£"}
_NOTHING = re.compile(r"\b0[.,]00\b")
_ABOUT_AN_ORDER = re.compile(r"#\d|\b[a-z]+-\d|\border \d|^\W*refunded\b|\bstatus\b")


@dataclass(frozen=True)
class Text:
    """A draft, a source, or a sentence of one."""

    said: str
    words: Claims

    @classmethod
    def of(cls, text: str, words: Claims) -> "Text":
        text = re.sub(r"(?<=\d)[\u00a0\u202f](?=\d{3}\b)", "", text.lower())
        text = re.sub("[\u00a0\u202f]", " ", text).replace("’", "'").strip()
        for word, number in words.numbers.items():
            text = re.sub(rf"\b{word}\b", str(number), text)
        units = "|".join(words.units.values())
        one = rf"\b(?:{words.one})(?=[ -](?:(?:{words.working}) ?)?(?:{units}))"
        return cls(re.sub(one, "1", text), words)

    @cached_property
    def sentences(self) -> list["Text"]:
        lines = self.said.split("\n")
        return [Text(part.rstrip(".!?"), self.words) for line in lines for part in sentences(line)]

    @property
    def is_denial(self) -> bool:
        return bool(re.search(self.words.denial, self.said) or _NOTHING.search(self.said))

    @property
    def is_about_an_order(self) -> bool:
        return bool(_ABOUT_AN_ORDER.search(self.said))

    @property
    def stems(self) -> list[str]:
        """The starts of the words that say something."""
        said = re.sub(self.words.denial, "", self.said)
        found = re.findall(r"\w{4,}", said)
        return [word[:4] for word in found if not re.match(self.words.courtesy, word)]

    @property
    def things(self) -> set[str]:
        things = self.words.things
        return {name for name in things if re.search(rf"\b(?:{things[name]})", self.said)}

    def names(self, deed: str) -> bool:
        return bool(re.search(rf"\b(?:{self.words.deeds[deed]})\b", self.said))

    def claims(self, deed: str) -> bool:
        """Whether it says that the deed has happened."""
        done = self.words.done.replace("DEED", rf"\b(?:{self.words.deeds[deed]})\b")
        return any(self._is_outright(claim) for claim in re.finditer(done, self.said))

    def promises(self, thing: str) -> bool:
        promise = self.words.promise.replace("THING", rf"\b(?:{self.words.things[thing]})")
        return bool(re.search(promise, self.said))

    def _is_outright(self, claim: re.Match[str]) -> bool:
        # A claim that runs past a comma has left the clause that the condition governs.
        condition = rf"\b(?:{self.words.condition})\b[^,]*$"
        return "," in claim[0] or not re.search(condition, self.said[: claim.start()])

    def links(self) -> set[str]:
        return {link.rstrip(".,;:!?'/") for link in LINK.findall(self.said)}

    def ids(self) -> set[str]:
        return set(_ID.findall(self.said))

    def phones(self) -> set[str]:
        return {re.sub(r"\D", "", number) for number in _PHONE.findall(self.said)}

    def numbers(self) -> set[str]:
        without_list_marks = re.sub(r"(?m)^\s*\d[.)] ", "", self.said)
        return set(map(_value, re.findall(_NUMBER, without_list_marks)))

    def measures(self) -> set[str]:
        """Numbers with their units, so that "30 days" doesn't vouch for "$30"."""
        words = self.words
        found = {
            f"{_value(amount)} ({sign})"
            for sign, amount in re.findall(rf"([$€£]) ?({_NUMBER})", self.said)
        }
        span = rf"({_NUMBER})(?:(?: (?:{words.range}) | ?[-–] ?)({_NUMBER}))?"
        for name, forms in words.units.items():
            unit = "|".join(filter(None, [forms, _CODES.get(name)]))
            measure = rf"{span}[ -]?(?:(?:{words.working}) ?)?(?:{unit})(?!\d)"
            for numbers in re.findall(measure, self.said):
                found |= {f"{_value(number)} ({name})" for number in numbers if number}
        return found


def _value(number: str) -> str:
    """1,200.50 and 1.200,50 are one number."""
    return re.sub(r"[.:]00$", "", re.sub(r"[.,](?=\d{3}\b)", "", number).replace(",", "."))
