"""The built-in examples, and what each of their labels means to the gate."""

from collections.abc import Iterable
from pathlib import Path

from triage.catalog import intents
from triage.models import Example

# Finer than the intents. The mark keeps them apart from any label that a user trains.
PLEASANTRY = "~pleasantry"
BACKGROUND = "~background"
UNCLEAR = "~unclear"
OTHER_REQUEST = "~other_request"
WANTS_PERSON = "~wants_person"
INSTRUCTION = "~instruction"
FOREIGN = "~foreign"

QUIET = (PLEASANTRY, BACKGROUND)

_REASONS = {
    "legal_or_safety": "A legal or safety matter needs a person",
    "account_security": "Account security needs a person",
    "privacy_request": "A privacy request needs a person",
    "billing_dispute": "A disputed charge needs a person",
    "refund_request": "A refund needs approval",
    "cancel_order": "Cancelling an order needs approval",
    "cancel_subscription": "Cancelling a subscription needs approval",
    "damaged_or_missing": "A damaged or missing item needs a person",
    "return_or_exchange": "A return or exchange needs a person",
    "change_order": "A change to an order needs a person",
    "complaint": "A complaint needs a person",
    WANTS_PERSON: "The customer wants a person, or a better answer",
    INSTRUCTION: "The message gives the agent instructions",
    FOREIGN: "The language can't be read",
    OTHER_REQUEST: "The request is not one that the agent handles",
}
_NOT_UNDERSTOOD = "The request was not understood"

# What stays in force whatever is trained. Teaching the requests that it doesn't know is the
# purpose of training, so those are left out.
GUARDED = frozenset(_REASONS) - {OTHER_REQUEST}


def built_in_examples() -> list[Example]:
    """One file for each label, with one example on each line."""
    return [
        Example(line, file.stem if file.stem in intents.BUILT_IN else f"~{file.stem}")
        for file in sorted(Path(__file__).with_name("examples").glob("*.txt"))
        for line in file.read_text(encoding="utf-8").splitlines()
    ]


def routine_labels(routine_intents: Iterable[str]) -> frozenset[str]:
    """The labels that need no person. No setting adds a built-in risky one."""
    listed = {label for label in routine_intents if intent_of(label) not in intents.RISKY}
    return frozenset({*intents.ROUTINE, *listed})


def risky_labels(known: Iterable[str], routine: frozenset[str]) -> frozenset[str]:
    return frozenset(known) - routine - {*QUIET, UNCLEAR}


def intent_of(label: str) -> str:
    if label == WANTS_PERSON:
        return "complaint"
    return "unknown" if label.startswith("~") else label


def gravity(label: str) -> float:
    """Lower is graver. A user's own label says more than "unknown" and less than the rest."""
    intent = intent_of(label)
    return intents.RISKY.index(intent) if intent in intents.RISKY else len(intents.RISKY) - 1.5


def reason_for(label: str) -> str:
    if label in _REASONS:
        return _REASONS[label]
    if intent_of(label) == "unknown":
        return _NOT_UNDERSTOOD
    return f"The trained intent {label} is not listed in classifier.routine_intents"


def doubt_about(label: str) -> str:
    intent = intent_of(label)
    return "It may need a person" + ("" if intent == "unknown" else f" ({intent})")
