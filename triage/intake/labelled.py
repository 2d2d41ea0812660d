"""Messages with their right answers, for training and evaluation."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from triage.intake.columns import EXAMPLES
from triage.intake.options import ReadOptions
from triage.intake.rows import Row, tidy
from triage.intake.source import open_source
from triage.intake.table import Conventions, read_table
from triage.models import Unreadable


@dataclass(frozen=True)
class Labelled:
    text: str
    label: str | None = None
    articles: tuple[str, ...] = ()  # any of these answers it
    sender: str | None = None


def read_examples(path: Path, options: ReadOptions) -> Iterator[Labelled | Unreadable]:
    with open_source(path, options) as source:
        # No later run will come for a cut-off row, so it is reported now.
        records = list(read_table(replace(source, fresh=False), EXAMPLES, _example))
        usual = _usual_spellings(it.label for it in records if isinstance(it, Labelled))
        for record in records:
            if isinstance(record, Labelled) and record.label and record.label in usual:
                source.notify(f"the label {record.label!r} is taken as {usual[record.label]!r}.")
                yield replace(record, label=usual[record.label])
            else:
                yield record


def _usual_spellings(labels: Iterable[str | None]) -> dict[str, str]:
    """One "Refund." among many "refund" is a slip, and must not become a new label."""
    counts = Counter(filter(None, labels))
    usual: dict[str, str] = {}
    slips = {}
    for label in sorted(counts, key=lambda it: (-counts[it], not it.islower(), len(it), it)):
        key = unicodedata.normalize("NFKC", label).casefold().rstrip(".").replace(" ", "_")
        if usual.setdefault(key, label) != label:
            slips[label] = usual[key]
    return slips


def _example(row: Row, _: Conventions) -> list[Labelled]:
    text, label = row.words("text"), row.words("label") or None
    if not text:
        raise row.error("text", "it is empty.")
    # Beside an article column, an empty row says that no article answers the question.
    if label is None and "article" not in row.columns:
        raise row.error("label", "it is empty.")
    listed = row.get("article")
    names = " ".join(map(str, listed)) if isinstance(listed, list) else row.text("article")
    return [Labelled(text, label, tuple(tidy(names or "").split()), row.address("from"))]
