"""A shop's own procedures and lookups, as its settings define them."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

from triage.catalog.actions import ACTIONS
from triage.catalog.intents import BUILT_IN
from triage.domain.addresses import bare_address
from triage.errors import BadInput
from triage.languages import supported
from triage.text import one_line

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_FIELD = re.compile(r"""\bcustomer(?:\.(\w+)|\[["'](\w+)["']\])""")
_LONGEST = 200  # characters
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_WANTED = {
    "integer": "a whole number", "number": "a number", "boolean": "true or false",
    "date": "a date, as in 2027-01-31", "email": "an email address",
}  # fmt: skip


@dataclass(frozen=True)
class Argument:
    type: Literal["string", "integer", "number", "boolean", "date", "email", "order"] = "string"
    default: Any = None  # None: the procedure can't be approved until it has a value
    min: float | None = None
    max: float | None = None
    choices: tuple[str, ...] = ()
    pattern: str | None = None

    @property
    def is_number(self) -> bool:
        return self.type in ("integer", "number")

    def parse(self, given: object) -> Any:
        """The value, from itself or its text. A ValueError says what it should be."""
        text = one_line(str(given), _LONGEST).strip()
        try:
            value = self._typed(text)
        except (ValueError, KeyError, BadInput):
            raise ValueError(f"should be {_WANTED[self.type]}") from None
        if self.min is not None and value < self.min:
            raise ValueError(f"should be at least {self.min:g}")
        if self.max is not None and value > self.max:
            raise ValueError(f"should be at most {self.max:g}")
        if self.is_number and self.min is None and value < 0:
            raise ValueError("should not be negative")
        if self.choices:
            if fitting := [one for one in self.choices if one.casefold() == text.casefold()]:
                return fitting[0]
            raise ValueError(f"should be one of: {', '.join(self.choices)}")
        if not text or (self.pattern and not re.fullmatch(self.pattern, text)):
            raise ValueError(f"should match {self.pattern}" if text else "should not be empty")
        return value

    def _typed(self, text: str) -> Any:
        if self.type == "integer":
            return int(text)
        if self.type == "number":
            if not math.isfinite(number := float(text)):
                raise ValueError(text)
            return int(number) if number.is_integer() else number
        if self.type == "boolean":
            return _TRUTH[text.lower()]
        if self.type == "date":
            return date.fromisoformat(text).isoformat()
        return bare_address(text) if self.type == "email" else text


@dataclass(frozen=True)
class Lookup:
    examples: tuple[str, ...]
    reply: str
    replies: dict[str, str] = field(default_factory=dict)  # by language, in place of `reply`

    def fields(self, language: str) -> list[str]:
        """Those of the customer's record that the reply tells."""
        found = _FIELD.findall(self.replies.get(language, self.reply))
        return list(dict.fromkeys(map("".join, found)))


@dataclass(frozen=True)
class Procedure:
    examples: tuple[str, ...]
    args: dict[str, Argument] = field(default_factory=dict)
    reply: str | None = None
    replies: dict[str, str] = field(default_factory=dict)

    def checked(self, given: Mapping[str, object]) -> dict[str, Any]:
        """Every argument, typed and with defaults filled in. Raises BadInput."""
        if unknown := set(given) - set(self.args):
            known = ", ".join(self.args) or "none"
            raise BadInput(f"{one_line(min(unknown), 40)} is not an argument. It has: {known}.")
        values = {}
        for name, argument in self.args.items():
            value = given.get(name, argument.default)
            if value is None:
                raise BadInput(f"{name} has no value. Give it with --arg {name}=VALUE.")
            try:
                values[name] = argument.parse(value)
            except ValueError as error:
                raise BadInput(f"{name} {error}.") from None
        return values


def check_own(procedures: Mapping[str, Procedure], lookups: Mapping[str, Lookup]) -> None:
    """Raises BadInput that names the place of the first mistake."""
    sections: dict[str, Mapping[str, Procedure | Lookup]]
    sections = {"procedures": procedures, "lookups": lookups}
    for section, entries in sections.items():
        for name, entry in entries.items():
            place = f"{section}.{name}"
            if not _NAME.fullmatch(name):
                raise BadInput(f"{place}: a name has only letters, digits and _. Rename it.")
            if name in (*BUILT_IN, *ACTIONS, "spam", "other"):
                raise BadInput(f"{place}: {name} is built in. Give it another name.")
            if name in procedures and name in lookups:
                raise BadInput(f"{place}: a lookup has the same name. Rename one of them.")
            if not entry.examples or not all(map(str.strip, entry.examples)):
                raise BadInput(f"{place}.examples should list a few sentences, none of them empty.")
            if unknown := set(entry.replies) - set(supported()):
                languages = ", ".join(supported())
                raise BadInput(f"{place}.replies.{min(unknown)} is no language. Use: {languages}.")
    for name, procedure in procedures.items():
        for key, argument in procedure.args.items():
            _check_argument(f"procedures.{name}.args.{key}", argument)


def _check_argument(place: str, argument: Argument) -> None:
    bounds = [bound for bound in (argument.min, argument.max) if bound is not None]
    if bounds and not argument.is_number:
        raise BadInput(f'{place} has min or max, so its type should be "integer" or "number".')
    if bounds != sorted(bounds):
        raise BadInput(f"{place}.min is more than its max.")
    if (argument.choices or argument.pattern) and argument.type != "string":
        raise BadInput(f'{place} has choices or a pattern, so its type should be "string".')
    try:
        re.compile(argument.pattern or "")
    except re.error as error:
        raise BadInput(f"{place}.pattern is not a regular expression: {error}.") from None
    try:
        if argument.default is not None:
            argument.parse(argument.default)
    except ValueError as error:
        raise BadInput(f"{place}.default {error}.") from None
