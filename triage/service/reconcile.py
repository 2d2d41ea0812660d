"""Compares the ledger's refunds with those that the providers hold. It changes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from triage import clock
from triage.app import App
from triage.connectors.base import Refund
from triage.domain.orders import order_key
from triage.errors import BadInput, ServiceError
from triage.models import Action
from triage.store.ledger import Booking
from triage.text import counted

Kind = Literal["only_ledger", "only_provider", "returned", "amount", "status"]


@dataclass(frozen=True)
class Difference:
    kind: Kind
    detail: str
    provider: str | None
    action: Action | None = None
    refund: Refund | None = None

    def as_json(self) -> dict[str, Any]:
        refund = self.refund
        return {
            "kind": self.kind,
            "detail": self.detail,
            "provider": self.provider,
            "action": self.action and self.action.as_json(),
            "refund": refund
            and {
                "reference": refund.reference,
                "order": refund.order,
                "amount": refund.money.amount,
                "currency": refund.money.currency,
                "status": refund.status,
                "at": refund.at,
            },
        }


@dataclass
class Comparison:
    agreeing: int = 0
    differences: list[Difference] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def reconcile(app: App, since: str, until: str) -> Comparison:
    result = Comparison()
    held, failed = _held_by_providers(app, since, result.problems)
    # Read second, so that it holds whatever another process has paid meanwhile.
    ledger = [b for b in app.store.ledger.all() if b.action.action == "refund" and not b.demo]
    unlisted = 0
    for provider, booking, refund in _pairs(ledger, held):
        times = [booking and booking.created_at, refund and refund.at]
        if not any(time and since <= time < until for time in times):
            continue
        if refund is None and provider not in held and (provider or failed):
            unlisted += provider is not None and provider not in failed
        elif found := _difference(provider, booking.action if booking else None, refund):
            result.differences.append(found)
        elif refund and refund.status != "failed":
            result.agreeing += 1
    if unlisted:
        app.notify(f"Left out: {counted(unlisted, 'refund')} at a provider that can't list them.")
    return result


def _held_by_providers(
    app: App, since: str, problems: list[str]
) -> tuple[dict[str, Sequence[Refund]], list[str]]:
    """Their refunds, and the names of those that failed to tell."""
    held, failed = {}, []
    for name, provider in app.connectors.providers().items():
        try:
            refunds = provider.refunds(clock.before(since, days=1))  # clocks differ
        except ServiceError as error:
            problems.append(str(error))
            failed.append(name)
            continue
        if refunds is not None:
            held[name] = refunds
    if not held and not failed:
        raise BadInput(
            "No provider can list its refunds. Set [stripe], [shopify] or [woocommerce], "
            'or kind = "stripe" under [actions].'
        )
    return held, failed


def _pairs(
    ledger: Sequence[Booking], held: dict[str, Sequence[Refund]]
) -> Iterator[tuple[str | None, Booking | None, Refund | None]]:
    left = {booking.action.key: booking for booking in ledger}
    keys = set(left)
    by_reference = {(b.provider, b.action.reference): b.action.key for b in ledger}
    refunds = [(name, refund) for name, listed in held.items() for refund in listed]
    # Surest first: those that the ledger names, then paid ones, then those that carry a key.
    refunds.sort(
        key=lambda it: (
            (it[0], it[1].reference) not in by_reference,
            it[1].status == "failed",
            it[1].key is None,
            it[1].at,
        )
    )
    for name, refund in refunds:
        key = by_reference.get((name, refund.reference)) or refund.key
        key = key or next((key for key, b in left.items() if _is_by_hand(b, refund)), "")
        is_failed_try = key in keys and key not in left and refund.status == "failed"
        if not is_failed_try:
            yield name, left.pop(key, None), refund
    for booking in left.values():
        yield booking.provider, booking, None


def _is_by_hand(booking: Booking, refund: Refund) -> bool:
    """Whether a person made this refund for an action that was left to them."""
    action = booking.action
    return (
        action.status in ("recorded", "done")
        and action.reference is None
        and action.money == refund.money
        and refund.at >= clock.before(booking.created_at, days=1)
        and refund.order is not None
        and order_key(refund.order) in map(order_key, [action.order or "", action.payment_id or ""])
    )


def _difference(
    provider: str | None, action: Action | None, refund: Refund | None
) -> Difference | None:
    def found(kind: Kind, detail: str) -> Difference:
        return Difference(kind, detail, provider, action, refund)

    why = f" ({refund.detail})" if refund and refund.detail else ""
    if action is None:
        assert refund is not None
        origin = "made by hand" if refund.key is None else "marked as made by triage"
        return found(
            "only_provider",
            f"Not in the ledger: {provider} refund {refund.reference} of {refund.money} on "
            f"{refund.order}, {origin} on {refund.at[:10]}, {refund.status}{why}.",
        )
    ours = f"{action.ticket}: {action.money} on {action.order} is {action.status} here"
    if refund is None:
        missing = found("only_ledger", f"{ours}, and {provider or 'the shop'} has no such refund.")
        return None if action.status == "failed" else missing
    theirs = f"{provider} refund {refund.reference}"
    if (action.status, refund.status) == ("done", "failed"):
        return found(
            "returned",
            f"{ours}, but {theirs} failed or came back{why}. The customer does not have the money.",
        )
    if action.money != refund.money:
        return found("amount", f"{ours}, but {theirs} is for {refund.money}.")
    if action.status == refund.status:
        return None
    remedy = " Run `triage sync`." if action.status == "pending" else ""
    if (action.status, refund.status) == ("recorded", "done"):
        remedy = f" Run `triage actions done {action.key}`."
    return found("status", f"{ours}, but {theirs} is {refund.status}{why}.{remedy}")
