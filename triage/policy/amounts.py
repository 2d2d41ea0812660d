"""Finds the amount that a customer asks to have back. A person still approves it."""

import re
from decimal import Decimal

from triage.errors import BadInput
from triage.money import Money, decimals
from triage.records import OrderFacts

_DOLLARS = ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN")
_UNITS = {
    "$": _DOLLARS, "dollar": _DOLLARS, "buck": _DOLLARS, "€": ("EUR",), "euro": ("EUR",),
    "£": ("GBP",), "pound": ("GBP",), "quid": ("GBP",), "¥": ("JPY", "CNY"), "yen": ("JPY",),
    "₹": ("INR",), "rupee": ("INR",),
}  # fmt: skip
_ASKING = re.compile(r"refund|back\b|reimburs|credit|repay|return", re.IGNORECASE)
_A_PRICE = re.compile(
    r"\b(?:paid|costs?|spent|charged(?: me)?|was|worth|total(?: of)?|already \w+(?: me)?|"
    r"refunded(?: me)?|out of|of the|got|received)(?: only)?\s*$",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


def asked_for(text: str, order: OrderFacts) -> tuple[int | None, str | None]:
    """The one amount asked for, in minor units; or else what the reviewer should know."""
    currency = order["currency"]
    unit = rf"[$€£¥₹]|USD|EUR|GBP|{currency}"
    mention = re.compile(
        rf"(?P<before>{unit})?\s?(?<![\w#.,-])(?P<number>\d{{1,9}}(?:[.,]\d{{1,3}}){{0,3}})(?!\d)"
        rf"\s?(?P<after>%|percent|{unit}|(?:dollar|buck|euro|pound|rupee)s?\b|quid|yen)?"
        r"|\b(?P<half>half)\s+(?:of|the|my|back|refund)\b",
        re.IGNORECASE,
    )
    amounts: set[int | None] = set()
    for sentence in filter(_ASKING.search, _SENTENCE_END.split(text)):
        for match in mention.finditer(sentence):
            said = (match["before"] or match["after"] or "").lower()
            if _A_PRICE.search(sentence[max(0, match.start() - 30) : match.start()]):
                continue
            if match["half"]:
                amounts.add(order["total"] // 2)
            elif said in ("%", "percent"):
                share = _number(match["number"], 2)
                amounts.add(None if share is None else int(order["total"] * share / 100))
            elif said and currency not in _UNITS.get(said.removesuffix("s"), (said.upper(),)):
                amounts.add(None)
            elif said or re.fullmatch(r"\d+[.,]\d\d", match["number"]):
                amounts.add(_minor(match["number"], currency))
    if len(amounts) > 1 or None in amounts:
        return None, "The message names an amount that is not clear: check it before approving."
    return next(iter(amounts), None) or None, None


def _number(text: str, places: int) -> Decimal | None:
    if places < 3 and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d\d?)?", text):
        return Decimal(text.replace(",", ""))
    if re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+,\d\d?", text):
        return Decimal(text.replace(".", "").replace(",", "."))
    if re.fullmatch(rf"\d+([.,]\d\d?|\.\d{{1,{max(places, 1)}}})?", text):
        return Decimal(text.replace(",", "."))
    return None


def _minor(text: str, currency: str) -> int | None:
    number = _number(text, decimals(currency))
    try:
        return None if number is None else Money.of(number, currency).minor
    except BadInput:
        return None
