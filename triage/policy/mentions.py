"""Finds which of the sender's own orders a message is about."""

import re
from collections.abc import Iterator, Sequence

from triage.domain.orders import OrderFacts
from triage.policy.case import Pick

DELIVERED = frozenset({"delivered", "completed", "complete", "received", "collected"})
SHIPPED = frozenset({"shipped", "fulfilled", "dispatched", "in transit", "in_transit", "sent"})
CANCELLED = frozenset({"cancelled", "canceled", "voided", "refunded", "returned"})
UNPAID = frozenset({"awaiting payment", "pending payment", "unpaid", "failed"})
_MOST_CANDIDATES = 10

_TOKEN = re.compile(r"[^\W_]+(?:[-_/‐‑–][^\W_]+)*")
_LINK_OR_ADDRESS = re.compile(r"(?<!\S)\S{1,200}@\S+")
_CUE = re.compile(
    r"(?:\b(?:orders?|purchase|invoice|ord|ref|reference|bestellung|commande|pedido)\b"
    r"(?:\W{0,3}(?:number|num|no|nr|id|is|was)\b){0,2}[\s:#.№(\"'-]{0,4})$",
    re.IGNORECASE,
)
_NOT_AN_ORDER_BEFORE = re.compile(
    r"(?:[$€£¥₹]\s?|\d[.,:]|\+|\b(?:usd|eur|gbp|zip|code|postcode|phone|tel|call|mobile|ending|"
    r"ending in|paid|size|model|apt|apartment|suite|unit|box|ticket|case|tracking|tracking number)"
    r"(?: is)?\W{0,3})$",
    re.IGNORECASE,
)
_NOT_AN_ORDER_AFTER = re.compile(
    r"[.,:]\d|\s?(?:[%$€£]|(?:usd|eur|gbp|dollars?|euros?|pounds?|yen|days?|weeks?|hours?|times|"
    r"months?|items?|units?|pieces?)\b)",
    re.IGNORECASE,
)
_DATE = re.compile(r"(?:19|20)\d\d|\d{1,4}[-/]\d\d?[-/]\d{1,4}|\d+(?:st|nd|rd|th|am|pm)")
_NEWEST = re.compile(
    r"\b(?:last|latest|newest|most recent)\s+(?:one|order|purchase|parcel|package)\b", re.IGNORECASE
)
_FILLER = frozenset(
    "it s its is was the my a an that this order orders number no nr id ref reference one hi hello "  # noqa: SIM905
    "hey thanks thank you please sorry oh ah yes sure ok okay here i mean meant think believe try "
    "should be for about of course regards best kind cheers sent from iphone last latest newest "
    "most recent ord and actually maybe".split()
)
_TELLS_NOTHING = _FILLER | {"first", "full", "card", "shipping", "delivery", "package", "money"}


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def digits_of(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def is_name_of(typed: str, order_id: str) -> bool:
    """Whether a reviewer's `ord4471` or `4471` can mean this order."""
    return bool(_key(typed)) and _key(typed) in (_key(order_id), digits_of(order_id))


def _named(text: str, orders: Sequence[OrderFacts]) -> tuple[list[OrderFacts], list[str]]:
    """The sender's orders that the text names, and the ids in it that are none of theirs."""
    by_id: dict[str, list[OrderFacts]] = {}
    by_number: dict[str, list[OrderFacts]] = {}
    for order in orders:
        for key in {_key(order["id"]), _key(order["tracking"] or "")} - {""}:
            by_id.setdefault(key, []).append(order)
        by_number.setdefault(digits_of(order["id"]).lstrip("0"), []).append(order)
    shapes = {re.sub(r"\d", "0", _key(order["id"])) for order in orders}
    lengths = {len(digits_of(order["id"])) for order in orders}
    found: dict[str, OrderFacts] = {}
    missing: dict[str, None] = {}
    for token, previous, cued, hashed in _possible_ids(text):
        key, digits = _key(token), digits_of(token)
        is_number = key == digits
        if not (cued or hashed) and (len(key) < 4 or (is_number and _DATE.fullmatch(token))):
            continue
        matches = by_id.get(key) or (by_id.get(previous + key) if digits else None)
        if not matches and is_number:
            matches = by_number.get(digits.lstrip("0"))
        if matches:
            found |= {order["id"]: order for order in matches}
        elif len(digits) >= 3 and (
            cued
            or hashed
            or re.sub(r"\d", "0", key) in shapes
            or re.fullmatch(r"[a-z]{1,3}\d{6,9}|ord\d+", key)
            or (is_number and len(digits) in lengths)
        ):
            missing[token[:40]] = None
    return list(found.values()), list(missing)[:_MOST_CANDIDATES]


def _possible_ids(text: str) -> Iterator[tuple[str, str, bool, bool]]:
    """Each word, the one before it, and whether "order" or "#" introduces it."""
    text = _LINK_OR_ADDRESS.sub(" ", text) if "@" in text else text
    previous = ""
    for match in _TOKEN.finditer(text):
        token, start = match[0], match.start()
        glued = re.fullmatch(r"order[-_]?(\d+)", token, re.IGNORECASE)
        before = text[max(0, start - 30) : start]
        if glued:
            yield glued[1], "order", True, False
        elif token.isalpha():
            if token.isupper() or before.endswith("#"):  # some shops' ids have no digit
                yield token, previous, False, False
        elif not (
            _NOT_AN_ORDER_BEFORE.search(before) or _NOT_AN_ORDER_AFTER.match(text, match.end())
        ):
            yield token, previous, bool(_CUE.search(before)), before.rstrip().endswith("#")
        previous = _key(token)


def words_beside_order(text: str) -> int | None:
    """How much a message says beyond pointing at an order. None if it points at none."""
    if not (re.search(r"\d", text) or _NEWEST.search(text)):
        return None
    words = re.findall(r"[^\W_]+", re.sub(r"\b[^\W\d_]{1,5}-(?=\d)", "", text).casefold())
    return sum(word.isalpha() and word not in _FILLER for word in words)


def pick(
    intent: str, texts: Sequence[str], orders: Sequence[OrderFacts], earlier: str | None
) -> Pick:
    """`texts` are tried in turn, and the first that points at any order settles it."""
    for text in texts:
        found, missing = _named(text, orders)
        if found or missing:
            return {
                "orders": found,
                "missing": missing,
                "candidates": _newest_first(orders) if missing else [],
            }
        if _NEWEST.search(text) and (newest := _newest(orders)):
            return {"orders": [newest], "missing": [], "candidates": []}
    for likely in (
        _with_item_in(" ".join(texts), orders),
        [order for order in orders if order["id"] == earlier],
        [order for order in orders if _plausible(intent, order)],
        orders,
    ):
        if len(likely) == 1:
            return {"orders": list(likely), "missing": [], "candidates": []}
        if likely:
            return {"orders": [], "missing": [], "candidates": _newest_first(likely)}
    return {"orders": [], "missing": [], "candidates": []}


def _newest_first(orders: Sequence[OrderFacts]) -> list[OrderFacts]:
    return sorted(orders, key=lambda order: order["placed_at"] or "", reverse=True)[
        :_MOST_CANDIDATES
    ]


def _newest(orders: Sequence[OrderFacts]) -> OrderFacts | None:
    """None unless the dates leave no doubt."""
    if not orders or not all(order["placed_at"] for order in orders):
        return None
    first, *others = _newest_first(orders)
    return None if others and others[0]["placed_at"] == first["placed_at"] else first


def _with_item_in(text: str, orders: Sequence[OrderFacts]) -> list[OrderFacts]:
    """By an item's whole name, or else by a telling word of it, as in "the teapot"."""
    if len(orders) < 2:
        return []
    said = f" {' '.join(_TOKEN.findall(text.casefold()))} "
    whole, partly = [], []
    for order in orders:
        items = [_TOKEN.findall(item) for item in (order["items"] or "").casefold().split(";")]
        if any(len(name := " ".join(item)) > 2 and f" {name} " in said for item in items):
            whole.append(order)
        words = {word for item in items for word in item if len(word) > 3} - _TELLS_NOTHING
        if any(f" the {word} " in said or f" my {word} " in said for word in words):
            partly.append(order)
    return whole or partly


def _plausible(intent: str, order: OrderFacts) -> bool:
    status = order["status"]
    if intent == "order_status":
        return status not in DELIVERED | CANCELLED
    if intent == "refund_status":
        return order["left"] < order["total"]
    if intent in ("cancel_order", "change_order"):
        return status not in DELIVERED | SHIPPED | CANCELLED
    return order["left"] > 0
