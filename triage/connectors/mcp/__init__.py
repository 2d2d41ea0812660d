"""[mcp.NAME]: a server whose tools give accounts, answer lookups and carry out procedures."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from triage.connectors import extras
from triage.connectors.base import Connector, Context, Role, Section
from triage.domain.addresses import check_url
from triage.errors import BadInput
from triage.settings import Settings
from triage.settings.fields import HomePath, Number, WebSecurity
from triage.settings.file import suggestion

EMAIL = "{email}"
TICKET = "{ticket}"
_PLACEHOLDER = re.compile(r"\{\s*[\w.-]+\s*\}")


@dataclass(frozen=True)
class Reading:
    """A tool that is called with no approval."""

    tool: str
    args: dict[str, Any] = field(default_factory=lambda: {"email": EMAIL})
    path: str = ""  # to the records within its result, with dots
    fields: dict[str, str] = field(default_factory=dict)  # our name, and its path within a record
    exact: bool = False  # it gives only that address's records, so they need not name it


@dataclass(frozen=True)
class Doing:
    """A tool that carries out an approved step."""

    tool: str
    args: dict[str, Any]
    key: str | None = None  # the argument that takes the action's key, and makes a repeat safe


@dataclass(frozen=True)
class Server(Section):
    command: tuple[str, ...] = field(default=(), repr=False)  # started in the home
    env: tuple[str, ...] = ()  # the variables that the command is given
    url: str | None = field(default=None, repr=False)
    # No default, or one server would be sent another's token.
    secret_env: str | None = None
    secret_file: HomePath | None = None
    security: WebSecurity = "tls"
    ca_file: HomePath | None = None
    timeout: Number = 20
    orders: Reading | None = None
    customer: Reading | None = None
    lookups: dict[str, Reading] = field(default_factory=dict)
    procedures: dict[str, Doing] = field(default_factory=dict)

    def roles(self) -> Sequence[Role]:
        played: dict[Role, object] = {
            "accounts": self.orders or self.customer,
            "lookups": self.lookups,
            "provider": self.procedures,
        }
        return [role for role, tools in played.items() if tools]

    def connect(self, context: Context) -> Connector:
        extras.require("mcp", "mcp", "An MCP server")
        from triage.connectors.mcp.tools import Tools

        return Tools(self, context)

    def readings(self) -> dict[str, Reading]:
        """By their place in the section."""
        found = {"orders": self.orders, "customer": self.customer}
        found |= {f"lookups.{name}": reading for name, reading in self.lookups.items()}
        return {place: reading for place, reading in found.items() if reading}

    def check_against(self, settings: Settings) -> None:
        section = self.name_in(settings)
        if bool(self.command) == bool(self.url):
            raise BadInput(f"[{section}] needs either command or url.")
        if self.url:
            check_url(f"{section}.url", self.url)
        elif self.secret_file and not self.secret_env:
            raise BadInput(f"{section}.secret_file needs secret_env: the command gets it there.")
        for kind in ("lookups", "procedures"):
            for name in getattr(self, kind):
                if name not in (known := getattr(settings, kind)):
                    hint = suggestion(name, known) if known else "Add it."
                    raise BadInput(f"{section}.{kind}.{name}: there is no [{kind}.{name}]. {hint}")
        for place, reading in self.readings().items():
            _check_args(f"{section}.{place}.args", reading.args, [EMAIL], [EMAIL])
        for name, doing in self.procedures.items():
            own = [f"{{args.{one}}}" for one in settings.procedures[name].args]
            place = f"{section}.procedures.{name}.args"
            # An approved detail that the tool never heard of would make the reply untrue.
            _check_args(place, doing.args, [EMAIL, TICKET, *own], own)

    def name_in(self, settings: Settings) -> str:
        return next(name for name, section in settings.connectors.items() if section is self)


Servers = dict[str, Server]


def filled(template: Any, values: Mapping[str, Any]) -> Any:
    """A placeholder is a whole value, so it keeps its type and never becomes part of a query."""
    if isinstance(template, dict):
        return {name: filled(inner, values) for name, inner in template.items()}
    if isinstance(template, list):
        return [filled(inner, values) for inner in template]
    return values.get(template, template) if isinstance(template, str) else template


def texts_in(template: Any) -> Iterator[str]:
    if isinstance(template, dict | list):
        for inner in template.values() if isinstance(template, dict) else template:
            yield from texts_in(inner)
    elif isinstance(template, str):
        yield template


def _check_args(place: str, args: dict[str, Any], known: list[str], needed: list[str]) -> None:
    texts = list(texts_in(args))
    for text in texts:
        if text not in known and _PLACEHOLDER.search(text):
            raise BadInput(
                f'{place} has "{text}". A placeholder is a whole value, one of: {", ".join(known)}.'
            )
    if missing := [one for one in needed if one not in texts]:
        raise BadInput(f'{place} must pass "{missing[0]}" to the tool.')
