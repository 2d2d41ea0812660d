"""The words by which a language states amounts, periods and deeds, from its `claims.toml`."""

import tomllib
from dataclasses import dataclass
from functools import cache

from triage.languages import ENGLISH, FOLDER


@dataclass(frozen=True)
class Claims:
    """All are lower-case regular expressions. English's file explains them."""

    language: str
    name: str
    greeting: str
    farewell: str
    wish: str
    courtesy: str
    denial: str
    condition: str
    done: str
    promise: str
    range: str
    working: str
    one: str
    numbers: dict[str, int]
    units: dict[str, str]
    deeds: dict[str, str]
    things: dict[str, str]


@cache
def claims(language: str) -> Claims | None:
    """None if drafts in this language can't be checked."""
    file = FOLDER / language / "claims.toml"
    return Claims(language, **tomllib.loads(file.read_text("utf-8"))) if file.is_file() else None


def english() -> Claims:
    found = claims(ENGLISH)
    assert found is not None
    return found
