"""Says why a message waits, quoting the words at fault."""

from collections.abc import Sequence

from triage.domain.understanding import Ask
from triage.text import one_line
from triage.understand.asks import SURE

NOT_UNDERSTOOD = "The request was not understood"
_QUOTE_WIDTH = 160
_MOST_REASONS = 5
# Gravest first: of several requests in one message, the earliest here names the ticket.
_CAUSES = {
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
    "unknown": "The request is not one that the agent handles",
}
_OF_KIND = {
    "wants_person": "The customer wants a person, or a better answer",
    "procedure": "A procedure of the shop's needs approval",
    "withdrawal": "The customer takes back an earlier request",
}


def gravity(ask: Ask) -> tuple[bool, float, float]:
    """Sorts sure asks first, then grave ones. A shop's own label says more than "unknown"."""
    intent = ask["intent"]
    rank = [*_CAUSES].index(intent) if intent in _CAUSES else len(_CAUSES) - 1.5
    is_guess = ask["confidence"] < SURE
    return is_guess, 0 if is_guess else rank, -ask["confidence"]


def quoting(cause: str, words: str) -> str:
    return f'{cause}: "{one_line(words, _QUOTE_WIDTH)}"'


def for_risks(asks: Sequence[Ask]) -> list[str]:
    ordered = sorted(asks, key=gravity)
    causes: dict[str, str] = {}
    for ask in [ask for ask in ordered if ask["confidence"] >= SURE] or ordered:
        causes.setdefault(_cause(ask), ask["text"])
    return [quoting(*pair) for pair in causes.items()][:_MOST_REASONS]


def _cause(ask: Ask) -> str:
    intent = ask["intent"]
    if ask["confidence"] < SURE:
        return "It may need a person" + ("" if intent == "unknown" else f" ({intent})")
    trained = f"The trained intent {intent} is not listed in classifier.routine_intents"
    return _OF_KIND.get(ask["kind"] or "") or _CAUSES.get(intent, trained)
