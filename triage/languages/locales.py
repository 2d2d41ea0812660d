"""Wording, dates and amounts in one language. Babel is loaded only when it is needed."""

import tomllib
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any

from triage.domain.money import Money
from triage.languages import ENGLISH, FOLDER


@cache
def language_data(language: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / language / "language.toml").read_text(encoding="utf-8"))


def locale_of(language: str) -> str:
    return str(language_data(language)["locale"])


@cache
def translations(language: str) -> dict[str, str]:
    """By their English. English itself has none."""
    if language == ENGLISH:
        return {}
    from babel.messages.pofile import read_po

    with (FOLDER / language / "replies.po").open("rb") as file:
        return {str(message.id): str(message.string) for message in read_po(file) if message.id}


def translate(language: str, message: str, /, **values: object) -> str:
    text = translations(language).get(message) or message
    return text % values if values else text


def long_date(stamp: str, language: str) -> str:
    from babel.dates import format_date

    return format_date(date.fromisoformat(stamp[:10]), "long", locale_of(language))


def language_name(code: str, language: str) -> str:
    """What speakers of `language` call the language `code`."""
    from babel import Locale

    return str(Locale.parse(locale_of(language)).languages.get(code, code))


@dataclass(frozen=True)
class LocalMoney(Money):
    language: str = ENGLISH

    def __str__(self) -> str:
        if self.language == ENGLISH:  # scripts rely on "1200.50 USD"
            return super().__str__()
        from babel.numbers import format_currency

        locale = locale_of(self.language)
        return format_currency(self.major, self.currency, locale=locale, decimal_quantization=False)
