"""Linear weights from features: the mean of a support vector machine and a logistic regression.

The first ranks better with many examples, and the second with few; its confidence is also truer.
"""

import warnings
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.svm import LinearSVC

from triage.classify.model import Floats, softmax

_MARGIN_COST = 1.0
_MARGIN_TO_LOGIT = 4.0
_LOGISTIC_COST = 20.0
_STEPS = 60
_REMEMBERED_STEPS = 5


def solve(vectors: Floats, grams: Any, targets: NDArray[np.intp], weights: Floats) -> Floats:
    """A column for each label; a row for each dimension, then the bias, then each n-gram."""
    dense = np.hstack([vectors, np.ones((len(vectors), 1), np.float32)])
    counts = np.bincount(targets)
    weights = (weights * counts.mean() / counts[targets]).astype(np.float32)
    margin = _support_vectors(dense, grams, targets, weights)
    both = margin * _MARGIN_TO_LOGIT + _logistic(dense, grams, targets, weights)
    return (both / 2).astype(np.float32)


def _support_vectors(
    dense: Floats, grams: Any, targets: NDArray[np.intp], weights: Floats
) -> Floats:
    matrix = sparse.hstack([sparse.csr_matrix(dense), grams], format="csr")
    machine = LinearSVC(C=_MARGIN_COST, dual=True, fit_intercept=False, tol=0.03, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of slow convergence, and of labels with few examples
        machine.fit(matrix, targets, sample_weight=weights)
    found: Floats = machine.coef_.T.astype(np.float32)
    return np.hstack([-found, found]) if found.shape[1] == 1 else found


def _logistic(dense: Floats, grams: Any, targets: NDArray[np.intp], weights: Floats) -> Floats:
    """scikit-learn's own takes a gigabyte and several times as long at 77 labels."""
    rows, width = np.arange(len(targets)), dense.shape[1]

    def loss(point: Floats) -> tuple[float, Floats]:
        errors = softmax(dense @ point[:width] + grams @ point[width:])
        value = -weights @ np.log(errors[rows, targets] + 1e-30)
        errors[rows, targets] -= 1
        errors *= weights[:, None]
        slope = np.vstack([dense.T @ errors, grams.T @ errors]) + point / _LOGISTIC_COST
        return float(value + np.vdot(point, point) / (2 * _LOGISTIC_COST)), slope

    return _minimise(loss, np.zeros((width + grams.shape[1], targets.max() + 1), np.float32))


def _minimise(loss: Callable[[Floats], tuple[float, Floats]], point: Floats) -> Floats:
    """L-BFGS in single precision."""
    value, slope = loss(point)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_REMEMBERED_STEPS)
    for _ in range(_STEPS):
        step = _direction(slope, history)
        for _ in range(12):
            new_value, new_slope = loss(point + step)
            if new_value < value:
                break
            step /= 2
        else:
            return point
        change = new_slope - slope
        if (curvature := float(np.vdot(step, change))) > 0:
            history.append((step, change, curvature))
        point = point + step
        if value - new_value < 1e-4 * value:
            break
        value, slope = new_value, new_slope
    return point


def _direction(slope: Floats, history: deque[tuple[Floats, Floats, float]]) -> Floats:
    if not history:
        return -slope / np.float32(np.linalg.norm(slope) or 1)
    direction, shares = -slope, []
    for step, change, curvature in reversed(history):
        shares.append(float(np.vdot(step, direction)) / curvature)
        direction -= shares[-1] * change
    _, change, curvature = history[-1]
    direction *= curvature / float(np.vdot(change, change))
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        direction += (share - float(np.vdot(change, direction)) / curvature) * step
    return direction
