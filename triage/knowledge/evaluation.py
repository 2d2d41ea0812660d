"""Measures the searches, and the answers, on questions whose articles are known."""

from collections.abc import Sequence
from typing import Any

from triage.knowledge.library import Library, Method
from triage.models import Passage

Case = tuple[str, Sequence[str]]  # a question, and the articles that answer it
_DEPTH = 50  # passages enough to hold three different articles


def compare_searches(library: Library, cases: Sequence[Case]) -> dict[str, Any]:
    """How often each search finds a known article, and how often the reply would be right.

    "answered" is a reply from all the known articles; "wrong" is any other reply. A question
    with no known article counts only toward "wrong".
    """
    known = [case for case in cases if case[1]]
    replies = [(_sources(library, question), set(articles)) for question, articles in cases]
    right = sum(bool(articles) and articles <= sources for sources, articles in replies)
    return {
        "questions": len(cases),
        "keyword": _found(library, "keyword", known),
        "vector": _found(library, "vector", known) if library.has_vectors else None,
        "combined": _found(library, "combined", known),
        "answered": right / max(len(known), 1),
        "wrong": (sum(bool(sources) for sources, _ in replies) - right) / max(len(cases), 1),
    }


def answer(library: Library, question: str) -> Passage | None:
    """The steps that the answering subgraph takes for one question."""
    found = library.check(question, library.search(question))
    return found or library.check(question, library.search(library.refine(question)))


def _sources(library: Library, text: str) -> set[str]:
    """The articles of the reply; none if the ticket would wait."""
    passages = [answer(library, question) for question in library.split(text)]
    return {passage.article for passage in passages if passage} if all(passages) else set()


def _found(library: Library, method: Method, cases: Sequence[Case]) -> dict[str, float]:
    hits = {1: 0, 3: 0}
    for question, articles in cases:
        ranked = list(dict.fromkeys(p.article for p in library.rank(question, method, _DEPTH)))
        for top in hits:
            hits[top] += not set(articles).isdisjoint(ranked[:top])
    return {f"top{top}": count / max(len(cases), 1) for top, count in hits.items()}
