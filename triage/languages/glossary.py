"""Words for everyday goods, from each language's `goods.toml`."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache

from triage.languages import FOLDER
from triage.languages.sentences import Span

_MOST_WORDS, _SHORTEST_PART = 3, 4


class Glossary:
    def __init__(self, language: str) -> None:
        data = tomllib.loads((FOLDER / language / "goods.toml").read_text(encoding="utf-8"))
        self._has_compounds: bool = data["has_compounds"]
        self._kinds: dict[str, set[str]] = {}
        for kind, names in data["kinds"].items():
            for name in names:
                for old, _, new in (rule.rpartition(">") for rule in ["", *data["plurals"]]):
                    if name.endswith(old):
                        self._kinds.setdefault(name.removesuffix(old) + new, set()).add(kind)

    def find(self, folded: str) -> Iterator[tuple[Span, set[str]]]:
        """Each name of goods in the text, the longest that fits, and its kinds."""
        words, end = list(re.finditer(r"[^\W\d_]+", folded)), 0
        for at, first in enumerate(words):
            for last in reversed(words[at : at + _MOST_WORDS] if first.start() >= end else []):
                if kinds := self._look_up(folded[first.start() : last.end()]):
                    end = last.end()
                    yield (first.start(), end), kinds
                    break

    def _look_up(self, name: str) -> set[str] | None:
        name = re.sub(r"[\s'’-]", " ", name).replace("ß", "ss")
        is_compound = self._has_compounds and name.isalpha()
        starts = range(3, len(name) - _SHORTEST_PART + 1) if is_compound else ()
        return next(
            (self._kinds[name[at:]] for at in (0, *starts) if name[at:] in self._kinds), None
        )


@cache
def glossary(language: str) -> Glossary:
    return Glossary(language)
