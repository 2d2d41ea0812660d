"""The lines of a sender's orders, and how well some words describe each."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from triage.domain.orders import LineFacts, OrderFacts
from triage.languages import ENGLISH, supported
from triage.languages.glossary import glossary
from triage.languages.plan_words import PlanWords, fold, plan_words
from triage.policy.planning.mail import WORD, has_left
from triage.policy.progress import progress

SIZES = {"small": "s", "medium": "m", "large": "l"}
SIZE = re.compile(r"(?<![\w'’#$€£.,])(?:\d\d|X{0,3}[SL]|M)(?![\w'’])")
_OPTIONS = re.compile(r"\s[-–—/|]\s|[(,:]")
_PURPOSE = re.compile(r" (?:à|aux?|d[aeiou]|del|para|pour|per|for|für|voor) (.*)")
_PACKAGING = {"set", "pack", "kit", "pair", "bundle", "box"}


@dataclass(frozen=True, eq=False)
class Goods:
    """One line of one order."""

    order: OrderFacts
    line: LineFacts

    @cached_property
    def product(self) -> str:
        """The name without its options: "Porcelain Cup" of "Porcelain Cup - Celadon"."""
        return _OPTIONS.split(self.line["name"])[0].strip() or self.line["name"]

    @cached_property
    def product_words(self) -> list[str]:
        filler = plan_words(None)
        words = WORD.findall(fold(self.product))
        return [w for w in words if len(w) > 2 and w.isalpha() and not filler.is_a("filler", w)]

    @cached_property
    def noun(self) -> str:
        """What kind of thing it is."""
        words = [word for word in self.product_words if word not in _PACKAGING]
        return (words or self.product_words or [""])[-1]

    @cached_property
    def purpose(self) -> set[str]:
        """The words that only say what it is for: "poivre" of "Moulin à poivre"."""
        return set(WORD.findall(fold(" ".join(_PURPOSE.findall(self.product)))))

    @cached_property
    def name_words(self) -> set[str]:
        return set(WORD.findall(fold(self.line["name"])))

    @cached_property
    def variant(self) -> set[str]:
        """Its sizes, as a customer would type them: 41, M, 26 of "26cm"."""
        sizes = re.findall(r"\d+(?:[.,]\d+)?|\b(?:X{0,3}[SL]|M)\b", self.line["name"])
        return set(map(fold, sizes))

    def options(self, words: PlanWords) -> set[str]:
        name = fold(self.line["name"])
        letters = {size for size, letter in SIZES.items() if letter in self.name_words}
        return words.options(name) | plan_words(None).options(name) | letters

    def kinds(self, words: PlanWords) -> list[set[str]]:
        """The kinds of goods in its name, in whichever language that is. What it is comes last."""
        for language in (ENGLISH, words.language, *supported()):
            if found := [kinds for _, kinds in glossary(language).find(fold(self.product))]:
                return found
        return []

    @property
    def available(self) -> int:
        return max(self.line["quantity"] - (self.line["refunded"] or 0), 0)

    @property
    def is_shipped(self) -> bool | None:
        if progress(self.order) == "partly shipped":
            return None if self.line["shipped"] is None else bool(self.line["shipped"])
        return has_left(self.order)

    def cost(self, quantity: int) -> int | None:
        paid = self.line["paid"]
        if paid is None and len(self.order.get("lines", [])) == 1:
            paid = self.order["total"] - (self.order.get("shipping") or 0)
        return None if paid is None else paid * quantity // max(self.line["quantity"], 1)

    def fit(self, text: str, words: PlanWords) -> float:
        """How much of its name the folded text has."""
        said = [
            word
            for word in WORD.findall(re.sub(r"['’]\w\b", "", text))
            if not words.is_a("filler", word)
        ]
        spelt = {own for own in self.name_words if any(is_same(word, own) for word in said)}
        meant = self.options(words) & words.options(text)
        unspelt = meant - plan_words(None).options(" ".join(spelt))
        return len(spelt) + 0.9 * len(unspelt) + 0.5 * (self.noun in spelt)


def goods_of(orders: Iterable[OrderFacts]) -> list[Goods]:
    return [Goods(order, line) for order in orders for line in _joined(order.get("lines", []))]


def _joined(lines: Iterable[LineFacts]) -> list[LineFacts]:
    """Some shops list one item twice in place of a quantity of 2."""
    joined: dict[tuple[object, ...], LineFacts] = {}
    for line in lines:
        key = line["sku"], line["name"], bool(line["shipped"])
        first, joined[key] = joined.get(key), line.copy()
        for count in ("quantity", "paid", "shipped", "refunded") if first else ():
            if first and first[count] is not None:
                joined[key][count] = (first[count] or 0) + (line[count] or 0)
    return list(joined.values())


def of_kind(kinds: set[str], goods: Sequence[Goods], words: PlanWords) -> list[Goods]:
    """A "Bottle Cage" is "the bottle" only where no bottle was bought."""
    named = [one for one in goods if any(kinds & own for own in one.kinds(words))]
    return [one for one in named if kinds & one.kinds(words)[-1]] or named


def names(goods: Sequence[Goods]) -> str:
    return ", ".join(dict.fromkeys(one.line["name"] for one in goods[:5]))


@lru_cache(65536)
def is_same(said: str, own: str) -> bool:
    """Whether two words are one, but for a plural or a slip of the keys."""
    if said == own:
        return True
    shorter, longer = sorted((said, own), key=len)
    if len(shorter) < 3 or not said.isalpha() or said[0] != own[0]:
        return False
    if longer in (f"{shorter}s", f"{shorter}es", f"{shorter[:-1]}ies", f"{shorter[:-2]}ves"):
        return True
    from rapidfuzz.distance import OSA

    return len(longer) > 5 and OSA.distance(said, own) <= 1 + (len(shorter) > 8)
