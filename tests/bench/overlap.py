"""Finds training mail that comes close to a row of an evaluation set."""

import csv
import re
from pathlib import Path

from rapidfuzz import fuzz, process

RUN = 7  # words in a row
LIKENESS = 85  # of 100, by edit distance
_SHORTEST = 4  # words; anything shorter, such as "refund please", is just the language
SETS = ("gate.csv", "hard.csv", "inboxes/*/mails.csv")


def words(text):
    return re.sub(r"\d+", "0", " ".join(re.findall(r"\w+", text.lower().replace("'", "")))).split()


def runs(text):
    found = words(text)
    return {tuple(found[start : start + RUN]) for start in range(len(found) - RUN + 1)}


def rows(data: Path, pattern: str) -> list[str]:
    texts = []
    for file in sorted(data.glob(pattern)):
        with file.open(encoding="utf-8", newline="") as lines:
            texts += [row["text"] for row in csv.DictReader(lines)]
    return texts


def near_copies(texts, mails):
    """Pairs of indexes, where the mail or a sentence of it is nearly the text."""
    pieces = [
        (index, " ".join(words(piece)))
        for index, mail in enumerate(mails)
        for piece in {mail.text, *(" ".join(sentence.words) for sentence in mail.sentences)}
    ]
    plain = [" ".join(found) if len(found := words(text)) >= _SHORTEST else "\0" for text in texts]
    scores = process.cdist(
        plain, [piece for _, piece in pieces], scorer=fuzz.ratio, score_cutoff=LIKENESS
    )
    return {(int(row), pieces[column][0]) for row, column in zip(*scores.nonzero(), strict=True)}


def shared_runs(texts, mails):
    """Pairs of a text's and a mail's index, where the two share a run of words."""
    holders = {}
    for index, mail in enumerate(mails):
        for run in runs(mail.text):
            holders.setdefault(run, []).append(index)
    return {
        (row, index)
        for row, text in enumerate(texts)
        for run in runs(text)
        for index in holders.get(run, ())
    }
