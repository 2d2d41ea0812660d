"""Says why a message waits, quoting the words at fault."""

from collections.abc import Sequence

from triage.catalog.intents import RISKY, intent_named
from triage.domain.understanding import Ask
from triage.text import one_line
from triage.understand.asks import SURE

NOT_UNDERSTOOD = "The request was not understood"
_QUOTE_WIDTH = 160
_MOST_REASONS = 5
_OF_KIND = {
    "wants_person": "The customer wants a person, or a better answer",
    "procedure": "A procedure of the shop's needs approval",
    "withdrawal": "The customer takes back an earlier request",
}


def gravity(ask: Ask) -> tuple[bool, float, float]:
    """Sorts sure asks first, then grave ones. A shop's own label says more than "unknown"."""
    intent = ask["intent"]
    rank = RISKY.index(intent) if intent in RISKY else len(RISKY) - 1.5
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
    return _OF_KIND.get(ask["kind"] or "") or intent_named(intent).reason or trained
