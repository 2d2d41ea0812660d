"""Fits the linear model and calibrates its confidence. Slow to import, so reading never does."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from triage.domain.ports import Encoder
from triage.models import Example
from triage.understand.ngrams import Hashes, ngrams, plain
from triage.understand.shop.linear import Linear, Vocabulary, softmax
from triage.understand.transformer import Floats

_MARGIN_TO_LOGIT = 4.0
_MOST_NGRAMS = 60_000
_NGRAM_WEIGHT = 0.6
_FOLDS = 5
_FEWER_FOLDS_FROM = 2000
# Bounded, since a few examples that all come out right would claim certainty.
_INVERSE_TEMPERATURES = np.geomspace(0.4, 2, 41)


@dataclass(frozen=True, eq=False)
class Fit:
    model: Linear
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
    texts += [plain(label.replace("_", " ").lower()) for label in labels]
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
    factor = _calibrate(scores, targets)
    progress("Training on every example")
    model = _solve(rows, everything)
    model = replace(
        model,
        gram_scale=model.gram_scale * factor,
        vector_weights=model.vector_weights * factor,
        bias=model.bias * factor,
    )
    return Fit(model, softmax(scores * factor), folds)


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

    def log_loss(factor: float) -> float:
        right = softmax(scores * factor)[np.arange(len(targets)), targets]
        return float(-np.log(right + 1e-9).mean())

    return float(min(_INVERSE_TEMPERATURES, key=log_loss))


def _solve(rows: _Rows, chosen: NDArray[np.intp]) -> Linear:
    grams = [rows.grams[row] for row in chosen]
    vocabulary = _vocabulary(grams)
    # Centred and scaled, so that encoders whose vectors all lie close together do as well.
    vectors = rows.vectors[chosen]
    centre = vectors.mean(axis=0)
    spread = float(np.linalg.norm(vectors - centre)) / len(chosen) ** 0.5 or 1.0
    weights = _weights(
        (vectors - centre) / spread,
        _matrix(vocabulary, grams),
        rows.targets[chosen],
        rows.weights[chosen],
    )
    vector_weights, bias = weights[: len(centre)] / spread, weights[len(centre)]
    gram_weights = weights[len(centre) + 1 :] * _NGRAM_WEIGHT
    scale = float(np.abs(gram_weights).max()) / 127 or 1.0
    return Linear(
        labels=rows.labels,
        encoder=rows.encoder,
        vocabulary=vocabulary,
        gram_weights=np.ascontiguousarray(np.round(gram_weights / scale), np.int8),
        gram_scale=scale,
        vector_weights=np.ascontiguousarray(vector_weights),
        bias=bias - centre @ vector_weights,
    )


def _weights(vectors: Floats, grams: Any, targets: NDArray[np.intp], weights: Floats) -> Floats:
    """A column for each label; a row for each dimension, then the bias, then each n-gram.

    The mean of a support vector machine, which ranks better with many examples, and a logistic
    regression, which does with few.
    """
    dense = np.hstack([vectors, np.ones((len(vectors), 1), np.float32)])
    matrix = sparse.hstack([sparse.csr_matrix(dense), grams], format="csr", dtype=np.float32)
    counts = np.bincount(targets)
    weights = (weights * counts.mean() / counts[targets]).astype(np.float32)
    machine = LinearSVC(dual=True, fit_intercept=False, tol=0.03, random_state=0)
    logistic = LogisticRegression(C=20, fit_intercept=False, max_iter=60, tol=1e-5)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of slow convergence, and of labels with few examples
        margins, logits = (
            model.fit(matrix, targets, sample_weight=weights).coef_.T
            for model in (machine, logistic)
        )
    if len(counts) == 2:  # scikit-learn keeps one column for two labels
        margins, logits = np.hstack([-margins, margins]), np.hstack([-logits, logits]) / 2
    return np.asarray((margins * _MARGIN_TO_LOGIT + logits) / 2, np.float32)


def _vocabulary(grams: list[tuple[Hashes, Hashes]]) -> Vocabulary:
    every = np.concatenate([kind for row in grams for kind in row])
    hashes, counts = np.unique(every if len(every) else np.zeros(1, np.uint32), return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_NGRAMS])
    idf = np.log((1 + len(grams)) / (1 + counts[kept])) + 1
    return Vocabulary(hashes[kept], idf.astype(np.float32))


def _matrix(vocabulary: Vocabulary, grams: list[tuple[Hashes, Hashes]]) -> Any:
    columns, values = zip(*map(vocabulary.weigh, grams), strict=True)
    starts = np.cumsum([0, *map(len, columns)])
    return sparse.csr_matrix(
        (np.concatenate(values) * _NGRAM_WEIGHT, np.concatenate(columns), starts),
        shape=(len(grams), len(vocabulary.hashes)),
    )
