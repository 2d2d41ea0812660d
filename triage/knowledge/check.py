"""Tells a passage that answers a question from one that is only on its topic.

An answer stands out from the rest of the help centre. What also gives a near miss away is a word
that matters in the question and has no counterpart in the passage: "wrapping", asked of an article
on gift cards. Outside English, it also counts how well the words align as a whole.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from triage.domain.ports import Encoder
from triage.domain.questions import Question
from triage.knowledge.encoders import Stored, Vectors, full_text, label, similarity
from triage.knowledge.places import covers, leaves_out, places_of
from triage.knowledge.sameness import is_same
from triage.knowledge.search import Scores, Shelf
from triage.knowledge.words import asked, offered, plain, term, terms
from triage.languages import ENGLISH
from triage.models import Passage


class Evidence(NamedTuple):
    lift: float = 0  # its score above the runners-up from other articles
    stranger: float = 0  # 1 if the question names a make or a place that it doesn't
    aligned: float = 0  # across languages, how well its words find counterparts
    # Of the rest, only `whole` and `missing` count outside English. Five are as in Scores.
    score: float = 0
    whole: float = 0
    nearest: float = 0
    keyword: float = 0
    context_keyword: float = 0
    lead: float = 0  # its score above the best of any other article
    length: float = 0  # a long passage scores lower for the same answer
    missing: float = 0  # the weight of the most telling word that it doesn't speak to
    unknown: float = 0  # the same, of the words that no article has
    verbatim: float = 0  # 1 if it has every word, in some form
    bias: float = 1


# Logistic regressions, as `python -m tests.unit.knowledge.tune --fit` prints them.
IN_ENGLISH = Evidence(
    lift=-1.2,
    stranger=-0.7,
    score=-6.4,
    whole=5.0,
    nearest=5.6,
    keyword=1.1,
    context_keyword=0.9,
    lead=11.0,
    length=0.9,
    missing=-7.0,
    unknown=-0.6,
    verbatim=0.7,
    bias=-3.8,
)
ACROSS_LANGUAGES = Evidence(
    lift=3.7, stranger=-1.1, aligned=13.9, whole=2.6, missing=-2.3, bias=-3.9
)
MIN_SCORE = 0.7
MIN_GUESS = 0.63  # for a draft: about seven in ten from here to MIN_SCORE are right
MIN_LEAD = 0.04  # with less, it is a toss-up between articles that look alike

_MIN_JOINED = 0.91  # what was said before lifts any passage on its subject
_SAME_PLACE = 0.4  # of log odds: across languages, a country alone makes a passage stand out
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
        return self._best(question, scores, numbers, self._min_score)

    def guess(self, question: Question, scores: Scores, numbers: Sequence[int]) -> int | None:
        return self._best(question, scores, numbers, MIN_GUESS)

    def follow_on(
        self, question: Question, joined: Question, scores: Scores, numbers: Sequence[int]
    ) -> int | None:
        """By the scores of both together. Its own words must still find their counterparts."""
        best = self._best(joined, scores, numbers, max(self._min_score, _MIN_JOINED))
        return None if best is None else self.best(question, scores, [best])

    def _best(
        self, question: Question, scores: Scores, numbers: Sequence[int], min_score: float
    ) -> int | None:
        shelf = self._shelf
        weights = IN_ENGLISH if shelf.is_english(question) else ACROSS_LANGUAGES
        passed = []
        numbers = [
            number
            for number in numbers
            if shelf.passages[number].is_remembered or self.may_answer(question, scores, number)
        ]
        for number, evidence in self.evidence(question, scores, numbers).items():
            if (passage := shelf.passages[number]).is_remembered:
                text = shelf.spelt(replace(question, text=question.standalone))
                if is_same(self._encoder, text, passage, in_english=shelf.is_english(question)):
                    return number
                continue
            odds = float(np.dot(weights, evidence))
            text = full_text(passage)
            if not shelf.is_english(question) and covers(text, places_of(question, text)):
                odds -= _SAME_PLACE
            if (1 + math.tanh(odds / 2)) / 2 >= min_score:
                passed.append(number)
        # The search is the better judge of which section of an article is meant.
        return max(passed, key=scores.combined.__getitem__, default=None)

    def evidence(
        self, question: Question, scores: Scores, numbers: Sequence[int]
    ) -> dict[int, Evidence]:
        """For each passage; for none if the question has no words to go by, or far too many."""
        shelf = self._shelf
        words = asked(shelf.spelt(question))
        if len(words) > _MOST_WORDS or not (words or asked(question.context)):
            return {}
        return {number: self._weigh(question, words, scores, number) for number in numbers}

    def may_answer(self, question: Question, scores: Scores, number: int) -> bool:
        """Not if it is about other countries, or another article with another text is as good."""
        shelf, own = self._shelf, self._shelf.passages[number]
        if self._is_elsewhere(question, own):
            return False
        close = np.flatnonzero(scores.combined > scores.combined[number] - MIN_LEAD)
        rivals = [shelf.passages[rival] for rival in close.tolist()]
        rivals = [rival for rival in rivals if not self._is_elsewhere(question, rival)]
        if not shelf.is_english(question) and not self._names_another(question, own):
            rivals = [rival for rival in rivals if not self._names_another(question, rival)]
        return all(
            rival.article == own.article or rival.text == own.text or rival.is_remembered
            for rival in rivals
        )

    def _weigh(self, question: Question, words: list[str], scores: Scores, number: int) -> Evidence:
        shelf, passage = self._shelf, self._shelf.passages[number]
        score, lead = float(scores.combined[number]), shelf.lead(scores, number)
        is_one_file = shelf.articles.max() + 1 < _FEW_ARTICLES
        rivals = scores.combined[is_one_file | (shelf.articles != shelf.articles[number])]
        runners_up = [*np.sort(rivals)[::-1][:6], *[_BACKGROUND] * 6][1 + is_one_file :][:4]
        if lead is None or is_one_file:
            lead = min(score - runners_up[0], _MOST_LEAD if lead is None else lead)
        lift = score - float(np.mean(runners_up))
        stranger = self._names_another(question, passage)
        if not shelf.is_english(question):
            # With no list of this language's filler, the short words are taken for it.
            words = re.findall(r"\w{4,}", shelf.spelt(question))
            missing = self._coverage(shelf.placed(question), words, number)[0]
            aligned, whole = float(scores.relevance[number]), float(scores.whole[number])
            return Evidence(lift, stranger, aligned, whole=whole, missing=missing)
        missing, unknown, verbatim = self._coverage(question, words, number)
        return Evidence(
            lift,
            stranger,
            score=score,
            whole=float(scores.whole[number]),
            nearest=float(scores.nearest[number]),
            keyword=math.log1p(scores.keyword[number]),
            context_keyword=float(scores.context_keyword[number]),
            lead=min(lead, _MOST_LEAD),
            length=math.log(min(len(passage.text.split()) + 1, _LONG)),
            missing=missing,
            unknown=unknown,
            verbatim=verbatim,
        )

    def _is_elsewhere(self, question: Question, passage: Passage) -> bool:
        text = full_text(passage)
        return self._shelf.language == ENGLISH and leaves_out(text, places_of(question, text))

    def _names_another(self, question: Question, passage: Passage) -> bool:
        """A capital inside a sentence marks a name; in German, only one inside a word does."""
        form = r"\w*[a-z][A-Z]\w+" if question.language == "de" else r"[a-z]?[A-Z]\w{2,}"
        names, text = (
            re.findall(f"(?<=[a-z] ){form}", self._shelf.spelt(question)),
            full_text(passage),
        )
        if covers(text, places_of(question, text)):  # under whichever name
            names = [name for name in names if name in question.text]
        return any(name.casefold() not in text.casefold() for name in names)

    def _coverage(self, question: Question, words: list[str], number: int) -> tuple[float, ...]:
        if not words:
            return 0.5, 0, 0  # "Is that possible?" leaves it all to the context
        encoder, (has, their_words) = self._encoder, self._offer(number)
        vectors = np.array([self._word(word) for word in words])
        weights = similarity(encoder, vectors, encoder.encode([question.text])[0]).clip(0.05, 1)
        same = np.array([term(plain(word)) in has for word in words])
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
        return offered(full_text(shelf.passages[number])), vectors.reshape(-1, width)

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
            if wanted and wanted <= offered(full_text(passages[number]))
        }
        if not fit or question.language != self._shelf.language:
            return None
        best = max(fit, key=fit.__getitem__)
        rivals = [fit[n] for n in fit if passages[n].article != passages[best].article]
        return best if fit[best] > max(rivals, default=-1) else None

    guess = best  # it has no score, so nothing fails narrowly


def _in_heading(question: str, passage: Passage) -> float:
    """The share of the question's terms that the passage's headings have."""
    wanted = set(terms(question))
    return len(wanted & set(terms(label(passage)))) / len(wanted)
