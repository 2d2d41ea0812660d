"""The built-in intents, and how the policy treats each."""

from dataclasses import dataclass

from triage.domain.tickets import Priority


@dataclass(frozen=True)
class Intent:
    name: str
    is_routine: bool = False  # may be answered without a person
    priority: Priority = "normal"  # the least that a ticket with this ask gets
    needs_account: bool = True  # the sender's orders or record are fetched for it
    action: str | None = None  # what is proposed for it, from `catalog.actions`
    has_refund_window: bool = False  # the reviewer is told when the order is too old


# Risky ones are listed gravest first: of several in one message, the earliest names the ticket.
_INTENTS = (
    Intent("order_status", is_routine=True),
    Intent("refund_status", is_routine=True),
    Intent("account_lookup", is_routine=True),
    Intent("general_question", is_routine=True, priority="low", needs_account=False),
    Intent("thanks", is_routine=True, priority="low", needs_account=False),
    Intent("legal_or_safety", priority="urgent"),
    Intent("account_security", priority="urgent"),
    Intent("privacy_request", priority="high"),
    Intent("billing_dispute", priority="high"),
    Intent("refund_request", action="refund", has_refund_window=True),
    Intent("cancel_order", action="cancel_order"),
    Intent("cancel_subscription", action="cancel_subscription"),
    Intent("damaged_or_missing", has_refund_window=True),
    Intent("return_or_exchange", has_refund_window=True),
    Intent("change_order"),
    Intent("complaint"),
    Intent("unknown"),
)
_BY_NAME = {intent.name: intent for intent in _INTENTS}

BUILT_IN = tuple(_BY_NAME)
ROUTINE = tuple(intent.name for intent in _INTENTS if intent.is_routine)
RISKY = tuple(intent.name for intent in _INTENTS if not intent.is_routine)


def intent_named(name: str | None) -> Intent:
    """An intent that the shop trained gets the defaults: it waits, and nothing is proposed."""
    return _BY_NAME.get(name or "unknown") or Intent(name or "unknown")
