"""Clues to an order other than its number: an item, a date, or its place among the others."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import cache

from triage.domain.orders import OrderFacts
from triage.languages import ENGLISH
from triage.languages.cues import fold, has_cue, pattern
from triage.languages.locales import locale_of

_WORD = re.compile(r"[^\W\d_]{3,}")
_NUMERIC_DATE = re.compile(r"(?<![\w.,/$€£-])(?:\d{4}-)?(\d\d?)(?:[/-]|\.(?=\d\d?\.))(\d\d?)\b")
_PLACES = ("first", "second", "third")


def _stems(folded: str, language: str) -> set[str]:
    says_nothing = pattern("<filler>|<order>|<thing>|<newest>|<first>|<fine>", language)
    return {
        re.sub(r"(?<=...)(?:e?s|e)$", "", word)
        for word in _WORD.findall(folded)
        if not says_nothing.fullmatch(word)
    }


def by_item(folded: str, orders: Sequence[OrderFacts], language: str) -> list[list[str]]:
    """For each item that the words name, the orders that have it."""
    said = _stems(folded, language)
    named: dict[frozenset[str], dict[str, None]] = {}
    for order in orders:
        names = [line["name"] for line in order.get("lines", [])] or (order["items"] or "").split(
            ";"
        )
        for name in names:
            if shared := frozenset(said & _stems(fold(name), language)):
                named.setdefault(shared, {})[order["id"]] = None
    # "Green tea" names the green tea, and not every tea.
    return [list(ids) for words, ids in named.items() if not any(words < other for other in named)]


def by_place(
    folded: str, orders: Sequence[OrderFacts], language: str, *, listed: bool
) -> list[str]:
    """As in "my first order". `listed`: it answers our list of `orders`, so "the first" will do."""
    dates = [order["placed_at"] or "" for order in orders]
    by_age = sorted(orders, key=lambda order: order["placed_at"] or "")
    for cue in ("newest", "oldest", *_PLACES):
        phrase = rf"\b<{cue}>\b" if listed else rf"\b<{cue}> <thing>\b|\b<order> <{cue}>\b"
        if not pattern(phrase, language).search(folded):
            continue
        at = {"newest": len(orders) - 1, "oldest": 0}.get(cue)
        if at is None and listed:
            return [order["id"] for order in orders[_PLACES.index(cue) :][:1]]
        chosen = by_age[_PLACES.index(cue) if at is None else at :][:1]
        if chosen and all(dates) and dates.count(chosen[0]["placed_at"] or "") == 1:
            return [chosen[0]["id"]]
    return []


def by_date(folded: str, orders: Sequence[OrderFacts], language: str, at: str) -> list[str]:
    """The orders placed on a day that the words name, else within a day of it, for time zones."""
    placed = {o["id"]: date.fromisoformat(o["placed_at"][:10]) for o in orders if o["placed_at"]}
    folded = pattern(r"\b<deadline>(?: the)? \S+(?: (?:<date_link> )?\S+)?", language).sub(
        " ", folded
    )
    days = set(_days(folded, language, date.fromisoformat(at[:10])))
    for slack in ((0,), (-1, 1)) if days else ():
        found = [
            name
            for name, day in placed.items()
            for near in (day + timedelta(days=shift) for shift in slack)
            if days & {(near.month, near.day), (None, near.day), (near.month, None)}
        ]
        if found:
            return list(dict.fromkeys(found))
    return []


def date_pattern(language: str) -> str:
    """For `cues.pattern`: a date with its year or its range, or a named day to go on until."""
    months, weekdays = ("|".join(names) for names in _calendar(language))
    day, year = r"\d\d?(?:st|nd|rd|th|er|o|\.)?", r"(?:,? (?:<date_link> )?\d{4})?"
    return (
        rf"\b(?:(?:{day}(?: ?[-–] ?| \w{{1,3}} ))?{day} ?(?:<date_link> )?(?:{months}){year}"
        rf"|(?:(?:{months})\.? (?:the )?|<until> ){day}(?![./-]\d| <unit>\b){year}"
        rf"|<until> (?:\w+ ){{0,3}}(?:{months}|{weekdays})|\d\d?(?:st|nd|rd|th)(?! <unit>\b)"
        r"|\d{1,4}([./-])\d\d?\1\d{1,4}|\d\d?/\d\d?)\b"
    )


def _days(folded: str, language: str, today: date) -> Iterator[tuple[int | None, int | None]]:
    """Each a month and a day of it. None stands for any."""
    months, weekdays = _calendar(language)
    month = rf"({'|'.join(months)})\b"
    day_first = pattern(rf"\b(\d\d?)(?:st|nd|rd|th|er|o|\.)? (?:<date_link> )?{month}", language)
    month_first = pattern(rf"\b{month}\.? (?:the )?(\d\d?)(?:st|nd|rd|th)?\b", language)
    exact = [(months[name], int(day)) for day, name in day_first.findall(folded)]
    exact += [(months[name], int(day)) for name, day in month_first.findall(folded)]
    for one, other in _NUMERIC_DATE.findall(folded):
        exact += [(int(one), int(other)), (int(other), int(one))]
    if exact:
        yield from exact
        return
    for match in pattern(r"\b<day>\b(?! <unit>\b| <thing>\b)", language).finditer(folded):
        yield None, int(next(filter(None, match.groups())))
    if not (has_cue("ordered", folded, language) or len(folded.split()) <= 5):
        return
    words = set(_WORD.findall(folded))
    yield from ((months[name], None) for name in words & set(months) if len(name) > 3)
    ago = [(today.weekday() - weekdays[name]) % 7 or 7 for name in words & set(weekdays)]
    for cue, span in (("today", [0]), ("yesterday", [1]), ("last_week", range(4, 14))):
        ago += span if has_cue(cue, folded, language) else ()
    yield from ((day.month, day.day) for day in (today - timedelta(days=count) for count in ago))


@cache
def _calendar(language: str) -> tuple[dict[str, int], dict[str, int]]:
    """The numbers of the months and of the weekdays, by their folded names."""
    from babel.dates import get_day_names, get_month_names

    locales = [locale_of(ENGLISH), "en_US", locale_of(language)]
    months = {
        fold(name).rstrip("."): number
        for locale in locales
        for names in (
            get_month_names("wide", locale=locale),
            get_month_names("abbreviated", locale=locale),
        )
        for number, name in names.items()
    }
    weekdays = {
        fold(name).partition("-")[0]: number
        for locale in locales
        for number, name in get_day_names("wide", locale=locale).items()
    }
    return months, weekdays
