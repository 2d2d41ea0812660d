"""The built-in intents, and how the policy treats each."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from triage.domain.tickets import Priority


@dataclass(frozen=True)
class Intent:
    name: str
    reason: str | None = None  # why it waits, in the reviewer's words
    is_routine: bool = False  # may be answered without a person
    priority: Priority = "normal"  # the least that a ticket with this ask gets
    needs_account: bool = True  # the sender's orders or record are fetched for it
    # What is proposed, from `catalog.actions`, by the ask's kind. None: an ask of no finer kind.
    actions: Mapping[str | None, str] = field(default_factory=dict)
    has_refund_window: bool = False  # the reviewer is told when the order is too old
    needs_inquiry: bool = False  # the shop has work to do after its first reply


# Risky ones are listed gravest first: of several in one message, the earliest names the ticket.
_INTENTS = (
    Intent("order_status", is_routine=True),
    Intent("refund_status", is_routine=True),
    Intent("account_lookup", is_routine=True),
    Intent("general_question", is_routine=True, priority="low", needs_account=False),
    Intent("thanks", is_routine=True, priority="low", needs_account=False),
    Intent(
        "legal_or_safety",
        "A legal or safety matter needs a person",
        priority="urgent",
        needs_inquiry=True,
    ),
    Intent(
        "account_security", "Account security needs a person", priority="urgent", needs_inquiry=True
    ),
    Intent(
        "privacy_request", "A privacy request needs a person", priority="high", needs_inquiry=True
    ),
    Intent(
        "billing_dispute", "A disputed charge needs a person", priority="high", needs_inquiry=True
    ),
    Intent(
        "refund_request",
        "A refund needs approval",
        actions={None: "refund"},
        has_refund_window=True,
    ),
    Intent("cancel_order", "Cancelling an order needs approval", actions={None: "cancel_order"}),
    Intent(
        "cancel_subscription",
        "Cancelling a subscription needs approval",
        actions={None: "cancel_subscription"},
    ),
    Intent(
        "damaged_or_missing",
        "A damaged or missing item needs a person",
        actions={"replace": "replace"},
        has_refund_window=True,
    ),
    Intent(
        "return_or_exchange",
        "A return or exchange needs a person",
        actions={"return": "return", "exchange": "exchange"},
        has_refund_window=True,
    ),
    Intent(
        "change_order",
        "A change to an order needs a person",
        actions={"address": "change_address", "items": "change_items"},
    ),
    Intent("complaint", "A complaint needs a person"),
    Intent("unknown", "The request is not one that the agent handles"),
)
_BY_NAME = {intent.name: intent for intent in _INTENTS}

BUILT_IN = tuple(_BY_NAME)
ROUTINE = tuple(intent.name for intent in _INTENTS if intent.is_routine)
RISKY = tuple(intent.name for intent in _INTENTS if not intent.is_routine)


def intent_named(name: str | None) -> Intent:
    """An intent that the shop trained gets the defaults: it waits, and nothing is proposed."""
    return _BY_NAME.get(name or "unknown") or Intent(name or "unknown")
