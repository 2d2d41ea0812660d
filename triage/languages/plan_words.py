"""The cue words that plans are built with, from each language's `plans.toml`."""

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

from triage.languages import ENGLISH, FOLDER, supported

_NEVER = "(?!)"


@lru_cache(4096)
def _plain(character: str) -> str:
    return unicodedata.normalize("NFD", character.lower())[0]


def fold(text: str) -> str:
    """Lower case without accents, and of the same length, so that offsets hold."""
    return text.lower() if text.isascii() else "".join(map(_plain, text))


def _pattern(phrases: Sequence[str]) -> re.Pattern[str]:
    choices = (
        re.escape(phrase).replace(r"\*", r"\w{0,20}").replace(r"\ ", r"\W{1,3}")
        for phrase in sorted(phrases, key=len, reverse=True)
    )
    return re.compile(rf"\b(?:{'|'.join(choices).replace('ss', '(?:ss|ß)') or _NEVER})\b")


class PlanWords:
    """Its patterns match folded text."""

    def __init__(self, language: str) -> None:
        data = tomllib.loads((FOLDER / language / "plans.toml").read_text(encoding="utf-8"))
        self.language = language
        self.countries: list[str] = data["countries"]
        self.bought: str = data["bought"]
        self._cues: dict[str, list[str]] = data["cues"]
        self._compiled: dict[str, re.Pattern[str]] = {}
        self._options = {name: _pattern(words) for name, words in data["options"].items()}

    def __getitem__(self, cue: str) -> re.Pattern[str]:
        if cue not in self._compiled:
            self._compiled[cue] = _pattern(self._cues[cue])
        return self._compiled[cue]

    def is_a(self, cue: str, word: str) -> bool:
        return bool(self[cue].fullmatch(word))

    def is_number(self, word: str) -> bool:
        return self.in_digits(word).isdecimal()

    def options(self, text: str) -> set[str]:
        """The colours and sizes in the text, by their English names."""
        return {name for name, pattern in self._options.items() if pattern.search(text)}

    def in_digits(self, text: str) -> str:
        """With "twenty-five" as 25."""
        from text_to_num import alpha2digit

        try:
            return str(alpha2digit(text, self.language, 0))
        except ValueError:  # a language that the library lacks
            return text


@cache
def plan_words(language: str | None) -> PlanWords:
    return PlanWords(language if language and language in supported() else ENGLISH)
