"""How a language joins two questions in one sentence, from its `asking.toml`."""

import tomllib
from dataclasses import dataclass
from functools import cache

from triage.languages import FOLDER


@dataclass(frozen=True)
class Asking:
    """Regular expressions."""

    joint: str
    opens: str  # the words that start a question
    bare: str  # a whole question for a price or a time that doesn't say of what


@cache
def asking(language: str) -> Asking | None:
    file = FOLDER / language / "asking.toml"
    return Asking(**tomllib.loads(file.read_text("utf-8"))) if file.is_file() else None
