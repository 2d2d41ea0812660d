"""Tells a passage that answers a question from one that is only on its topic.

An answer stands out from the rest of the help centre. In English, what also gives a near miss
away is a word that matters in the question and has no counterpart in the passage: "wrapping",
asked of an article on gift cards. In other languages, it is how well the words align as a whole.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from triage.domain.ports import Encoder
from triage.domain.questions import Question
from triage.knowledge.encoders import WHOLE, Stored, Vectors, label, similarity, views
from triage.knowledge.sameness import is_same
from triage.knowledge.search import Scores, Shelf
from triage.knowledge.words import asked, offered, term, terms
from triage.models import Passage


class Evidence(NamedTuple):
    score: float  # of the search; this and the next two are as in Scores
    whole: float
    nearest: float
    lift: float  # its score above the third to sixth passages
    lead: float  # and above the best of any other article
    length: float  # a long passage scores lower for the same answer
    keyword: float
    context_keyword: float
    aligned: float  # across languages, how well its words find counterparts
    missing: float = 0  # the weight of the most telling word that it doesn't speak to
    unknown: float = 0  # the same, of the words that no article has
    verbatim: float = 0  # 1 if it has every word, in some form
    bias: float = 1


# Logistic regressions, as `python -m tests.unit.knowledge.tune` prints them.
IN_ENGLISH = Evidence(-4.4, 8.2, 0.9, 3.3, 8.6, 1.7, 1.1, 0.4, 0.0, -5.1, -2.2, 0.6, -8.1)
ACROSS_LANGUAGES = Evidence(-3.8, 2.4, 5.0, 7.4, -0.3, 0.4, -1.3, 1.5, 11.7, 0.0, 0.0, 0.0, -6.9)
MIN_SCORE = 0.7
MIN_LEAD = 0.04  # with less, it is a toss-up between articles that look alike

_MOST_LEAD, _LONG = 0.25, 70  # more of either says no more
_FEW_ARTICLES = 4  # with fewer, as when one file holds the whole FAQ, passages are the rivals
_BACKGROUND = 0.2  # a usual score for a passage on another matter
_UNLIKE, _ALIKE = 0.35, 0.8  # between these similarities, a word stands in part for another
_MOST_WORDS = 40  # no one passage answers more, and each new word costs an encoding


class MeaningCheck:
    def __init__(
        self, shelf: Shelf, encoder: Encoder, words: Mapping[str, Stored], min_score: float | None
    ) -> None:
        self._shelf, self._encoder, self._words = shelf, encoder, words
        self._min_score = MIN_SCORE if min_score is None else min_score
        self._offer = lru_cache(maxsize=512)(self._read)
        self._word = lru_cache(maxsize=10_000)(self._word_vector)

    def best(self, question: Question, scores: Scores, numbers: Sequence[int]) -> int | None:
        shelf = self._shelf
        weights = IN_ENGLISH if shelf.is_english(question) else ACROSS_LANGUAGES
        passed = {}
        for number, evidence in self.evidence(question, scores, numbers).items():
            if (passage := shelf.passages[number]).is_remembered:
                text = shelf.spelt(replace(question, text=question.standalone))
                if is_same(self._encoder, text, passage, in_english=shelf.is_english(question)):
                    return number
                continue
            odds = float(np.dot(weights, evidence))
            if (1 + math.tanh(odds / 2)) / 2 >= self._min_score and self.leads(scores, number):
                passed[number] = odds
        return max(passed, key=passed.__getitem__, default=None)

    def evidence(
        self, question: Question, scores: Scores, numbers: Sequence[int]
    ) -> dict[int, Evidence]:
        """For each passage; for none if the question has no words to go by, or far too many."""
        shelf = self._shelf
        words = asked(shelf.spelt(question))
        if len(words) > _MOST_WORDS or not (words or asked(question.context)):
            return {}
        ranked = [*scores.combined[scores.best(6)], *[_BACKGROUND] * 6]
        found = {}
        for number in numbers:
            score, lead = float(scores.combined[number]), shelf.lead(scores, number)
            if lead is None or shelf.articles.max() + 1 < _FEW_ARTICLES:
                lead = min(score - ranked[2], _MOST_LEAD if lead is None else lead)
            found[number] = Evidence(
                score,
                float(scores.whole[number]),
                float(scores.nearest[number]),
                score - float(np.mean(ranked[2:6])),
                min(lead, _MOST_LEAD),
                math.log(min(len(shelf.passages[number].text.split()) + 1, _LONG)),
                math.log1p(scores.keyword[number]),
                float(scores.context_keyword[number]),
                0 if shelf.is_english(question) else float(scores.relevance[number]),
                *(self._coverage(question, words, number) if shelf.is_english(question) else ()),
            )
        return found

    def leads(self, scores: Scores, number: int) -> bool:
        """Two articles that give the same text are no rivals."""
        shelf, own = self._shelf, self._shelf.passages[number]
        close = np.flatnonzero(scores.combined > scores.combined[number] - MIN_LEAD)
        rivals = [shelf.passages[rival] for rival in close.tolist()]
        return all(
            rival.article == own.article or rival.text == own.text or rival.is_remembered
            for rival in rivals
        )

    def _coverage(self, question: Question, words: list[str], number: int) -> tuple[float, ...]:
        if not words:
            return 0.5, 0, 0  # "Is that possible?" leaves it all to the context
        encoder, (has, their_words) = self._encoder, self._offer(number)
        vectors = np.array([self._word(word) for word in words])
        weights = similarity(encoder, vectors, encoder.encode([question.text])[0]).clip(0.05, 1)
        same = np.array([term(word) in has for word in words])
        alike = similarity(encoder, vectors, their_words).max(axis=1, initial=0)
        met = np.maximum(same, ((alike - _UNLIKE) / (_ALIKE - _UNLIKE)).clip(0, 1))
        unmet = weights * (1 - met)
        unknown = unmet * [not self._shelf.has(term(word)) for word in words]
        return float(unmet.max()), float(unknown.max()), float(same.all())

    def _read(self, number: int) -> tuple[set[str], Vectors]:
        shelf = self._shelf
        words = sorted(filter(str.isalpha, set(shelf.keywords[number])))
        vectors = np.array([self._word(word) for word in words], np.float32)
        width = shelf.views_of(number).shape[1]
        return offered(views(shelf.passages[number])[WHOLE]), vectors.reshape(-1, width)

    def _word_vector(self, word: str) -> Vectors:
        stored = self._words.get(word)
        return np.asarray(self._encoder.encode([word])[0] if stored is None else stored, np.float32)


class KeywordCheck:
    """With no encoder: the passage must have every word, and stand out from other articles."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def best(self, question: Question, scores: Scores, numbers: Sequence[int]) -> int | None:
        passages, text = self._shelf.passages, self._shelf.spelt(question)
        wanted = {term(word) for word in asked(text)}
        fit = {
            number: _in_heading(text, passages[number])
            for number in numbers
            if wanted and wanted <= offered(views(passages[number])[WHOLE])
        }
        if not fit or question.language != self._shelf.language:
            return None
        best = max(fit, key=fit.__getitem__)
        rivals = [fit[n] for n in fit if passages[n].article != passages[best].article]
        return best if fit[best] > max(rivals, default=-1) else None


def _in_heading(question: str, passage: Passage) -> float:
    """The share of the question's terms that the passage's headings have."""
    wanted = set(terms(question))
    return len(wanted & set(terms(label(passage)))) / len(wanted)
