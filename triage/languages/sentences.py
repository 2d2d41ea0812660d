"""Finds the sentences of a text, in any language that is written with Latin punctuation."""

import re

Span = tuple[int, int]

_WRAPPED_LINE = 55  # a line this long was broken by a mail program, not by its writer
_BOUNDARY = re.compile(
    r"\s*\n\s*|(?<=[.!?…])[ \t]+|(?<=[!?])(?=[^\W\d_]{2})|(?<=[a-z]{2}\.)(?=[A-Z][a-z ])"
)
_ABBREVIATION = re.compile(
    r"\b(?:mrs?|ms|dr|st|sra?|e\.g|i\.e|approx|ref|vs|n[or]|bzw|ca|[a-hj-z]"
    r"|(?:am|de[mnr]|vom|zum) \d\d?)\.$",  # a German date: "am 4. Januar"
    re.IGNORECASE,
)
# Here the letter is no initial.
_SIZE = re.compile(r"\b(?i:size|größe|taille|talla|taglia|tamanho|maat|an|een|une?) [SML]\.$")
_LONG_SPACE = re.compile(r"\s{20,}")


def sentence_spans(text: str) -> list[Span]:
    """Where each sentence starts and ends. Only white space lies between them."""
    spans: list[Span] = []
    start = line_start = len(text) - len(text.lstrip())
    # The pattern is quadratic in a run of spaces, and a line break in its place keeps the offsets.
    text = _LONG_SPACE.sub(lambda run: "\n" * len(run[0]), text.rstrip())
    for gap in _BOUNDARY.finditer(text, start):
        before, after = (
            text[max(start, gap.start() - 12) : gap.start()],
            text[gap.end() : gap.end() + 1],
        )
        if "\n" in gap[0]:
            is_wrapped = gap.start() - line_start >= _WRAPPED_LINE and gap[0].count("\n") == 1
            continues = is_wrapped and after.isalnum() and before[-1:] not in ".!?…:"
            line_start = gap.end()
        else:
            continues = bool(_ABBREVIATION.search(before) and not _SIZE.search(before)) or (
                before[-2:-1].isdigit() and before[-1:] == "." and after.islower()
            )
        if not continues and gap.start() > start:
            spans.append((start, gap.start()))
            start = gap.end()
    return [*spans, (start, len(text))] if start < len(text) else spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
