"""Tells a passage that answers a question from one that is only on its topic.

Nearness of meaning finds the topic. What gives a near miss away is a word that matters in the
question and has no counterpart in the passage: "wrapping", asked of an article on gift cards.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from triage.domain.ports import Encoder
from triage.knowledge.arrays import Index, Vectors, views
from triage.knowledge.words import asked, keywords, offered, term, terms
from triage.models import Passage


class Evidence(NamedTuple):
    whole: float  # similarity of the question to the whole passage
    nearest: float  # and to its nearest sentence or heading
    covered: float  # the share of the question's words that the passage speaks to, by weight
    missing: float  # the weight of the most telling word that it doesn't
    verbatim: float  # 1 if it has every one of those words, in some form
    untitled: float  # 1 if it has no heading: such prose scores lower for the same answer


# A logistic regression, as `python -m tests.unit.knowledge.tune` prints it.
WEIGHTS = Evidence(whole=6.8, nearest=4.0, covered=1.1, missing=-6.6, verbatim=0.8, untitled=0.5)
BIAS = -3.9
MIN_SCORE = 0.7
_HEADING_BONUS = 2  # of the passages that pass, the one that is about the question is quoted
_UNLIKE, _ALIKE = 0.35, 0.8  # between these similarities, a word stands in part for another
_MOST_WORDS = 24  # no one passage answers more, and each new word costs an encoding


@dataclass(frozen=True)
class _Offer:
    terms: set[str]
    words: Vectors
    views: Vectors


class MeaningCheck:
    def __init__(self, index: Index, encoder: Encoder, min_score: float | None) -> None:
        self._index = index
        self._encoder = encoder
        self._min_score = MIN_SCORE if min_score is None else min_score
        self._numbers = {passage: number for number, passage in enumerate(index.passages)}
        self._offer = lru_cache(maxsize=512)(self._read)
        self._word = lru_cache(maxsize=10_000)(self._word_vector)

    def best(self, question: str, refined: str, passages: Sequence[Passage]) -> Passage | None:
        # The question's vector is already made; the refined one's is paid for only in doubt.
        for reading in dict.fromkeys((question, refined)):
            odds = map(_log_odds, self.evidence(reading, refined, passages))
            fit = {
                passage: value + _HEADING_BONUS * _in_heading(refined, passage)
                for passage, value in zip(passages, odds, strict=False)
                if (1 + math.tanh(value / 2)) / 2 >= self._min_score
            }
            if fit:
                return max(fit, key=fit.__getitem__)
        return None

    def evidence(self, reading: str, refined: str, passages: Sequence[Passage]) -> list[Evidence]:
        """For each passage; for none if the question has no words to go by, or far too many."""
        words = asked(refined)
        if not 0 < len(words) <= _MOST_WORDS:
            return []
        similarity = self._index.similarity
        meaning = self._encoder.encode([reading])[0]
        vectors = np.array([self._word(word) for word in words])
        weights = similarity(vectors, meaning).clip(0.05, 1)
        shares = weights**2 / (weights**2).sum()
        found = []
        for passage in passages:
            offer = self._offer(passage)
            same = np.array([term(word) in offer.terms for word in words])
            alike = similarity(vectors, offer.words).max(axis=1, initial=0)
            met = np.maximum(same, ((alike - _UNLIKE) / (_ALIKE - _UNLIKE)).clip(0, 1))
            near = similarity(offer.views, meaning)
            found.append(
                Evidence(
                    whole=float(near[0]),
                    nearest=float(near.max()),
                    covered=float(met @ shares),
                    missing=float((weights * (1 - met)).max()),
                    verbatim=float(same.all()),
                    untitled=float(not passage.heading),
                )
            )
        return found

    def _read(self, passage: Passage) -> _Offer:
        index, text = self._index, views(passage)[0]
        rows = sorted({index.words[word] for word in keywords(text) if word in index.words})
        words = index.word_vectors[rows].astype(np.float32)
        if passage not in self._numbers:  # found just before the articles were imported again
            return _Offer(offered(text), words, self._encoder.encode(views(passage)))
        return _Offer(offered(text), words, index.view_vectors_of(self._numbers[passage]))

    def _word_vector(self, word: str) -> Vectors:
        row = self._index.words.get(word)
        vector = self._encoder.encode([word])[0] if row is None else self._index.word_vectors[row]
        return np.asarray(vector, np.float32)


class KeywordCheck:
    """With no encoder: the passage must have every word, and stand out from other articles."""

    def best(self, question: str, refined: str, passages: Sequence[Passage]) -> Passage | None:
        wanted = {term(word) for word in asked(refined)}
        whole = [p for p in passages if wanted and wanted <= offered(views(p)[0])]
        if not whole:
            return None
        fit = {passage: _in_heading(refined, passage) for passage in whole}
        best = max(fit, key=fit.__getitem__)
        rivals = [share for passage, share in fit.items() if passage.article != best.article]
        return best if fit[best] > max(rivals, default=-1) else None


def _log_odds(evidence: Evidence) -> float:
    return BIAS + sum(weight * value for weight, value in zip(WEIGHTS, evidence, strict=True))


def _in_heading(question: str, passage: Passage) -> float:
    """The share of the question's terms that the passage's headings have."""
    wanted = set(terms(question))
    return len(wanted & set(terms(f"{passage.title} {passage.heading}"))) / len(wanted)
