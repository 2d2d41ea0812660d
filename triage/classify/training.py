"""Trains a model on a user's labelled messages."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np

from triage.classify import labels
from triage.classify.evaluation import Evaluation, Trial, point_at, summarise
from triage.classify.features import plain
from triage.classify.fitting import Fit, fit
from triage.classify.gate import LONGEST_TEXT, default_limits, trained_name
from triage.domain.ports import Encoder
from triage.errors import BadInput
from triage.models import Example
from triage.text import one_line

_MOST_LABELS = 500
_MISS_RATE = 0.005
# So that one correction can outweigh the built-in examples near it.
_OWN_WEIGHT = 3.0
_HIGHEST_THRESHOLD = 0.99


@dataclass(frozen=True)
class Training:
    model: bytes
    name: str
    examples: int  # the user's own
    replaced: bool
    folds: int
    results: Evaluation  # cross-validated, over the built-in examples too unless replaced
    miss_rate: float
    threshold: float  # suggested for that miss rate
    is_applied: bool

    @property
    def meets_miss_rate(self) -> bool:
        point = next(point for point in self.results.curve if point.threshold == self.threshold)
        return (point.missed.value or 0) <= self.miss_rate

    def as_json(self) -> dict[str, Any]:
        return {
            "model": self.name,
            "examples": self.examples,
            "replaced": self.replaced,
            "folds": self.folds,
            "accuracy": self.results.accuracy.value,
            "miss_rate": self.miss_rate,
            "meets_miss_rate": self.meets_miss_rate,
            "threshold": self.threshold,
            "threshold_applied": self.is_applied,
            "cross_validation": self.results.as_json(),
        }


def train(
    examples: Sequence[Example],
    *,
    replace: bool,
    encoder: Encoder | None,
    miss_rate: float | None,
    routine_intents: Iterable[str] = (),
    progress: Callable[[str], None],
) -> Training:
    """Of two examples with the same text the later one counts, so give corrections last."""
    # Unasked, a threshold is only suggested: one correction must not halve what is automated.
    is_applied, miss_rate = miss_rate is not None, _MISS_RATE if miss_rate is None else miss_rate
    if not 0 <= miss_rate < 1:
        raise BadInput("The miss rate must be at least 0 and below 1: 0.005 means 0.5%.")
    own = _checked(examples, replace)
    taught = {_key(example) for example in own}
    bundled = [] if replace else [e for e in labels.built_in_examples() if _key(e) not in taught]
    weights = _by_frequency(own) if replace else [_OWN_WEIGHT] * len(own) + [1.0] * len(bundled)
    fitted = fit([*own, *bundled], encoder, progress, weights)

    limits = default_limits(encoder)
    routine = labels.routine_labels(routine_intents)
    trials = _trials([*own, *bundled], fitted, routine, limits.max_risk)
    threshold = _suggest(trials, routine, miss_rate, limits.min_confidence)
    in_force = threshold if is_applied else limits.min_confidence
    stored = dataclasses.replace(fitted.model, min_confidence=in_force).to_bytes()
    name = trained_name(stored)
    known = frozenset(map(labels.intent_of, fitted.model.labels))
    results = summarise(name, trials, known, routine, in_force, also=threshold)
    return Training(
        stored, name, len(own), replace, fitted.folds, results, miss_rate, threshold, is_applied
    )


def _by_frequency(examples: Sequence[Example]) -> list[float]:
    """Fitting evens the labels out, but in a shop's history the common ones are likelier again."""
    counts = Counter(example.label for example in examples)
    return [sqrt(counts[example.label] * len(counts) / len(examples)) for example in examples]


def _key(example: Example) -> str:
    return plain(example.text).lower()


def _checked(examples: Sequence[Example], replace: bool) -> list[Example]:
    """Each text once: a copy in another fold would flatter the cross-validation."""
    tidy = (Example(e.text.strip()[:LONGEST_TEXT], e.label.strip()) for e in examples)
    own = list({_key(e): e for e in tidy if e.text and e.label}.values())
    names = {example.label for example in own}
    if not own:
        raise BadInput("There is nothing to train on. Give a file with text and label columns.")
    if marked := next((name for name in names if name.startswith("~")), None):
        raise BadInput(f"The label {one_line(marked, 40)} starts with ~. Rename it.")
    if replace and len(names) < 2:
        raise BadInput("--replace needs examples of two labels or more. Add some, or leave it out.")
    if len(names) > _MOST_LABELS:
        raise BadInput(
            f"There are {len(names):,} labels, and {_MOST_LABELS} at most can be trained. "
            "Check that the label column holds intents."
        )
    return own


def _trials(
    examples: Sequence[Example], fitted: Fit, routine: frozenset[str], max_risk: float
) -> list[Trial]:
    names = fitted.model.labels
    risky = np.isin(names, list(labels.risky_labels(names, routine)))
    return [
        Trial(
            label=labels.intent_of(example.label),
            intent=labels.intent_of(names[shares.argmax()]),
            confidence=float(shares.max()),
            stopped=names[shares.argmax()] not in routine or bool(shares @ risky > max_risk),
        )
        for example, shares in zip(examples, fitted.held_out, strict=True)
        if example.label not in labels.QUIET  # parts of messages, with no right decision alone
    ]


def _suggest(
    trials: Sequence[Trial], routine: frozenset[str], miss_rate: float, least: float
) -> float:
    """The lowest threshold that keeps to the miss rate, and never a laxer one than the default."""
    for hundredths in range(round(least * 100), round(_HIGHEST_THRESHOLD * 100)):
        if (point_at(hundredths / 100, trials, routine).missed.value or 0) <= miss_rate:
            return hundredths / 100
    return _HIGHEST_THRESHOLD
