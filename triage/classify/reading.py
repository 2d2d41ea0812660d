"""Reads a message with one model: as a whole, by sentence and by clause."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from triage.classify import labels
from triage.classify.model import Floats
from triage.classify.segments import Sentence, is_question

# Past this, one vector says little about a message, and only its sentences are read.
WHOLE_WORDS = 60
# A fragment lacks its context, so it must show its risk more clearly than a sentence.
_FRAGMENT_MARGIN = 2.0
_CLEAR = 0.5


@dataclass(frozen=True)
class Finding:
    """What was made of one piece of a message."""

    text: str
    label: str
    confidence: float
    likeliest: bool = True  # False: too likely to pass, though another label is likelier


@dataclass
class Reading:
    flags: list[Finding] = field(default_factory=list)  # each needs a person
    asks: list[Finding] = field(default_factory=list)


class Reader:
    def __init__(
        self,
        names: tuple[str, ...],
        shares: Callable[[str], Floats],
        routine: frozenset[str],
        risky: frozenset[str],
        max_risk: float,
    ) -> None:
        """`shares` gives a text's probability for each of `names`."""
        self._names = names
        self._shares = shares
        self._max_risk = max_risk
        self._routine = np.array([name in routine for name in names])
        self._risky = np.array([name in risky for name in names])
        self._quiet = np.array([name in labels.QUIET for name in names])

    def read(self, text: str, sentences: list[Sentence]) -> Reading:
        reading = Reading(self.flags(text, sentences))
        for sentence in sentences:
            self._gather_asks(sentence, reading)
        if len(sentences) > 1 and len(text.split()) <= WHOLE_WORDS:
            self._weigh_in_context(text, reading)
        return reading

    def flags(self, text: str, sentences: list[Sentence]) -> list[Finding]:
        found = [flag for sentence in sentences for flag in self._sentence_flags(sentence)]
        # Two harmless sentences can add up: "It says delivered. I've looked everywhere."
        if len(sentences) > 1 and len(text.split()) <= WHOLE_WORDS:
            whole = self.flag(text)
            if whole and (not found or (whole.likeliest and not any(f.likeliest for f in found))):
                return [whole]
        return found

    def flag(self, text: str, *, fragment: bool = False) -> Finding | None:
        shares = self._shares(text)
        limit = min(self._max_risk * _FRAGMENT_MARGIN, 0.9) if fragment else self._max_risk
        if shares @ self._risky <= limit:
            return None
        worst = int((shares * self._risky).argmax())
        return Finding(text, self._names[worst], float(shares[worst]), worst == shares.argmax())

    def likeliest(self, text: str) -> Finding:
        shares = self._shares(text)
        return Finding(text, self._names[shares.argmax()], float(shares.max()))

    def without_quiet(self, sentences: list[Sentence]) -> list[Sentence]:
        """Without pleasantries and background, unless there is nothing else."""

        def speaks(text: str) -> bool:
            return bool(self._shares(text) @ self._quiet < 0.8)

        kept = [sentence for sentence in sentences if speaks(sentence.text)] or sentences
        return [replace(s, clauses=tuple(filter(speaks, s.clauses))) for s in kept]

    def _sentence_flags(self, sentence: Sentence) -> list[Finding]:
        whole = self.flag(sentence.text)
        fragments = (*sentence.clauses, *sentence.windows)
        parts = [flag for text in fragments if (flag := self.flag(text, fragment=True))]
        if whole and whole.likeliest:
            # The sentence is already stopped; only a second, distinct request adds anything.
            return [whole, *(p for p in parts if p.label != whole.label and p.confidence > 0.8)]
        return parts or ([whole] if whole else [])

    def _gather_asks(self, sentence: Sentence, reading: Reading) -> None:
        whole = self._ask(sentence.text)
        parts = [ask for clause in sentence.clauses if (ask := self._ask(clause))]
        parts = [
            part
            for part in parts
            if part.label != "thanks" and (part.confidence >= _CLEAR or is_question(part.text))
        ]
        if self.flag(sentence.text):  # its question mark belongs to the request, not to its tail
            parts = [part for part in parts if is_question(part.text.replace("?", ""))]
        routine = [part for part in parts if self._is_routine(part.label)]
        if len({part.label for part in routine}) > 1 or (routine and not whole):
            chosen = parts
        elif whole and routine and whole.label in ("thanks", routine[0].label):
            best = max(routine, key=lambda part: part.confidence)
            surest = max(best.confidence, whole.confidence if whole.label == best.label else 0)
            chosen = [Finding(sentence.text, best.label, surest)]
            chosen += [part for part in parts if part not in routine]
        else:
            chosen = [whole] if whole else []
            # A clause's own question must not hide behind the intent of its sentence.
            chosen += [part for part in parts if is_question(part.text) and _is_clear(part)]
        for finding in chosen:
            (reading.asks if self._is_routine(finding.label) else reading.flags).append(finding)

    def _ask(self, text: str) -> Finding | None:
        """The routine thing that a piece asks, or that it is an unclear question."""
        shares = self._shares(text)
        top = int(shares.argmax())
        question = is_question(text)
        if self._risky[top] and self.flag(text):
            return None
        if self._names[top] == labels.PLEASANTRY and shares[top] >= _CLEAR:
            return None
        if not self._routine[top] and not question:
            return None
        if self._names[top] == labels.UNCLEAR or not self._routine.any():
            return Finding(text, labels.UNCLEAR, float(shares[top]))
        best = int((shares * self._routine).argmax())
        # That a statement may be mere background is no doubt about what it would be asking.
        rest = 1.0 if question else 1 - float(shares @ self._quiet)
        return Finding(text, self._names[best], min(float(shares[best]) / rest, 1.0))

    def _weigh_in_context(self, text: str, reading: Reading) -> None:
        """Lets the whole message settle what "How long will it take?" is about."""
        whole = self._ask(text)
        if whole is None or not self._is_routine(whole.label):
            return
        asks = [ask for ask in reading.asks if ask.label != "thanks"]
        if not asks:
            reading.asks = [whole]
            return
        for index, ask in enumerate(asks):
            if ask.label == whole.label:
                asks[index] = replace(ask, confidence=max(ask.confidence, whole.confidence))
            elif len(asks) == 1 and whole.label != "thanks":
                both = (self._shares(ask.text) + self._shares(text)) / 2 * self._routine
                asks[index] = Finding(ask.text, self._names[both.argmax()], float(both.max()))
        reading.asks = asks

    def _is_routine(self, label: str) -> bool:
        return label in self._names and bool(self._routine[self._names.index(label)])


def _is_clear(finding: Finding) -> bool:
    return finding.confidence >= _CLEAR
