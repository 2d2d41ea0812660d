"""Fits the model that reads by words alone, for machines that have no encoder."""

from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from triage.understand.networks import BUCKETS, buckets
from triage.understand.training.augment import Augmenter
from triage.understand.training.corpus import Mail
from triage.understand.training.targets import targets

_STEPS = 31  # of a weight, on each side of zero; few, so that the file compresses well


def fit_words(mails: Sequence[Mail]) -> dict[str, NDArray[Any]]:
    augmenter = Augmenter(mails, Random(0), english_only=True)
    varied = [augmenter.vary(mail) for mail in mails]
    rows = [buckets(sentence) for sentences in varied for sentence in sentences]
    values = np.concatenate([np.full(len(row), max(len(row), 1) ** -0.5) for row in rows])
    starts = np.cumsum([0, *map(len, rows)])
    matrix = sparse.csr_matrix((values, np.concatenate(rows), starts), (len(rows), BUCKETS))
    models = [
        LogisticRegression(C=30, solver="liblinear", dual=True, tol=0.05, random_state=0).fit(
            matrix[~np.isnan(column)], column[~np.isnan(column)]
        )
        for column in np.vstack([targets(sentences) for sentences in varied]).T
    ]
    weights = np.vstack([model.coef_ for model in models]).T
    scale = np.abs(weights).max(axis=0) / _STEPS
    return {
        "weight": np.round(weights / scale).astype(np.int8),
        "scale": scale.astype(np.float32),
        "labels.bias": np.concatenate([model.intercept_ for model in models]).astype(np.float32),
    }
