"""Chooses which of the sender's own orders a request is about, from all the clues together."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from triage import clock
from triage.domain.orders import OrderFacts
from triage.domain.understanding import Understanding
from triage.languages import ENGLISH, reply_language
from triage.languages.cues import fold, has_cue, pattern
from triage.languages.sentences import sentences
from triage.policy.case import Case, Pick, language_of
from triage.policy.mentions import OrderNumbers, digits_of
from triage.policy.order_clues import by_date, by_item, by_place
from triage.policy.progress import HAS_LEFT, NOT_SHIPPED, progress, shipment_time

_MOST_CANDIDATES = 10
_UNDER_WAY_DAYS = 14  # most exports never say "delivered", so an older parcel counts as that
_REMEMBERED_DAYS = 60  # of orders all older than this, none is likelier
_BEFORE_NUMBER = re.compile(r"(?<=\b[^\W\d]{3})\. (?=[\d+(])")  # "Tel. 7788" is one sentence
_EXCLUSION = r"<excluding> (?:(?:<filler>|<order>)\b|#|[a-z]*-?\d)[^\s,]*(?: [^\s,]+){0,4}\s*"


@dataclass(frozen=True)
class Clues:
    texts: Sequence[str]  # the request's own words, then all that stands around them
    at: str  # when the customer wrote
    language: str = ENGLISH
    earlier: str | None = None  # the order that the thread was about
    answers: Sequence[str] = ()  # to our "which order?", oldest first
    quoted: str = ""  # the history below the message


@dataclass
class _Evidence:
    """What some clauses point to, by order id."""

    numbers: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    items: list[list[str]] = field(default_factory=list)  # for each item, the orders that have it
    dates: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)

    @property
    def hints(self) -> list[tuple[str, list[str]]]:
        """All but the numbers, strongest first."""
        items = [name for ids in self.items for name in ids]
        named = (("item", items), ("date", self.dates), ("description", self.places))
        return [(kind, list(dict.fromkeys(ids))) for kind, ids in named if ids]

    @property
    def named(self) -> list[str]:
        return self.numbers or next((ids for _, ids in self.hints), [])


def clues_for(intent: str, case: Case, understanding: Understanding) -> Clues:
    request, *answers = case["texts"]
    own = "\n\n".join(ask["text"] for ask in understanding["asks"] if ask["intent"] == intent)
    return Clues(
        texts=[own or request, request, case["subject"]],
        at=case["at"],
        language=language_of(case, understanding),
        earlier=case["earlier_order"],
        answers=answers,
        quoted=case.get("quoted", ""),
    )


def choose(intent: str, clues: Clues, orders: Sequence[OrderFacts]) -> Pick:
    clues = replace(clues, language=reply_language(clues.language, ENGLISH))
    choice = _Choice(intent, clues, orders)
    pick = choice.of_request()
    for answer in clues.answers:
        pick = choice.of_answer(answer, pick["candidates"] or pick["orders"]) or pick
    return pick


class _Choice:
    def __init__(self, intent: str, clues: Clues, orders: Sequence[OrderFacts]) -> None:
        self._intent, self._clues, self._language = intent, clues, clues.language
        newest_first = sorted(orders, key=lambda order: order["placed_at"] or "", reverse=True)
        self._orders = {order["id"]: order for order in newest_first}
        self._numbers = OrderNumbers(orders)

    def of_request(self) -> Pick:
        own, *around = self._clues.texts
        asked, settled, excluded = _Evidence(), _Evidence(), _Evidence()
        levels = [asked, *(_Evidence() for _ in around)]
        for text, evidence in zip(self._clues.texts, levels, strict=True):
            for clause, role in self._clauses(text):
                into = {"excluded": excluded, "settled": settled}.get(role, evidence)
                self._gather(clause, into, bare=evidence is asked)
        words, awaited = fold(own), self._intent == "order_status"
        # "The cup, not the teapot" rules out no order if one order has both.
        unwanted = [name for name in excluded.named if name not in asked.named]
        if has_cue("other", words, self._language) and (
            awaited or has_cue("order", words, self._language)
        ):
            named = settled.named or next((one.named for one in levels[1:] if one.named), [])
            unwanted += [
                name
                for name in named or [self._clues.earlier or ""]
                if name in self._orders
                and name not in asked.named
                and progress(self._orders[name]) != "partly shipped"
            ]
            levels, settled = [asked], _Evidence()
        pool = _without(self._orders, unwanted)
        if pick := self._by_evidence(levels, pool):
            return pick
        # What is said to be fine can still be what is wanted back, but is not what is awaited.
        if awaited:
            pool = _without(pool, settled.named)
        elif pick := self._by_evidence([settled], pool):
            return pick
        if awaited and has_cue("all", fold(" ".join(self._clues.texts)), self._language):
            likely = self._likeliest(pool)
            return self._pick(likely if len(likely) > 1 else pool[:2])
        if has_cue("all", words, self._language) and len(pool) == 2:
            return self._pick(pool)
        quoted = self._numbers.find(self._clues.quoted, bare=False)[0]
        for hinted in ([self._clues.earlier], quoted):
            if kept := [name for name in pool if name in hinted]:
                return self._one_of(kept)
        return self._one_of(pool) | {"guessed": len(pool) > 1}

    def of_answer(self, answer: str, listed: Sequence[OrderFacts]) -> Pick | None:
        evidence, excluded = _Evidence(), _Evidence()
        for clause, role in self._clauses(answer):
            self._gather(
                clause, excluded if role == "excluded" else evidence, bare=True, listed=listed
            )
        pool = _without([order["id"] for order in listed] or self._orders, excluded.named)
        if pick := self._by_evidence([evidence], pool):
            return pick
        if listed and (
            has_cue("all_alone", fold(answer), self._language) or len(pool) < len(listed) == 2
        ):
            return self._pick(pool)
        return None

    def _clauses(self, text: str) -> Iterator[tuple[str, str]]:
        """Each with its role: "excluded" ("not the lamp"), "settled" ("it was fine") or none."""
        language = self._language
        for sentence in sentences(_BEFORE_NUMBER.sub(" ", text)):
            for at, clause in enumerate(_split(sentence, language)):
                folded = fold(clause)
                if at and pattern(_EXCLUSION, language).fullmatch(folded):
                    yield clause, "excluded"
                    continue
                is_open = "?" in clause or bool(
                    pattern(r"\b(?:<not>|<waiting>)\b", language).search(folded)
                )
                is_settled = has_cue("fine", folded, language) or (
                    self._intent == "order_status" and has_cue("arrived", folded, language)
                )
                yield clause, "settled" if is_settled and not is_open else ""

    def _gather(
        self, clause: str, into: _Evidence, *, bare: bool, listed: Sequence[OrderFacts] = ()
    ) -> None:
        found, missing = self._numbers.find(clause, bare=bare)
        into.numbers += [name for name in found if name not in into.numbers]
        into.missing += [name for name in missing if name not in into.missing]
        if len(self._orders) > 1:
            folded, orders = fold(clause), list(self._orders.values())
            into.items += by_item(folded, orders, self._language)
            places = by_place(folded, listed or orders, self._language, listed=bool(listed))
            into.places += places
            if not places or digits_of(folded):  # "a segunda" is also a Monday
                into.dates += by_date(folded, orders, self._language, self._clues.at)

    def _by_evidence(self, levels: Sequence[_Evidence], pool: list[str]) -> Pick | None:
        """`levels` are the request's own words, then what stands further and further from them."""
        asked = levels[0]
        numbered = next((one for one in levels if one.numbers or one.missing), None)
        if numbered and numbered.missing:
            candidates = list(self._orders.values())[:_MOST_CANDIDATES]
            return self._pick(numbered.numbers) | {
                "missing": numbered.missing,
                "candidates": candidates,
            }
        if numbered:
            return self._by_number(numbered, asked)
        if len({tuple(ids) for ids in asked.items}) > 1 and all(
            len(ids) == 1 for ids in asked.items
        ):
            return self._pick(dict.fromkeys(ids[0] for ids in asked.items))
        doubts: list[str] = []
        chosen: list[str] = []
        for evidence in levels:
            for kind, ids in evidence.hints:
                if both := [name for name in chosen or pool if name in ids]:
                    chosen = both
                elif chosen and evidence is asked:
                    doubts.append(_conflict(chosen, kind, ids))
        # Only "a new order" or a date, somewhere around the request, is little to go by.
        is_weak = not asked.hints and not any(one.items for one in levels)
        return self._one_of(chosen) | {"doubts": doubts, "guessed": is_weak} if chosen else None

    def _by_number(self, numbered: _Evidence, asked: _Evidence) -> Pick:
        chosen = numbered.numbers
        for kind, ids in asked.hints:
            both = [name for name in chosen if name in ids]
            if both and numbered is not asked:
                chosen = both
            elif not both and kind == "item":
                # The request's own words come before a number that only stands near them.
                pick = self._pick(chosen) if numbered is asked else self._one_of(ids)
                return pick | {"doubts": [_conflict(chosen, kind, ids)]}
        return self._pick(chosen)

    def _pick(self, names: Iterable[str]) -> Pick:
        orders = [self._orders[name] for name in names][:_MOST_CANDIDATES]
        return {"orders": orders, "missing": [], "candidates": [], "doubts": [], "guessed": False}

    def _one_of(self, names: Sequence[str]) -> Pick:
        pick = self._pick(self._likeliest(names))
        return (
            pick
            if len(pick["orders"]) == 1
            else pick | {"orders": [], "candidates": pick["orders"]}
        )

    def _likeliest(self, names: Sequence[str]) -> list[str]:
        orders = [order for name, order in self._orders.items() if name in names]
        likely = [order for order in orders if _is_plausible(self._intent, order)] or orders
        if self._intent == "order_status":
            since = clock.before(self._clues.at, days=_UNDER_WAY_DAYS)
            current = [order for order in likely if _is_current(order, since)]
            likely = current or _newest(likely, self._clues.at)
        return [order["id"] for order in likely]


def _split(sentence: str, language: str) -> list[str]:
    """Before each "but", and before each ", not"."""
    marks = r"\b(?=<but>\b)|[,;(–—] ?(?=<excluding>\b)|;|, (?=<waiting>\b)"
    folded = "".join(fold(letter)[:1] or " " for letter in sentence)  # keeps the offsets
    cuts = [0, *(mark.end() for mark in pattern(marks, language).finditer(folded)), len(sentence)]
    return [sentence[start:end] for start, end in pairwise(cuts) if start < end]


def _without(names: Iterable[str], unwanted: Sequence[str]) -> list[str]:
    """All of them, if none would be left."""
    names = list(names)
    return [name for name in names if name not in unwanted] or names


def _conflict(chosen: Sequence[str], kind: str, others: Sequence[str]) -> str:
    one, other = ", ".join(chosen), ", ".join(others)
    return f"The message points to {one}, but the {kind} that it gives fits {other}."


def _is_plausible(intent: str, order: OrderFacts) -> bool:
    reached = progress(order)
    if intent == "order_status":
        return reached not in ("delivered", "completed", "cancelled", "refunded")
    if intent == "refund_status":
        return order["left"] < order["total"]
    if intent in ("cancel_order", "change_order"):
        return reached not in (*HAS_LEFT, "cancelled", "refunded")
    if intent in ("damaged_or_missing", "return_or_exchange"):
        return reached not in NOT_SHIPPED and order["left"] > 0
    return order["left"] > 0


def _is_current(order: OrderFacts, since: str) -> bool:
    if progress(order) in (*NOT_SHIPPED, "partly shipped"):
        return True
    return (shipment_time(order, "shipped_at") or order["placed_at"] or since) >= since


def _newest(orders: Sequence[OrderFacts], at: str) -> list[OrderFacts]:
    """Of old orders, newest first, those placed about as late as the newest."""
    dates = [order["placed_at"] or "" for order in orders]
    if not dates or not all(dates) or dates[0] < clock.before(at, days=_REMEMBERED_DAYS):
        return list(orders)
    since = clock.before(dates[0], days=_UNDER_WAY_DAYS)
    return [order for order in orders if (order["placed_at"] or "") >= since]
