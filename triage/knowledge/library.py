"""The help articles and the remembered answers, searched by keyword and by vector."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Literal
from urllib.parse import quote as escaped
from urllib.parse import urljoin

import numpy as np

from triage.domain.ports import Reranker
from triage.domain.questions import Question
from triage.domain.understanding import Ask
from triage.knowledge.check import KeywordCheck, MeaningCheck
from triage.knowledge.encoders import Models
from triage.knowledge.index import Index, keywords_of
from triage.knowledge.places import countries_in, covers, places_of
from triage.knowledge.questions import is_tied, leans, points_back, questions_in
from triage.knowledge.quoting import quote
from triage.knowledge.search import Scores, Shelf
from triage.knowledge.suitability import asks_what_suits, names_whom
from triage.languages import ENGLISH
from triage.models import Passage
from triage.settings import Articles

Method = Literal["keyword", "vector", "combined", "reranked"]
MANY_ARTICLES = 40  # from here on, the cross-encoder is used unless the settings say otherwise
_RESULTS = 4
_UNSURE = 0.1  # a lead over the next article below which the cross-encoder is asked


def wants_reranker(settings: Articles, articles: int) -> bool:
    return articles >= MANY_ARTICLES if settings.rerank is None else settings.rerank


class Library:
    """A ports.Library. Nothing in it changes but its caches, so threads may share it."""

    def __init__(
        self, index: Index, models: Models, settings: Articles, remembered: Sequence[Passage] = ()
    ) -> None:
        self._index, self._models, self._settings = index, models, settings
        self._remembered = remembered
        self._languages = {passage.language for passage in (*index.passages, *remembered)}
        counts = Counter(passage.language for passage in index.passages or remembered)
        self._main = max(sorted(counts, key=ENGLISH.__ne__), key=counts.__getitem__, default=None)
        self._reranks = wants_reranker(settings, len({p.article for p in index.passages}))
        self._shelves = cache(self._make_shelf)
        self.checker = cache(self._make_checker)
        self.scores = lru_cache(maxsize=64)(self._score)

    @property
    def has_vectors(self) -> bool:
        return self._models.english is not None

    def split(self, asks: Sequence[Ask], subject: str, text: str, language: str) -> list[Question]:
        return questions_in(asks, subject, text, language)

    def search(self, question: Question | str) -> list[Passage]:
        question = Question(question) if isinstance(question, str) else question
        if (shelf := self.shelf(question)) is None:
            return []
        scores = self.scores(question)
        return [shelf.passages[n] for n in scores.best(_RESULTS) if scores.combined[n] > 0]

    def check(
        self, question: Question, passages: Sequence[Passage], *, guess: bool = False
    ) -> Passage | None:
        if (shelf := self.shelf(question)) is None:
            return None
        # One that is not on the shelf was found just before the articles were imported again.
        numbers = [shelf.numbers[passage] for passage in passages if passage in shelf.numbers]
        numbers = [number for number in numbers if names_whom(shelf.passages[number], question)]
        if is_tied(question) and not (subject := self._subject(shelf, question)).is_remembered:
            found_in = [(number, shelf.passages[number]) for number in numbers]
            numbers = [n for n, p in found_in if p.article == subject.article or p.is_remembered]
        checker = self.checker(shelf)
        best = (checker.guess if guess else checker.best)(question, self.scores(question), numbers)
        # "Who pays for that?", after a question on returns, is not about ways to pay.
        is_open = best is None or points_back(question.text, question.language)
        found = self._follow_on(shelf, question, best) if is_open and not guess else None
        best, question = found or (best, question)
        if best is None:
            return None
        # A follow-on has too few words of its own to tell which sentences answer it.
        passage, text = shelf.passages[best], quote(shelf, best, question, whole=bool(found))
        return replace(passage, text=text, url=self._address(passage))

    def refine(self, question: Question) -> Question | None:
        """In the shop's main language; else without a context that may mislead, and respelt."""
        if (shelf := self.shelf(question)) is None:
            return None
        if shelf.language != self._main:
            return replace(question, articles_in=self._main)
        # Where and for whom is never dropped, or the answer could be for somebody else.
        text, language = shelf.spelt(question), question.language
        own = countries_in(question.text, language)
        context = ", ".join(own or countries_in(question.context, language))
        nearest = " ".join(passage.text for passage in self.search(question)[:2])
        if not own and covers(nearest, places_of(question, nearest)):
            text = f"{text.rstrip('? ')} ({context})?"
        if asks_what_suits(question.text, language) or is_tied(question):
            context = question.context
        refined = replace(question, text=text, context=context)
        return None if refined == question else refined

    def rank(self, question: Question, method: Method, limit: int) -> list[Passage] | None:
        """By one method alone, to compare them. None if it lacks its model."""
        if (shelf := self.shelf(question)) is None:
            return []
        scores = shelf.score(question)
        if method in ("vector", "reranked") and shelf.encoder is None:
            return None
        if method == "reranked":
            if (reranker := self._reranker(shelf, question)) is None:
                return None
            scores = shelf.rerank(question, scores, reranker)
        values = {"keyword": scores.keyword, "vector": scores.vector}.get(method, scores.combined)
        best = np.argsort(-values, kind="stable")[:limit]
        return [shelf.passages[number] for number in best if values[number] > 0]

    def shelf(self, question: Question) -> Shelf | None:
        own = question.language if question.language in self._languages else self._main
        language = question.articles_in or own
        if language is None:
            return None
        return self._shelves(language, language == question.language == ENGLISH)

    def _follow_on(
        self, shelf: Shelf, question: Question, alone: int | None
    ) -> tuple[int, Question] | None:
        """Looks it up together with what it leans on, in the article that is nearest to that."""
        checker, passages = self.checker(shelf), shelf.passages
        is_leaning = question.context and leans(question.text, question.language)
        if not is_leaning or not isinstance(checker, MeaningCheck):
            return None
        subject = self._subject(shelf, question)
        if subject.is_remembered or (alone is not None and passages[alone].is_remembered):
            return None
        joined = replace(question, text=question.in_context, context="")
        scores = self.scores(joined)
        numbers = [n for n in scores.best(_RESULTS) if passages[n].article == subject.article]
        numbers = [number for number in numbers if names_whom(passages[number], question)]
        best = checker.follow_on(question, joined, scores, numbers[:1])
        return None if best is None or best == alone else (best, joined)

    def _subject(self, shelf: Shelf, question: Question) -> Passage:
        """The passage nearest to what was said before."""
        before = replace(question, text=question.context, context="")
        return shelf.passages[self.scores(before).best(1)[0]]

    def _score(self, question: Question) -> Scores:
        shelf = self.shelf(question)
        assert shelf is not None
        scores = shelf.score(question)
        lead = shelf.lead(scores, scores.best(1)[0])
        is_close = self._reranks and lead is not None and lead < _UNSURE
        is_wanted = shelf.encoder and (is_close or not shelf.is_english(question))
        reranker = self._reranker(shelf, question) if is_wanted else None
        return shelf.rerank(question, scores, reranker) if reranker else scores

    def _reranker(self, shelf: Shelf, question: Question) -> Reranker | None:
        models = self._models
        return models.reranker() if shelf.is_english(question) else models.multilingual()

    def _make_shelf(self, language: str, all_english: bool) -> Shelf:
        index, models = self._index, self._models
        articles = [passage for passage in index.passages if passage.language == language]
        remembered = [passage for passage in self._remembered if passage.language == language]
        encoder = models.english if all_english else models.multilingual()
        vectors = []
        if encoder and all_english:
            vectors = [index.view_vectors[passage] for passage in articles]
        elif encoder and articles:
            vectors = models.vectors(encoder, articles)
        if encoder:  # one at a time, so that a new answer costs only its own encoding
            vectors += [models.vectors(encoder, [passage])[0] for passage in remembered]
        keywords = [*(index.keywords[p] for p in articles), *map(keywords_of, remembered)]
        return Shelf([*articles, *remembered], keywords, encoder, vectors)

    def _make_checker(self, shelf: Shelf) -> MeaningCheck | KeywordCheck:
        if shelf.encoder is None:
            return KeywordCheck(shelf)
        words = self._index.word_vectors if shelf.encoder is self._models.english else {}
        return MeaningCheck(shelf, shelf.encoder, words, self._settings.min_score)

    def _address(self, passage: Passage) -> str | None:
        base, own = self._settings.base_url, passage.url
        if base and not passage.is_remembered:
            own = urljoin(f"{base.rstrip('/')}/", own or escaped(passage.article))
        return own if own and own.startswith(("https://", "http://")) else None
