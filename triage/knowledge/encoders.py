"""The models that the library uses, and the texts that they encode for a passage."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from triage.domain.ports import Encoder, MultilingualEncoder, Reranker
from triage.languages.sentences import Span, sentence_spans
from triage.models import Passage
from triage.text import digest

Vectors = NDArray[np.float32]
Stored = NDArray[np.float16]

WHOLE, LABEL, SENTENCES = 0, 1, slice(2, None)  # the order of a passage's views
_UNRELATED = ("violin", "How deep is the lake?", "Taxes rose in March.", "She knits.", "fog")


@dataclass(frozen=True)
class Models:
    """Those behind a call are loaded when first needed. None: it can't be had, or is not wanted."""

    english: Encoder | None = None
    multilingual: Callable[[], MultilingualEncoder | None] = lambda: None
    reranker: Callable[[], Reranker | None] = lambda: None
    kept: Callable[[str, Callable[[], bytes]], bytes] = lambda _, make: make()  # the cache

    def vectors(self, encoder: Encoder, passages: Sequence[Passage]) -> list[Stored]:
        """Each passage's views, from the cache if these very passages were encoded before."""
        texts = [views(passage) for passage in passages]

        def encode() -> bytes:
            file = io.BytesIO()
            np.save(file, encoder.encode([text for one in texts for text in one]).astype("f2"))
            return file.getvalue()

        name = f"articles/{digest(encoder.name, texts)[:16]}.npy"
        vectors = np.load(io.BytesIO(self.kept(name, encode)), allow_pickle=False)
        return np.split(vectors, np.cumsum([len(one) for one in texts])[:-1])


def label(passage: Passage) -> str:
    return ": ".join(filter(None, [passage.title, passage.heading]))


def spans(text: str) -> list[Span]:
    """The sentences of a passage. A line is never wrapped, and a list's number is no sentence."""
    found: list[Span] = []
    offset = 0
    for line in text.split("\n"):
        own = sentence_spans(line)
        if len(own) > 1 and line[slice(*own[0])].rstrip(".").isdigit():
            own[:2] = [(own[0][0], own[1][1])]
        found += [(offset + start, offset + end) for start, end in own]
        offset += len(line) + 1
    return found


def full_text(passage: Passage) -> str:
    return f"{label(passage)}. {passage.text}"


def views(passage: Passage) -> list[str]:
    """The texts that stand for a passage: all of it, its headings, then each sentence."""
    sentences = [passage.text[start:end] for start, end in spans(passage.text)]
    return [full_text(passage), label(passage), *(sentences or [passage.text])]


def similarity(encoder: Encoder, these: Vectors, those: Vectors) -> Vectors:
    """From 0 for unrelated to 1 for the same, whichever the encoder."""
    floor = _floor(encoder.encode)
    return np.asarray((these @ those.T - floor) / (1 - floor), np.float32)


@lru_cache(maxsize=8)
def _floor(encode: Callable[[Sequence[str]], Vectors]) -> float:
    """Some encoders put unrelated texts at 0.1 and others at 0.7, and one threshold serves all."""
    vectors = encode(_UNRELATED)
    return min(float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean()), 0.99)
