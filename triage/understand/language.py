"""Tells which language a text is in. It is asked only about text that may not be English."""

import unicodedata
from collections.abc import Iterable

from triage.languages import supported
from triage.languages.cues import fold, pattern
from triage.languages.guess import likeliest

SURE = 0.5
# Dialects such as Galician and Aragonese are left out: they draw short Spanish away from itself.
_CANDIDATES = (
    "en es de fr pt it nl ca da no sv fi et lv lt pl cs sk sl hr hu ro tr id tl vi sq is cy sw "
    "ru uk bg el ar fa he hi bn th zh ja ko"
)


def identify(text: str, known: Iterable[str]) -> tuple[str, float]:
    """The likeliest language and its probability."""
    return likeliest(text, [*_CANDIDATES.split(), *known])


def by_own_words(text: str) -> list[str]:
    """The languages that have the most of their everyday words in it, if any has one."""
    folded = fold(text)
    counts = {code: len(pattern(r"\b<own_words>\b", code).findall(folded)) for code in supported()}
    return [code for code, count in counts.items() if count == max(counts.values()) > 0]


def has_foreign_word(text: str) -> bool:
    """One of those, or a word that is no name and has a letter that no English loanword has."""
    return bool(pattern(r"\b<own_words>\b", None).search(fold(text))) or any(
        word.islower() and any(letter.isalpha() and letter > "ÿ" for letter in word)
        for word in unicodedata.normalize("NFKC", text).split()
        if word[0].isalpha() and len(word) > 2
    )


def is_other_script(text: str) -> bool:
    """Whether it has a word in another alphabet. A lone letter is a symbol, as in "5 μm"."""
    return (
        not text.isascii()
        and sum(
            unicodedata.category(letter) in ("Lu", "Ll", "Lo")
            and not unicodedata.name(letter, "").startswith(("LATIN", "MASCULINE", "FEMININE"))
            for letter in unicodedata.normalize("NFKC", text)
        )
        > 1
    )
