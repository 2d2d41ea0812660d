"""Decides whether a message is routine or needs a person."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from triage import settings
from triage.catalog import intents
from triage.classify import labels
from triage.classify.built_in import built_in_key, load_built_in
from triage.classify.features import Hashes, ngrams, plain
from triage.classify.model import Floats, Model, UnreadableModel, softmax
from triage.classify.reading import WHOLE_WORDS, Finding, Reader, Reading
from triage.classify.segments import is_thanks, sentences, subject_line
from triage.classify.signs import sounds_upset, sure_signs
from triage.domain.ports import Encoder
from triage.models import Ask, Judgement
from triage.text import one_line

LONGEST_TEXT = 20_000
_QUOTE_WIDTH = 160
_MOST_REASONS = 5
_LEAST_TO_NAME = 0.2  # below it a ticket is "unknown", so that a guess is never proposed


@dataclass(frozen=True)
class Limits:
    min_confidence: float
    max_risk: float


def default_limits(encoder: Encoder | None) -> Limits:
    return Limits(0.6, 0.25) if encoder else Limits(0.75, 0.15)


def trained_name(stored: bytes) -> str:
    return f"trained-{hashlib.sha256(stored).hexdigest()[:8]}"


def load_gate(
    settings: settings.Classifier,
    encoder: Encoder | None,
    trained: bytes | None,
    notify: Callable[[str], None],
) -> "Gate":
    built_in = load_built_in(encoder, notify)
    name = f"built-in-{built_in_key(encoder)}" if encoder else f"words-{built_in_key(None)}"
    model, hold = built_in, None
    if trained is not None:
        try:
            model, name = _usable(trained, encoder), trained_name(trained)
        except UnreadableModel as cause:
            # The built-in model alone would pass what the shop has trained to wait.
            hold = f"The trained model can't be used: {cause}."
            notify(f"{hold} Every ticket waits until that is put right, or you train again.")
    limits = default_limits(encoder)
    least = max(limits.min_confidence, model.min_confidence)
    limits = Limits(
        least if settings.min_confidence is None else settings.min_confidence,
        limits.max_risk if settings.max_risk is None else settings.max_risk,
    )
    routine = labels.routine_labels(settings.routine_intents)
    return Gate(name, model, built_in, encoder, routine, limits, hold)


def _usable(stored: bytes, encoder: Encoder | None) -> Model:
    model = Model.from_bytes(stored)
    if model.encoder and model.encoder != (encoder.name if encoder else None):
        raise UnreadableModel(f"it needs the sentence encoder {model.encoder}")
    return model


@dataclass(frozen=True, eq=False)
class Gate:
    name: str
    model: Model  # names the intents
    built_in: Model  # checks for risk beside it
    encoder: Encoder | None
    routine: frozenset[str]
    limits: Limits
    hold: str | None = None  # a reason why every message waits

    @property
    def intents(self) -> frozenset[str]:
        return frozenset(map(labels.intent_of, self.model.labels))

    def judge(self, text: str, subject: str = "") -> Judgement:
        reader, guard = self._readers()
        body, subject = text[:LONGEST_TEXT], subject_line(subject)
        reading, guarded = self._read(body, reader, guard)
        if subject and subject != body.strip():
            self._add_subject(subject, reading, guarded, reader, guard)
        asks = [ask for ask in reading.asks if ask.label != "thanks"] or reading.asks[:1]
        if not (asks or reading.flags):
            if is_thanks(body) and "thanks" in self.model.labels:
                asks = [Finding(body, "thanks", 1.0)]
            elif not guarded:
                reading.flags.append(Finding(body, labels.UNCLEAR, 0.0))
        flags = sorted([*reading.flags, *guarded], key=lambda flag: labels.gravity(flag.label))
        named = self._naming(body or subject, reader, flags, reading.flags, asks)
        found = [
            labels.intent_of(flag.label)
            for flag in flags
            if flag.likeliest and flag.label != labels.UNCLEAR
        ]
        risks = tuple(intent for intent in intents.RISKY if intent in found)
        reasons = self._reasons(flags, asks)
        if len(text) > LONGEST_TEXT:
            reasons.append(f"Only the first {LONGEST_TEXT:,} characters were read.")
        return Judgement(
            intent=labels.intent_of(named.label),
            confidence=round(named.confidence if flags else min(a.confidence for a in asks), 4),
            model=self.name,
            reasons=tuple(reasons),
            risks=risks,
            asks=_as_asks(body, asks, alone=not flags),
            upset=sounds_upset(body) or sounds_upset(subject) or "complaint" in risks,
        )

    def _readers(self) -> tuple[Reader, Reader]:
        """For one message: they share its vectors, and nothing with another thread."""

        @lru_cache(None)
        def shares(model: Model, text: str) -> Floats:
            return softmax(model.scores(*features(text)))

        @lru_cache(None)
        def features(text: str) -> tuple[tuple[Hashes, Hashes], Floats]:
            text = plain(text)
            vector = self.encoder.encode([text])[0] if self.encoder else np.zeros(0, np.float32)
            return ngrams(text), vector

        def reader(model: Model, risky: frozenset[str]) -> Reader:
            read = partial(shares, model)
            return Reader(model.labels, read, self.routine, risky, self.limits.max_risk)

        risky = labels.risky_labels(self.model.labels, self.routine)
        return reader(self.model, risky), reader(self.built_in, labels.GUARDED)

    def _read(self, text: str, reader: Reader, guard: Reader) -> tuple[Reading, list[Finding]]:
        """What the model finds, and what the checks that no training changes find."""
        pieces = sentences(text)
        guarded = [
            Finding(piece.text, label, 1.0)
            for piece in pieces
            for label in sure_signs(plain(piece.text))
        ]
        if self.model is not self.built_in:
            guarded += guard.flags(text, pieces)
        if self._is_replaced:
            # The user's own intents have no label for "I hope you are well".
            pieces = guard.without_quiet(pieces)
        return reader.read(text, pieces), guarded

    def _add_subject(
        self, subject: str, body: Reading, guarded: list[Finding], reader: Reader, guard: Reader
    ) -> None:
        guarded += [Finding(subject, label, 1.0) for label in sure_signs(plain(subject))]
        # A subject is a fragment, and one that merely fits no intent is no reason to wait.
        if (flag := guard.flag(subject, fragment=True)) and flag.likeliest:
            guarded.append(flag)
        if not body.flags and all(ask.label == "thanks" for ask in body.asks):
            reading = reader.read(subject, sentences(subject))
            if body.asks:
                return
            body.asks += reading.asks
            body.flags += reading.flags

    @property
    def _is_replaced(self) -> bool:
        return labels.PLEASANTRY not in self.model.labels

    def _naming(
        self,
        text: str,
        reader: Reader,
        flags: list[Finding],
        own: list[Finding],
        asks: list[Finding],
    ) -> Finding:
        """The finding that gives the ticket its intent."""
        if self._is_replaced:
            return reader.likeliest(text)
        sure = [flag for flag in flags if flag.likeliest]
        if self.model is not self.built_in:
            sure = [flag for flag in sure if flag in own] or sure  # a correction outranks the guard
        named = next(iter([*sure, *asks, *flags]))
        is_guess = named in flags and named.confidence < _LEAST_TO_NAME
        return replace(named, label=labels.UNCLEAR) if is_guess else named

    def _reasons(self, flags: list[Finding], asks: list[Finding]) -> list[str]:
        causes: dict[str, str] = {}
        for flag in [flag for flag in flags if flag.likeliest] or flags:
            cause = (
                labels.reason_for(flag.label) if flag.likeliest else labels.doubt_about(flag.label)
            )
            causes.setdefault(cause, flag.text)
        for ask in asks:
            if round(ask.confidence, 4) < self.limits.min_confidence and not causes:
                causes[f"The request is uncertain ({ask.confidence:.0%} sure)"] = ask.text
        reasons = [f'{cause}: "{one_line(text, _QUOTE_WIDTH)}"' for cause, text in causes.items()]
        return [*reasons[:_MOST_REASONS], *([self.hold] if self.hold else [])]


def _as_asks(text: str, asks: list[Finding], *, alone: bool) -> tuple[Ask, ...]:
    found = [
        Ask(ask.text, ask.label if ask.label in intents.ROUTINE else "general_question")
        for ask in asks
    ]
    if not (alone and len(found) == 1 and found[0].text in " ".join([text, *text.split()])):
        return tuple(found)
    # In a long mail the question alone is the better query for the articles.
    is_buried = found[0].intent == "general_question" and len(text.split()) > WHOLE_WORDS
    return (found[0] if is_buried else replace(found[0], text=text),)
