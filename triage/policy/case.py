"""What is known about one turn of a ticket. Checkpoints hold these, so they are plain JSON."""

from typing import Literal, NotRequired, TypedDict

from triage.records import DecisionKind, OrderFacts, Proposal


class Case(TypedDict):
    texts: list[str]  # the request, then the customer's answers to our questions
    subject: str
    sender: str | None
    at: str
    holds: list[str]
    handover: str | None  # the intent of a turn that goes straight to a person, unjudged
    questions: int
    earlier_order: str | None
    answered: list[str]


class Judged(TypedDict):
    intent: str
    confidence: float | None
    model: str | None
    reasons: list[str]
    risks: list[str]
    asks: list[list[str]]  # each an intent and its words
    upset: bool


class Pick(TypedDict):
    """The orders that a request is about."""

    orders: list[OrderFacts]
    missing: list[str]  # named, and not among the sender's own
    candidates: list[OrderFacts]  # when it is not clear which is meant


class Account(TypedDict):
    name: str | None
    balance: int | None
    currency: str | None
    picks: dict[str, Pick]  # by intent


class Source(TypedDict):
    article: str
    title: str
    heading: str
    text: str


class Answers(TypedDict):
    sources: list[Source]
    unanswered: list[str]
    worded: str | None
    tokens: int


class Findings(TypedDict):
    case: Case
    judged: Judged
    account: NotRequired[Account]
    fetch_error: NotRequired[str | None]
    answers: NotRequired[Answers]


Kind = Literal[
    "order_status", "refund_status", "balance", "articles", "which_order", "thanks", "approved",
    "declined",
]  # fmt: skip


class Part(TypedDict):
    """One thing that a reply says. `kind` names the template that words it."""

    kind: Kind
    order: NotRequired[OrderFacts]
    candidates: NotRequired[list[OrderFacts]]
    not_found: NotRequired[bool]
    balance: NotRequired[int]
    currency: NotRequired[str]
    sources: NotRequired[list[Source]]
    worded: NotRequired[str | None]
    action: NotRequired[Proposal]
    confirmed: NotRequired[bool]
    order_id: NotRequired[str | None]


class Assessment(TypedDict):
    reasons: list[str]  # none: no person is needed
    proposal: Proposal | None
    parts: list[Part]  # the reply, or as much of it as is known


class Verdict(TypedDict):
    """A reviewer's decision, once its outcome is known."""

    decision: DecisionKind
    action: Proposal | None
    confirmed: bool
    order: str | None
