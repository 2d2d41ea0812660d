"""Finds the sums of money in a customer's words, and what each seems to be."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Literal

from triage.domain.money import Money, decimals
from triage.errors import BadInput
from triage.languages.plan_words import PlanWords, fold

_DOLLARS = ("USD", "CAD", "AUD", "NZD", "SGD", "HKD")
_PESOS = ("MXN", "ARS", "COP", "CLP", "UYU")
_UNITS = {
    r"r\$|reais": ("BRL",),
    r"us\$": ("USD",),
    r"(?:ca?|au?|nz)\$": _DOLLARS[1:],
    r"\$": _DOLLARS + _PESOS,
    r"doll?ar(?:s|es|i|o)?|bucks?": _DOLLARS,
    r"pesos?": _PESOS,
    r"€|euros?": ("EUR",),
    r"£|pounds?|quid|pfund|libras?|sterline": ("GBP",),
    r"¥|yen": ("JPY", "CNY"),
    r"₹|rupees?": ("INR",),
    r"franken|francs?|franchi": ("CHF",),
    r"kr|kronor|kroner": ("SEK", "NOK", "DKK"),
}
_CODES = "|".join(sorted({code.lower() for codes in _UNITS.values() for code in codes}))
_NUMBER = r"\d{1,3}(?:[ '\u00a0\u202f]\d{3})+(?:[.,]\d\d)?|\d{1,9}(?:[.,]\d{1,3}){0,3}|\.\d\d"
_UNIT = rf"(?<![a-z])(?:{'|'.join(_UNITS)}|{_CODES})(?![a-z])"
SUM = rf"{_UNIT}\s?(?:{_NUMBER})|(?:{_NUMBER})\s?{_UNIT}"  # in any currency, in folded text
_CENTS = re.compile(r"(\d+) ([^\W\d]+) (?:[^\W\d]{1,3} )?(\d\d?) cent\w*")
_NEAR = 40  # characters

# "asked": it stands with a word for refunding. "open": nothing beside it tells its role.
Role = Literal["asked", "open", "price", "refused", "deducted", "each"]


@dataclass(frozen=True)
class Sum:
    text: str
    minor: int | None = None  # None: a share, another currency, or no possible amount
    share: Decimal | None = None  # of 1
    role: Role = "open"
    is_foreign: bool = False


def sums_in(text: str, currency: str, words: PlanWords, *, bare: bool = False) -> list[Sum]:
    """`bare`: the words are known to name a sum, so that any number in them is one."""
    text = _CENTS.sub(lambda m: f"{m[1]}.{m[3]:0>2} {m[2]}", fold(words.in_digits(text)))
    own = _spellings(currency, words.language)
    unit = rf"(?<![a-z])(?:{'|'.join(_UNITS)}|{_CODES}|{own})(?![a-z])"
    pattern = re.compile(
        rf"(?:(?P<before>{unit})\s?|(?<![\w#.,/-]))(?P<number>{_NUMBER})(?![\d/]|-\d)"
        rf"(?P<thousand>k\b)?(?:,-)?\s?(?:(?P<percent>%|{words['percent'].pattern})|(?P<after>{unit})"
        rf"|(?P<cents>cents?\b|p\b|pence\b))?|(?P<half>{words['half'].pattern})"
    )
    found = []
    for match in pattern.finditer(text):
        before = text[max(0, match.start() - _NEAR) : match.start()]
        after = text[match.end() : match.end() + _NEAR]
        said, role = match[0].strip(), _role(before, after, words)
        unit_said = match["before"] or match["after"]
        number = match["number"]
        if match["thousand"]:
            number = str((_number(number, 2) or 0) * 1000).partition(".")[0]
        if match["half"]:
            role = "asked" if role == "open" else role
            found.append(Sum(said, share=Decimal("0.5"), role=role))
        elif match["percent"]:
            share = (_number(match["number"], 2) or 0) / Decimal(100)
            found.append(Sum(said, share=share, role=role))
        elif match["cents"] and not unit_said:
            found.append(Sum(said, _minor(f"0.{match['number']:0>2}", currency), role=role))
        elif (
            unit_said
            and not re.fullmatch(own, unit_said)
            and currency not in _currencies(unit_said)
        ):
            found.append(Sum(said, role=role, is_foreign=True))
        elif unit_said or bare or _is_bare_sum(match["number"], before, after, words):
            found.append(Sum(said, _minor(number, currency), role=role))
    return found


@cache
def _spellings(currency: str, language: str) -> str:
    """The order's own currency, as a pattern: its code, its signs, and the noun of its name."""
    from babel.numbers import get_currency_name, get_currency_symbol

    names = (get_currency_name(currency, count, language).split()[-1] for count in (1, 2))
    initials = "".join(word[0] for word in get_currency_name(currency, locale="en").split())
    is_listed = any(currency in codes for codes in _UNITS.values())
    further = [] if is_listed else [*names, initials, get_currency_symbol(currency, language)]
    return "|".join(re.escape(fold(one)) for one in (currency, *further))


def _currencies(unit: str) -> tuple[str, ...]:
    named = (codes for pattern, codes in _UNITS.items() if re.fullmatch(pattern, unit))
    return next(named, (unit.upper(),))


def _role(before: str, after: str, words: PlanWords) -> Role:
    def leads(cue: str, gap: int) -> bool:
        return bool(re.search(rf"{words[cue].pattern}:?(?: [^\W\d]+){{0,{gap}}} ?$", before))

    def trails(cue: str, gap: int) -> bool:
        return bool(re.match(rf" ?(?:[^\W\d]+ ){{0,{gap}}}{words[cue].pattern}", after))

    if trails("voucher", 1) or leads("voucher", 1) or leads("unwanted", 2) or leads("offered", 2):
        return "refused"
    if leads("minus", 2) or leads("except", 0) or leads("but", 0) or leads("keeping", 1):
        return "deducted"
    if trails("each", 0):
        return "each"
    if leads("price", 0) or (leads("price", 1) and not leads("refund", 1)):
        return "price"
    return "asked" if leads("refund", 3) or trails("refund", 1) or trails("back", 0) else "open"


def _is_bare_sum(number: str, before: str, after: str, words: PlanWords) -> bool:
    """The number in "refund 12.50" or "refund 15, please", but not in "refund 2 cups"."""
    if re.fullmatch(r"\d+[.,]\d\d", number):
        is_time = re.search(rf"{words['when'].pattern} $", before)
        return not is_time and not words["units"].match(after.lstrip())
    return bool(
        re.search(rf"{words['refund'].pattern}(?: me| of)?(?: only| just)?\s*$", before)
        and re.match(r"\s*(?:$|[.,!?]|(?:please|for|back|to|on|from|thanks)\b)", after)
    )


def _number(text: str, places: int) -> Decimal | None:
    from price_parser import Price

    # Only where the currency has three places is "12.500" not twelve thousand.
    return Price.fromstring(text, decimal_separator="." if places == 3 else None).amount


def _minor(text: str, currency: str) -> int | None:
    number = _number(text, decimals(currency))
    try:
        return Money.of(number, currency).minor if number else None
    except BadInput:
        return None
