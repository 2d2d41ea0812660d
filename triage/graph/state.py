"""The graph's state and its tools. Keys are part of the stored format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NotRequired, TypedDict

from triage.models import Customer
from triage.policy.case import Case, Findings, Part, Verdict
from triage.ports import Judge, Library, Writer
from triage.records import OrderFacts
from triage.settings import Policy


class Input(TypedDict):
    case: Case


class Output(TypedDict):
    parts: list[Part]


class State(Findings):
    fetch_tries: NotRequired[int]
    verdict: NotRequired[Verdict]
    parts: NotRequired[list[Part]]


@dataclass(frozen=True)
class Tools:
    """The models are asked for when needed, so that resuming a ticket loads none of them."""

    policy: Policy
    judge: Callable[[], Judge]
    library: Callable[[], Library | None]
    orders: Callable[[str], Sequence[OrderFacts]]
    customer: Callable[[str], Customer | None]
    writer: Writer | None = None
