"""The graph's state and its tools. Keys are part of the stored format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NotRequired, TypedDict

from triage.domain.orders import OrderFacts
from triage.domain.plans import Plan
from triage.domain.ports import Library, Reader, Writer
from triage.domain.tickets import Priority, Ticket
from triage.domain.understanding import Understanding
from triage.models import Customer
from triage.policy.case import Assessment, Case, Findings, Part, Verdict
from triage.settings import Articles, Delivery, Policy
from triage.settings.procedures import Procedure


class Input(TypedDict):
    case: Case


class Output(TypedDict):
    parts: list[Part]


class Suggestion(TypedDict):
    """A language model's draft. It is never proposed: a person has to send it."""

    text: str | None
    tokens: int


class FollowUp(TypedDict):
    """A further message on a waiting ticket. It is never checkpointed."""

    text: str
    plan: Plan | None
    contacts: int
    understanding: NotRequired[Understanding]
    priority: NotRequired[Priority]


class State(Findings):
    fetch_tries: NotRequired[int]
    assessment: NotRequired[Assessment]
    suggestion: NotRequired[Suggestion]
    verdict: NotRequired[Verdict]
    parts: NotRequired[list[Part]]


class Replanning(State):
    """A waiting ticket's messages, read again. It is never checkpointed."""

    plan: NotRequired[Plan | None]
    notes: NotRequired[list[str]]


@dataclass(frozen=True)
class Tools:
    """The models are asked for when needed, so that resuming a ticket loads none of them."""

    policy: Policy
    delivery: Delivery
    reader: Callable[[], Reader]
    library: Callable[[], Library | None]
    orders: Callable[[str], Sequence[OrderFacts]]
    customer: Callable[[str], Customer | None]
    blind_spot: Callable[[], str | None]  # which orders the shop's data leaves out, if any
    body: Callable[[Ticket, Sequence[Part]], str]  # words the parts of a reply
    # Given a lookup's name, the sender and their language, the fields that its reply tells.
    look_up: Callable[[str, str, str], dict[str, str | None]]
    procedures: Mapping[str, Procedure] = field(default_factory=dict)
    writer: Writer | None = None
    # Given a language, how near a text is in meaning to each of several others.
    similarity: Callable[[str, str, Sequence[str]], Sequence[float]] | None = None
    articles: Articles = field(default_factory=Articles)
