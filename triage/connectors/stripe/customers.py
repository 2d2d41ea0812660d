"""What Stripe holds for one address: its charges as orders, and its plan."""

from collections import Counter
from contextlib import suppress
from typing import Any

from triage.connectors.stripe.amounts import our_money
from triage.connectors.stripe.api import Api, stamp
from triage.connectors.stripe.refunds import UNPAID
from triage.models import Customer, Order
from triage.text import one_line, storable

Record = dict[str, Any]  # one of Stripe's objects

_ENDED = ("canceled", "incomplete_expired")


def customers_at(api: Api, email: str) -> list[Record]:
    import stripe

    # The list minds case. The search does not, but it lags, and may match other addresses.
    found = _all(api.v1.customers.list, email=email)
    with suppress(stripe.InvalidRequestError):  # it is not offered in every country
        found += _all(api.v1.customers.search, query=f'email:"{email}"')
    return list({one["id"]: one for one in found if _is(one["email"], email)}.values())


def subscriptions_of(api: Api, customers: list[Record]) -> list[Record]:
    lists = (_all(api.v1.subscriptions.list, customer=one["id"], status="all") for one in customers)
    return [subscription for listed in lists for subscription in listed]


def running(subscriptions: list[Record]) -> list[Record]:
    return [one for one in subscriptions if one["status"] not in _ENDED]


def period_end(subscription: Record) -> int:
    return int(min(item["current_period_end"] for item in subscription["items"]["data"]))


def end_of(subscription: Record) -> int | None:
    """When it ended, or is set to."""
    at_period_end = period_end(subscription) if subscription["cancel_at_period_end"] else None
    return subscription["ended_at"] or subscription["cancel_at"] or at_period_end


def plan_of(api: Api, subscription: Record) -> str:
    # Stripe expands four levels at most, and in a list the product is on the fifth.
    products = dict.fromkeys(item["price"]["product"] for item in subscription["items"]["data"])
    return _text(" + ".join(api.v1.products.retrieve(one).name for one in products)) or ""


def orders_at(api: Api, email: str) -> list[Order]:
    customers = customers_at(api, email)
    charges, invoices = [], []
    for customer in customers:
        charges += _all(api.v1.charges.list, customer=customer["id"], expand=["data.refunds"])
        invoices += _all(api.v1.invoices.list, customer=customer["id"], expand=["data.payments"])
    for session in _all(api.v1.checkout.sessions.list, customer_details={"email": email}):
        is_guest = not session["customer"] and _is(session["customer_details"]["email"], email)
        if is_guest and (intent := session["payment_intent"]):
            charges += _all(api.v1.charges.list, payment_intent=intent, expand=["data.refunds"])
    paid_by = {_sole_payment(invoice): invoice for invoice in invoices}
    names = {customer["id"]: customer["name"] for customer in customers}
    return [
        _order(one, paid_by.get(one["payment_intent"] or one["id"]), email, names)
        for one in charges
        if one["status"] != "failed" and one["captured"]
    ]


def customer_at(api: Api, email: str) -> Customer | None:
    customers = customers_at(api, email)
    if not customers:
        return None
    subscriptions = subscriptions_of(api, customers)
    current = running(subscriptions) or sorted(subscriptions, key=lambda one: one["created"])[-1:]
    # With several, no one plan or date is the answer, so a lookup goes to a person.
    extra = _plan_fields(api, current[0]) if len(current) == 1 else {}
    name = next((_text(one["name"]) for one in customers if one["name"]), None)
    credit: Counter[str] = Counter()
    for one in filter(lambda one: one["currency"], customers):
        credit[one["currency"]] -= one["balance"]
    # Stripe's balance leaves unpaid invoices out, so it would mislead one who has any.
    if len(credit) != 1 or any(one["delinquent"] for one in customers):
        return Customer(email, name, extra=extra)
    [(currency, amount)] = credit.items()
    balance = our_money(amount, currency)
    return Customer(email, name, balance.minor, balance.currency, extra)


def _plan_fields(api: Api, subscription: Record) -> dict[str, str]:
    status, end, renewal = subscription["status"], end_of(subscription), period_end(subscription)
    renews = (
        status in ("active", "trialing")
        and not subscription["pause_collection"]
        and (end is None or end > renewal)
    )
    times = {
        "renews_on": renewal if renews else None,
        "ends_on": end,
        "trial_ends_on": subscription["trial_end"] if status == "trialing" else None,
    }
    dates = {name: stamp(time)[:10] for name, time in times.items() if time}
    return {"plan": plan_of(api, subscription), "status": status.replace("_", " "), **dates}


def _sole_payment(invoice: Record) -> str | None:
    """An invoice that was paid in parts can't lend each of them its number."""
    paid = [one["payment"] for one in invoice["payments"]["data"] if one["status"] != "canceled"]
    return (paid[0].get("payment_intent") or paid[0].get("charge")) if len(paid) == 1 else None


def _order(charge: Record, invoice: Record | None, email: str, names: Record) -> Order:
    total = our_money(charge["amount_captured"] or charge["amount"], charge["currency"])
    refunds = [one["created"] for one in charge["refunds"]["data"] if one["status"] not in UNPAID]
    lines = [line["description"] for line in invoice["lines"]["data"]] if invoice else []
    return Order(
        id=(invoice and invoice["number"]) or charge["receipt_number"] or charge["id"],
        email=email,
        total=total.minor,
        currency=total.currency,
        status=_status(charge),
        refunded=our_money(charge["amount_refunded"], charge["currency"]).minor,
        name=_text(names.get(charge["customer"]) or charge["billing_details"]["name"]),
        placed_at=stamp(charge["created"]),
        items=_text("; ".join(filter(None, lines)) or charge["description"]),
        payment_id=charge["payment_intent"] or charge["id"],
        confirmation=charge["receipt_number"],
        is_unpaid=charge["status"] == "pending",
        refunded_at=stamp(max(refunds)) if refunds else None,
    )


def _status(charge: Record) -> str | None:
    if charge["disputed"]:
        return "disputed"
    if charge["refunded"]:
        return "refunded"
    if charge["status"] == "pending":
        return "awaiting payment"
    return None if charge["shipping"] else "completed"  # Stripe can't tell if goods have left


def _all(method: Any, **params: object) -> list[Record]:
    return [one.to_dict() for one in method({"limit": 100, **params}).auto_paging_iter()]


def _is(theirs: str | None, email: str) -> bool:
    return (theirs or "").strip().lower() == email


def _text(given: str | None) -> str | None:
    return one_line(storable(given), 500) if given else None
