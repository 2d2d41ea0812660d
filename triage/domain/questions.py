"""A customer's question, as the help articles are searched for it."""

import re
from dataclasses import dataclass
from typing import TypedDict

# Why a ticket waits. Each is followed by the question.
NO_ARTICLE = "No help article answers"
NEAREST_ARTICLE = "The draft quotes the nearest article, which may not answer"

_FEW_WORDS = 3
_POINTS_BACK = re.compile(r"(?i)\b(?:it|they|them|that|this|these|those)\b")


@dataclass(frozen=True)
class Question:
    text: str
    context: str = ""  # the subject and the sentence before, which say what "it" is
    language: str = "en"
    articles_in: str | None = None  # None: its own language if any article is, else the shop's

    @property
    def in_context(self) -> str:
        return f"{self.context} {self.text}".strip()

    @property
    def standalone(self) -> str:
        """With its context only if it means little without."""
        leans = len(self.text.split()) <= _FEW_WORDS or _POINTS_BACK.search(self.text)
        return self.in_context if leans else self.text


class Unanswered(TypedDict):
    """A question that no article answered, as its ticket keeps it."""

    text: str
    context: str
    language: str
    turn: int
