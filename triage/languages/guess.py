"""Which supported language the shop's own text is in. A customer's is the reader's to tell."""

from functools import cache
from typing import Any

from triage.languages import supported

_ENOUGH = 2000  # characters


def likeliest(text: str) -> tuple[str, float]:
    """The language, and its probability."""
    language, probability = _identifier().classify(text[:_ENOUGH].lower())
    return str(language), float(probability)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(supported()))
    return identifier
