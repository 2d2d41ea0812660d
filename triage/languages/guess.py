"""Tells which language a text is in."""

from collections.abc import Iterable
from functools import cache
from threading import Lock
from typing import Any

from triage.languages import supported

_ENOUGH = 2000  # characters
_LOADING = Lock()  # or each of a batch's threads would spend a second loading the model


def likeliest(text: str, among: Iterable[str] = ()) -> tuple[str, float]:
    """The language, and its probability. By default, one of those that are supported."""
    with _LOADING:
        identifier = _identifier(frozenset(among) or frozenset(supported()))
    language, probability = identifier.classify(text[:_ENOUGH].lower())
    return str(language), float(probability)


@cache
def _identifier(among: frozenset[str]) -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(sorted(among))
    return identifier
