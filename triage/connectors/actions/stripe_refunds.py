"""Refunds through Stripe, once each."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from triage.connectors.actions import Actions
from triage.connectors.base import Provider
from triage.connectors.credentials import Credentials
from triage.connectors.extras import require
from triage.connectors.web import Web, refuse_exposed_secret
from triage.domain.addresses import check_url
from triage.domain.money import Money, decimals
from triage.domain.plans import Step
from triage.errors import ServiceDown, ServiceError
from triage.models import Action, Outcome
from triage.text import one_line

if TYPE_CHECKING:
    import stripe

_SERVICE = "Stripe"
_API = "https://api.stripe.com"
_KEY = "triage_key"  # in a refund's metadata
_UNPAID = ("failed", "canceled")
_TRY_LATER = ("idempotency_key_in_use", "lock_timeout", "rate_limit")

# Stripe's decimal places are not always ISO's (https://docs.stripe.com/currencies).
_PLACES = {
    **dict.fromkeys(("BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA"), 0),
    **dict.fromkeys(("PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF"), 0),
    **dict.fromkeys(("ISK", "UGX"), 2),
    **dict.fromkeys(("BHD", "JOD", "KWD", "OMR", "TND"), 3),
}


def stripe_amount(money: Money) -> int | None:
    """None if Stripe has no way to say this amount."""
    ours = decimals(money.currency)
    if ours != 2 and money.currency not in _PLACES:
        return None
    theirs = _PLACES.get(money.currency, 2)
    amount, rest = divmod(money.minor * 10**theirs, 10**ours)
    # With three decimal places, the last must be 0.
    return None if rest or amount <= 0 or (theirs == 3 and amount % 10) else int(amount)


class StripeRefunds(Provider):
    def __init__(self, settings: Actions) -> None:
        require("stripe", "stripe", "Refunding through Stripe")
        self._settings = settings
        self._base = check_url("[actions] url", settings.url or _API).rstrip("/")
        self._credentials = Credentials(_SERVICE)

    def can(self, step: Step) -> bool:
        return step["action"] == "refund"

    def is_safe_to_repeat(self, action: Action) -> bool:
        return True  # each try first looks for the key among the payment's refunds

    def run(self, action: Action) -> Outcome:
        money = action.money
        if action.action != "refund" or money is None:
            return Outcome("failed", "Stripe can only refund an amount of money.")
        with self._failures():
            if action.reference:  # it was made, so it is only ever followed
                return self._outcome(self._api.refunds.retrieve(action.reference), money)
            if not action.payment_id:
                return Outcome("failed", "The order has no payment_id, which Stripe needs.")
            if not re.fullmatch(r"(pi|ch|py)_\w+", action.payment_id, re.ASCII):
                return Outcome(
                    "failed",
                    f"The order's payment_id {one_line(action.payment_id, 60)} is not a Stripe "
                    "payment (pi_…, ch_… or py_…).",
                )
            return self._refund_once(action.key, action.payment_id, money)

    def check(self) -> None:
        with self._failures():
            for readable in (self._api.refunds, self._api.charges, self._api.payment_intents):
                readable.list({"limit": 1})

    def _refund_once(self, key: str, payment_id: str, money: Money) -> Outcome:
        import stripe

        is_intent = payment_id.startswith("pi_")
        payments = self._api.payment_intents if is_intent else self._api.charges
        try:
            currency = payments.retrieve(payment_id).currency.upper()
        except stripe.InvalidRequestError as error:
            if error.code != "resource_missing" or _is_about_the_key(error):
                raise
            return self._refused(error)

        # Stripe forgets an idempotency key after a day. The metadata stays.
        of_payment: Any = {"payment_intent" if is_intent else "charge": payment_id}
        if earlier := self._find(key, of_payment):
            return self._outcome(earlier, money)
        if currency != money.currency:
            return Outcome("failed", f"The Stripe payment is in {currency}, not {money.currency}.")
        amount = stripe_amount(money)
        if amount is None:
            return Outcome("failed", f"Stripe can't refund exactly {money}. Try a rounder amount.")

        details = {"amount": amount, "reason": "requested_by_customer", "metadata": {_KEY: key}}
        try:
            refund = self._api.refunds.create(of_payment | details, {"idempotency_key": key})
        except (stripe.InvalidRequestError, stripe.CardError) as error:
            if not _is_refusal(error):
                raise
            # "Already refunded" may be the work of an earlier attempt that has only now landed.
            earlier = self._find(key, of_payment)
            return self._outcome(earlier, money) if earlier else self._refused(error)
        return self._outcome(refund, money)

    def _find(self, key: str, of_payment: Any) -> "stripe.Refund | None":
        refunds = self._api.refunds.list(of_payment | {"limit": 100}).auto_paging_iter()
        ours = [refund for refund in refunds if getattr(refund.metadata, _KEY, None) == key]
        return min(ours, key=lambda refund: refund.status in _UNPAID, default=None)

    def _outcome(self, refund: "stripe.Refund", money: Money) -> Outcome:
        status = self._credentials.clean(refund.status)
        if status in _UNPAID:
            reason = self._credentials.clean(getattr(refund, "failure_reason", None) or status)
            return Outcome("failed", f"Stripe did not pay the refund: {reason}.", refund.id)
        if refund.currency.upper() != money.currency:
            raise ServiceError(
                f"{_SERVICE}: {refund.id} has this action's key, in another currency."
            )
        # A restored backup can approve another amount under a key that was already paid.
        asked = stripe_amount(money) or money.minor
        paid = None if refund.amount == asked else refund.amount * money.minor // asked
        if status == "succeeded":
            return Outcome("done", reference=refund.id, paid=paid)
        reason = self._credentials.clean(getattr(refund, "pending_reason", None) or status)
        return Outcome("pending", f"Stripe has not paid the refund yet: {reason}.", refund.id, paid)

    def _refused(self, error: "stripe.StripeError") -> Outcome:
        return Outcome("failed", f"Stripe refused: {self._credentials.clean(error.user_message)}.")

    @cached_property
    def _api(self) -> "stripe._v1_services.V1Services":
        from triage.connectors.actions.stripe_client import open_client

        settings = self._settings
        key = self._credentials.required("API key", settings.secret_env, settings.secret_file)
        refuse_exposed_secret(_SERVICE, self._base, settings.security, has_secret=True)
        web = Web(_SERVICE, self._base, self._credentials, settings.timeout, settings.ca_file)
        return open_client(key, self._base, web).v1

    @contextmanager
    def _failures(self) -> Iterator[None]:
        import stripe

        try:
            yield
        except stripe.StripeError as error:
            # Stripe's words about a key quote the ends of it.
            said = self._credentials.clean(error.user_message)
            said = re.sub(r"\b[srp]k_(test|live)_\S+", "***", said)
            if _is_about_the_key(error):
                raise ServiceDown(f"{_SERVICE}: the API key was refused: {said}.") from None
            raise ServiceError(f"{_SERVICE}: HTTP {error.http_status}: {said}.") from None
        except (AttributeError, KeyError, TypeError):  # how the SDK meets JSON of another shape
            raise ServiceError(f"{_SERVICE}: the reply was not understood.") from None


def _is_about_the_key(error: "stripe.StripeError") -> bool:
    return error.http_status in (401, 403) or "a test mode key was used" in str(error)


def _is_refusal(error: "stripe.StripeError") -> bool:
    return not (
        _is_about_the_key(error)
        or error.code in _TRY_LATER
        or (error.headers or {}).get("stripe-should-retry") == "true"
    )
