"""What is known about one turn of a ticket. Checkpoints hold these, so they are plain JSON."""

from typing import Any, Literal, NotRequired, TypedDict

from triage.catalog.intents import RISKY, ROUTINE
from triage.domain.orders import OrderFacts
from triage.domain.plans import Plan
from triage.domain.tickets import DecisionKind, Priority
from triage.domain.understanding import Ask, Understanding
from triage.languages import ENGLISH

# Beside the fields of a lookup whose reply leaves out the record's `status`.
UNTOLD_STATUS = "untold status"


class Case(TypedDict):
    """What the runner tells the graph."""

    ticket: str
    name: str | None  # the customer's, if an earlier turn found it
    texts: list[str]  # the request, then the customer's answers to our questions
    subject: str
    sender: str | None
    at: str  # when the customer wrote
    holds: list[str]  # why this turn must wait, whatever it says
    handover: str | None  # the intent of a turn that goes straight to a person, unjudged
    questions: int  # put to the customer in a row
    contacts: int  # how often the sender has written lately, before this
    is_first_contact: bool  # nothing but spam has come from the sender before
    earlier_order: str | None
    answered: list[str]  # digests of what earlier replies said
    language: NotRequired[str]  # the thread's, else the shop's: for a message too short to tell
    corrected: NotRequired[list[str]]  # the intent that was read, and the reviewer's
    quoted: NotRequired[str]  # the history below the request
    person_replied_at: NotRequired[str | None]  # when one last answered here in their own words


class Pick(TypedDict):
    """The orders that a request is about."""

    orders: list[OrderFacts]
    missing: list[str]  # named, and not among the sender's own
    candidates: list[OrderFacts]  # when it is not clear which is meant
    doubts: NotRequired[list[str]]  # clues that point to another order
    guessed: NotRequired[bool]  # of several orders, the likeliest: no clue points to it


class Estimate(TypedDict):
    """When an order is expected. Dates are ISO."""

    ships_by: str | None
    earliest: str | None
    latest: str | None
    by_carrier: bool  # else by the shop's usual times
    has_passed: bool
    late_since: str | None  # the stated date, if the order is well past it


class Account(TypedDict):
    name: str | None
    balance: int | None
    currency: str | None
    picks: dict[str, Pick]  # by intent
    has_orders: bool
    blind_spot: NotRequired[str | None]  # why an order that was not found may still exist
    orders: NotRequired[list[OrderFacts]]  # the latest, for a plan and for `replay`
    lookups: NotRequired[dict[str, dict[str, str | None]]]  # each one's fields; None if missing
    expected: NotRequired[dict[str, Estimate | None]]  # by order, of those picked


class Excerpt(TypedDict):
    article: str
    title: str
    heading: str
    text: str
    language: NotRequired[str]
    url: NotRequired[str | None]


class Guess(TypedDict):
    """For a draft alone: passages that narrowly failed the check."""

    questions: list[str]  # that have one; they are still unanswered
    sources: list[Excerpt]  # with the real answers, in the order asked


class Answers(TypedDict):
    sources: list[Excerpt]
    unanswered: list[str]
    contexts: NotRequired[dict[str, str]]  # of those, by question
    worded: str | None
    tokens: int
    holds: NotRequired[list[str]]  # why the answers, though complete, wait for a person
    guess: NotRequired[Guess]


class Findings(TypedDict):
    """All that the policy decides from."""

    case: Case
    understanding: Understanding
    read: NotRequired[str]  # what the reader was given, if that is more than the request
    account: NotRequired[Account]
    fetch_error: NotRequired[str | None]
    answers: NotRequired[Answers]


Kind = Literal[
    "order_status", "refund_status", "balance", "articles", "which_order", "thanks",
    "declined", "steps", "damaged", "not_received", "no_refund", "too_late", "delay", "lookup",
    "harm", "break_in", "charge", "looking",
]  # fmt: skip


class Part(TypedDict):
    """One thing that a reply says. `kind` names the template that words it."""

    kind: Kind
    order: NotRequired[OrderFacts]
    candidates: NotRequired[list[OrderFacts]]
    not_found: NotRequired[bool]
    balance: NotRequired[int]
    currency: NotRequired[str]
    sources: NotRequired[list[Excerpt]]
    worded: NotRequired[str | None]
    lookup: NotRequired[str]  # its name in the settings
    fields: NotRequired[dict[str, str | None]]
    order_id: NotRequired[str | None]
    expected: NotRequired[Estimate | None]
    is_missing: NotRequired[bool]  # the customer reports the parcel lost
    steps: NotRequired[list[dict[str, Any]]]  # each a Step, with `outcome` and perhaps `text`


class Assessment(TypedDict):
    """What the policy decides, once for each turn."""

    reasons: list[str]  # none: no person is needed
    plan: Plan | None
    parts: list[Part]  # the reply, or as much of it as is known
    priority: Priority
    is_spam: NotRequired[bool]  # to be kept, and never answered
    is_guess: NotRequired[bool]  # the parts quote the answers' `guess`
    order: OrderFacts | None  # that the ticket is about
    candidates: list[OrderFacts]  # if that is not clear


class Verdict(TypedDict):
    """What a paused thread is resumed with: the decision, and what became of its steps."""

    decision: DecisionKind
    steps: list[dict[str, Any]]  # as in a Part
    order: str | None
    draft: list[Part]  # what the approved draft says, alone or after the steps


def language_of(case: Case, understanding: Understanding) -> str:
    return understanding["language"] or case.get("language", ENGLISH)


def routine_asks(understanding: Understanding) -> list[Ask]:
    """What a reply must answer, in the order asked."""
    return [ask for ask in understanding["asks"] if ask["intent"] in ROUTINE]


def risky_intents(understanding: Understanding) -> list[str]:
    """The built-in ones that the message has, gravest first."""
    asked = {ask["intent"] for ask in understanding["asks"]}
    return [intent for intent in RISKY if intent in asked]


def name_in(findings: Findings) -> str | None:
    return findings["account"]["name"] if "account" in findings else None


def orders_in(findings: Findings) -> list[OrderFacts]:
    return findings["account"].get("orders", []) if "account" in findings else []


def picks_in(findings: Findings) -> dict[str, Pick]:
    return findings["account"]["picks"] if "account" in findings else {}


def pick_for(findings: Findings, intent: str) -> Pick:
    return picks_in(findings).get(intent) or {"orders": [], "missing": [], "candidates": []}


def only_order(pick: Pick) -> OrderFacts | None:
    return pick["orders"][0] if len(pick["orders"]) == 1 and not pick["missing"] else None
