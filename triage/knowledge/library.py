"""Searches the passages by keyword and by vector, and picks the one that answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from triage.knowledge import questions
from triage.knowledge.spelling import Speller
from triage.knowledge.words import sentences, terms
from triage.models import Passage
from triage.ports import Encoder

Method = Literal["keyword", "vector", "combined"]
RESULTS = 5


@dataclass(frozen=True)
class Index:
    """Rows `starts[n]` to `starts[n + 1]` of an array belong to term or passage `n`."""

    passages: list[Passage]
    terms: dict[str, int]
    words: dict[str, int]
    term_starts: NDArray[np.int64]
    term_passages: NDArray[np.int32]
    term_weights: NDArray[np.float32]
    view_starts: NDArray[np.int64]
    view_vectors: NDArray[np.float16]
    word_vectors: NDArray[np.float16]


def views(passage: Passage) -> list[str]:
    """The texts that stand for a passage: all of it, its headings, then each sentence."""
    label = f"{passage.title}: {passage.heading}" if passage.heading else passage.title
    return [f"{label}. {passage.text}", label, *sentences(passage.text)]


class Library:
    def __init__(self, index: Index, encoder: Encoder | None, min_score: float | None) -> None:
        self._index = index
        self._encoder = encoder
        self._speller = Speller(index.words)
        self._numbers = {passage: number for number, passage in enumerate(index.passages)}
        self._wholes = index.view_vectors[index.view_starts[:-1]].astype(np.float32)

    @property
    def has_vectors(self) -> bool:
        return self._encoder is not None

    def split(self, text: str) -> list[str]:
        return questions.split(text)

    def refine(self, question: str) -> str:
        return self._speller.correct(questions.focus(question))

    def search(self, query: str) -> list[Passage]:
        return self.rank(query, "combined", RESULTS)

    def rank(self, query: str, method: Method, limit: int) -> list[Passage]:
        index = self._index
        scores = np.zeros(len(index.passages), np.float32)
        if method != "vector":
            for name in sorted(set(terms(self._speller.correct(query))) & index.terms.keys()):
                rows = slice(*index.term_starts[index.terms[name] :][:2])
                scores[index.term_passages[rows]] += index.term_weights[rows]
            scores *= 0.25 / max(scores.max(initial=0), 2)
        if method != "keyword" and self._encoder:
            scores += self._wholes @ self._encoder.encode([query])[0]
        best = np.argsort(-scores, kind="stable")[:limit]
        return [index.passages[number] for number in best if scores[number] > 0]

    def check(self, question: str, passages: Sequence[Passage]) -> Passage | None:
        asked = set(terms(self.refine(question)))
        for passage in passages:
            score = len(asked & set(terms(views(passage)[0]))) / max(len(asked), 1)
            if self._encoder:
                score += self._wholes[self._numbers[passage]] @ self._encoder.encode([question])[0]
            if score > 0.95:
                return passage
        return None
