"""A customer's question, as the help articles are searched for it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    text: str
    context: str = ""  # the subject and the sentence before, which say what "it" is
    language: str = "en"
    articles_in: str | None = None  # None: its own language if any article is, else the shop's

    @property
    def in_context(self) -> str:
        return f"{self.context} {self.text}".strip()
