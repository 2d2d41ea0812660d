"""What the networks score. The order is that of the shipped heads: change it only with them."""

from typing import get_args

from triage.domain.understanding import Tag

PERSON, SPAM, FOREIGN = "person", "spam", "foreign"
ROUTINE = ("order_status", "refund_status", "account_lookup", "general_question", "thanks")
# Each with its kinds.
RISKY: dict[str, tuple[str, ...]] = {
    "legal_or_safety": ("harm", "legal"),
    "account_security": ("break_in", "access"),
    "privacy_request": (),
    "billing_dispute": (),
    "refund_request": (),
    "cancel_order": (),
    "cancel_subscription": (),
    "damaged_or_missing": ("faulty", "not_received", "replace"),
    "return_or_exchange": ("return", "exchange"),
    "change_order": ("address", "items", "other"),
    "complaint": (),
    "wants_person": (),
    "other_request": ("withdrawal", "other"),
}
# A kind is scored given its label, which few examples suffice to learn.
KINDS = tuple(f"{label}.{kind}" for label, kinds in RISKY.items() for kind in kinds)

LABELS = (PERSON, SPAM, FOREIGN, *ROUTINE, *RISKY, *KINDS)  # of each sentence
TAGS: tuple[Tag, ...] = get_args(Tag)  # of each word
