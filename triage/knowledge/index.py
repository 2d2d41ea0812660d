"""The stored form of the library: passages, their keywords and their vectors, as plain arrays."""

import io
import json
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import astuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from triage.domain.ports import Encoder
from triage.errors import BadInput
from triage.knowledge.arrays import Index, views
from triage.knowledge.library import Library
from triage.knowledge.words import keywords, term
from triage.models import Passage
from triage.settings import Articles

FORMAT = 3  # raise it when the arrays, the views or the terms change: old blobs are then rebuilt
_K1, _B = 1.2, 0.5  # BM25's saturation and length normalisation
_UNRELATED = ("violin", "How deep is the lake?", "Taxes rose in March.", "She knits.", "fog")


def build_index(passages: Sequence[Passage], encoder: Encoder | None) -> bytes:
    words = [keywords(f"{p.title} {p.heading} {p.heading} {p.text}") for p in passages]
    vocabulary = sorted({word for passage in words for word in passage if word.isalpha()})
    postings = _bm25([[term(word) for word in passage] for passage in words])
    texts = [views(passage) for passage in passages]
    header = {
        "format": FORMAT,
        "encoder": encoder.name if encoder else None,
        "floor": _floor(encoder) if encoder else 0,
        "passages": [astuple(passage) for passage in passages],
        "terms": list(postings),
        "words": vocabulary,
    }
    blob = io.BytesIO()
    np.savez(
        blob,
        header=np.frombuffer(json.dumps(header).encode(), np.uint8),
        term_starts=np.cumsum([0, *map(len, postings.values())]),
        term_passages=np.array([n for found in postings.values() for n in found], np.int32),
        term_weights=np.array([w for found in postings.values() for w in found.values()], "f4"),
        view_starts=np.cumsum([0, *map(len, texts)]),
        view_vectors=_vectors([text for passage in texts for text in passage], encoder),
        word_vectors=_vectors(vocabulary, encoder),
    )
    return blob.getvalue()


def load_library(blob: bytes, encoder: Encoder | None, settings: Articles) -> Library:
    try:
        with np.load(io.BytesIO(blob), allow_pickle=False) as stored:
            arrays = dict(stored)
        header = json.loads(arrays.pop("header").tobytes())
        passages = [Passage(*fields) for fields in header["passages"]]
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError):
        raise BadInput(
            "The index of help articles can't be read. Run `triage import articles DIR` again."
        ) from None
    if header["format"] != FORMAT or (encoder and header["encoder"] != encoder.name):
        return load_library(build_index(passages, encoder), encoder, settings)
    terms, words = _numbered(header["terms"]), _numbered(header["words"])
    index = Index(passages, terms, words, header["floor"], **arrays)
    return Library(index, encoder, settings.min_score)


def _bm25(passages: Sequence[Sequence[str]]) -> dict[str, dict[int, float]]:
    """For each term, what it adds to the score of each passage that has it."""
    usual_length = sum(map(len, passages)) / max(len(passages), 1)
    postings: dict[str, dict[int, float]] = defaultdict(dict)
    for number, terms in enumerate(passages):
        for name, count in Counter(terms).items():
            damping = _K1 * (1 - _B + _B * len(terms) / usual_length)
            postings[name][number] = count / (count + damping)
    for found in postings.values():
        rarity = math.log(1 + (len(passages) - len(found) + 0.5) / (len(found) + 0.5))
        found.update({number: weight * rarity for number, weight in found.items()})
    return postings


def _vectors(texts: Sequence[str], encoder: Encoder | None) -> NDArray[np.float16]:
    return (encoder.encode(texts) if encoder else np.zeros((len(texts), 0))).astype(np.float16)


def _floor(encoder: Encoder) -> float:
    """Some encoders put unrelated texts at 0.1 and others at 0.7, and one threshold serves all."""
    vectors = encoder.encode(_UNRELATED)
    return min(float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean()), 0.99)


def _numbered(names: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}
