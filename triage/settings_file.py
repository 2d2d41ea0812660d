"""Finds the home, and reads and checks its triage.toml."""

import os
import tomllib
from collections.abc import Iterable
from dataclasses import MISSING, fields, is_dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args

from triage.addresses import bare_address, check_url
from triage.errors import BadInput
from triage.intents import RISKY, ROUTINE
from triage.money import Money, decimals
from triage.settings import Settings

FILE_NAME = "triage.toml"
_LARGEST = {"port": 65535, "min_confidence": 1, "max_risk": 1, "min_score": 1}
_ADDRESSES = {"address", "email", "own_addresses", "contact_forms"}
_SECRETS = {"password", "secret", "api_key", "token", "webhook"}


def find_home(given: Path | None) -> Path:
    named = given or os.environ.get("TRIAGE_HOME")
    if named:
        return Path(named).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("triage", appauthor=False)


def load_settings(home: Path) -> Settings:
    path = home / FILE_NAME
    try:
        settings: Settings = _section(Settings, _read(path), "", home)
        settings = replace(
            settings, database=os.environ.get("TRIAGE_DATABASE") or settings.database
        )
        _check_together(settings)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    return settings


def suggestion(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    choices = list(known)
    close = get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(choices)}."


def _read(path: Path) -> dict[str, Any]:
    try:
        raw = path.read_bytes()
        encoding = "utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        return tomllib.loads(raw.decode(encoding))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise BadInput(f"it can't be read: {error.strerror}.") from None
    except UnicodeError:
        raise BadInput("it is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"it is not valid TOML: {error}.") from None


def _table_class(annotation: Any) -> Any:
    return next((kind for kind in (annotation, *get_args(annotation)) if is_dataclass(kind)), None)


def _section(kind: Any, given: dict[str, Any], prefix: str, home: Path) -> Any:
    known = {field.name: field for field in fields(kind)}
    values = {}
    for key, value in given.items():
        if key not in known:
            raise BadInput(f"{prefix}{key} is not a setting. {_hint(key, known)}")
        table = _table_class(known[key].type)
        if table is None:
            values[key] = _value(known[key].type, key, value, prefix + key, home)
        elif isinstance(value, dict):
            values[key] = _section(table, value, f"{key}.", home)
        else:
            raise BadInput(f"{key} is a section. Write [{key}] on a line above its settings.")
    for key, field in known.items():
        if key not in values and field.default is MISSING and field.default_factory is MISSING:
            raise BadInput(f"{prefix}{key} is missing. Set it, or remove the section.")
    return kind(**values)


def _hint(key: str, known: Iterable[str]) -> str:
    variable = next((name for name in known if name.endswith("_env")), None)
    if variable and key in _SECRETS:
        return f"Secrets are not kept here: use {variable} or {variable.removesuffix('env')}file."
    homes = [
        f"under [{section.name}]"
        for section in fields(Settings)
        if (table := _table_class(section.type)) and key in {field.name for field in fields(table)}
    ]
    if key in {field.name for field in fields(Settings)}:
        homes.append("at the top, above every section")
    hint = suggestion(key, known)
    if homes and not hint.startswith("Did"):
        return f"It belongs {' or '.join(homes)}."
    return hint


def _value(annotation: Any, key: str, given: Any, name: str, home: Path) -> Any:
    from pydantic import TypeAdapter, ValidationError

    try:
        value = TypeAdapter(annotation).validate_python(given)
    except ValidationError as error:
        problem = error.errors()[0]["msg"].replace("Input ", "")
        raise BadInput(f"{name} {problem.replace('valid tuple', 'list in [ ]')}.") from None
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        largest = _LARGEST.get(key, 10**12 if isinstance(value, Decimal) else 100_000)
        if isinstance(given, bool) or not 0 <= value <= largest:
            raise BadInput(f"{name} should be a number from 0 to {largest}.")
    if isinstance(value, tuple):
        return tuple(_text(key, item, name, home) for item in value)
    return _text(key, value, name, home) if isinstance(value, str) else value


def _text(key: str, value: str, name: str, home: Path) -> str:
    try:
        if key in _ADDRESSES:
            return bare_address(value)
        if key == "currency":
            decimals(value.upper())
            return value.upper()
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None
    # Paths start at the home, since the working directory differs under cron.
    is_path = key.endswith("_file") or key == "folders"
    in_home = name in ("classifier.model", "accounts.url") and os.path.exists(home / value)  # noqa: PTH110
    return str(home / Path(value).expanduser()) if is_path or in_home else value


def _check_together(settings: Settings) -> None:
    if settings.database and not is_postgres_url(settings.database):
        raise BadInput("database (or TRIAGE_DATABASE) should start with postgresql://.")
    for intent in settings.classifier.routine_intents:
        if intent in RISKY:
            raise BadInput(f"classifier.routine_intents can't list {intent}: it always waits.")
    holdable = (*ROUTINE, *settings.classifier.routine_intents)
    for intent in settings.policy.hold_intents:
        if intent not in holdable + RISKY:
            hint = suggestion(intent, holdable)
            raise BadInput(f"policy.hold_intents: {intent} is not a routine intent. {hint}")
    if settings.policy.daily_refund_cap is not None:
        Money.of(settings.policy.daily_refund_cap, settings.shop.currency)
    for currency, cap in settings.policy.daily_refund_caps.items():
        Money.of(cap, currency)
    if settings.actions and (settings.actions.kind == "http" or settings.actions.url):
        check_url("actions.url", settings.actions.url)
    if settings.llm:
        check_url("llm.url", settings.llm.url)
    if settings.smtp and settings.shop.address == Settings().shop.address:
        raise BadInput("[smtp] needs shop.address, the address that replies come from.")
    if settings.reminders and settings.reminders.email and not settings.smtp:
        raise BadInput("reminders.email needs an [smtp] section to send the digest through.")


def is_postgres_url(text: str) -> bool:
    return text.startswith(("postgresql://", "postgres://"))
