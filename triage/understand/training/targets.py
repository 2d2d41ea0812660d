"""What a network should say of marked sentences. NaN stands where the marks don't tell."""

from collections.abc import Sequence

import numpy as np

from triage.understand.outputs import FOREIGN, KINDS, LABELS, PERSON, RISKY, SPAM
from triage.understand.training.corpus import Marked
from triage.understand.transformer import Floats

_COLUMN = {label: column for column, label in enumerate(LABELS)}
_SHORTEST_FOREIGN = 3  # words; less may be a name


def targets(sentences: Sequence[Marked]) -> Floats:
    """Sentences by labels."""
    rows = np.array([_row(sentence) for sentence in sentences], np.float32)
    asked = (rows != 0).any(axis=0)
    for row, sentence in zip(rows, sentences, strict=True):
        # Writers mark an ask once, so a subject that repeats it is unmarked and yet not harmless.
        if sentence.is_subject:
            row[asked & (row == 0)] = np.nan
        if FOREIGN in sentence.labels and len(sentence.words) < _SHORTEST_FOREIGN < len(rows):
            row[:] = np.nan
    return rows


def _row(sentence: Marked) -> Floats:
    row = np.zeros(len(LABELS), np.float32)
    row[len(LABELS) - len(KINDS) :] = np.nan
    if FOREIGN in sentence.labels:
        row[:] = np.nan
        row[_COLUMN[SPAM]] = 0
    for label in sentence.labels & {*KINDS}:
        parent = label.partition(".")[0]
        row[[_COLUMN[f"{parent}.{kind}"] for kind in RISKY[parent]]] = 0
    for label in sentence.labels:
        row[[_COLUMN[label], _COLUMN[label.partition(".")[0]]]] = 1
    if sentence.is_risky:
        row[_COLUMN[PERSON]] = 1
    return row
