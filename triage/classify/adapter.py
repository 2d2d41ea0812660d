"""Gives the gate's judgement as an Understanding."""

from dataclasses import dataclass
from typing import Protocol

from triage.catalog.intents import intent_named
from triage.domain.understanding import Ask, Understanding, passage
from triage.models import Judgement


class Judge(Protocol):
    def judge(self, text: str, subject: str = "") -> Judgement: ...


@dataclass(frozen=True)
class GateReader:
    """A ports.Reader."""

    gate: Judge

    def read(self, text: str, subject: str = "") -> Understanding:
        judged, whole = self.gate.judge(text, subject), passage(subject, text)
        confidence = round(judged.confidence, 4)

        def ask(intent: str, words: str) -> Ask:
            start = max(whole.find(words), 0)
            end = start + len(words)
            return Ask(
                intent=intent, kind=None, text=words, confidence=confidence, start=start, end=end
            )

        intents = (judged.intent, *judged.risks)
        return {
            "intent": judged.intent,
            "confidence": confidence,
            "model": judged.model,
            "language": None,
            # The gate does not say which words made an ask risky.
            "asks": [ask(one.intent, one.text) for one in judged.asks]
            + [ask(intent, "") for intent in judged.risks],
            "details": [],
            "reasons": list(judged.reasons),
            "urgent": any(intent_named(intent).priority == "urgent" for intent in intents),
            "upset": judged.upset,
            "spam": False,
        }
