"""A reviewer's answer that is kept for the next such question."""

from dataclasses import dataclass

from triage.models import Passage


@dataclass(frozen=True)
class Answer:
    question: str  # a line for each, if there were several
    text: str
    language: str
    ticket: str  # that it was written for
    by: str
    at: str
    number: int = 0  # once it is stored

    @property
    def passage(self) -> Passage:
        return Passage(f"answer-{self.number}", "", self.question, self.text, self.language)
