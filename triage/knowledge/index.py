"""The stored form of the library: passages, their keywords and their English vectors."""

import io
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from zipfile import BadZipFile

import numpy as np

from triage.domain.ports import Encoder
from triage.errors import BadInput
from triage.knowledge.encoders import Models, Stored, views
from triage.knowledge.words import keywords
from triage.languages import ENGLISH
from triage.languages.guess import likeliest
from triage.models import Passage
from triage.text import digest

FORMAT = 5  # raise it when the arrays, the views or the keywords change: old blobs are then rebuilt
_SURE, _FEWEST_WORDS = 0.99, 8  # or an article is taken to be in the language of most others


@dataclass(frozen=True)
class Index:
    passages: list[Passage]
    keywords: dict[Passage, list[str]]
    view_vectors: dict[Passage, Stored]  # of the English passages
    word_vectors: dict[str, Stored]


def keywords_of(passage: Passage) -> list[str]:
    return keywords(f"{passage.title} {passage.heading} {passage.heading} {passage.text}")


def build_index(passages: Sequence[Passage], encoder: Encoder | None) -> bytes:
    passages = _with_languages(passages)
    words = [keywords_of(passage) for passage in passages]
    english = [bool(encoder) and passage.language == ENGLISH for passage in passages]
    texts = [views(p) if wanted else [] for p, wanted in zip(passages, english, strict=True)]
    vocabulary = {w for own, wanted in zip(words, english, strict=True) if wanted for w in own}
    encoded = sorted(filter(str.isalpha, vocabulary))
    header = {
        "format": FORMAT,
        "encoder": encoder.name if encoder else None,
        "passages": [astuple(passage) for passage in passages],
        "keywords": [" ".join(own) for own in words],
        "words": encoded,
    }
    blob = io.BytesIO()
    np.savez(
        blob,
        header=np.frombuffer(json.dumps(header).encode(), np.uint8),
        view_starts=np.cumsum([0, *map(len, texts)]),
        view_vectors=_vectors([text for passage in texts for text in passage], encoder),
        word_vectors=_vectors(encoded, encoder),
    )
    return blob.getvalue()


def open_index(blob: bytes | None, models: Models) -> Index:
    """One of another format or encoder is rebuilt from its passages, and kept in the cache."""
    if blob is None:
        return Index([], {}, {}, {})
    try:
        with np.load(io.BytesIO(blob), allow_pickle=False) as stored:
            arrays = dict(stored)
        header = json.loads(arrays["header"].tobytes())
        passages = [Passage(*fields) for fields in header["passages"]]
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError):
        raise BadInput(
            "The index of help articles can't be read. Run `triage import articles DIR` again."
        ) from None
    if header["format"] != FORMAT or (models.english and header["encoder"] != models.english.name):
        return open_index(cached_index(passages, models), models)
    vectors = np.split(arrays["view_vectors"], arrays["view_starts"][1:])
    return Index(
        passages,
        {p: own.split() for p, own in zip(passages, header["keywords"], strict=True)},
        {p: own for p, own in zip(passages, vectors, strict=False) if len(own)},
        dict(zip(header["words"], arrays["word_vectors"], strict=True)),
    )


def cached_index(passages: Sequence[Passage], models: Models) -> bytes:
    encoder = models.english
    key = digest(FORMAT, encoder and encoder.name, [astuple(passage) for passage in passages])
    return models.kept(f"articles/{key[:16]}.npz", lambda: build_index(passages, encoder))


def _with_languages(passages: Sequence[Passage]) -> list[Passage]:
    def page(passage: Passage) -> tuple[str, str]:
        return passage.article, passage.title  # translations often share a file name

    texts: dict[tuple[str, str], str] = defaultdict(str)
    for passage in passages:
        if not passage.language:
            texts[page(passage)] += f"{passage.heading} {passage.text} "
    guesses = {key: likeliest(text) for key, text in texts.items()}
    sure = {
        key: language
        for key, (language, probability) in guesses.items()
        if probability >= _SURE and len(texts[key].split()) >= _FEWEST_WORDS
    }
    usual = Counter([*sure.values(), ENGLISH]).most_common(1)[0][0]
    return [replace(p, language=p.language or sure.get(page(p), usual)) for p in passages]


def _vectors(texts: Sequence[str], encoder: Encoder | None) -> Stored:
    return (encoder.encode(texts) if encoder else np.zeros((len(texts), 0))).astype(np.float16)
