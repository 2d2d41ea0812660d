"""How near words are in meaning, for matching goods and a shop's own examples."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from triage.domain.ports import Encoder
from triage.languages import ENGLISH

Loader = Callable[[], Encoder | None]


def _vector(encoder: Encoder, text: str) -> NDArray[np.float32]:
    return np.asarray(encoder.encode([text])[0])


class Meanings:
    """Each encoder is loaded when a text first needs it."""

    def __init__(self, english: Loader, multilingual: Loader) -> None:
        self._english, self._multilingual = english, multilingual
        self._vector: Callable[..., NDArray[np.float32]] = lru_cache(4096)(_vector)

    def similarity(self, language: str, text: str, others: Sequence[str]) -> list[float]:
        """A cosine for each of `others`; with no encoder, the share of words in common."""
        encoder = self._english() if language == ENGLISH else self._multilingual()
        if encoder is None:
            words = set(text.casefold().split())
            theirs = (set(other.casefold().split()) for other in others)
            return [len(words & own) / max(len(words | own), 1) for own in theirs]
        vector = self._vector(encoder, text)
        return [float(self._vector(encoder, other) @ vector) for other in others]
