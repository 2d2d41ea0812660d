"""Reads the marked mail that README.md describes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from triage.domain.understanding import passage
from triage.understand.layout import Sentence, split
from triage.understand.outputs import KINDS, RISKY, ROUTINE, TAGS

FOLDER = Path(__file__).with_name("mail")
HELD_OUT = "held-out-"

_HEADER = re.compile(r"^## (\w+)( spam)? ?\|(.*)$", re.MULTILINE)
_MARK = re.compile(r"([{\[])([a-z_.+]+)\||([}\]])")
_KNOWN: dict[str, set[str]] = {"{": {*ROUTINE, *RISKY, *KINDS}, "[": set(TAGS)}


@dataclass(frozen=True)
class Marked(Sentence):
    labels: frozenset[str]
    tags: list[str | None] | None  # for each word; None where the writer marked no details
    is_subject: bool = False

    @property
    def is_risky(self) -> bool:
        return any(label.partition(".")[0] in RISKY for label in self.labels)


@dataclass(frozen=True)
class Mail:
    writer: str
    language: str
    spam: bool
    subject: str
    text: str
    sentences: list[Marked]

    @property
    def labels(self) -> frozenset[str]:
        return frozenset[str]().union(*(sentence.labels for sentence in self.sentences))

    @property
    def is_risky(self) -> bool:
        return any(sentence.is_risky for sentence in self.sentences)


def load(*, held_out: bool) -> list[Mail]:
    files = [file for file in FOLDER.glob("*.txt") if file.name.startswith(HELD_OUT) == held_out]
    return [mail for file in sorted(files) for mail in read_file(file)]


def read_file(file: Path) -> Iterator[Mail]:
    preamble, *fields = _HEADER.split(file.read_text(encoding="utf-8"))
    for start in range(0, len(fields), 4):
        language, spam, subject, body = fields[start : start + 4]
        subject, body = subject.strip(), body.strip()
        try:
            sentences = _sentences(subject, body, tagged="# tagged" in preamble)
        except ValueError as error:
            raise ValueError(f"{file.name}: {error}, in: {body[:60]}") from None
        yield Mail(file.stem, language, bool(spam), _bare(subject), _bare(body), sentences)


def _bare(marked: str) -> str:
    return unmark(marked)[0]


def unmark(marked: str) -> tuple[str, list[tuple[str, int, int]]]:
    """The text, and each label and tag with its place in it."""
    text, position = "", 0
    opened: dict[str, tuple[str, int]] = {}
    marks = []
    for mark in _MARK.finditer(marked):
        text += marked[position : mark.start()]
        position = mark.end()
        if mark[1]:
            if mark[1] in opened or not set(mark[2].split("+")) <= _KNOWN[mark[1]]:
                raise ValueError(f"{mark[0]} is nested or unknown")
            opened[mark[1]] = mark[2], len(text)
        elif closed := opened.pop("{" if mark[3] == "}" else "[", None):
            marks += [(name, closed[1], len(text)) for name in closed[0].split("+")]
        else:
            text += mark[3]
    if opened:
        raise ValueError("a mark is not closed")
    return text + marked[position:], marks


def _sentences(subject: str, body: str, *, tagged: bool) -> list[Marked]:
    text, marks = unmark(passage(subject, body))
    subject_end = len(_bare(subject))

    def names(start: int, end: int) -> list[str]:
        return [name for name, first, last in marks if first < end and start < last]

    return [
        Marked(
            sentence.words,
            sentence.ends_line,
            frozenset(names(words[0][0], words[-1][1])) - set(TAGS),
            [next((n for n in names(*word) if n in TAGS), None) for word in words]
            if tagged
            else None,
            is_subject=words[0][0] < subject_end,
        )
        for sentence, words in zip(*split(text), strict=True)
    ]
