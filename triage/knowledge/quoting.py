"""Cuts a passage down to the sentences that answer."""

import re
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from triage.domain.ports import Encoder
from triage.domain.questions import Question
from triage.knowledge.encoders import LABEL, SENTENCES, full_text, label, similarity, spans
from triage.knowledge.places import covers, leaves_out, places_of
from triage.knowledge.search import Shelf
from triage.knowledge.words import asked, offered, term, terms
from triage.languages import ENGLISH
from triage.languages.sentences import Span

_NEARLY = 0.1  # of the best sentence's similarity
_NEARLY_ACROSS_LANGUAGES = 0.2  # where no shared word can point the way
_LIST_ITEM = re.compile(r"^(?:[*+•-]|\d+\.) ", re.M)
# A sentence that means little without the one before, or that limits it.
_LEANS = re.compile(
    r"(?:it|its|they|their|these|those|this|that|both|then|or|but|however|otherwise|except|"
    r"only|allow|if|no|yes|the rest)\b|(?:\S+ ){1,4}(?:it|them|also)\b",
    re.I,
)


def quote(shelf: Shelf, number: int, question: Question, *, whole: bool = False) -> str:
    """All of it where it is steps, a table or a person's answer, or its heading is the question."""
    passage, encoder = shelf.passages[number], shelf.encoder
    text, parts = passage.text, spans(passage.text)
    if encoder is None or len(parts) < 2 or passage.is_remembered or _LIST_ITEM.search(text):
        return text
    sentences = [text[start:end] for start, end in parts]
    # Which sentences lean can be told only in English, so in another language all do.
    leans = [
        "\n" not in text[parts[n - 1][1] : parts[n][0]]
        and (shelf.language != ENGLISH or bool(_LEANS.match(sentences[n])))
        for n in range(1, len(parts))
    ]
    groups = np.cumsum([0, *np.logical_not(leans)])
    chosen = range(len(parts)) if whole else _answering(shelf, encoder, number, question, sentences)
    kept = {groups[n] for n in chosen}
    places = places_of(question, full_text(passage)) if shelf.language == ENGLISH else set()
    here = {groups[n] for n, one in enumerate(sentences) if covers(one, places)}
    elsewhere = {groups[n] for n, one in enumerate(sentences) if leaves_out(one, places)} - here
    if here and kept & elsewhere:
        kept = kept - elsewhere if kept & here else (kept - elsewhere) | here
    return _joined(text, [part for part, group in zip(parts, groups, strict=True) if group in kept])


def _answering(
    shelf: Shelf, encoder: Encoder, number: int, question: Question, sentences: list[str]
) -> Iterable[int]:
    meanings = encoder.encode([question.text, question.in_context])
    near = similarity(encoder, meanings, shelf.views_of(number)).mean(axis=0)
    own, every = near[SENTENCES], range(len(sentences))
    if near[LABEL] > own.max():
        return every
    if not shelf.is_english(question):
        return [n for n in every if own[n] >= own.max() - _NEARLY_ACROSS_LANGUAGES]
    wanted = {term(word) for word in asked(shelf.spelt(question))}
    wanted -= set(terms(label(shelf.passages[number])))
    return _covering(wanted, list(map(offered, sentences)), own.tolist()) if wanted else every


def _covering(wanted: set[str], offers: list[set[str]], near: list[float]) -> set[int]:
    """The nearest sentences, and for each word that they lack, the nearest that has it."""
    fit = [
        value + 0.2 * len(wanted & has) / len(wanted)
        for value, has in zip(near, offers, strict=True)
    ]
    ranked = sorted(range(len(fit)), key=lambda number: -fit[number])
    chosen: set[int] = set()
    for number in ranked:
        if fit[number] >= fit[ranked[0]] - _NEARLY or wanted & offers[number]:
            chosen.add(number)
            wanted = wanted - offers[number]
    return chosen


def _joined(text: str, parts: list[Span]) -> str:
    quoted = text[slice(*parts[0])]
    for (_, before), (start, end) in pairwise(parts):
        gap = text[before:start]
        quoted += ("\n\n" if "\n\n" in gap else "\n" if "\n" in gap else " ") + text[start:end]
    return quoted
