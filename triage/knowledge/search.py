"""Scores the passages of one language against a question, by keyword and by vector."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from triage.domain.ports import Encoder, Reranker
from triage.domain.questions import Question
from triage.knowledge.encoders import LABEL, WHOLE, Stored, Vectors, label, similarity, views
from triage.knowledge.places import in_words_of
from triage.knowledge.spelling import Speller
from triage.knowledge.words import term, terms
from triage.languages import ENGLISH
from triage.languages.claims import claims
from triage.models import Passage

_K1, _B = 1.2, 0.5  # BM25's saturation and length normalisation
_FAIR_MATCH = 2  # a best BM25 score below this is a weak match, and adds less
_SHARED_WORD = 5  # letters; a shorter word that two languages share is mostly an accident
_RERANKED = 4


@dataclass(frozen=True)
class Scores:
    """Each array has a value for each passage."""

    keyword: Vectors  # BM25
    context_keyword: Vectors  # the same for the words around the question, from 0 to 1
    whole: Vectors  # similarity of the question, with its context, to all of the passage
    nearest: Vectors  # and to its nearest sentence or heading
    vector: Vectors
    combined: Vectors
    relevance: Vectors  # by the reranker, for the few that it read

    def best(self, limit: int) -> list[int]:
        return [int(number) for number in np.argsort(-self.combined, kind="stable")[:limit]]


class Shelf:
    """The passages of one language, as one encoder sees them."""

    def __init__(
        self,
        passages: Sequence[Passage],
        keywords: Sequence[Sequence[str]],
        encoder: Encoder | None,
        vectors: Sequence[Stored],
    ) -> None:
        self.passages, self.keywords, self.encoder = passages, keywords, encoder
        self.language = passages[0].language
        self.numbers = {passage: number for number, passage in enumerate(passages)}
        self.articles = np.unique([p.article for p in passages], return_inverse=True)[1]
        self._postings = _bm25([[term(word) for word in own] for own in keywords])
        words = {word for own in keywords for word in own if word.isalpha()}
        self._speller = Speller(words, encoder.knows if encoder else None)
        self._text = " ".join(f"{label(passage)} {passage.text}" for passage in passages)
        self._starts = np.cumsum([0, *map(len, vectors)])
        self._views = np.concatenate(vectors, dtype=np.float32) if encoder else np.zeros(0, "f4")

    def views_of(self, number: int) -> Vectors:
        return self._views[self._starts[number] : self._starts[number + 1]]

    def has(self, name: str) -> bool:
        return name in self._postings

    def is_english(self, question: Question) -> bool:
        return self.language == question.language == ENGLISH

    def spelt(self, question: Question) -> str:
        """In the articles' own spelling, and with their names for places."""
        text = self.placed(question).text
        return self._speller.correct(text) if self.is_english(question) else text

    def placed(self, question: Question) -> Question:
        """With the articles' names for places, and no greeting: in English that is filler."""
        text, words = question.text, claims(question.language)
        if words and not self.is_english(question):
            text = re.sub(rf"(?i)^(?:{words.greeting}) ?[,!] *(?=\S)", "", text)
        if self.language == ENGLISH:
            text = in_words_of(self._text, text, question.language)
        return replace(question, text=text)

    def score(self, question: Question) -> Scores:
        keyword = self._keyword(self.spelt(question), question.language)
        context = _share(self._keyword(question.context, question.language))
        if self.encoder is None:
            none = np.zeros_like(keyword)
            return Scores(keyword, context, none, none, none, _share(keyword), none)
        placed = self.placed(question)
        meanings = self.encoder.encode([placed.text, placed.in_context])
        alone, in_context = similarity(self.encoder, meanings, self._views)
        starts = self._starts[:-1]
        whole = in_context[starts + WHOLE]
        vector = 0.35 * alone[starts] + 0.25 * whole + 0.4 * np.maximum.reduceat(alone, starts)
        nearest = np.maximum.reduceat(in_context, starts)
        combined = vector + 0.2 * _share(keyword)
        return Scores(keyword, context, whole, nearest, vector, combined, np.zeros_like(vector))

    def rerank(self, question: Question, scores: Scores, reranker: Reranker) -> Scores:
        """Reorders the best few. The winner gets the best score, so the check's scale holds."""
        best, combined = scores.best(_RERANKED), scores.combined.copy()
        text, relevance = self.spelt(question), np.zeros_like(combined)
        relevance[best] = [reranker.relevance(text, views(self.passages[n])[LABEL:]) for n in best]
        blended = combined[best] + relevance[best]
        blended += combined.max() - blended.max()
        # Those that were not read keep their place below.
        combined[best] = np.maximum(blended, combined[best].min())
        return replace(scores, combined=combined, relevance=relevance)

    def lead(self, scores: Scores, number: int) -> float | None:
        """How far the passage is ahead of every other article; None if there is no other."""
        rivals = scores.combined[self.articles != self.articles[number]]
        return float(scores.combined[number] - rivals.max()) if len(rivals) else None

    def _keyword(self, text: str, language: str) -> Vectors:
        scores = np.zeros(len(self.passages), np.float32)
        for name in dict.fromkeys(terms(text)):
            if language == self.language or len(name) >= _SHARED_WORD:
                found = self._postings.get(name, {})
                scores[list(found)] += list(found.values())
        return scores


def _share(scores: Vectors) -> Vectors:
    return np.asarray(scores / scores.max(initial=_FAIR_MATCH), np.float32)


def _bm25(passages: Sequence[Sequence[str]]) -> dict[str, dict[int, float]]:
    """For each term, what it adds to the score of each passage that has it."""
    usual_length = sum(map(len, passages)) / len(passages)
    postings: dict[str, dict[int, float]] = defaultdict(dict)
    for number, names in enumerate(passages):
        for name, count in Counter(names).items():
            damping = _K1 * (1 - _B + _B * len(names) / usual_length)
            postings[name][number] = count / (count + damping)
    for found in postings.values():
        idf = math.log(1 + (len(passages) - len(found) + 0.5) / (len(found) + 0.5))
        found.update({number: weight * idf for number, weight in found.items()})
    return postings
