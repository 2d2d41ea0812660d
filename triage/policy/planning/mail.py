"""A mail as the planner sees it: its words, what the reader found, and the sender's orders."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from triage.domain.orders import OrderFacts
from triage.domain.understanding import Ask, Detail, Tag
from triage.languages.plan_words import PlanWords, fold
from triage.languages.sentences import Span, sentence_spans
from triage.policy.mentions import digits_of
from triage.policy.progress import CANCELLED, HAS_LEFT, NOT_SHIPPED, progress
from triage.text import one_line

PLAIN = 0.5  # the confidence from which something was plainly asked
WORD = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d_]+")
ARROW = re.compile(r"[-=]+>|→")  # "M -> L"

# How near a text is in meaning to each of several others, from 0 to 1.
Similarity = Callable[[str, Sequence[str]], Sequence[float]]


@dataclass(frozen=True, eq=False)
class Mail:
    text: str
    body_from: int  # the subject stands before it
    asks: Sequence[Ask]
    details: Sequence[Detail]
    words: PlanWords
    orders: Sequence[OrderFacts]
    at: str
    similarity: Similarity | None = None
    later: Sequence[Span] = ()  # the customer's further messages, oldest first

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    @cached_property
    def sentences(self) -> list[Span]:
        return sentence_spans(self.text) or [(0, 0)]

    @property
    def whole(self) -> Span:
        return 0, len(self.text)

    def sentence_at(self, place: int) -> Span:
        return self.sentences[max(bisect_right(self.sentences, (place, len(self.text))) - 1, 0)]

    def clause_at(self, place: int) -> Span:
        start, end = self.sentence_at(place)
        marks = re.compile(rf"[,;:](?!\d)|\s[-–—]\s|{self.words['but'].pattern}")
        for mark in marks.finditer(self.folded, start, end):
            if mark.start() > place:
                return start, mark.start()
            start = mark.start()
        return start, end

    def cues(self, cue: str, span: Span) -> list[re.Match[str]]:
        return list(self.words[cue].finditer(self.folded, *span))

    def has(self, cue: str, span: Span) -> bool:
        return bool(self.words[cue].search(self.folded, *span))

    def follows(self, cue: str, place: int, within: int = 2) -> bool:
        """Whether the cue stands at most so many words before this place, in its clause."""
        found = self.cues(cue, (self.clause_at(place)[0], place))
        return bool(found) and len(WORD.findall(self.folded, found[-1].end(), place)) <= within

    def tagged(self, tag: Tag, span: Span | None = None) -> list[Detail]:
        start, end = span or self.whole
        return [
            d for d in self.details if d["tag"] == tag and start < d["end"] and d["start"] < end
        ]

    def reported(self, intent: str, *kinds: str | None) -> list[Span]:
        """The sentences that plainly have this intent."""
        return [
            (ask["start"], ask["end"])
            for ask in self.asks
            if ask["intent"] == intent
            and (not kinds or ask["kind"] in kinds)
            and ask["confidence"] >= PLAIN
        ]

    @cached_property
    def withdrawals(self) -> list[Span]:
        said = [self.sentence_at(cue.start()) for cue in self.cues("withdrawal", self.whole)]
        return sorted({*self.reported("unknown", "withdrawal"), *said})

    def corrections(self) -> list[Span]:
        """The further messages that don't say that they only add something, newest first."""
        return [span for span in reversed(self.later) if not self.has("also", span)]

    def quote(self, span: Span) -> str:
        return f'"{one_line(self.text[span[0] : span[1]], 80)}"'

    @cached_property
    def order_names(self) -> list[tuple[Span, OrderFacts]]:
        """Where the mail names an order of the sender's."""
        found = []
        for order in self.orders:
            parts = re.findall(r"\d+|[^\W\d_]+", fold(order["id"]))
            name, digits = r"[\W_]?".join(parts), digits_of(order["id"])
            if len("".join(parts)) < 4:
                name = rf"(?:(?<=#)|(?<=order )){name}"
            elif len(digits) >= 4:
                name += f"|{digits}"
            for match in re.finditer(rf"(?<![\w$€£])(?:{name})(?!\w|[.,]\d)", self.folded):
                is_street = re.match(
                    r" [A-Z]\w+ (?:St|R|Ave|Lane|Dr)", self.text[match.end() :][:40]
                )
                if parts and not is_street and not self.tagged("address", match.span()):
                    found.append((match.span(), order))
        return sorted(found, key=lambda pair: pair[0])

    def orders_named(self, span: Span) -> list[OrderFacts]:
        named = {o["id"]: o for place, o in self.order_names if inside(place[0], span)}
        return list(named.values())


def inside(place: int, *spans: Span) -> bool:
    return any(start <= place < end for start, end in spans)


def span_of(detail: Detail) -> Span:
    return detail["start"], detail["end"]


def has_left(order: OrderFacts) -> bool | None:
    """Whether any of it has been shipped. None if the shop's data doesn't say."""
    reached = progress(order)
    if reached in HAS_LEFT:
        return True
    is_counted = any(line["shipped"] is not None for line in order.get("lines", []))
    is_unshipped = reached in NOT_SHIPPED and order["status"] != "paid"
    return False if is_counted or is_unshipped else None


def is_open(order: OrderFacts) -> bool:
    return order["status"] not in CANCELLED and not order["cancelled_here"]
