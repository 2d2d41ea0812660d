"""Stripe as the source of accounts, which also refunds and ends subscriptions."""

from collections.abc import Sequence
from typing import Any

from triage.connectors.base import Accounts
from triage.connectors.stripe import customers
from triage.connectors.stripe.api import KEY, Api, is_refusal, stamp
from triage.connectors.stripe.customers import Record, end_of, period_end, plan_of
from triage.connectors.stripe.refunds import StripeRefunds
from triage.domain.plans import Step
from triage.models import Action, Customer, Order, Outcome


class StripeBilling(StripeRefunds, Accounts):
    def __init__(self, api: Api, cancel: str) -> None:
        super().__init__(api)
        self._usual_end = cancel

    def orders(self, email: str) -> Sequence[Order]:
        with self._api.failures():
            return customers.orders_at(self._api, email)

    def customer(self, email: str) -> Customer | None:
        with self._api.failures():
            return customers.customer_at(self._api, email)

    def can(self, step: Step) -> bool:
        return step["action"] in ("refund", "cancel_subscription")

    def run(self, action: Action) -> Outcome:
        if action.action != "cancel_subscription":
            return super().run(action)
        if action.customer is None:
            return Outcome("failed", "The ticket has no address to find a subscription by.")
        with self._api.failures():
            theirs = customers.customers_at(self._api, action.customer)
            return self._cancel_once(action, customers.subscriptions_of(self._api, theirs))

    def _resources(self) -> dict[str, Any]:
        v1 = self._api.v1
        return super()._resources() | {
            "Customers": v1.customers,
            "Subscriptions": v1.subscriptions,
            "Products": v1.products,
            "Invoices": v1.invoices,
            "Checkout Sessions": v1.checkout.sessions,
        }

    def _cancel_once(self, action: Action, subscriptions: list[Record]) -> Outcome:
        mark = f"{KEY} {action.key}"
        for one in subscriptions:
            if (one["cancellation_details"] or {}).get("comment") == mark and end_of(one):
                return _ended(one)
        named, running = action.args.get("subscription"), customers.running(subscriptions)
        chosen = [one for one in running if named in (None, one["id"])]
        if len(chosen) == 1:
            return self._cancel(chosen[0], action.args.get("when", self._usual_end), mark)
        if not running:
            return Outcome("failed", "Stripe has no running subscription for this address.")
        choices = ", ".join(f"{one['id']} ({plan_of(self._api, one)})" for one in running)
        return Outcome("failed", f"Name the one to end with --arg subscription=ID: {choices}.")

    def _cancel(self, subscription: Record, when: str, mark: str) -> Outcome:
        import stripe

        api, end = self._api.v1.subscriptions, end_of(subscription)
        details: Any = {"cancellation_details": {"comment": mark}}
        try:
            if when == "now":
                return _ended(api.cancel(subscription["id"], details).to_dict())
            if end and end <= period_end(subscription):
                return _ended(subscription)
            changed = api.update(subscription["id"], details | {"cancel_at_period_end": True})
            return _ended(changed.to_dict())
        except stripe.InvalidRequestError as error:
            if not is_refusal(error):
                raise
            return self._api.refused(error)


def _ended(subscription: Record) -> Outcome:
    """Its `args` make the reply say what Stripe did."""
    if subscription["status"] == "canceled":
        return Outcome("done", reference=subscription["id"], args={"when": "now"})
    ends_at = stamp(end_of(subscription) or period_end(subscription))
    args = {"when": "period_end", "ends_at": ends_at}
    return Outcome("done", reference=subscription["id"], args=args)
