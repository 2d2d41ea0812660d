"""A net under the networks, for words that must never pass however calm their sentence is."""

import re
from functools import cache
from importlib.resources import files


def sure_signs(sentence: str, language: str) -> set[str]:
    """The labels that a sentence has, whatever a network makes of it."""
    plain = " ".join(sentence.replace("’", "'").split())
    signs = [*_signs("en"), *(_signs(language) if language != "en" else ())]
    return {label for label, pattern in signs if pattern.search(plain)}


@cache
def _signs(language: str) -> list[tuple[str, re.Pattern[str]]]:
    file = files("triage.languages") / language / "signs.txt"
    lines = file.read_text(encoding="utf-8").splitlines() if file.is_file() else []
    pairs = (line.split(maxsplit=1) for line in lines if line and not line.startswith("#"))
    return [(label, re.compile(rf"(?<![a-z])(?:{words})", re.I)) for label, words in pairs]
