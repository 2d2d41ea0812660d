"""The built-in intents."""

ROUTINE = ("order_status", "refund_status", "account_lookup", "general_question", "thanks")

# Gravest first: of several requests in one message, the earliest here names the ticket.
RISKY = (
    "legal_or_safety",
    "account_security",
    "privacy_request",
    "billing_dispute",
    "refund_request",
    "cancel_order",
    "cancel_subscription",
    "damaged_or_missing",
    "return_or_exchange",
    "change_order",
    "complaint",
    "unknown",
)

BUILT_IN = ROUTINE + RISKY
