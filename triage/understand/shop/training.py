"""Trains a model on a shop's labelled messages."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np

from triage.catalog.intents import BUILT_IN
from triage.domain.ports import Encoder
from triage.errors import BadInput
from triage.models import Example
from triage.text import one_line
from triage.understand.evaluation import Evaluation, Trial, point_at, summarise
from triage.understand.ngrams import plain
from triage.understand.outputs import SPAM
from triage.understand.reader import MAX_RISK, MIN_CONFIDENCE, Reader
from triage.understand.shop import residual
from triage.understand.shop.fitting import fit
from triage.understand.shop.lessons import Model, prior_of, taught, to_bytes, trained_name

_LONGEST_EXAMPLE = 20_000
_MOST_LABELS = 500
_MOST_ON_TOP = 15_000  # memory grows with the square of it
_MISS_RATE = 0.005
_HIGHEST_THRESHOLD = 0.99


@dataclass(frozen=True)
class Training:
    model: bytes
    name: str
    examples: int  # the user's own
    replaced: bool
    folds: int
    results: Evaluation  # cross-validated
    miss_rate: float
    threshold: float  # suggested for that miss rate
    is_applied: bool
    is_kept: bool  # False: it did worse than the built-in reader alone

    @property
    def meets_miss_rate(self) -> bool:
        point = next(point for point in self.results.curve if point.threshold == self.threshold)
        return (point.missed.value or 0) <= self.miss_rate

    def as_json(self) -> dict[str, Any]:
        return {
            "model": self.name,
            "examples": self.examples,
            "replaced": self.replaced,
            "kept": self.is_kept,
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
    reader: Reader,
    encoder: Encoder | None,
    miss_rate: float | None,
    routine: frozenset[str],
    progress: Callable[[str], None],
) -> Training:
    """Of two examples with the same text the later one counts, so give corrections last."""
    # Unasked, a threshold is only suggested: one correction must not halve what is automated.
    is_applied, miss_rate = miss_rate is not None, _MISS_RATE if miss_rate is None else miss_rate
    if not 0 <= miss_rate < 1:
        raise BadInput("The miss rate must be at least 0 and below 1: 0.005 means 0.5%.")
    own = _checked(examples, replace)
    if replace:
        model, trials, folds = _alone(own, encoder, routine, progress)
        is_kept = True
    else:
        model, trials, is_kept = _on_top(own, reader, encoder, routine, progress)
        folds = len(own)
    threshold = _suggest(trials, routine, miss_rate, MIN_CONFIDENCE)
    in_force = threshold if is_applied else MIN_CONFIDENCE
    stored = to_bytes(dataclasses.replace(model, min_confidence=in_force))
    name = trained_name(stored)
    results = summarise(name, trials, frozenset(model.labels), routine, in_force, also=threshold)
    return Training(
        stored, name, len(own), replace, folds, results, miss_rate, threshold, is_applied, is_kept
    )


def _alone(
    examples: Sequence[Example],
    encoder: Encoder | None,
    routine: frozenset[str],
    progress: Callable[[str], None],
) -> tuple[Model, list[Trial], int]:
    fitted = fit(examples, encoder, progress, _by_frequency(examples))
    names = fitted.model.labels
    risky = np.isin(names, list(routine), invert=True)
    trials = [
        Trial(
            label=example.label,
            intent=names[row.argmax()],
            confidence=float(row.max()),
            stopped=names[row.argmax()] not in routine or bool(row @ risky > MAX_RISK),
        )
        for example, row in zip(examples, fitted.held_out, strict=True)
    ]
    return fitted.model, trials, fitted.folds


def _on_top(
    examples: Sequence[Example],
    reader: Reader,
    encoder: Encoder | None,
    routine: frozenset[str],
    progress: Callable[[str], None],
) -> tuple[Model, list[Trial], bool]:
    """The best of several fits, its trials, and whether it does as well as the reader alone."""
    progress(f"Reading {len(examples):,} examples")
    lenient = dataclasses.replace(reader, lessons=None, hold=None, min_confidence=0)
    texts = [example.text for example in examples]
    with ThreadPoolExecutor(2) as pool:
        findings = [*pool.map(lambda text: reader.built_in.find(text, "", reader.max_risk), texts)]
    labels = tuple(sorted({*BUILT_IN, SPAM, *(example.label for example in examples)}))
    priors = [prior_of(found) for found in findings]
    rows = list(zip(examples, findings, priors, strict=True))
    before = [Trial.of(one.label, lenient.conclude(one.text, found)) for one, found, _ in rows]
    progress("Cross-validating")
    fits = []
    for model, held_out in residual.fits(examples, priors, labels, encoder):
        trials = [
            Trial.of(one.label, lenient.conclude(one.text, taught(one.text, found, p, routine)))
            for (one, found, _), p in zip(rows, held_out, strict=True)
        ]
        fits.append((model, trials))
    model, trials = max(fits, key=lambda pair: _merit(pair[1], routine))
    return model, trials, _merit(trials, routine) >= _merit(before, routine)


def _merit(trials: Sequence[Trial], routine: frozenset[str]) -> tuple[int, int, int]:
    """Fewer misses come first, then more right answers than wrong ones, then the intent named."""
    point = point_at(MIN_CONFIDENCE, trials, routine)
    named = sum(trial.intent == trial.label for trial in trials)
    return -point.missed.count, point.automated.count - 2 * point.wrong.count, named


def _by_frequency(examples: Sequence[Example]) -> list[float]:
    """Fitting evens the labels out, but in a shop's history the common ones are likelier again."""
    counts = Counter(example.label for example in examples)
    return [sqrt(counts[example.label] * len(counts) / len(examples)) for example in examples]


def _key(example: Example) -> str:
    return plain(example.text).lower()


def _checked(examples: Sequence[Example], replace: bool) -> list[Example]:
    """Each text once: a copy in another fold would flatter the cross-validation."""
    tidy = (Example(e.text.strip()[:_LONGEST_EXAMPLE], e.label.strip()) for e in examples)
    own = list({_key(e): e for e in tidy if e.text and e.label}.values())
    names = {example.label for example in own}
    if not own:
        raise BadInput("There is nothing to train on. Give a file with text and label columns.")
    if marked := next((name for name in names if name.startswith("~")), None):
        raise BadInput(f"The label {one_line(marked, 40)} starts with ~. Rename it.")
    if replace and len(names) < 2:
        raise BadInput("--replace needs examples of two labels or more. Add some, or leave it out.")
    if not replace and len(own) > _MOST_ON_TOP:
        raise BadInput(
            f"There are {len(own):,} examples, and {_MOST_ON_TOP:,} at most can be learnt on top "
            "of the built-in reader. Give fewer, or use --replace."
        )
    if len(names) > _MOST_LABELS:
        raise BadInput(
            f"There are {len(names):,} labels, and {_MOST_LABELS} at most can be trained. "
            "Check that the label column holds intents."
        )
    return own


def _suggest(
    trials: Sequence[Trial], routine: frozenset[str], miss_rate: float, least: float
) -> float:
    """The lowest threshold that keeps to the miss rate, and never a laxer one than the default."""
    for hundredths in range(round(least * 100), round(_HIGHEST_THRESHOLD * 100)):
        if (point_at(hundredths / 100, trials, routine).missed.value or 0) <= miss_rate:
            return hundredths / 100
    return _HIGHEST_THRESHOLD
