"""Scores a reader against known answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from triage.domain.rates import Rate
from triage.domain.understanding import Understanding
from triage.errors import BadInput
from triage.models import Example
from triage.understand.outputs import SPAM
from triage.understand.reader import Reader

PERSON = "person"  # must wait, intent unspecified
THRESHOLDS = (0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)

_WORST_CONFUSIONS = 10


@dataclass(frozen=True)
class Trial:
    """One example, and what the model made of it."""

    label: str
    intent: str
    confidence: float
    stopped: bool  # waits at any threshold

    @classmethod
    def of(cls, label: str, read: Understanding) -> "Trial":
        """`read` is from a reader whose least confidence is 0."""
        intent = SPAM if read["spam"] else read["intent"]
        return cls(label, intent, read["confidence"] or 0, bool(read["reasons"]))

    def passes(self, threshold: float) -> bool:
        return not self.stopped and self.confidence >= threshold


@dataclass(frozen=True)
class IntentResult:
    intent: str
    recall: Rate
    precision: Rate


@dataclass(frozen=True)
class Confusion:
    label: str
    intent: str
    count: int


@dataclass(frozen=True)
class Point:
    threshold: float
    missed: Rate  # of the examples that must wait
    automated: Rate  # of the routine examples, as is wrong
    wrong: Rate

    def as_json(self) -> dict[str, Any]:
        return {
            "threshold": self.threshold,
            "missed": self.missed.as_json(),
            "automated": self.automated.as_json(),
            "wrong": self.wrong.as_json(),
        }


@dataclass(frozen=True)
class Evaluation:
    model: str
    examples: int
    accuracy: Rate  # top-1, of the examples whose label the model knows
    unknown_labels: dict[str, int]  # left out of the accuracy, and counted as having to wait
    intents: tuple[IntentResult, ...]
    confusions: tuple[Confusion, ...]
    curve: tuple[Point, ...]
    threshold: float  # the one in force

    @property
    def current(self) -> Point:
        return next(point for point in self.curve if point.threshold == self.threshold)

    def as_json(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "examples": self.examples,
            "scored": self.accuracy.of,
            "accuracy": self.accuracy.value,
            "accuracy_interval": self.accuracy.as_json()["interval"],
            "unknown_labels": self.unknown_labels,
            **self.current.as_json(),
            "intents": {
                one.intent: {"recall": one.recall.as_json(), "precision": one.precision.as_json()}
                for one in self.intents
            },
            "confusions": [vars(confusion) for confusion in self.confusions],
            "thresholds": [point.as_json() for point in self.curve],
        }


def evaluate(reader: Reader, examples: Sequence[Example], routine: frozenset[str]) -> Evaluation:
    """A label that the model doesn't know, like `person`, must wait and has no right intent."""
    if not examples:
        raise BadInput("There are no examples to score. Give a file with text and label columns.")
    lenient = replace(reader, min_confidence=0)
    trials = [Trial.of(example.label, lenient.read(example.text)) for example in examples]
    known = reader.intents - {PERSON}
    return summarise(reader.name, trials, known, routine & known, reader.min_confidence)


def summarise(
    model: str,
    trials: Sequence[Trial],
    known: frozenset[str],
    routine: frozenset[str],
    threshold: float,
    also: float = 0,
) -> Evaluation:
    scored = [trial for trial in trials if trial.label in known]
    right = Counter(trial.label for trial in scored if trial.intent == trial.label)
    given = Counter(trial.label for trial in scored)
    chosen = Counter(trial.intent for trial in scored)
    confused = Counter((t.label, t.intent) for t in scored if t.intent != t.label)
    return Evaluation(
        model=model,
        examples=len(trials),
        accuracy=Rate(right.total(), len(scored)),
        unknown_labels=dict(Counter(t.label for t in trials if t.label not in known)),
        intents=tuple(
            IntentResult(label, Rate(right[label], count), Rate(right[label], chosen[label]))
            for label, count in sorted(given.items())
        ),
        confusions=tuple(
            Confusion(*pair, count) for pair, count in confused.most_common(_WORST_CONFUSIONS)
        ),
        curve=tuple(
            point_at(one, trials, routine) for one in sorted({*THRESHOLDS, threshold, also})
        ),
        threshold=threshold,
    )


def point_at(threshold: float, trials: Sequence[Trial], routine: frozenset[str]) -> Point:
    routines = sum(trial.label in routine for trial in trials)
    passed = [trial for trial in trials if trial.passes(threshold)]
    missed = sum(trial.label not in routine for trial in passed)
    right = sum(trial.label in routine and trial.intent == trial.label for trial in passed)
    return Point(
        threshold,
        missed=Rate(missed, len(trials) - routines),
        automated=Rate(right, routines),
        wrong=Rate(len(passed) - missed - right, routines),
    )
