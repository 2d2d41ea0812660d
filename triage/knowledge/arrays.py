"""The index as it is held in memory."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from triage.knowledge.words import sentences
from triage.models import Passage

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Index:
    """Rows `starts[n]` up to `starts[n + 1]` of an array belong to term or passage `n`."""

    passages: list[Passage]
    terms: dict[str, int]
    words: dict[str, int]
    floor: float  # the encoder's similarity between texts that have nothing in common
    term_starts: NDArray[np.int64]
    term_passages: NDArray[np.int32]
    term_weights: NDArray[np.float32]
    view_starts: NDArray[np.int64]
    view_vectors: NDArray[np.float16]
    word_vectors: NDArray[np.float16]

    def postings(self, term: str) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """The passages that have the term, and what it adds to the score of each."""
        number = self.terms.get(term)
        rows = slice(0) if number is None else slice(*self.term_starts[number : number + 2])
        return self.term_passages[rows], self.term_weights[rows]

    def view_vectors_of(self, passage: int) -> Vectors:
        return self.view_vectors[slice(*self.view_starts[passage : passage + 2])].astype(np.float32)

    def similarity(self, these: Vectors, those: Vectors) -> Vectors:
        """From 0 for unrelated to 1 for the same, whichever the encoder."""
        return np.asarray((these @ those.T - self.floor) / (1 - self.floor), np.float32)


def views(passage: Passage) -> list[str]:
    """The texts that stand for a passage: all of it, its headings, then each sentence or line."""
    label = f"{passage.title}: {passage.heading}" if passage.heading else passage.title
    parts = [part for line in passage.text.split("\n") for part in sentences(line)]
    return [f"{label}. {passage.text}", label, *parts]
