"""Reads a message: its language, all that it asks, and whether it needs a person."""

from dataclasses import dataclass, replace

from triage.catalog.intents import BUILT_IN
from triage.domain.understanding import Understanding, passage
from triage.understand import reasons
from triage.understand.asks import SURE
from triage.understand.built_in import BuiltIn, Signals
from triage.understand.examples import Examples
from triage.understand.outputs import SPAM
from triage.understand.shop.lessons import Lessons

MIN_CONFIDENCE = 0.6
MAX_RISK = 0.25  # `make model` shifts each network's risk so that this is the right threshold
_SURE_SPAM, _URGENT, _UPSET = 0.8, 0.6, 0.3


@dataclass(frozen=True, eq=False)
class Reader:
    """It keeps nothing between messages, so threads may share it."""

    built_in: BuiltIn
    min_confidence: float = MIN_CONFIDENCE
    max_risk: float = MAX_RISK
    lessons: Lessons | None = None  # what the shop has trained
    hold: str | None = None  # a reason why every message waits
    examples: Examples | None = None  # of the procedures and lookups in its settings

    @property
    def name(self) -> str:
        return self.lessons.name if self.lessons else self.built_in.english.name

    @property
    def intents(self) -> frozenset[str]:
        own = self.lessons.labels if self.lessons else frozenset()
        return own if self.lessons and self.lessons.model.replaces else own | {*BUILT_IN, SPAM}

    def read(self, text: str, subject: str = "") -> Understanding:
        found = self.built_in.find(text, subject, self.max_risk)
        if self.lessons:
            found = self.lessons.apply(text or subject, found, self.max_risk)
        if self.examples:
            found = self.examples.apply(passage(subject, text), found)
        return self.conclude(text or subject, found)

    def conclude(self, text: str, found: Signals) -> Understanding:
        is_spam = found.spam >= _SURE_SPAM and not (found.risky or found.holds or self.hold)
        if found.spam >= SURE and not found.risky:
            found = replace(found, routine=[])  # a pitch's questions need no answer
        intent, confidence = ("unknown", found.spam) if is_spam else found.naming()
        routine = [ask for ask in found.routine if ask["intent"] != "thanks" or not found.risky]
        return {
            "intent": intent,
            "confidence": round(confidence, 4),
            "model": self.lessons.name if self.lessons else found.model,
            "language": found.language,
            "asks": sorted([*found.risky, *routine], key=lambda ask: ask["start"]),
            "details": found.details,
            "reasons": [*found.holds, *self._reasons(text, found), *filter(None, [self.hold])],
            "unread": bool(found.holds or self.hold),
            "urgent": found.urgency >= _URGENT and found.spam < SURE,
            "upset": found.anger >= _UPSET,
            "spam": is_spam,
        }

    def _reasons(self, text: str, found: Signals) -> list[str]:
        if found.risky:
            return reasons.for_risks(found.risky)
        if found.spam >= SURE:
            return [reasons.quoting("It looks like spam or a notice", text)]
        if not found.routine:
            return [] if found.holds else [reasons.quoting(reasons.NOT_UNDERSTOOD, text)]
        weakest = min(found.routine, key=lambda ask: ask["confidence"])
        if weakest["confidence"] < self.min_confidence:
            cause = f"The request is uncertain ({weakest['confidence']:.0%} sure)"
            return [reasons.quoting(cause, weakest["text"])]
        return []
