"""Mends slips of the keyboard, toward the words that the articles use."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from triage.knowledge.words import COMMON, FILLER, term

_WORD = re.compile(r"(?<![\w'’@./])[A-Za-z]{3,30}(?![\w'’@])")


class Speller:
    def __init__(self, words: Iterable[str], is_word: Callable[[str], bool] | None = None) -> None:
        self._is_word = is_word
        self._known = {*words, *COMMON, *(f"{word}s" for word in COMMON), *FILLER}
        self._choices = sorted(self._known)
        self._mend = lru_cache(maxsize=10_000)(self._nearest)

    def correct(self, text: str) -> str:
        return _WORD.sub(lambda found: self._mend(found[0]), text)

    def _nearest(self, typed: str) -> str:
        word = typed.lower()
        if word in self._known or (self._is_word and self._is_word(word)):
            return typed
        edits = 2 if len(word) >= 8 else 1
        near = extract(word, self._choices, scorer=OSA.distance, score_cutoff=edits, limit=10)
        if any(term(choice) == term(word) for choice, _, _ in near):
            return typed  # another form of a known word
        for choice, distance, _ in near:
            if distance == 1 and _is_slip(word, choice):
                return choice
        for cut in range(2, len(word) - 1):
            left, right = word[:cut], word[cut:]
            if {left, right} <= self._known and max(cut, len(right)) >= 4:
                return f"{left} {right}"
        return next((c for c, distance, _ in near if distance == 2 and c[:2] == word[:2]), typed)


def _is_slip(word: str, choice: str) -> bool:
    """A short word that differs by a letter is likely another word, however rare."""
    if sorted(word) == sorted(choice):
        return True
    return word[0] == choice[0] and (len(word) >= 6 or (len(word) >= 4 and len(choice) > len(word)))
