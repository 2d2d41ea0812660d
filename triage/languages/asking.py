"""How a language joins two questions, and asks what suits whom, from its `asking.toml`."""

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
    suits: str  # the words that ask if something is safe or suitable
    beings: dict[str, str]  # for whom; every language has the same keys
    conditions: dict[str, str]


@cache
def asking(language: str) -> Asking | None:
    file = FOLDER / language / "asking.toml"
    return Asking(**tomllib.loads(file.read_text("utf-8"))) if file.is_file() else None
