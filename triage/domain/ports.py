"""The small interfaces behind which the shop's data and the models sit."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from triage.domain.questions import Question
from triage.domain.understanding import Ask, Understanding
from triage.models import Customer, Order, Passage, Wording

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

OnStep = Callable[[str, str], None]  # is told each node's name, and what it did


class Accounts(Protocol):
    """The shop's data, asked by lower-case address. Raises ServiceError when it can't answer."""

    def orders(self, email: str) -> Sequence[Order]: ...

    def customer(self, email: str) -> Customer | None: ...


class Encoder(Protocol):
    @property
    def name(self) -> str:
        """Two encoders of one name give the same vectors."""

    def encode(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """A unit vector for each text, whatever its neighbours are."""

    def knows(self, word: str) -> bool:
        """Whether its vocabulary has the word whole, which few misspellings are."""


class Reader(Protocol):
    def read(self, text: str, subject: str = "") -> Understanding: ...


class Reranker(Protocol):
    def relevance(self, question: str, passage: Sequence[str]) -> float:
        """Of a passage's headings and sentences, on the scale of the search's scores."""


class MultilingualEncoder(Encoder, Reranker, Protocol):
    """One model serves as both."""


class Library(Protocol):
    """The help articles."""

    def split(self, asks: Sequence[Ask], subject: str, text: str, language: str) -> list[Question]:
        """The separate general questions of a message, each with its context."""

    def search(self, question: Question | str) -> list[Passage]:
        """The few likeliest passages, best first."""

    def check(
        self, question: Question, passages: Sequence[Passage], *, guess: bool = False
    ) -> Passage | None:
        """The passage that really answers, if any does, cut to the sentences that do.

        With `guess`, one that fails narrowly will do.
        """

    def refine(self, question: Question) -> Question | None:
        """Another way to ask, for the one further search."""


class Filled(NamedTuple):
    data: Any  # JSON, not yet checked
    tokens: int
    problem: str | None = None  # why there is none


class Writer(Protocol):
    """A language model. It never raises: a failure is a Wording with no text."""

    def word(self, message: str, sources: Sequence[str], language: str = "en") -> Wording:
        """The body of a reply, without greeting or signature, that says only what sources say."""

    def fill(self, task: str, message: str, facts: Any, schema: Mapping[str, Any]) -> Filled:
        """Answers a question about a customer's message in the form of a JSON Schema."""
