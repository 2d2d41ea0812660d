"""Answers to the questions that come with a request, for the reply that tells of its steps."""

from collections.abc import Sequence
from typing import Any, cast

from triage.catalog.intents import ROUTINE
from triage.domain.orders import OrderFacts, order_key, order_named
from triage.domain.plans import Step, actions_of
from triage.policy.case import Assessment, Part
from triage.policy.progress import progress

_OF_NO_ORDER = ("articles", "lookup", "balance")
_OF_AN_ORDER = ("order_status", "refund_status")


def beside(orders: Sequence[str | None], parts: Sequence[Part]) -> list[Part]:
    """Nothing about the request's own `orders`, which may be untrue once it is carried out.

    Nor "which order?", since the customer's answer would bring the request up again.
    """
    touched = {order_key(name) for name in orders if name}
    return [
        part
        for part in parts
        if part["kind"] in _OF_NO_ORDER
        or (part["kind"] in _OF_AN_ORDER and order_key(part["order"]["id"]) not in touched)
    ]


def to_keep(assessment: Assessment, intent: str) -> list[dict[str, Any]]:
    """Of the draft. Where the reviewer must supply the steps, their order is not yet known."""
    parts = assessment["parts"]
    if not actions_of(assessment["plan"]):
        parts = [] if intent in ROUTINE else [one for one in parts if one["kind"] in _OF_NO_ORDER]
    return [dict(part) for part in parts]


def as_of_now(
    kept: Sequence[dict[str, Any]], steps: Sequence[Step], orders: Sequence[OrderFacts]
) -> list[dict[str, Any]]:
    """For the steps as they are approved, and the orders as they then stand."""
    told, touched = [], [step["order"] for step in steps]
    for part in beside(touched, cast(Sequence[Part], kept)) if steps else ():
        now = order_named(part["order"]["id"], orders) if "order" in part else None
        if "order" not in part or now == part["order"]:
            told.append(dict(part))
        elif now and progress(now) and not now["pending_here"]:
            told.append({**part, "order": now, "expected": None})
    return told
