"""Amounts of money as people and spreadsheets write them. Nothing here guesses.

price-parser, which reads the sums in mail, would: it drops a minus, reads "2 x 5.00" as 2 and
"1.5E+3" as 1.5, and takes "1.234" for thousands without asking the column.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from triage.domain.money import decimals
from triage.errors import BadInput
from triage.intake.options import DecimalMark

_DOLLARS = "USD CAD AUD NZD SGD HKD MXN TWD ARS CLP COP BRL"
# The currencies that each sign may mean. A sign with several needs the row or the shop to say.
_SIGNS = {
    "€": "EUR", "EURO": "EUR", "EUROS": "EUR", "£": "GBP", "$": _DOLLARS, "US$": "USD",
    "C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD", "HK$": "HKD", "S$": "SGD",
    "MX$": "MXN", "R$": "BRL", "¥": "JPY CNY", "円": "JPY", "元": "CNY", "₹": "INR", "₩": "KRW",
    "₽": "RUB", "₺": "TRY", "₪": "ILS", "₫": "VND", "฿": "THB", "₴": "UAH", "₱": "PHP",
    "ZŁ": "PLN", "KČ": "CZK", "FT": "HUF", "FR": "CHF", "KR": "SEK NOK DKK ISK",
}  # fmt: skip
_SIGN = r"[^\d\s.,'()+-]{1,5}"
_AMOUNT = re.compile(
    rf"""(?P<bracket>\()?(?P<lead>[-+])?\s?(?:(?P<before>{_SIGN})(?:\.\s)?)?\s?(?P<inner>-)?
    (?P<number>[0-9]+(?:[.,][0-9]+)?[eE][-+]?[0-9]{{1,2}}|[.,]?[0-9]+(?:[.,' ][0-9]+)*)
    (?:[.,]--?)?\s?(?:(?P<after>{_SIGN})\.?)?(?P<trail>-)?(?(bracket)\))""",
    re.VERBOSE,
)
_PLAIN = re.compile(r"[0-9]{1,15}(\.[0-9]{1,2})?")
# Thousands come in threes; in India, in twos before the last three.
_GROUPED = r"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{0}' ][0-9]{{2,3}})*[{0}' ][0-9]{{3}})"
_SPELLING: dict[DecimalMark, re.Pattern[str]] = {
    "point": re.compile(_GROUPED.format(",") + r"(?:\.[0-9]+)?(?:[eE].+)?"),
    "comma": re.compile(_GROUPED.format(".") + r"(?:,[0-9]+)?(?:[eE].+)?"),
}
_UNIT = re.compile(
    r"[(\[（]\s*(?:in )?([^()\[\]（）]{1,5}?)\s*[)\]）]|[ _](?i:(usd|eur|gbp|cad|aud|chf))$"
)
_MINOR_UNITS = re.compile(r"(?i:(?<![a-z])(cents?|pence|minor)(?![a-z]))|Cents")
_TYPOGRAPHY = str.maketrans("−–’", "--'")


@dataclass(frozen=True)
class Priced:
    """A spreadsheet's number whose format shows a currency."""

    value: float
    sign: str

    def __str__(self) -> str:
        return str(self.value)


def parse_amount(
    value: object, given: DecimalMark | None, settle: Callable[[], DecimalMark]
) -> tuple[Decimal, str | None]:
    """The amount and its currency sign. `settle` is asked only about a spelling such as 1,234."""
    if isinstance(value, Priced):
        return parse_amount(value.value, given, settle)[0], value.sign
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        # Sums in a spreadsheet leave binary dust: 0.30000000000000004.
        amount = Decimal(repr(round(value, 9))) if isinstance(value, float) else Decimal(value)
        if amount.is_finite():
            return amount, None
    if isinstance(value, str) and given != "comma" and _PLAIN.fullmatch(value):  # most cells
        return Decimal(value), None
    parts = _parts(value)
    marks = _marks(parts["number"]) if parts else []
    signs = [sign for sign in (parts["before"], parts["after"]) if sign] if parts else []
    if not parts or not marks or not all(map(is_currency, signs)):
        raise BadInput(f"{str(value)[:40]!r} is not an amount such as 12.50.")
    if given and given not in marks:
        raise BadInput(f"{value!r} does not have the decimal {given} that --decimal names.")
    number = parts["number"]
    mark = given or (settle() if len(marks) > 1 and {".", ","} & set(number) else marks[0])
    digits = re.sub("[,' ]" if mark == "point" else "[.' ]", "", number).replace(",", ".")
    negative = parts["bracket"] or "-" in (parts["lead"], parts["inner"], parts["trail"])
    if len(signs) == 2:  # "$5 CAD"
        signs = [currency_of(signs, "")]
    return Decimal("-" + digits if negative else digits), signs[0] if signs else None


def typed_amount(text: str | None) -> dict[str, Any]:
    """A sum that a reviewer typed, as a `Request`'s `amount` and `currencies`."""
    if text is None:
        return {}

    def settle() -> DecimalMark:
        if "," in text:
            raise BadInput(f"{text.strip()} could mean thousands. Write it without that mark.")
        return "point"  # whether 1.250 can be meant depends on the order's currency

    amount, sign = parse_amount(text.strip(), None, settle)
    if amount < 0 or re.search(r"\d[eE][-+]?\d", text):
        raise BadInput(f"{text!r} is not an amount. Write a positive number such as 12.50.")
    if not amount:
        raise BadInput("The amount must be more than zero. To pay nothing, use --reject.")
    return {"amount": amount, "currencies": tuple(sorted(_meanings(sign))) if sign else ()}


def mark_shown(value: object) -> DecimalMark | None:
    """The decimal mark that a value proves its column to use, if it proves one."""
    parts = _parts(value)
    marks = _marks(parts["number"]) if parts else []
    return marks[0] if len(marks) == 1 else None


@lru_cache(maxsize=64)
def column_unit(column: str) -> tuple[str | None, bool]:
    """The currency that a column's name gives, and whether the name says cents."""
    named = _UNIT.search(column)
    sign = named and (named[1] or named[2])
    return sign if sign and is_currency(sign) else None, bool(_MINOR_UNITS.search(column))


def is_currency(sign: str) -> bool:
    try:
        _meanings(sign)
    except BadInput:
        return False
    return True


def currency_of(signs: list[str], usual: str) -> str:
    """The one currency that all the signs and codes in a row can mean."""
    if not signs:
        decimals(usual)
        return usual
    possible = set.intersection(*map(_meanings, signs))
    if len(possible) == 1:
        return possible.pop()
    if usual in possible:
        return usual
    if possible:
        raise BadInput(f"{signs[0]!r} stands for several currencies. Say which with --currency.")
    raise BadInput(f"The currencies {' and '.join(dict.fromkeys(signs))} disagree. Use one.")


def _meanings(sign: str) -> set[str]:
    code = unicodedata.normalize("NFKC", sign).upper().rstrip(".")
    if code in _SIGNS:
        return set(_SIGNS[code].split())
    decimals(code[:20])
    return {code}


def _parts(value: object) -> re.Match[str] | None:
    if not isinstance(value, str) or len(value) > 60:
        return None
    if not value.isascii():
        value = unicodedata.normalize("NFKC", value).translate(_TYPOGRAPHY)
    return _AMOUNT.fullmatch(" ".join(value.split()).removeprefix("'"))


def _marks(number: str) -> list[DecimalMark]:
    return [mark for mark, spelling in _SPELLING.items() if spelling.fullmatch(number)]
