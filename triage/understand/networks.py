"""The shipped models, which score each sentence of a message for every label."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from triage.understand.cache import checksum
from triage.understand.hub import ENGLISH, MULTILINGUAL, Hub
from triage.understand.layout import Sentence, tokenise
from triage.understand.ngrams import ngrams, plain
from triage.understand.outputs import TAGS
from triage.understand.transformer import Floats, Transformer

SHIPPED = Path(__file__).with_name("models")
BASES = {"english": ENGLISH, "multilingual": MULTILINGUAL}


@dataclass(frozen=True)
class Scores:
    labels: Floats  # probabilities: sentences by outputs.LABELS
    tags: Floats  # probabilities: all the words by outputs.TAGS


class Network(Protocol):
    name: str

    def score(self, sentences: Sequence[Sentence]) -> Scores: ...


class FineTuned:
    """One pass over the whole message, so each sentence is read in its context."""

    def __init__(self, hub: Hub, kind: str, folder: Path = SHIPPED) -> None:
        file = folder / f"{kind}.npz"
        self.name = f"{kind}-{checksum(file)[:8]}"
        self._transformer = Transformer(hub, BASES[kind], file)
        with np.load(file) as arrays:
            self._heads = {
                head: (arrays[f"{head}.weight"].T, arrays[f"{head}.bias"])
                for head in ("labels", "tags")
            }

    def score(self, sentences: Sequence[Sentence]) -> Scores:
        ids, ranges = tokenise(sentences, self._transformer.tokens)
        states = self._transformer.states(ids)
        whole = [(words[0][0], words[-1][1]) for words in ranges]
        each = [word for words in ranges for word in words]
        return Scores(self._head("labels", states, whole), self._head("tags", states, each))

    def _head(self, name: str, states: Floats, ranges: list[tuple[int, int]]) -> Floats:
        """The head's output for the mean state of each range of tokens."""
        weights, bias = self._heads[name]
        # Not `@`: BLAS may split it over threads, and then the last bits depend on the load.
        logits = np.einsum("tw,wl->tl", states, weights)
        totals = np.vstack([np.zeros_like(bias), logits.cumsum(axis=0, dtype=np.float64)])
        starts, ends = np.array(ranges).T
        return sigmoid((totals[ends] - totals[starts]) / (ends - starts)[:, None] + bias)


class WordsAlone:
    """Linear, over each sentence's n-grams. It needs no download, and finds no details."""

    def __init__(self, folder: Path = SHIPPED) -> None:
        file = folder / "words.npz"
        self.name = f"words-{checksum(file)[:8]}"
        with np.load(file) as arrays:
            self._weights, self._bias = arrays["weight"], arrays["labels.bias"]
            self._scale = arrays["scale"]

    def score(self, sentences: Sequence[Sentence]) -> Scores:
        rows = [buckets(sentence) for sentence in sentences]
        logits = [self._weights[row].sum(axis=0) / max(len(row), 1) ** 0.5 for row in rows]
        words = sum(len(sentence.words) for sentence in sentences)
        labels = sigmoid(np.array(logits) * self._scale + self._bias)
        return Scores(labels, np.zeros((words, len(TAGS)), np.float32))


BUCKETS = 2**15


def buckets(sentence: Sentence) -> list[int]:
    hashes = np.concatenate(ngrams(plain(" ".join(sentence.words))))
    return [*np.unique(hashes % BUCKETS)]


def sigmoid(logits: np.ndarray) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits.clip(-30, 30))), np.float32)
