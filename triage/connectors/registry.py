"""Finds connectors by their section of triage.toml, and connects each when it is first needed."""

import pkgutil
from collections.abc import Sequence
from typing import Any, cast

from triage.connectors.base import (
    Accounts,
    Connector,
    Context,
    Inbox,
    Lookups,
    Provider,
    Role,
    Sender,
)
from triage.connectors.guards import Guarded
from triage.domain.plans import Step
from triage.errors import BadInput, ServiceDown
from triage.models import Customer, Order

ENTRY_POINTS = "triage.connectors"  # another package adds `section = "module:Section"` there

# In order of precedence, where several can carry out a step or know an order.
BUILT_IN = {
    "imap": "triage.connectors.mail:Imap",
    "smtp": "triage.connectors.mail:Smtp",
    "shopify": "triage.connectors.shopify:Shopify",
    "woocommerce": "triage.connectors.woocommerce:WooCommerce",
    "zendesk": "triage.connectors.zendesk:Zendesk",
    "stripe": "triage.connectors.stripe:Stripe",
    "accounts": "triage.connectors.accounts:AccountSource",
    "mcp": "triage.connectors.mcp:Servers",
    "actions": "triage.connectors.actions:Actions",  # last: the shop's own endpoint takes the rest
}


def section_types(names: Sequence[str] | None = None) -> dict[str, Any]:
    """The settings class of each of these sections that a connector owns; by default, of all."""
    paths = BUILT_IN
    if names is None or set(names) - set(BUILT_IN):  # the search is slow, and seldom needed
        from importlib.metadata import entry_points

        found = entry_points(group=ENTRY_POINTS)
        paths = {one.name: one.value for one in found if one.name not in BUILT_IN} | BUILT_IN
    return {name: _load(name, paths[name]) for name in paths if names is None or name in names}


def _load(name: str, path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError) as error:
        raise BadInput(f"The connector for [{name}] can't be loaded: {error}.") from None


class Connectors:
    """The connectors that a home's settings turn on. Together they are its source of accounts."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._sections = context.settings.connectors
        self._connected: dict[str, Connector] = {}
        self._guarded: dict[str, Accounts] = {}

    def sections(self, role: Role) -> list[str]:
        return [name for name, section in self._sections.items() if role in section.roles()]

    def get(self, section: str) -> Connector:
        if section not in self._connected:
            self._connected[section] = self._sections[section].connect(self._context)
        return self._connected[section]

    def _by_stored_name(self, role: Role) -> dict[str, str]:
        return {self._sections[name].stored_name(name): name for name in self.sections(role)}

    def _accounts(self) -> list[Accounts]:
        return [self._guard(name) for name in self.sections("accounts")]

    def _guard(self, section: str) -> Accounts:
        if section not in self._guarded:
            self._guarded[section] = Guarded(cast(Accounts, self.get(section)))
        return self._guarded[section]

    def blind_spot(self) -> str | None:
        return next(filter(None, (source.blind_spot() for source in self._accounts())), None)

    def orders(self, email: str) -> Sequence[Order]:
        found: dict[str, Order] = {}
        for source in self._accounts():
            for order in source.orders(email):
                found.setdefault(order.id, order)
        return list(found.values())

    def customer(self, email: str) -> Customer | None:
        return next(filter(None, (source.customer(email) for source in self._accounts())), None)

    def source_of(self, lookup: str) -> Lookups | None:
        sources = (cast(Lookups, self.get(name)) for name in self.sections("lookups"))
        return next((source for source in sources if source.answers(lookup)), None)

    def providers(self) -> dict[str, Provider]:
        named = self._by_stored_name("provider")
        return {name: cast(Provider, self.get(section)) for name, section in named.items()}

    def provider_for(self, step: Step, after: str | None = None) -> str | None:
        able = [name for name, one in self.providers().items() if name == after or one.can(step)]
        return next(iter(able[able.index(after) + 1 :] if after else able), None)

    def provider(self, name: str | None) -> Provider:
        if section := self._by_stored_name("provider").get(name or ""):
            return cast(Provider, self.get(section))
        setting = f'kind = "{name}" under [actions]' if name in ("http", "stripe") else f"[{name}]"
        raise ServiceDown(
            f"Actions approved for the {name} provider are pending. Set {setting} again until "
            "they have finished."
        )

    def inbox(self, section: str) -> Inbox:
        return cast(Inbox, self.get(section))

    def sender(self, channel: str) -> Sender:
        if section := self._by_stored_name("sender").get(channel):
            return cast(Sender, self.get(section))
        raise ServiceDown(
            f"Replies are waiting to be sent, and triage.toml has no [{channel}] section any more."
        )

    def close(self) -> None:
        for connector in self._connected.values():
            connector.close()
