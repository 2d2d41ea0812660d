"""A Shopify shop, as the source of orders and the provider of what can be done to them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from triage.connectors.base import Accounts, Provider, Refund
from triage.connectors.shop import only_reading, understood
from triage.connectors.shopify.change import Change
from triage.connectors.shopify.client import SERVICE, VERSION, Client, Denied, Json
from triage.connectors.shopify.orders import orders_of
from triage.connectors.shopify.refunds import MakeRefund, refunds_since
from triage.connectors.shopify.returns import OpenReturn
from triage.connectors.shopify.unshipped import Cancel, Redirect
from triage.domain.plans import Step
from triage.errors import ServiceDown, ServiceError
from triage.models import Action, Order, Outcome

_CHANGES: dict[str, type[Change]] = {
    "refund": MakeRefund,
    "cancel_order": Cancel,
    "change_address": Redirect,
    "return": OpenReturn,
    "exchange": OpenReturn,
}
_SCOPES = "query Scopes { currentAppInstallation { accessScopes { handle } } }"
_PERSONAL = "query Personal { orders(first: 1) { nodes { email shippingAddress { name zip } } } }"
_WITHOUT = {
    "read_all_orders": "orders older than 60 days can't be seen",
    "write_returns": "returns and exchanges are left to a person",
    "read_products": "exchanges are left to a person",
}


class ShopifyShop(Accounts, Provider):
    def __init__(self, client: Client) -> None:
        self._client = client

    def orders(self, email: str) -> Sequence[Order]:
        with understood(SERVICE):
            return orders_of(self._client, email)

    def blind_spot(self) -> str | None:
        if "read_all_orders" in self._scopes:
            return None
        return "Without the scope read_all_orders, Shopify shows only the last 60 days."

    def refunds(self, since: str) -> Sequence[Refund]:
        with understood(SERVICE):
            return list(refunds_since(self._client, since))

    def can(self, step: Step) -> bool:
        return step["action"] in _CHANGES

    def run(self, action: Action) -> Outcome:
        return self._try(action, is_first=True)

    def look_up(self, action: Action) -> Outcome:
        """A change that the order doesn't show is asked for again, a refund under its old key."""
        outcome = self._try(action, is_first=False)
        # A refusal of this try does not prove that the earlier one paid nothing.
        is_unproven = outcome.status in ("failed", "not_mine") and not outcome.reference
        is_refund = action.action == "refund"
        return replace(outcome, status="unknown") if is_refund and is_unproven else outcome

    def _try(self, action: Action, *, is_first: bool) -> Outcome:
        approved = action.order_details
        if not (approved and (approved.source_id or "").startswith("gid://shopify/Order/")):
            return Outcome("not_mine", "The order did not come from Shopify.")
        change = _CHANGES[action.action](self._client, action, approved)
        with only_reading(SERVICE) if is_first else understood(SERVICE):
            prepared = _prepare(change)
        if isinstance(prepared, Outcome):
            return prepared
        with understood(SERVICE):
            try:
                result = change.send(prepared)
            except Denied as denial:
                return Outcome("not_mine", str(denial))
            if isinstance(result, Outcome):
                return result
            # The refusal may be the work of an earlier try that has only now landed.
            if (order := change.read()) and (made := change.made(order)):
                return made
            said = self._client.words(result)
        # These errors have no code.
        if re.search("idempoten|concurrent|in progress", said, re.IGNORECASE):
            raise ServiceError(f"{SERVICE}: {said}")
        return Outcome("failed", said)

    def check(self) -> str:
        scopes = self._scopes
        if "write_orders" not in scopes:
            lacking = [name for name in ("write_orders", *_WITHOUT) if name not in scopes]
            raise ServiceDown(f"{SERVICE}: the app lacks the scopes {', '.join(lacking)}.")
        with understood(SERVICE):
            self._client.ask(_PERSONAL)  # customers' details need a permission of their own
        notes = [
            f"Without {name}, {what}." for name, what in _WITHOUT.items() if name not in scopes
        ]
        return " ".join([f"Signed in, on API {VERSION}.", *notes])

    def close(self) -> None:
        vars(self).pop("_scopes", None)
        self._client.close()

    @cached_property
    def _scopes(self) -> set[str]:
        with understood(SERVICE):
            granted = self._client.ask(_SCOPES)["currentAppInstallation"]["accessScopes"]
            names = {scope["handle"] for scope in granted}
            return names | {name.replace("write_", "read_") for name in names}


def _prepare(change: Change) -> Json | Outcome:
    try:
        if (order := change.read()) is None:
            return Outcome("failed", "The order is deleted, or too old for the app to see.")
        return change.made(order) or change.prepare(order)
    except Denied as denial:
        return Outcome("not_mine", str(denial))
