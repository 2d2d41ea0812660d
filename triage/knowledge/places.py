"""The countries that a question names, and the words by which an English article covers them."""

import re
from functools import cache

from babel import Locale
from babel.core import get_global

from triage.domain.questions import Question
from triage.languages import ENGLISH

_EU = "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK"
_OTHER_NAMES = {
    "US|USA|U.S|the States": "US",
    "UK|U.K|Britain|England|Scotland|Wales": "GB",
    "Holland": "NL",
}
_REGIONS = {
    "Scandinavia": "DK NO SE",
    "European Union|EU": _EU,
    "North America": "CA MX US",
    "Europe": f"{_EU} IS",
}
_CONTINENTS = ("Europe", "Asia", "Africa")  # as time zones name them
_EVERYWHERE = r"(?i:worldwide|rest of (?:the )?world|everywhere else|(?:other|most) countries)"
# With these, a list of places also speaks of those that are not on it.
_THE_REST = re.compile(r"(?i)\b(?:only|outside|elsewhere|internationally|\d+ countries)\b")


def in_words_of(articles: str, question: str, language: str) -> str:
    """With each country called what the articles call it: "Schweden" may become "Europe"."""
    pattern, codes = _countries(language)

    def renamed(country: re.Match[str]) -> str:
        found = (re.search(name, articles) for name in _names(codes[country[0]]))
        return next((one[0] for one in found if one), country[0])

    return pattern.sub(renamed, question)


def leaves_out(passage: str, question: Question) -> bool:
    """Whether the passage is about some places, and the question about another."""
    asked = _named(question.text, question.language) | _named(question.text, ENGLISH)
    if not asked or _THE_REST.search(passage):
        return False
    has_places = _named(passage, ENGLISH) or re.search(rf"\b(?:{'|'.join(_REGIONS)})\b", passage)
    is_covered = any(re.search(name, passage) for code in asked for name in _names(code))
    return bool(has_places) and not is_covered


def _named(text: str, language: str) -> set[str]:
    pattern, codes = _countries(language)
    return {codes[name] for name in pattern.findall(text)}


@cache
def _countries(language: str) -> tuple[re.Pattern[str], dict[str, str]]:
    """Capitals count: china and turkey are goods."""
    zones = get_global("territory_zones")
    codes = {name: code for code, name in Locale(language).territories.items() if code in zones}
    codes |= {name: code for names, code in _OTHER_NAMES.items() for name in names.split("|")}
    names = "|".join(map(re.escape, sorted(codes, key=len, reverse=True)))
    return re.compile(rf"\b(?:{names})\b"), codes


@cache
def _names(code: str) -> list[str]:
    """Patterns for the country and for what it is part of, narrowest first."""
    own = [re.escape(name) for name, its in _countries(ENGLISH)[1].items() if its == code]
    regions = [name for name, members in _REGIONS.items() if code in members.split()]
    zones = {zone.partition("/")[0] for zone in get_global("territory_zones")[code]}
    wider = [*regions, *(name for name in _CONTINENTS if name in zones), _EVERYWHERE]
    return [rf"\b(?:{name})\b" for name in (*own, *wider)]
