"""A message as sentences of words, and as the tokens that a network is given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from triage.languages.sentences import Span, sentence_spans
from triage.understand.transformer import Tokens

_WORD = re.compile(r"\S+")


@dataclass(frozen=True)
class Sentence:
    words: list[str]
    ends_line: bool


def split(text: str) -> tuple[list[Sentence], list[list[Span]]]:
    """The sentences, and where each of their words stands in the text."""
    spans = sentence_spans(text)
    places = [[word.span() for word in _WORD.finditer(text, *span)] for span in spans]
    following = [start for start, _ in spans[1:]] + [0]
    return [
        Sentence([text[start:end] for start, end in words], "\n" in text[words[-1][1] : next_start])
        for words, next_start in zip(places, following, strict=False)
    ], places


def tokenise(sentences: Sequence[Sentence], tokens: Tokens) -> tuple[list[int], list[list[Span]]]:
    """The token ids, and the range of them that each word of each sentence takes up."""
    ids: list[int] = []
    ranges: list[list[Span]] = []
    for sentence in sentences:
        ranges.append([])
        for word in sentence.words:
            start = len(ids)
            ids += tokens.of_word(word) or [tokens.last]
            ranges[-1].append((start, len(ids)))
        if sentence.ends_line:  # tokenizers drop line breaks, which set a signature apart
            ids.append(tokens.last)
    return ids, ranges
