"""What a shop has trained, on top of the built-in reader, whose risky findings always stand."""

import hashlib
import io
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from triage.catalog import intents
from triage.domain.ports import Encoder
from triage.domain.understanding import Ask
from triage.understand.asks import SURE
from triage.understand.built_in import Signals
from triage.understand.outputs import SPAM
from triage.understand.shop.linear import Linear
from triage.understand.shop.residual import Probabilities, Residual

Model = Linear | Residual
# A change to a model's arrays or features takes a new number, and the old ones stay readable.
_FORMATS: dict[int, type[Model]] = {1: Linear, 2: Residual}


class UnreadableModel(Exception):
    pass


def routine_labels(routine_intents: Iterable[str]) -> frozenset[str]:
    """The labels that need no person. No setting adds a built-in risky one."""
    return frozenset({*intents.ROUTINE, *routine_intents}) - {*intents.RISKY}


def trained_name(stored: bytes) -> str:
    return f"trained-{hashlib.sha256(stored).hexdigest()[:8]}"


def to_bytes(model: Model) -> bytes:
    facts, arrays = model.stored()
    facts |= {name: getattr(model, name) for name in ("labels", "encoder", "min_confidence")}
    stored = io.BytesIO()
    np.savez_compressed(stored, facts=np.frombuffer(json.dumps(facts).encode(), np.uint8), **arrays)
    return stored.getvalue()


def from_bytes(stored: bytes) -> Model:
    try:
        with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
            facts = json.loads(arrays["facts"].tobytes())
            if facts["format"] in _FORMATS:
                return _FORMATS[facts["format"]].restored(facts, arrays)
    except Exception as error:  # zipfile, zlib, numpy and json each raise their own
        raise UnreadableModel("it is damaged") from error
    raise UnreadableModel("another release of triage made it")


@dataclass(frozen=True, eq=False)
class Lessons:
    name: str
    model: Model
    encoder: Encoder | None
    routine: frozenset[str]

    @property
    def labels(self) -> frozenset[str]:
        return frozenset(label for label in self.model.labels if not label.startswith("~"))

    def apply(self, text: str, found: Signals, max_risk: float) -> Signals:
        whole = self.model.predict(text, prior_of(found), self.encoder)
        result = taught(text, found, whole, self.routine, insist=self.model.replaces)
        waiting = {label: p for label, p in whole.items() if label not in self.routine}
        if self.model.replaces and not result.risky and sum(waiting.values()) > max_risk:
            return replace(result, risky=[_ask(*_likeliest(waiting), text)])
        # What the shop taught to wait may be one sentence of a long mail.
        for ask in found.routine if not result.risky else ():
            if ask["text"] != text:
                prior = {ask["intent"]: ask["confidence"]}
                label, p = _likeliest(self.model.predict(ask["text"], prior, self.encoder))
                if p >= SURE and label in self.labels - self.routine - {SPAM}:
                    held: Ask = {**ask, "intent": label, "confidence": round(p, 4)}
                    return replace(result, risky=[held], named=(label, p))
        return result


def prior_of(found: Signals) -> Probabilities:
    if found.spam >= SURE and not found.risky:
        return {SPAM: found.spam}
    intent, confidence = found.naming()
    if found.risky and intent in intents.ROUTINE:  # only an example nearby may lift the doubt
        confidence = min(confidence, SURE / 2)
    return {intent: confidence}


def taught(
    text: str,
    found: Signals,
    probabilities: Probabilities,
    routine: frozenset[str],
    *,
    insist: bool = False,
) -> Signals:
    """The findings once the shop's model has had its say. Unless it insists, it must be sure."""
    label, p = _likeliest(probabilities)
    if not insist and (p < SURE or label.startswith("~")):
        return found
    if label == SPAM:
        return found if found.risky else replace(found, spam=max(found.spam, p))
    # Teaching requests that the reader doesn't know is the purpose of training.
    is_one_ask = len({ask["start"] for ask in found.risky + found.routine}) <= 1
    risky = [
        ask
        for ask in found.risky
        if not (is_one_ask and ask["intent"] == "unknown" and ask["kind"] != "withdrawal")
    ]
    if label not in routine:
        is_known = any(ask["intent"] == label and ask["confidence"] >= SURE for ask in risky)
        risky += [] if is_known else [_ask(label, max(p, SURE), text)]
        return replace(found, risky=risky, named=(label, p), spam=0)
    intent = label if label in intents.ROUTINE else "general_question"
    asks = [ask.copy() for ask in found.routine]
    if len(asks) <= 1 and not any(ask["intent"] == intent for ask in asks):
        asks = [{**asks[0], "intent": intent, "confidence": 0} if asks else _ask(intent, 0, text)]
    for ask in asks:
        if ask["intent"] == intent:
            ask["confidence"] = round(p if insist else max(ask["confidence"], p), 4)
    result = replace(found, risky=risky, routine=asks, spam=0)
    names_it = insist or (label != intent and not risky)
    return replace(result, named=(label, p)) if names_it else result


def _likeliest(probabilities: Probabilities) -> tuple[str, float]:
    return max(probabilities.items(), key=lambda pair: pair[1])


def _ask(intent: str, confidence: float, text: str) -> Ask:
    return Ask(
        intent=intent, kind=None, text=text, confidence=round(confidence, 4), start=0, end=len(text)
    )
