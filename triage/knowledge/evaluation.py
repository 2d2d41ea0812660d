"""Measures the searches, and the answers, on questions whose articles are known."""

from collections.abc import Sequence
from statistics import median
from time import perf_counter
from typing import Any, get_args

from triage.domain.questions import Question
from triage.knowledge.library import Library, Method
from triage.models import Passage

# The questions of a message, and the articles that answer them.
Case = tuple[Sequence[Question], Sequence[str]]
_DEPTH = 50  # passages enough to hold three different articles
_TIMED = 15


def compare_searches(library: Library, cases: Sequence[Case]) -> dict[str, Any]:
    """How often each search finds a known article, and how often the reply would be right.

    "answered" is a reply from all the known articles; "wrong" is any other reply. A message
    with no known article counts only toward "wrong". A search that lacks its model is None.
    """
    known = [case for case in cases if case[1]]
    replies = [(_sources(library, questions), set(articles)) for questions, articles in cases]
    right = sum(bool(articles) and articles <= sources for sources, articles in replies)
    found = {method: _found(library, method, known) for method in get_args(Method)}
    return {
        "questions": len(cases),
        **found,
        "rerank_ms": _rerank_ms(library, known) if found["reranked"] and known else None,
        "answered": right / max(len(known), 1),
        "wrong": (sum(bool(sources) for sources, _ in replies) - right) / max(len(cases), 1),
    }


def answer(library: Library, question: Question) -> Passage | None:
    """The steps that the answering subgraph takes for one question."""
    found = library.check(question, library.search(question))
    if found is None and (refined := library.refine(question)):
        return library.check(refined, library.search(refined))
    return found


def _sources(library: Library, questions: Sequence[Question]) -> set[str]:
    """The articles of the reply; none if the ticket would wait."""
    passages = [answer(library, question) for question in questions]
    return {passage.article for passage in passages if passage} if all(passages) else set()


def _rerank_ms(library: Library, cases: Sequence[Case]) -> int:
    """What it usually adds to a search, once the models are loaded."""
    added = []
    for questions, _ in cases[:_TIMED]:
        library.rank(questions[0], "combined", 1)  # its vectors are then in the cache
        start = perf_counter()
        library.rank(questions[0], "reranked", 1)
        added.append(perf_counter() - start)
    return round(1000 * median(added))


def _found(library: Library, method: Method, cases: Sequence[Case]) -> dict[str, float] | None:
    hits = {1: 0, 3: 0}
    for questions, articles in cases:
        passages = library.rank(questions[0], method, _DEPTH)
        if passages is None:
            return None
        ranked = list(dict.fromkeys(passage.article for passage in passages))
        for top in hits:
            hits[top] += not set(articles).isdisjoint(ranked[:top])
    return {f"top{top}": count / max(len(cases), 1) for top, count in hits.items()}
