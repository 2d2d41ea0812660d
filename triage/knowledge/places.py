"""The countries that a question names, and the words by which an English article covers them."""

import re
from functools import cache, lru_cache

from babel import Locale
from babel.core import get_global

from triage.domain.questions import Question
from triage.knowledge.words import terms
from triage.languages import ENGLISH

_EU = "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK"
_OTHER_NAMES = {
    "US|USA|U.S|the States": "US",
    "UK|U.K|Britain|England|Scotland|Wales": "GB",
    "Holland": "NL",
    "Republic of Ireland": "IE",
}
# Parts of a country whose names hold another's, each with its names in other languages.
_PARTS = {
    "Northern Ireland": (
        "GB",
        "Nordirland|Noord-Ierland|Irlande du Nord|Irlanda del Norte|"
        "Irlanda del Nord|Irlanda do Norte",
    ),
    "New Mexico": ("US", "Nouveau-Mexique|Nuevo México|Novo México|Nuovo Messico"),
    "New England": ("US", "Neuengland"),
    "New Jersey": ("US", "Nueva Jersey|Nova Jersey"),
    "New South Wales": ("AU", "Neusüdwales"),
    "Inner Mongolia": ("CN", "Mongolia Interior"),
}
_REGIONS = {
    "Scandinavia": "DK NO SE",
    "European Union|EU": _EU,
    "North America": "CA MX US",
    "Europe": f"{_EU} IS",
}
_SENDING = frozenset(terms("delivery return parcel"))
_CONTINENTS = ("Europe", "Asia", "Africa")  # as time zones name them
_EVERYWHERE = r"(?i:worldwide|rest of (?:the )?world|everywhere else|(?:other|most) countries)"
# With these, a list of places also speaks of those that are not on it.
_THE_REST = re.compile(r"(?i)\b(?:only|outside|elsewhere|internationally|\d+ countries)\b")


def in_words_of(articles: str, question: str, language: str) -> str:
    """With each country called what the articles call it: "Schweden" may become "Europe"."""
    pattern, codes = _countries(language)

    def renamed(country: re.Match[str]) -> str:
        name = _name_in(articles, codes[country[0]]) or country[0]
        # "EU" is the United States in Spanish, and "I" in Portuguese.
        return "Europe" if name == "EU" and language != ENGLISH else name

    return pattern.sub(renamed, question)


def places_of(question: Question, passage: str) -> set[str]:
    """Those that it names or else, for a passage on sending goods, those that its context does.

    Where the customer lives has no bearing on a passage that says where the tea is grown.
    """
    own, around = (
        named(text, question.language) or named(text, ENGLISH)
        for text in (question.text, question.context)
    )
    return own or (around if around and _SENDING.intersection(terms(passage)) else set())


def covers(passage: str, places: set[str]) -> bool:
    return any(_name_in(passage, place) for place in places)


def leaves_out(passage: str, places: set[str]) -> bool:
    """Whether the passage is about some places, and none of these."""
    if not places or _THE_REST.search(passage) or covers(passage, places):
        return False
    inside = {part for part, (country, _) in _PARTS.items() if country in places}
    has_region = re.search(rf"\b(?:{'|'.join(_REGIONS)})\b", passage)
    return bool(named(passage, ENGLISH) - inside or has_region)


def countries_in(text: str, language: str) -> list[str]:
    """As they are written there."""
    return _countries(language)[0].findall(text)


def named(text: str, language: str) -> set[str]:
    return {_countries(language)[1][name] for name in countries_in(text, language)}


@cache
def _countries(language: str) -> tuple[re.Pattern[str], dict[str, str]]:
    """Capitals count: china and turkey are goods. The longest name wins: South Sudan."""
    zones = get_global("territory_zones")
    codes = {name: code for code, name in Locale(language).territories.items() if code in zones}
    codes |= {name: code for names, code in _OTHER_NAMES.items() for name in names.split("|")}
    for part, (_, others) in _PARTS.items():
        codes |= dict.fromkeys([part, *others.split("|")], part)
    names = "|".join(map(re.escape, sorted(codes, key=len, reverse=True)))
    return re.compile(rf"\b(?:{names})\b"), codes


@lru_cache(maxsize=4096)
def _name_in(text: str, place: str) -> str | None:
    """What an English text calls the place or, failing that, the narrowest that it is part of."""
    pattern, codes = _countries(ENGLISH)
    found = set(pattern.findall(text))
    if own := [name for name, its in codes.items() if its == place and name in found]:
        return own[0]
    if place in _PARTS:
        return _name_in(text, _PARTS[place][0])
    regions = [name for name, members in _REGIONS.items() if place in members.split()]
    zones = {zone.partition("/")[0] for zone in get_global("territory_zones")[place]}
    wider = [*regions, *(name for name in _CONTINENTS if name in zones), _EVERYWHERE]
    rest = pattern.sub("", text)  # South Africa is not Africa
    return next((one[0] for name in wider if (one := re.search(rf"\b(?:{name})\b", rest))), None)
