"""Each language's cue words, as patterns for folded text."""

import re
import unicodedata
from functools import cache

from triage.languages import ENGLISH, supported
from triage.languages.locales import language_data

_ACCENTS = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    """Lower case, without accents, and with plain apostrophes."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())).replace("’", "'")


@cache
def alternatives(name: str, language: str | None) -> str:
    """The cue in that language and in English, as one group. None: in every language."""
    codes = [code for code in supported() if language is None or code in (language, ENGLISH)]
    patterns = filter(None, (language_data(code)["cues"][name] for code in codes))
    return f"(?:{fold('|'.join(patterns)) or '(?!)'})"


@cache
def pattern(template: str, language: str | None) -> re.Pattern[str]:
    """A regular expression in which `<name>` stands for that cue."""
    return re.compile(
        re.sub(r"(?<!\?P)<([a-z_]+)>", lambda name: alternatives(name[1], language), template)
    )


def has_cue(name: str, folded: str, language: str | None) -> bool:
    return bool(pattern(rf"\b<{name}>\b", language).search(folded))
