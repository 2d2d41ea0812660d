"""How near words are in meaning, for matching goods and a shop's own examples."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from triage.domain.ports import Encoder
from triage.errors import ServiceError
from triage.languages import ENGLISH
from triage.understand.hub import MULTILINGUAL, Hub
from triage.understand.transformer import MeanEncoder, Transformer


def _vector(encoder: Encoder, text: str) -> NDArray[np.float32]:
    return np.asarray(encoder.encode([text])[0])


class Meanings:
    """Each encoder is loaded when a text first needs it."""

    def __init__(self, english: Callable[[], Encoder | None], hub: Hub) -> None:
        self._english, self._hub = english, hub
        self._vector: Callable[..., NDArray[np.float32]] = lru_cache(4096)(_vector)

    @cached_property
    def _multilingual(self) -> Encoder | None:
        try:
            return MeanEncoder(Transformer(self._hub, MULTILINGUAL)) if self._english() else None
        except ServiceError:  # the reader has already said so
            return None

    def similarity(self, language: str, text: str, others: Sequence[str]) -> list[float]:
        """A cosine for each of `others`; with no encoder, the share of words in common."""
        encoder = self._english() if language == ENGLISH else self._multilingual
        if encoder is None:
            words = set(text.casefold().split())
            theirs = (set(other.casefold().split()) for other in others)
            return [len(words & own) / max(len(words | own), 1) for own in theirs]
        vector = self._vector(encoder, text)
        return [float(self._vector(encoder, other) @ vector) for other in others]
