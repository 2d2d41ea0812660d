"""The models that only some help centres need: across languages, and to rerank."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from triage.errors import ServiceError
from triage.understand.hub import MULTILINGUAL, TOKENIZER, WEIGHTS, Hub, Pretrained
from triage.understand.transformer import Floats, MeanEncoder, Transformer

RERANKER = Pretrained(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    {
        WEIGHTS: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
        TOKENIZER: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
    },
)
_QUESTION_TOKENS, _PASSAGE_TOKENS = 64, 128
_OF_LOGIT, _OF_ALIGNMENT = 0.02, 0.5  # what each adds to the search's score
_MOST_WORDS, _LONG_WORD = 120, 8


def load_multilingual(hub: Hub) -> "Multilingual | None":
    try:
        return Multilingual(Transformer(hub, MULTILINGUAL))
    except ServiceError as error:
        hub.notify(
            f"The multilingual encoder can't be used: {error}. Questions that need an article "
            "in another language will wait."
        )
        return None


def fetch_reranker(hub: Hub) -> None:
    try:
        hub.fetch(RERANKER)
    except ServiceError as error:
        hub.notify(f"The cross-encoder can't be had: {error}. Articles are searched without it.")


def load_reranker(hub: Hub) -> "CrossEncoder | None":
    """Working a ticket never downloads it."""
    try:
        if hub.local(RERANKER) is None:
            raise ServiceError("it is not on this machine; `triage download` gets it")
        return CrossEncoder(Transformer(hub, RERANKER))
    except ServiceError as error:
        hub.notify(f"The cross-encoder can't be used: {error}. Articles are searched without it.")
        return None


class Multilingual(MeanEncoder):
    """A ports.MultilingualEncoder. It reranks by how well each word finds its counterpart."""

    def __init__(self, transformer: Transformer) -> None:
        super().__init__(transformer)
        self._words = lru_cache(1024)(self._read)

    def relevance(self, question: str, passage: Sequence[str]) -> float:
        asked, lengths = self._words(question)
        offered = np.concatenate([self._words(sentence)[0] for sentence in passage])
        weights = np.minimum(lengths, _LONG_WORD) ** 2  # short words are mostly grammar
        nearest = (asked @ offered.T).max(axis=1, initial=0)
        return _OF_ALIGNMENT * float(nearest @ weights / max(weights.sum(), 1))

    def _read(self, text: str) -> tuple[Floats, list[int]]:
        """Each word's vector and length. The sentence's mean is taken off, as it swamps them."""
        transformer = self._transformer
        found = re.findall(r"\w+", text)[:_MOST_WORDS]
        words = [(word, ids) for word in found if (ids := transformer.tokens.of_word(word))]
        states = transformer.states([token for _, ids in words for token in ids])
        if not words:
            return states, []
        counts = np.array([len(ids) for _, ids in words])
        sums = np.add.reduceat(states - states.mean(axis=0), counts.cumsum() - counts)
        norms = np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-3)
        return sums / norms, [len(word) for word, _ in words]


class CrossEncoder:
    """A ports.Reranker. It reads a question and a passage together."""

    def __init__(self, transformer: Transformer) -> None:
        self._transformer = transformer
        self._pooler, self._head = (
            (transformer.tensor(f"{layer}.weight"), transformer.tensor(f"{layer}.bias"))
            for layer in ("pooler.dense", "classifier")
        )

    def relevance(self, question: str, passage: Sequence[str]) -> float:
        tokens = self._transformer.tokens
        first = [tokens.first, *tokens.of(question)[:_QUESTION_TOKENS], tokens.last]
        ids = [*first, *tokens.of(" ".join(passage))[:_PASSAGE_TOKENS], tokens.last]
        state = self._transformer.run(ids, len(first))[0]
        pooled = np.tanh(self._pooler[0] @ state + self._pooler[1])
        return _OF_LOGIT * float((self._head[0] @ pooled + self._head[1])[0])
