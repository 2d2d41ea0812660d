"""Finds order numbers in a text, and tells them from phone numbers, addresses, dates and sums."""

import re
from collections.abc import Iterator, Sequence

from triage.domain.orders import OrderFacts
from triage.languages.cues import fold, pattern

_MOST_MISSING = 10
_LOOK_BACK = 40  # characters

_TOKEN = re.compile(r"[^\W_]+(?:[-_/‐‑–][^\W_]+)*")
_LINK_OR_ADDRESS = re.compile(r"(?<!\S)\S{1,200}@\S+")
_ORDER_BEFORE = r"\b<order>\b(?:\W{0,3}<number>\b){0,3}[\s:#.°(\"'-]{0,4}$"
_OTHER_BEFORE = (
    r"(?:[$€£¥₹]\s?|\d[.,:]|\+|\b(?:usd|eur|gbp|<other_number>)(?:\W{1,2}<number>){0,2}\W{0,3})$"
)
_OTHER_AFTER = r"[.,:]\d|\s?(?:[%$€£]|(?:usd|eur|gbp|<unit>)\b)"
_STREET_BEFORE = r"\b<street_before>\.?(?: (?!<order>\b)[^\W\d]+){0,4},? (?:n[o°.]{0,2} ?)?$"
_STREET_AFTER = r",?(?: (?!<filler>\b|on\b|in\b|to\b|at\b)[^\W\d]+\.?){0,3} <street_after>\b"
_DATE = re.compile(r"\d\d?/\d\d?|\d{1,4}[-/]\d\d?[-/]\d{1,4}|\d+(?:st|nd|rd|th|am|pm)")
_YEAR = re.compile(r"(?:19|20)\d\d")
PHONE = re.compile(
    r"(?<![\w#-])(?:(?:\+|\(?0|\(\d{3}\))\d{0,4}\)?(?:[ ./-]{1,3}\(?\d{1,8}\)?){2,6}"
    r"|0\d{2,4}[ /-]\d{4,8}|(?:\d{3}[ .-])?\d{3}[.-]\d{4}|\d{3} \d{3} \d{3,4})(?![\w-])"
)
# "1012 AB Amsterdam" or "8001 Zürich" ending a line or an address, and "Sydney NSW 2000".
_POSTCODE = re.compile(
    r"(?:^|(?<=, ))\d{4,5}(?:-\d{3})?(?: ?[A-Z]{2})?(?: [A-ZÀ-Þ][^\W\d]+){1,3}(?=\.?$|,)"
    r"|(?<=[a-z,] )(?!ID\b|NO\b|NR\b|ORD\b)[A-Z]{2,3} \d{4,5}(?:-\d{4})?(?=\.?$|,)",
    re.MULTILINE,
)


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def digits_of(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def is_name_of(typed: str, order_id: str) -> bool:
    """Whether a reviewer's `ord4471` or `4471` can mean this order."""
    return bool(_key(typed)) and _key(typed) in (_key(order_id), digits_of(order_id))


class OrderNumbers:
    """The numbers of one sender's orders."""

    def __init__(self, orders: Sequence[OrderFacts]) -> None:
        self._by_id: dict[str, list[str]] = {}
        self._by_number: dict[str, list[str]] = {}
        for order in orders:
            parcels = [shipment["tracking"] for shipment in order.get("shipments", [])]
            names = (order["id"], order.get("confirmation"), order["tracking"], *parcels)
            for key in {_key(name or "") for name in names}:
                self._by_id.setdefault(key, []).append(order["id"])
            self._by_number.setdefault(digits_of(order["id"]).lstrip("0"), []).append(order["id"])
        self._shapes = {re.sub(r"\d", "0", _key(order["id"])) for order in orders}
        self._lengths = {len(digits_of(order["id"])) for order in orders}
        self._code_lengths = {len(order.get("confirmation") or "") for order in orders}

    def find(self, text: str, *, bare: bool) -> tuple[list[str], list[str]]:
        """The sender's orders that the text names, and the ids in it that are none of theirs.

        `bare`: a number that nothing introduces may be such an id.
        """
        found: dict[str, None] = {}
        missing: dict[str, None] = {}
        for token, previous, cued in _possible_ids(text):
            key, digits = _key(token), digits_of(token)
            is_number = key == digits
            if not cued and (len(key) < 4 or _YEAR.fullmatch(token)):
                continue
            matches = self._by_id.get(key) or (self._by_id.get(previous + key) if digits else None)
            if _DATE.fullmatch(token.lower()) and token not in (matches or ()):
                continue
            if not matches and is_number:
                matches = self._by_number.get(digits.lstrip("0"))
            if matches:
                found |= dict.fromkeys(matches)
            elif self._is_confirmation(token) or (
                len(digits) >= 3 and (cued or self._looks_like_one(key, bare=bare))
            ):
                missing[token[:40]] = None
        return list(found), list(missing)[:_MOST_MISSING]

    def _is_confirmation(self, token: str) -> bool:
        is_code = token.isalnum() and token.isupper() and not token.isalpha()
        return is_code and len(token) in self._code_lengths

    def _looks_like_one(self, key: str, *, bare: bool) -> bool:
        if key.isdigit():
            return bare and len(key) in self._lengths
        has_shape = re.sub(r"\d", "0", key) in self._shapes
        return has_shape or bool(re.fullmatch(r"[a-z]{1,3}\d{6,9}|ord\d+", key))


def _possible_ids(text: str) -> Iterator[tuple[str, str, bool]]:
    """Each word, the one before it, and whether "order" or "#" introduces it."""
    text = _LINK_OR_ADDRESS.sub(" ", text) if "@" in text else text
    taken = {
        at
        for shape in (PHONE, _POSTCODE)
        for match in shape.finditer(text)
        for at in range(*match.span())
    }
    previous = ""
    for match in _TOKEN.finditer(text):
        token, (start, end) = match[0], match.span()
        if glued := re.fullmatch(r"order[-_]?(\d+)", token, re.IGNORECASE):
            yield glued[1], "order", True
        elif token.isalpha():
            if token.isupper() or text[start - 1 : start] == "#":  # some shops' ids have no digit
                yield token, previous, False
        else:
            before, after = (
                fold(text[max(0, start - _LOOK_BACK) : start]),
                fold(text[end : end + _LOOK_BACK]),
            )
            cued = bool(pattern(_ORDER_BEFORE, None).search(before))
            is_other = pattern(_OTHER_AFTER, None).match(after) or (
                not cued and pattern(_OTHER_BEFORE, None).search(before.removesuffix("#"))
            )
            cued = cued or before.rstrip().endswith("#")
            if not is_other and (cued or not _is_contact(token, before, after, start in taken)):
                yield token, previous, cued
        previous = _key(token)


def _is_contact(token: str, before: str, after: str, is_taken: bool) -> bool:
    """Whether a number is part of a phone number or an address."""
    return token[0].isdigit() and bool(
        is_taken
        or pattern(_STREET_BEFORE, None).search(before)
        or pattern(_STREET_AFTER, "en").match(after)
        or pattern(r",? <street_after>\b", None).match(after)
    )


def words_beside_order(text: str) -> int | None:
    """How much a message says beyond pointing at an order. None if it points at none."""
    pointer = r"\b(?:<newest>|<oldest>|<first>|<second>|<third>|<all_alone>)\b"
    rest, pointers = pattern(pointer, None).subn(" ", fold(text))
    if not (pointers or re.search(r"\d", text)):
        return None
    words = re.findall(r"[^\W_]+", re.sub(r"\b[^\W\d_]{1,5}-(?=\d)", "", rest))
    says_nothing = pattern("<filler>|<order>|<number>|<thing>", None)
    return sum(word.isalpha() and not says_nothing.fullmatch(word) for word in words)
