"""Finds the amount that a customer asks to have back. A person still approves it."""

import re
from decimal import Decimal

from triage.domain.money import Money, decimals
from triage.domain.orders import OrderFacts
from triage.errors import BadInput
from triage.policy.mentions import digits_of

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
_BARE_BEFORE = re.compile(r"\b(?:refund|reimburse)(?: me| of)?(?: only| just)?\s*$", re.IGNORECASE)
_BARE_AFTER = re.compile(r"\s*(?:$|[.,!?]|(?:please|for|back|to|on|from|thanks)\b)", re.IGNORECASE)
_A_PART = re.compile(
    r"\b(?:only|partial\w*|part of|some of|one of|difference|shipping|postage|dollars|euros|pounds"
    r"|delivery (?:fee|charge|cost)|(?:refund|reimburse) (?:me )?(?:for )?(?:\d|one|two|three))\b",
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
    sentences = list(filter(_ASKING.search, _SENTENCE_END.split(text)))
    for sentence in sentences:
        for match in mention.finditer(sentence):
            said = (match["before"] or match["after"] or "").lower()
            if _A_PRICE.search(_lead_in(match)):
                continue
            if match["half"]:
                amounts.add(order["total"] // 2)
            elif said in ("%", "percent"):
                share = _number(match["number"], 2)
                amounts.add(None if share is None else int(order["total"] * share / 100))
            elif said and currency not in _UNITS.get(said.removesuffix("s"), (said.upper(),)):
                amounts.add(None)
            elif said or _is_bare_amount(match, order):
                amounts.add(_minor(match["number"], currency))
    if len(amounts) > 1 or None in amounts:
        return None, "The message names an amount that is not clear: check it before approving."
    if not amounts and any(map(_A_PART.search, sentences)):
        return None, "The message may ask for only a part: check the amount before approving."
    return next(iter(amounts), None) or None, None


def _lead_in(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 30) : match.start()]


def _is_bare_amount(match: re.Match[str], order: OrderFacts) -> bool:
    """The number in "refund 12.50" or "refund 15", but not in "refund 4471" of that order."""
    number = match["number"]
    if re.fullmatch(r"\d+[.,]\d\d", number):
        return True
    return bool(
        number != digits_of(order["id"])
        and 0 < (_minor(number, order["currency"]) or 0) <= order["total"]
        and _BARE_BEFORE.search(_lead_in(match))
        and _BARE_AFTER.match(match.string, match.end())
    )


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
