"""A linear model over a sentence vector and n-grams: the shop's own intents, by themselves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triage.domain.ports import Encoder
from triage.understand.ngrams import Hashes, ngrams, plain
from triage.understand.transformer import Floats

_IDF_OF_UNSEEN = 5.0


@dataclass(frozen=True, eq=False)
class Vocabulary:
    hashes: Hashes  # sorted
    idf: Floats

    def weigh(self, grams: tuple[Hashes, Hashes]) -> tuple[NDArray[np.intp], Floats]:
        """The rows and values of the known n-grams. New ones dilute them, and so the confidence."""
        rows, values = [], []
        for hashes in grams:
            found = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
            found = found[self.hashes[found] == hashes]
            known = self.idf[found]
            unseen = (len(hashes) - len(found)) * _IDF_OF_UNSEEN**2
            rows.append(found)
            values.append(known / np.float32(np.sqrt(known @ known + unseen) or 1))
        return np.concatenate(rows), np.concatenate(values)


@dataclass(frozen=True, eq=False)
class Linear:
    labels: tuple[str, ...]
    encoder: str | None
    vocabulary: Vocabulary
    gram_weights: NDArray[np.int8]  # n-grams by labels, in units of gram_scale
    gram_scale: float
    vector_weights: Floats  # dimensions by labels; no rows without an encoder
    bias: Floats
    min_confidence: float = 0

    @property
    def replaces(self) -> bool:
        """Format 1 also kept models that were fitted with built-in examples, of such labels."""
        return "~pleasantry" not in self.labels

    def scores(self, grams: tuple[Hashes, Hashes], vector: Floats) -> Floats:
        rows, values = self.vocabulary.weigh(grams)
        scores: Floats = values @ self.gram_weights[rows] * self.gram_scale + self.bias
        return scores + vector @ self.vector_weights if self.encoder else scores

    def predict(self, text: str, prior: object, encoder: Encoder | None) -> dict[str, float]:
        text = plain(text)
        vector = encoder.encode([text])[0] if encoder and self.encoder else np.zeros(0, np.float32)
        probabilities = softmax(self.scores(ngrams(text), vector))
        return dict(zip(self.labels, probabilities.tolist(), strict=True))

    def stored(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"format": 1, "gram_scale": self.gram_scale}, {
            "hashes": self.vocabulary.hashes,
            "rarity": self.vocabulary.idf,
            "gram_weights": self.gram_weights,
            "vector_weights": self.vector_weights,
            "bias": self.bias,
        }

    @classmethod
    def restored(cls, facts: Mapping[str, Any], arrays: Mapping[str, Any]) -> "Linear":
        return cls(
            labels=tuple(facts["labels"]),
            encoder=facts["encoder"],
            vocabulary=Vocabulary(arrays["hashes"], arrays["rarity"]),
            gram_weights=arrays["gram_weights"],
            gram_scale=facts["gram_scale"],
            vector_weights=arrays["vector_weights"],
            bias=arrays["bias"],
            min_confidence=facts["min_confidence"],
        )


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))
