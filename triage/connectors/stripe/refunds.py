"""Refunds through Stripe, once each."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from triage.connectors.base import Provider, Refund
from triage.connectors.stripe.amounts import our_money, stripe_amount
from triage.connectors.stripe.api import KEY, SERVICE, Api, is_about_the_key, is_refusal, stamp
from triage.domain.money import Money
from triage.domain.plans import Step
from triage.errors import ServiceDown, ServiceError
from triage.models import Action, Order, Outcome
from triage.text import one_line

if TYPE_CHECKING:
    import stripe

UNPAID = ("failed", "canceled")
_PAYMENT = re.compile(r"(pi|ch|py)_\w+", re.ASCII)


class StripeRefunds(Provider):
    def __init__(self, api: Api) -> None:
        self._api = api

    def can(self, step: Step) -> bool:
        return step["action"] == "refund"

    def is_safe_to_repeat(self, action: Action) -> bool:
        return True  # each try first looks for the key among the payment's refunds

    def run(self, action: Action) -> Outcome:
        money = action.money
        if action.action != "refund" or money is None:
            return Outcome("failed", "Stripe can only refund an amount of money.")
        with self._api.failures():
            if action.reference:  # it was made, so it is only ever followed
                return self._outcome(self._api.v1.refunds.retrieve(action.reference), money)
            if not action.payment_id:
                return Outcome("failed", "The order has no payment_id, which Stripe needs.")
            if not _PAYMENT.fullmatch(action.payment_id):
                return Outcome(
                    "failed",
                    f"The order's payment_id {one_line(action.payment_id, 60)} is not a Stripe "
                    "payment (pi_…, ch_… or py_…).",
                )
            return self._refund_once(action, action.payment_id, money)

    def reread(self, order: Order) -> Order:
        if order.payment_id and _PAYMENT.fullmatch(order.payment_id):
            with suppress(ServiceError), self._api.failures():  # `run` looks again before it pays
                refunds = self._refunds_of(order.payment_id)
                if all(refund.currency.upper() == order.currency for refund in refunds) and (
                    _up_to_last_by_hand(refunds, order.currency) > (order.refunded or 0)
                ):
                    total = sum(refund.amount for refund in refunds if refund.status not in UNPAID)
                    return replace(order, refunded=our_money(total, order.currency).minor)
        return order

    def refunds(self, since: str) -> Sequence[Refund]:
        start = max(0, int(datetime.fromisoformat(since).timestamp()))
        with self._api.failures():
            listed = self._api.v1.refunds.list({"created": {"gte": start}, "limit": 100})
            return [self._as_refund(refund) for refund in listed.auto_paging_iter()]

    def close(self) -> None:
        self._api.close()

    def check(self) -> str:
        import stripe

        missing = []
        with self._api.failures():
            for name, resource in self._resources().items():
                try:
                    resource.list({"limit": 1})
                except stripe.PermissionError:
                    missing.append(name)
        if missing:
            raise ServiceDown(f"{SERVICE}: the API key may not read {', '.join(missing)}.")
        return "The API key can read what is needed. Only using it shows whether it may write."

    def _resources(self) -> dict[str, Any]:
        v1 = self._api.v1
        return {"Refunds": v1.refunds, "Charges": v1.charges, "PaymentIntents": v1.payment_intents}

    def _refund_once(self, action: Action, payment_id: str, money: Money) -> Outcome:
        import stripe

        key, is_intent = action.key, payment_id.startswith("pi_")
        payments = self._api.v1.payment_intents if is_intent else self._api.v1.charges
        try:
            currency = payments.retrieve(payment_id).currency.upper()
        except stripe.InvalidRequestError as error:
            if error.code != "resource_missing" or is_about_the_key(error):
                raise
            return self._api.refused(error)

        # Stripe forgets an idempotency key after a day. The metadata stays.
        refunds = self._refunds_of(payment_id)
        if earlier := _with_key(key, refunds):
            return self._outcome(earlier, money)
        if currency != money.currency:
            return Outcome("failed", f"The Stripe payment is in {currency}, not {money.currency}.")
        known = (action.order_details.refunded or 0) if action.order_details else 0
        if (made := _up_to_last_by_hand(refunds, currency)) > known:
            return Outcome(
                "failed",
                f"Stripe shows {Money(made, currency)} refunded on this payment, with a refund "
                "made by hand that the approval did not count. Nothing more was paid.",
            )
        amount = stripe_amount(money)
        if amount is None:
            return Outcome("failed", f"Stripe can't refund exactly {money}. Try a rounder amount.")

        details = {"amount": amount, "reason": "requested_by_customer", "metadata": {KEY: key}}
        try:
            refund = self._api.v1.refunds.create(
                _naming(payment_id) | details, {"idempotency_key": key}
            )
        except (stripe.InvalidRequestError, stripe.CardError) as error:
            if not is_refusal(error):
                raise
            # "Already refunded" may be the work of an earlier attempt that has only now landed.
            earlier = _with_key(key, self._refunds_of(payment_id))
            return self._outcome(earlier, money) if earlier else self._api.refused(error)
        return self._outcome(refund, money)

    def _refunds_of(self, payment_id: str) -> list["stripe.Refund"]:
        listed = self._api.v1.refunds.list(_naming(payment_id) | {"limit": 100})
        return list(listed.auto_paging_iter())

    def _as_refund(self, refund: "stripe.Refund") -> Refund:
        is_unpaid = refund.status in UNPAID
        reason = getattr(refund, "failure_reason", None) or refund.status
        return Refund(
            refund.id,
            our_money(refund.amount, refund.currency),
            "failed" if is_unpaid else "done" if refund.status == "succeeded" else "pending",
            stamp(refund.created),
            _key_of(refund),
            str(refund.payment_intent or refund.charge),
            self._api.clean(reason) if is_unpaid else "",
        )

    def _outcome(self, refund: "stripe.Refund", money: Money) -> Outcome:
        status = self._api.clean(refund.status)
        if status in UNPAID:
            reason = self._api.clean(getattr(refund, "failure_reason", None) or status)
            return Outcome("failed", f"Stripe did not pay the refund: {reason}.", refund.id)
        if refund.currency.upper() != money.currency:
            raise ServiceError(
                f"{SERVICE}: {refund.id} has this action's key, in another currency."
            )
        # A restored backup can approve another amount under a key that was already paid.
        asked = stripe_amount(money) or money.minor
        paid = None if refund.amount == asked else refund.amount * money.minor // asked
        if status == "succeeded":
            return Outcome("done", reference=refund.id, paid=paid)
        reason = self._api.clean(getattr(refund, "pending_reason", None) or status)
        return Outcome("pending", f"Stripe has not paid the refund yet: {reason}.", refund.id, paid)


def _naming(payment_id: str) -> Any:
    return {"payment_intent" if payment_id.startswith("pi_") else "charge": payment_id}


def _key_of(refund: "stripe.Refund") -> str | None:
    return getattr(refund.metadata, KEY, None)


def _with_key(key: str, refunds: Sequence["stripe.Refund"]) -> "stripe.Refund | None":
    ours = [refund for refund in refunds if _key_of(refund) == key]
    return min(ours, key=lambda refund: refund.status in UNPAID, default=None)


def _up_to_last_by_hand(refunds: Sequence["stripe.Refund"], currency: str) -> int:
    """What an order's `refunded` must be, if it includes every refund that was made by hand."""
    paid = [refund for refund in refunds if refund.status not in UNPAID]  # newest first
    last = next((n for n, refund in enumerate(paid) if _key_of(refund) is None), len(paid))
    return our_money(sum(refund.amount for refund in paid[last:]), currency).minor
