"""Fits a model and calibrates its confidence. Slow to import, so judging never does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from triage.classify.features import Hashes, ngrams, plain
from triage.classify.model import Floats, Model, Vocabulary, softmax
from triage.classify.solvers import solve
from triage.domain.ports import Encoder
from triage.models import Example

_MOST_NGRAMS = 60_000
_NGRAM_WEIGHT = 0.6
_FOLDS = 5
_FEWER_FOLDS_FROM = 2000
# Bounded, since a few examples that all come out right would claim certainty.
_SHARPNESS = np.geomspace(0.4, 2, 41)


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    held_out: Floats  # examples by labels: each one's probabilities from a model that never saw it
    folds: int


@dataclass(frozen=True, eq=False)
class _Rows:
    labels: tuple[str, ...]
    encoder: str | None
    grams: list[tuple[Hashes, Hashes]]
    vectors: Floats
    targets: NDArray[np.intp]
    weights: Floats


def fit(
    examples: Sequence[Example],
    encoder: Encoder | None,
    progress: Callable[[str], None] = lambda step: None,
    weights: Sequence[float] | None = None,
) -> Fit:
    labels = tuple(sorted({example.label for example in examples}))
    # A label's name is one more example of it, so that every fold knows every label.
    texts = [plain(example.text) for example in examples]
    texts += [plain(label.strip("~").replace("_", " ").lower()) for label in labels]
    number = {label: index for index, label in enumerate(labels)}
    progress(f"Reading {len(examples):,} examples")
    rows = _Rows(
        labels,
        encoder.name if encoder else None,
        [ngrams(text) for text in texts],
        encoder.encode(texts) if encoder else np.zeros((len(texts), 0), np.float32),
        np.array([number[example.label] for example in examples] + list(number.values())),
        np.array([*(weights or [1.0] * len(examples)), *[1.0] * len(labels)], np.float32),
    )
    targets = rows.targets[: len(examples)]
    folds = min(len(examples), _FOLDS if len(examples) < _FEWER_FOLDS_FROM else 3)
    fold_of = _deal(targets, folds)
    scores = np.zeros((len(examples), len(labels)), np.float32)
    everything = np.arange(len(texts))
    for fold in range(folds):
        progress(f"Cross-validating, part {fold + 1} of {folds}")
        aside = np.flatnonzero(fold_of == fold)
        model = _solve(rows, np.setdiff1d(everything, aside))
        scores[aside] = [model.scores(rows.grams[row], rows.vectors[row]) for row in aside]
    sharpness = _calibrate(scores, targets)
    progress("Training on every example")
    model = _solve(rows, everything)
    model = replace(
        model,
        gram_scale=model.gram_scale * sharpness,
        vector_weights=model.vector_weights * sharpness,
        bias=model.bias * sharpness,
    )
    return Fit(model, softmax(scores * sharpness), folds)


def _deal(targets: NDArray[np.intp], folds: int) -> NDArray[np.intp]:
    """A fold for each example, with every label spread evenly."""
    shuffled = np.random.default_rng(0).permutation(len(targets))
    fold_of = np.empty_like(targets)
    fold_of[shuffled[np.argsort(targets[shuffled], kind="stable")]] = (
        np.arange(len(targets)) % folds
    )
    return fold_of


def _calibrate(scores: Floats, targets: NDArray[np.intp]) -> float:
    """Temperature scaling: the factor that makes held-out answers likeliest."""

    def surprise(sharpness: float) -> float:
        right = softmax(scores * sharpness)[np.arange(len(targets)), targets]
        return float(-np.log(right + 1e-9).mean())

    return float(min(_SHARPNESS, key=surprise))


def _solve(rows: _Rows, chosen: NDArray[np.intp]) -> Model:
    grams = [rows.grams[row] for row in chosen]
    vocabulary = _vocabulary(grams)
    # Centred and scaled, so that encoders whose vectors all lie close together do as well.
    vectors = rows.vectors[chosen]
    centre = vectors.mean(axis=0)
    spread = float(np.linalg.norm(vectors - centre)) / len(chosen) ** 0.5 or 1.0
    weights = solve(
        (vectors - centre) / spread,
        _matrix(vocabulary, grams),
        rows.targets[chosen],
        rows.weights[chosen],
    )
    vector_weights, bias = weights[: len(centre)] / spread, weights[len(centre)]
    gram_weights = weights[len(centre) + 1 :] * _NGRAM_WEIGHT
    scale = float(np.abs(gram_weights).max()) / 127 or 1.0
    return Model(
        labels=rows.labels,
        encoder=rows.encoder,
        vocabulary=vocabulary,
        gram_weights=np.ascontiguousarray(np.round(gram_weights / scale), np.int8),
        gram_scale=scale,
        vector_weights=np.ascontiguousarray(vector_weights),
        bias=bias - centre @ vector_weights,
    )


def _vocabulary(grams: list[tuple[Hashes, Hashes]]) -> Vocabulary:
    every = np.concatenate([kind for row in grams for kind in row])
    hashes, counts = np.unique(every if len(every) else np.zeros(1, np.uint32), return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_NGRAMS])
    rarity = np.log((1 + len(grams)) / (1 + counts[kept])) + 1
    return Vocabulary(hashes[kept], rarity.astype(np.float32))


def _matrix(vocabulary: Vocabulary, grams: list[tuple[Hashes, Hashes]]) -> Any:
    columns, values = zip(*map(vocabulary.weigh, grams), strict=True)
    starts = np.cumsum([0, *map(len, columns)])
    return sparse.csr_matrix(
        (np.concatenate(values) * _NGRAM_WEIGHT, np.concatenate(columns), starts),
        shape=(len(grams), len(vocabulary.hashes)),
    )
