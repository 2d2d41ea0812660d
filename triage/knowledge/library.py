"""The help articles, searched by keyword and by vector."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from triage.domain.ports import Encoder
from triage.knowledge import questions
from triage.knowledge.arrays import Index
from triage.knowledge.check import KeywordCheck, MeaningCheck
from triage.knowledge.spelling import Speller
from triage.knowledge.words import terms
from triage.models import Passage

Method = Literal["keyword", "vector", "combined"]
_RESULTS = 5
_KEYWORD_SHARE = 0.25  # what the best keyword match adds to a similarity
_FAIR_MATCH = 2  # a best BM25 score below this is a weak match, and adds less


class Library:
    """A ports.Library. Nothing in it changes but its caches, so threads may share it."""

    def __init__(self, index: Index, encoder: Encoder | None, min_score: float | None) -> None:
        self._index = index
        self._encoder = encoder
        self._speller = Speller(index.words)
        self._wholes = index.view_vectors[index.view_starts[:-1]].astype(np.float32)
        self.checker = MeaningCheck(index, encoder, min_score) if encoder else KeywordCheck()

    @property
    def has_vectors(self) -> bool:
        return self._encoder is not None

    def split(self, text: str) -> list[str]:
        return questions.split(text)

    def search(self, query: str) -> list[Passage]:
        return self.rank(query, "combined", _RESULTS)

    def check(self, question: str, passages: Sequence[Passage]) -> Passage | None:
        return self.checker.best(question, self.refine(question), passages)

    def refine(self, question: str) -> str:
        """Only what is asked, spelt as the articles spell it."""
        return self._speller.correct(questions.focus(question))

    def rank(self, query: str, method: Method, limit: int) -> list[Passage]:
        index = self._index
        scores = np.zeros(len(index.passages), np.float32)
        if method != "vector":
            for term in dict.fromkeys(terms(self._speller.correct(query))):
                passages, weights = index.postings(term)
                scores[passages] += weights
            scores *= _KEYWORD_SHARE / scores.max(initial=_FAIR_MATCH)
        if method != "keyword" and self._encoder:
            scores += index.similarity(self._wholes, self._encoder.encode([query])[0])
        best = np.argsort(-scores, kind="stable")[:limit]
        return [index.passages[number] for number in best if scores[number] > 0]
