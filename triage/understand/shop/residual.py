"""Kernel ridge regression on the reader's mistakes. Far from any example, it changes nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from triage.domain.ports import Encoder
from triage.models import Example
from triage.understand.ngrams import ngrams, plain
from triage.understand.transformer import Floats

Probabilities = Mapping[str, float]

# The kernel is a power of the cosine: the higher, the less far an example reaches.
_DEGREES = (2, 4, 16)
_RIDGE = 0.2
_HASHED_WIDTH = 1024


@dataclass(frozen=True, eq=False)
class Residual:
    labels: tuple[str, ...]
    encoder: str | None
    vectors: Floats  # of the examples
    coefficients: Floats  # examples by labels
    degree: int
    min_confidence: float = 0
    replaces = False

    def predict(self, text: str, prior: Probabilities, encoder: Encoder | None) -> Probabilities:
        vector = _vectors([text], encoder if self.encoder else None)[0]
        correction = (self.vectors @ vector) ** self.degree @ self.coefficients
        return _corrected(prior, correction, self.labels)

    def stored(self) -> tuple[dict[str, Any], dict[str, Any]]:
        arrays = {"vectors": self.vectors.astype(np.float16), "coefficients": self.coefficients}
        return {"format": 2, "degree": self.degree}, arrays

    @classmethod
    def restored(cls, facts: Mapping[str, Any], arrays: Mapping[str, Any]) -> "Residual":
        return cls(
            tuple(facts["labels"]),
            facts["encoder"],
            arrays["vectors"].astype(np.float32),
            arrays["coefficients"],
            facts["degree"],
            facts["min_confidence"],
        )


def fits(
    examples: Sequence[Example],
    priors: Sequence[Probabilities],
    labels: tuple[str, ...],
    encoder: Encoder | None,
) -> Iterator[tuple[Residual, list[Probabilities]]]:
    """A model of each degree, with what it says of each example when that one is left out."""
    from scipy import linalg

    vectors = _vectors([example.text for example in examples], encoder)
    mistakes = np.array(
        [
            [(label == example.label) - prior.get(label, 0) for label in labels]
            for example, prior in zip(examples, priors, strict=True)
        ],
        np.float32,
    )
    for degree in _DEGREES:
        kernel = vectors @ vectors.T
        kernel **= degree
        kernel[np.diag_indices_from(kernel)] += _RIDGE
        inverse = linalg.inv(kernel, overwrite_a=True, check_finite=False)
        coefficients = inverse @ mistakes
        left_out = mistakes - coefficients / inverse.diagonal()[:, None]
        yield (
            Residual(labels, encoder.name if encoder else None, vectors, coefficients, degree),
            [_corrected(*pair, labels) for pair in zip(priors, left_out, strict=True)],
        )


def _corrected(prior: Probabilities, correction: Floats, labels: Sequence[str]) -> Probabilities:
    changes = zip(labels, correction.tolist(), strict=True)
    return {label: min(max(prior.get(label, 0) + change, 0), 1) for label, change in changes}


def _vectors(texts: Sequence[str], encoder: Encoder | None) -> Floats:
    if encoder:
        return encoder.encode([plain(text) for text in texts])
    vectors = np.zeros((len(texts), _HASHED_WIDTH), np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        hashes = np.concatenate(ngrams(plain(text)))
        np.add.at(vector, hashes % _HASHED_WIDTH, np.where(hashes >> 31, 1, -1))
        vector /= np.linalg.norm(vector) or 1
    return vectors
