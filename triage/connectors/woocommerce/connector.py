"""A WooCommerce shop, as the source of orders and the provider of what can be done to them.

It has no idempotency key, and answers HTTP 500 both for a refusal and after paying. So a refund
is asked for once, with our key in its reason, and after that it is only looked for.
"""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from triage import clock
from triage.connectors.base import Accounts, NotAttempted, Provider, Refund
from triage.connectors.postal import Unclear, split_address
from triage.connectors.shop import (
    key_in,
    minor,
    note_for,
    only_reading,
    time_of,
    understood,
    units_by_line,
)
from triage.connectors.web import NotSent
from triage.connectors.woocommerce.client import SERVICE, Client, Declined, Json
from triage.connectors.woocommerce.orders import (
    BY_HAND,
    ID_PREFIX,
    as_order,
    email_of,
    orders_of,
    refunds_of,
)
from triage.domain.money import Money
from triage.domain.plans import Step
from triage.models import Action, Order, Outcome

_OPEN = ("pending", "processing", "on-hold", "failed")
_GATEWAY_TIME = timedelta(minutes=10)  # after which a refund that is not paid needs a person
_REFUSED = "woocommerce_rest_cannot_create_order_refund"


@dataclass(frozen=True)
class _Seen:
    """An order as it is now."""

    raw: Json
    refunds: list[Json]
    order: Order


class WooShop(Accounts, Provider):
    def __init__(self, client: Client) -> None:
        self._client = client

    def orders(self, email: str) -> Sequence[Order]:
        with understood(SERVICE):
            return orders_of(self._client, email)

    def can(self, step: Step) -> bool:
        return step["action"] in ("refund", "cancel_order", "change_address")

    def is_safe_to_repeat(self, action: Action) -> bool:
        return action.action != "refund"  # the others only set a value

    def run(self, action: Action) -> Outcome:
        with only_reading(SERVICE):
            if isinstance(seen := self._read(action), Outcome):
                return seen
            prepare = {"refund": _refund, "cancel_order": _cancel, "change_address": _redirect}
            if isinstance(body := prepare[action.action](action, seen), Outcome):
                return body
        path = f"/orders/{seen.raw['id']}"
        try:
            with understood(SERVICE):
                if action.action == "refund":
                    return _outcome(action, self._client.call("POST", f"{path}/refunds", body))
                if _holds(self._client.call("PUT", path, body), body):
                    return Outcome("done")
                return Outcome("failed", "The shop answered, and left the order as it was.")
        except NotSent as error:
            raise NotAttempted(str(error)) from None
        except Declined as error:
            if error.status in (400, 404):
                return Outcome("failed", error.words)
            if error.code != _REFUSED:
                raise
            # A gateway that paid and then timed out is reported in the same way.
            unsure = f"WooCommerce said: {error.words} Look at the payment gateway too."
            return self.look_up(action) or Outcome("unknown", unsure)

    def look_up(self, action: Action) -> Outcome | None:
        with understood(SERVICE):
            seen = self._read(action)
            return None if isinstance(seen, Outcome) else _made(action, seen)

    def refunds(self, since: str) -> Sequence[Refund]:
        with understood(SERVICE):
            changed = {"modified_after": clock.before(since, seconds=1), "dates_are_gmt": "true"}
            listed = (
                _listed(refund, order)
                for order in self._client.each("/orders", **changed)
                for refund in refunds_of(self._client, order)
            )
            return [refund for refund in listed if refund.at >= since and refund.money.minor]

    def check(self) -> str:
        self.orders("nobody@example.invalid")
        return "The key can read orders. Whether it may also write shows at the first approval."

    def close(self) -> None:
        self._client.close()

    def _read(self, action: Action) -> _Seen | Outcome:
        source = (action.order_details and action.order_details.source_id) or ""
        if not source.startswith(ID_PREFIX):
            return Outcome("not_mine", "The order did not come from WooCommerce.")
        try:
            raw = self._client.call("GET", f"/orders/{source.removeprefix(ID_PREFIX)}")
        except Declined as error:
            if error.status != 404:
                raise
            return Outcome("failed", "The order has been deleted.")
        if (str(raw["number"]), email_of(raw)) != (action.order, action.customer):
            return Outcome("failed", "The order's number or address has changed since approval.")
        refunds = refunds_of(self._client, raw)
        return _Seen(raw, refunds, as_order(raw, refunds))


def _made(action: Action, seen: _Seen) -> Outcome | None:
    ours = (one for one in seen.refunds if key_in(one["reason"]) == action.key)
    return next((_outcome(action, one) for one in ours), None)


def _outcome(action: Action, refund: Json) -> Outcome:
    name, paid = str(refund["id"]), minor(refund["amount"], action.currency or "")
    if refund["refunded_payment"]:
        # A restored backup can approve another amount under a key that was already paid.
        return Outcome("done", "", name, None if paid == action.amount else paid)
    said = f"Refund {name} is in WooCommerce, and the gateway has not confirmed it."
    is_old = clock.age(time_of(refund["date_created_gmt"]) or "") > _GATEWAY_TIME
    return Outcome("unknown" if is_old else "pending", said, name)


def _listed(refund: Json, order: Json) -> Refund:
    key, currency = key_in(refund["reason"]), order["currency"]
    return Refund(
        str(refund["id"]),
        Money(minor(refund["amount"], currency), currency),
        "pending" if key and not refund["refunded_payment"] else "done",
        time_of(refund["date_created_gmt"]) or "",
        key,
        str(order["number"]),
    )


def _refund(action: Action, seen: _Seen) -> Json | Outcome:
    """Refuses what it can foresee, since WooCommerce's own refusal would prove nothing."""
    if made := _made(action, seen):
        return made
    order, money = seen.order, action.money
    left = Money(0 if order.is_unpaid else order.total - (order.refunded or 0), order.currency)
    if money is None or money.currency != left.currency or money.minor > left.minor:
        return Outcome("failed", f"Only {left} has been paid and not yet refunded.")
    if seen.raw["payment_method"] in BY_HAND:
        return Outcome("not_mine", "It was not paid through a gateway.")
    free = {line.id or "": line.quantity - (line.refunded or 0) for line in order.lines}
    if (units := units_by_line(action, order, free)) is None:
        return Outcome("failed", "Those items have already been refunded or removed.")
    return {
        "amount": money.amount,
        "reason": note_for(action),  # saved first; `meta_data` comes last, and a crash loses it
        "api_refund": True,
        "api_restock": False,
        "line_items": _refund_lines(seen.raw["line_items"], units, money),
    }


def _refund_lines(items: list[Json], units: dict[str, int], money: Money) -> list[Json]:
    """Each item's share of the refund, with its taxes, for the shop's books."""
    shares = [
        (item, Decimal(units[str(item["id"])]) / item["quantity"])
        for item in items
        if str(item["id"]) in units
    ]
    worth = sum(part * (Decimal(one["total"]) + Decimal(one["total_tax"])) for one, part in shares)
    scale = min(money.major / worth, Decimal(1)) if worth else Decimal(1)

    def share(amount: str, part: Decimal) -> float:  # the API asks for numbers here
        exact = Decimal(amount or 0) * part * scale
        return float(Money(minor(exact, money.currency), money.currency).major)

    return [
        {
            "id": item["id"],
            "quantity": units[str(item["id"])],
            "refund_total": share(item["total"], part),
            "refund_tax": [
                {"id": tax["id"], "refund_total": share(tax["total"], part)}
                for tax in item["taxes"]
            ],
        }
        for item, part in shares
    ]


def _cancel(action: Action, seen: _Seen) -> Json | Outcome:
    body = {"status": "cancelled"}
    return Outcome("done") if _holds(seen.raw, body) else _too_late(seen) or body


def _redirect(action: Action, seen: _Seen) -> Json | Outcome:
    if not (country := seen.raw["shipping"]["country"]):
        return Outcome("not_mine", "The order has no shipping address.")
    try:
        new = split_address(action.args["address"], country)
    except Unclear as why:
        return _too_late(seen) or Outcome("not_mine", str(why))
    fields = {"company": "", "address_1": new.street, "address_2": new.more, "city": new.city}
    body = {"shipping": fields | {"state": new.region, "postcode": new.postcode}}
    return Outcome("done") if _holds(seen.raw, body) else _too_late(seen) or body


def _too_late(seen: _Seen) -> Outcome | None:
    if seen.order.shipments:
        return Outcome("failed", "The order has been shipped, in whole or in part.")
    if seen.raw["status"] not in _OPEN:
        return Outcome("failed", f"The order is {seen.order.status or seen.raw['status']}.")
    return None


def _holds(order: Json, body: Json) -> bool:
    """Whether the order has these values, but for the spacing and marks that WordPress tidies."""
    return all(
        _holds(order[name], value)
        if isinstance(value, dict)
        else _letters(order[name]) == _letters(value)
        for name, value in body.items()
    )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, html.unescape(text))).casefold()
