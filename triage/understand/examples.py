"""Finds a shop's own procedures and lookups in a message, by their likeness to its examples."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from triage.domain.understanding import Ask
from triage.languages import ENGLISH, cues, reply_language
from triage.languages.plan_words import fold, plan_words
from triage.languages.sentences import Span, sentence_spans
from triage.understand.asks import SURE
from triage.understand.built_in import Signals

# Where the reader hears that sort of ask, and where the likeness alone must do.
_LIKE, _VERY_LIKE, _THE_SAME = 0.58, 0.76, 0.95
_LEAST = 0.48  # across languages, where the same meaning scores less
_ANSWERED = 0.8  # the confidence of a routine ask that no likeness overrules
_HEARD = 0.3  # and that of a built-in request which a mere likeness does not
_MOST_SENTENCES, _CLAUSE_WORDS = 40, 3
_BALANCE = (
    "What is my balance?", "How much store credit do I have?", "How much money is in my account?",
    "How much do I owe?", "Show me my account details.",
)  # fmt: skip
_OTHER_FACTS = (
    "When does my subscription renew?", "Which plan am I on?", "How many seats do we have?",
    "When does my trial end?", "How many loyalty points do I have?",
    "What address do you have for me?",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Examples:
    procedures: Mapping[str, Sequence[str]]
    lookups: Mapping[str, Sequence[str]]
    similarity: Callable[[str, str, Sequence[str]], Sequence[float]]
    find: Callable[[str], Signals]  # the built-in reader
    _read_as: dict[str, set[str]] = field(default_factory=dict)

    def apply(self, passage: str, found: Signals) -> Signals:
        """A lookup becomes the `kind` of an account_lookup, and a procedure an intent."""
        has_own = self.procedures or self.lookups
        if not has_own and not any(ask["intent"] == "account_lookup" for ask in found.routine):
            return found
        if found.spam >= SURE and not found.risky:
            return found
        found = replace(found, risky=[*found.risky], routine=[*found.routine])
        asked = [(ask["start"], ask["end"]) for ask in found.risky + found.routine]
        spans = sorted(sentence_spans(passage), key=lambda span: span not in asked)
        for span in spans[:_MOST_SENTENCES]:
            if not (self.procedures and self._as_procedure(passage, span, found)):
                self._as_lookup(passage, span, found)
        found.routine.sort(key=lambda ask: ask["start"])
        if not found.named and (named := found.naming())[0] == "account_lookup":
            first = next(ask for ask in found.routine if ask["intent"] == "account_lookup")
            name = first["kind"] or ""
            found.named = (name, named[1]) if name in self.lookups else None
        return found

    def _as_procedure(self, passage: str, span: Span, found: Signals) -> bool:
        text, language = passage[span[0] : span[1]], reply_language(found.language, ENGLISH)
        risky, routine = _on(span, found.risky), _on(span, found.routine)
        vague = [ask for ask in risky if _is_vague(ask, language)]
        is_request = bool(vague)
        is_routine = any(ask["confidence"] >= _ANSWERED for ask in routine)
        is_built_in = any(ask["confidence"] >= _HEARD and not _is_unlisted(ask) for ask in risky)
        readings = {text, *_clauses(text, language)}
        if (risky or routine) and not (is_routine or is_built_in):
            # "Our trial ends on Friday. Could we have longer?"
            earlier = [one for one in sentence_spans(passage[: span[0]]) if one[0] < one[1]][-1:]
            readings |= {passage[one[0] : span[1]] for one in earlier}
            is_request = True
        score, name = max(self._nearest(one, language, self.procedures) for one in readings)
        if score < (_LIKE if is_request else _THE_SAME if is_routine else _VERY_LIKE):
            return False
        is_all = self._nearest(text, language, self.procedures)[0] >= score
        if self._nearest(text, language, self.lookups)[0] > score:
            return False
        # A reader that hears "cancel" in the examples for pausing hears it here for that reason.
        expected = self._intents_of(name) if score >= _VERY_LIKE and is_all else set()
        found.risky = [
            ask
            for ask in found.risky
            if ask not in risky
            or ask["kind"] == "withdrawal"
            or not (ask in vague or ask["intent"] in expected)
        ]
        if not is_routine or is_all:
            found.routine = [ask for ask in found.routine if ask not in routine]
        found.risky.append(_ask(name, "procedure", passage, span, score))
        return True

    def _as_lookup(self, passage: str, span: Span, found: Signals) -> None:
        text, language = passage[span[0] : span[1]], reply_language(found.language, ENGLISH)
        heard = [ask for ask in _on(span, found.routine) if ask["intent"] == "account_lookup"]
        score, name = self._nearest(text, language, self.lookups)
        is_same = (
            bool(name) and max(self.similarity(language, text, self.lookups[name])) >= _THE_SAME
        )
        is_same = is_same and not self._is_of_another_time(text, language, name)
        if not heard and not is_same:
            return
        kinds = {self._fact(part, language) for part in _clauses(text, language)}
        is_known = is_same or kinds <= set(self.lookups)
        confidence = max([score if is_same else 0, *(ask["confidence"] for ask in heard)])
        replaced = _on(span, found.routine) if is_same else heard
        found.routine = [ask for ask in found.routine if ask not in replaced] + [
            _ask("account_lookup", kind, passage, span, confidence)
            for kind in ([name] if is_same else sorted(kinds, key=str))
        ]
        # Only "no request that I know" gives way: every other reason to wait stands.
        found.risky = [
            ask
            for ask in found.risky
            if not (is_known and _on(span, [ask]) and _is_unlisted(ask))
            or (ask["confidence"] >= SURE and not is_same)
        ]

    def _fact(self, text: str, language: str) -> str | None:
        """A lookup's name, None for the balance, or "other" for what nothing answers."""
        balance = max(self.similarity(language, text, _BALANCE))
        score, name = self._nearest(text, language, self.lookups)
        least = max(_LIKE if language == ENGLISH else _LEAST, balance)
        if score >= least and self._is_of_another_time(text, language, name):
            time = _times([text], language)
            alike = {key: own for key, own in self.lookups.items() if time <= _times(own, None)}
            score, name = self._nearest(text, language, alike)
            return name if score >= least else "other"
        if score >= least:
            return name
        return "other" if max(self.similarity(language, text, _OTHER_FACTS)) > balance else None

    def _is_of_another_time(self, text: str, language: str, name: str) -> bool:
        """To the encoder, "my last bill" and "my next bill" are nearly the same."""
        asked, known = _times([text], language), _times(self.lookups[name], None)
        return bool(asked and known) and not asked & known

    def _nearest(
        self, text: str, language: str, groups: Mapping[str, Sequence[str]]
    ) -> tuple[float, str]:
        scores = [(self._likeness(text, language, groups[name]), name) for name in groups]
        return max(scores, default=(0, ""))

    def _likeness(self, text: str, language: str, examples: Sequence[str]) -> float:
        """The cosine to the examples' mean, which stresses what they have in common."""
        scores = self.similarity(language, text, examples)
        length = fmean(fmean(self.similarity(language, one, examples)) for one in examples)
        best = max(scores)
        alone = best if best >= _THE_SAME else best - 0.12  # for one that is unlike the rest
        return min(max(fmean(scores) / math.sqrt(max(length, 0.01)), alone), 1)

    def _intents_of(self, name: str) -> set[str]:
        if name not in self._read_as:
            found = map(self.find, self.procedures[name])
            self._read_as[name] = {ask["intent"] for one in found for ask in one.risky}
        return self._read_as[name]


def _times(texts: Sequence[str], language: str | None) -> set[str]:
    folded = cues.fold("\n".join(texts))
    return {time for time in ("past", "future") if cues.has_cue(time, folded, language)}


def _clauses(text: str, language: str) -> Iterator[str]:
    """One sentence may ask for two things."""
    start = 0
    for joint in plan_words(language)["and"].finditer(fold(text)):
        sides = text[start : joint.start()], text[joint.end() :]
        if all(len(re.findall(r"\w+", side)) >= _CLAUSE_WORDS for side in sides):
            yield sides[0]
            start = joint.end()
    yield text[start:]


def _on(span: Span, asks: Sequence[Ask]) -> list[Ask]:
    return [ask for ask in asks if span[0] <= ask["start"] < span[1]]


def _is_unlisted(ask: Ask) -> bool:
    return ask["intent"] == "unknown" and ask["kind"] != "withdrawal"


def _is_vague(ask: Ask, language: str) -> bool:
    """A request that the reader has no name for. It can hear a pause or an upgrade as an ending."""
    if ask["intent"] != "cancel_subscription":
        return _is_unlisted(ask) or ask["kind"] == "other"
    words, text = plan_words(language), fold(ask["text"])
    return bool(words["alter"].search(text)) and not words["cancel"].search(text)


def _ask(intent: str, kind: str | None, passage: str, span: Span, confidence: float) -> Ask:
    return {
        "intent": intent, "kind": kind, "text": passage[span[0] : span[1]],
        "confidence": round(confidence, 4), "start": span[0], "end": span[1],
    }  # fmt: skip
