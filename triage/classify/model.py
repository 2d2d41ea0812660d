"""A linear model over a sentence vector and n-grams, and its stored form."""

import io
import json
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from triage.classify.features import Hashes

# Raise it with any change to features.py or to the arrays, and keep reading the older forms.
FORMAT = 1

Floats = NDArray[np.float32]


class UnreadableModel(Exception):
    pass


@dataclass(frozen=True, eq=False)
class Vocabulary:
    hashes: Hashes  # sorted
    rarity: Floats

    def weigh(self, grams: tuple[Hashes, Hashes]) -> tuple[NDArray[np.intp], Floats]:
        """The rows and values of the known n-grams. New ones dilute them, and so the confidence."""
        rows, values = [], []
        for hashes in grams:
            found = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
            found = found[self.hashes[found] == hashes]
            known = self.rarity[found]
            strange = (len(hashes) - len(found)) * _RARITY_OF_NEW**2
            rows.append(found)
            values.append(known / np.float32(np.sqrt(known @ known + strange) or 1))
        return np.concatenate(rows), np.concatenate(values)


_RARITY_OF_NEW = 5.0


@dataclass(frozen=True, eq=False)
class Model:
    labels: tuple[str, ...]
    encoder: str | None
    vocabulary: Vocabulary
    gram_weights: NDArray[np.int8]  # n-grams by labels, in units of gram_scale
    gram_scale: float
    vector_weights: Floats  # dimensions by labels; no rows without an encoder
    bias: Floats
    min_confidence: float = 0

    def scores(self, grams: tuple[Hashes, Hashes], vector: Floats) -> Floats:
        rows, values = self.vocabulary.weigh(grams)
        scores: Floats = values @ self.gram_weights[rows] * self.gram_scale + self.bias
        return scores + vector @ self.vector_weights if self.encoder else scores

    def to_bytes(self) -> bytes:
        facts = {
            "format": FORMAT,
            "labels": self.labels,
            "encoder": self.encoder,
            "gram_scale": self.gram_scale,
            "min_confidence": self.min_confidence,
        }
        stored = io.BytesIO()
        np.savez_compressed(
            stored,
            facts=np.frombuffer(json.dumps(facts).encode(), np.uint8),
            hashes=self.vocabulary.hashes,
            rarity=self.vocabulary.rarity,
            gram_weights=self.gram_weights,
            vector_weights=self.vector_weights,
            bias=self.bias,
        )
        return stored.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Model":
        try:
            with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
                facts = json.loads(arrays["facts"].tobytes())
                if facts["format"] == FORMAT:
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
        except Exception as error:  # zipfile, zlib, numpy and json each raise their own
            raise UnreadableModel("it is damaged") from error
        raise UnreadableModel("another release of triage made it")


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: Floats = powers / powers.sum(axis=-1, keepdims=True)
    return shares
