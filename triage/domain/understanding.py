"""What the reader makes of a message. Checkpoints hold it, so it is plain JSON."""

from typing import Literal, NotRequired, TypedDict

Tag = Literal["item", "to", "sum", "shipping", "whole", "address"]


class Ask(TypedDict):
    """One thing that a message asks for or reports, routine or risky."""

    intent: str
    kind: str | None  # a finer label where the intent has them, such as "address" of change_order
    text: str  # the customer's words
    confidence: float  # a risky ask holds the mail long before it is sure enough to act on
    start: int  # where the words stand in `passage(subject, text)`
    end: int


class Detail(TypedDict):
    """Words that fill in a request: which item, what in exchange, how much, where to."""

    tag: Tag
    text: str
    confidence: float
    start: int
    end: int


class Understanding(TypedDict):
    intent: str  # names the ticket: the gravest risky ask, else the first routine one
    confidence: float | None
    model: str | None  # None: the message went to a person unread
    language: str | None  # ISO 639-1. None: too short to tell
    asks: list[Ask]  # in the order written
    details: list[Detail]
    reasons: list[str]  # why a person is needed; none if all of it is routine
    unread: NotRequired[bool]  # some of it could not be read properly, as in another language
    urgent: bool  # a sure finding of harm, a legal threat or a break-in
    upset: bool
    spam: bool  # by its words alone; the policy also asks whether the sender is known


def passage(subject: str, text: str) -> str:
    """The subject and body as the reader takes them."""
    return f"{subject}\n\n{text}" if subject and subject != text else text


def corrected(found: Understanding, text: str, wrong: str, right: str) -> Understanding:
    """With a reviewer's intent for the words that were misread, or else for all of `text`."""
    whole = Ask(intent=wrong, kind=None, text=text, confidence=1, start=0, end=len(text))
    misread = [ask for ask in found["asks"] if ask["intent"] in (wrong, right)]
    asks = [ask for ask in found["asks"] if ask not in misread]
    for ask in [ask for ask in misread if ask["intent"] == right] or misread or [whole]:
        kind = ask["kind"] if ask["intent"] == right else None
        asks.append({**ask, "intent": right, "kind": kind, "confidence": 1})
    asks.sort(key=lambda ask: ask["start"])
    return {**found, "intent": right, "asks": asks, "reasons": ["A reviewer corrected it."]}
