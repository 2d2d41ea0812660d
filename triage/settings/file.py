"""Finds the home, and reads and checks its triage.toml."""

import os
import tomllib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, get_args, get_origin

from triage.catalog.intents import RISKY, ROUTINE
from triage.domain.addresses import check_url
from triage.domain.money import Money
from triage.errors import BadInput
from triage.settings import Policy, Settings
from triage.settings.procedures import check_own

FILE_NAME = "triage.toml"
_SECRETS = {"password", "secret", "api_key", "token", "webhook"}
_EXTRA = ("unexpected_keyword_argument", "extra_forbidden")
_OWN: dict[str, Any] = {f.name: f.type for f in fields(Settings) if f.name != "connectors"}

# Gives the classes of those of the named sections that connectors own; for None, of all.
SectionTypes = Callable[[Sequence[str] | None], dict[str, Any]]


def find_home(given: Path | None) -> Path:
    named = given or os.environ.get("TRIAGE_HOME")
    if named:
        return Path(named).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("triage", appauthor=False)


def load_settings(home: Path, section_types: SectionTypes) -> Settings:
    path = home / FILE_NAME
    try:
        return settings_from(read_text(path), home, section_types)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def settings_from(text: str, home: Path, section_types: SectionTypes) -> Settings:
    try:
        settings = _validate(tomllib.loads(text), home, section_types)
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"it is not valid TOML: {error}.") from None
    settings = replace(settings, database=os.environ.get("TRIAGE_DATABASE") or settings.database)
    _check_together(settings)
    return settings


def suggestion(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    choices = list(known)
    close = get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(choices)}."


def read_text(path: Path) -> str:
    try:
        raw = path.read_bytes()
        encoding = "utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        return raw.decode(encoding)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise BadInput(f"it can't be read: {error.strerror}.") from None
    except UnicodeError:
        raise BadInput("it is not UTF-8 text. Save it as UTF-8.") from None


def _validate(given: dict[str, Any], home: Path, section_types: SectionTypes) -> Settings:
    connectors = section_types([name for name in given if name not in _OWN])
    types = _OWN | connectors
    values = {}
    for name, value in given.items():
        if name not in types:
            raise BadInput(_unknown([name], _OWN | section_types(None)))
        if value == {} and name in _OWN and is_dataclass(types[name]):
            continue  # as `init` writes them: all defaults, so no validator need be built
        from pydantic import TypeAdapter, ValidationError

        try:
            adapter = TypeAdapter(types[name])
            values[name] = adapter.validate_python(value, extra="forbid", context={"home": home})
        except ValidationError as error:
            # A misspelt key is also a missing one, and the spelling is the better thing to name.
            first = min(error.errors(), key=lambda problem: problem["type"] not in _EXTRA)
            place = [name, *(str(key) for key in first["loc"])]
            if first["type"] in _EXTRA:
                raise BadInput(_unknown(place, _OWN | section_types(None))) from None
            raise BadInput(_invalid(".".join(place), first["type"], first["msg"])) from None
    sections: dict[str, Any] = {}
    for name in connectors:
        found = values.pop(name)  # one section, or several as in [mcp.billing]
        named = found if isinstance(found, dict) else {"": found}
        sections |= {f"{name}.{own}".rstrip("."): section for own, section in named.items()}
    # In these shops a cancellation that left the customer's money there would be a surprise.
    if {"shopify", "woocommerce"} & set(given) and "refund_on_cancel" not in given.get(
        "policy", {}
    ):
        values["policy"] = replace(values.get("policy", Policy()), refund_on_cancel=True)
    return Settings(**values, connectors=sections)


def _invalid(name: str, kind: str, message: str) -> str:
    if kind == "missing":
        return f"{name} is missing. Set it, or remove the section."
    if kind == "dataclass_type" and name.startswith("mcp."):
        return f"{name} should be a table: [mcp.NAME] for a server, {{ tool = … }} for a tool."
    if kind in ("dataclass_type", "model_type"):
        return f"{name} is a section. Write [{name}] on a line above its settings."
    problem = message.removeprefix("Input ").removeprefix("Value error, ").rstrip(".")
    return f"{name} {problem.replace('valid tuple', 'list in [ ]')}."


def _unknown(place: list[str], types: dict[str, Any]) -> str:
    key = place[-1]
    known = _keys(types[place[0]], place[1:-1]) if len(place) > 1 else list(types)
    hint = suggestion(key, known)
    belongs = [f"under [{name}]" for name, kind in types.items() if key in _keys(kind)]
    belongs += ["at the top, above every section"] if key in types else []
    variable = next((name for name in known if name.endswith("_env")), None)
    if variable and key in _SECRETS:
        hint = f"Secrets are not kept here: use {variable} or {variable.removesuffix('env')}file."
    elif belongs and not hint.startswith("Did"):
        hint = f"It belongs {' or '.join(belongs)}."
    return f"{'.'.join(place)} is not a setting. {hint}"


def _keys(annotation: Any, within: Sequence[str] = ()) -> list[str]:
    """The settings of a section, or of the table at that place within it."""
    if within and get_origin(annotation) is dict:
        return _keys(get_args(annotation)[1], within[1:])
    for kind in (annotation, *get_args(annotation)):
        if is_dataclass(kind):
            inner = {field.name: field.type for field in fields(kind)}
            return _keys(inner.get(within[0]), within[1:]) if within else list(inner)
    return list(getattr(annotation, "model_fields", ()))


def _check_together(settings: Settings) -> None:
    if settings.database and not is_postgres_url(settings.database):
        raise BadInput("database (or TRIAGE_DATABASE) should start with postgresql://.")
    for intent in settings.classifier.routine_intents:
        if intent in RISKY:
            raise BadInput(f"classifier.routine_intents can't list {intent}: it always waits.")
    check_own(settings.procedures, settings.lookups)
    holdable = (*ROUTINE, *settings.classifier.routine_intents, *settings.lookups)
    for intent in settings.policy.hold_intents:
        if intent not in (*holdable, *RISKY, *settings.procedures):
            hint = suggestion(intent, holdable)
            raise BadInput(f"policy.hold_intents: {intent} is not a routine intent. {hint}")
    if settings.policy.daily_refund_cap is not None:
        Money.of(settings.policy.daily_refund_cap, settings.shop.currency)
    for currency, cap in settings.policy.daily_refund_caps.items():
        Money.of(cap, currency)
    for section in settings.connectors.values():
        section.check_against(settings)
    if settings.llm:
        check_url("llm.url", settings.llm.url)
    if settings.reminders and settings.reminders.email and "smtp" not in settings.connectors:
        raise BadInput("reminders.email needs an [smtp] section to send the digest through.")


def is_postgres_url(text: str) -> bool:
    return text.startswith(("postgresql://", "postgres://"))
