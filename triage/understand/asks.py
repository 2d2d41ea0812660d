"""Turns a network's scores into a message's asks and details."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from triage.domain.understanding import Ask, Detail
from triage.languages.sentences import Span
from triage.text import REPLY_MARK
from triage.understand.networks import Scores
from triage.understand.outputs import LABELS, PERSON, RISKY, ROUTINE, TAGS
from triage.understand.signs import sure_signs

SURE = 0.5
# The reader's labels that no intent is named after.
_INTENTS = {"wants_person": "complaint", "other_request": "unknown"}
_REQUESTS = [label for label in ROUTINE if label != "thanks"]
_LEAST_ASK, _LEAST_QUESTION, _LEAST_THANKS = 0.35, 0.2, 0.25
_ALSO = 0.75  # a second ask in one sentence, and not just doubt about the first
_NO_ASK = 0.15  # the weight of "it asks nothing", against the routine labels
_EDGES = " \n\t.,;:!?()\"'“”«»¿¡"


@dataclass(frozen=True)
class Scored:
    """One sentence, and its probability for each label."""

    text: str
    start: int
    end: int
    is_subject: bool
    scores: Mapping[str, float]

    def ask(self, label: str, confidence: float) -> Ask:
        name, _, kind = label.partition(".")
        return {
            "intent": _INTENTS.get(name, name),
            "kind": "wants_person" if name == "wants_person" else kind or None,
            "text": self.text,
            "confidence": round(confidence, 4),
            "start": self.start,
            "end": self.end,
        }


def scored(text: str, body_from: int, places: list[list[Span]], scores: Scores) -> list[Scored]:
    spans = [(words[0][0], words[-1][1]) for words in places]
    return [
        Scored(text[start:end], start, end, start < body_from, dict(zip(LABELS, row, strict=True)))
        for (start, end), row in zip(spans, scores.labels.tolist(), strict=True)
    ]


def risky_asks(sentences: Sequence[Scored], language: str, max_risk: float) -> Iterator[Ask]:
    for sentence in sentences:
        found = dict(_risks(sentence.scores, max_risk))
        for label in sure_signs(sentence.text, language):
            found[label] = max(found.get(label, 0), SURE)
        yield from (sentence.ask(label, confidence) for label, confidence in found.items())


def _risks(scores: Mapping[str, float], max_risk: float) -> Iterator[tuple[str, float]]:
    labels = [label for label in RISKY if scores[label] >= SURE]
    if not labels and scores[PERSON] > max_risk:
        labels = [max(RISKY, key=scores.__getitem__)]
    for label in labels:
        kinds = sorted((f"{label}.{kind}" for kind in RISKY[label]), key=scores.__getitem__)
        likely = [kind for kind in kinds if scores[kind] >= SURE] or kinds[-1:]
        for kind in likely:
            confidence = scores[label] * scores[kind]
            # That it is sure to be one of them must not be lost in the doubt about which.
            yield kind, max(confidence, SURE) if scores[label] >= SURE else confidence
        if not likely:
            yield label, scores[label]


def routine_asks(sentences: Sequence[Scored]) -> list[Ask]:
    """What a reply must answer. Thanks counts only where nothing is asked."""
    subject = [one for one in sentences if one.is_subject]
    body = sentences[len(subject) :]
    thankful = max(sentences, key=lambda one: one.scores["thanks"])
    gives_thanks = thankful.scores["thanks"] >= _LEAST_THANKS
    asks = _requests(body)
    # Under "Re: Where is my order?", a thank-you does not ask again.
    if not asks and subject and not (gives_thanks and REPLY_MARK.match(subject[0].text)):
        asks = [ask for ask in _requests(subject) if ask["confidence"] >= SURE or not gives_thanks]
    if not asks and gives_thanks and not any("?" in one.text for one in body):
        return [thankful.ask("thanks", _confidence(thankful.scores, "thanks"))]
    return asks


def _requests(sentences: Sequence[Scored]) -> list[Ask]:
    asks = []
    for one in sentences:
        best = max(_REQUESTS, key=one.scores.__getitem__)
        if one.scores[best] >= (_LEAST_QUESTION if "?" in one.text else _LEAST_ASK):
            labels = [label for label in _REQUESTS if label == best or one.scores[label] >= _ALSO]
            asks += [(one, label) for label in labels]
    # A faint second mention of an order adds nothing, but each question needs its own answer.
    clear = {label for one, label in asks if one.scores[label] >= SURE}
    return [
        one.ask(label, _confidence(one.scores, label))
        for one, label in asks
        if one.scores[label] >= SURE
        or not clear
        or ("?" in one.text and (label == "general_question" or label not in clear))
    ]


def _confidence(scores: Mapping[str, float], label: str) -> float:
    """How sure it is that the ask is this one, given that the sentence asks something."""
    rivals = sum(scores[name] for name in ROUTINE)
    return max(scores[label], scores[label] / (rivals + _NO_ASK))


def details(text: str, places: list[list[Span]], scores: Scores) -> Iterator[Detail]:
    """Each run of words that share a tag."""
    words = [word for sentence in places for word in sentence]
    best, sureness = scores.tags.argmax(axis=1).tolist(), scores.tags.max(axis=1).tolist()
    for tag, group in groupby(range(len(words)), lambda n: best[n] if sureness[n] >= 0.4 else None):
        if tag is not None:
            run = list(group)
            start, end = words[run[0]][0], words[run[-1]][1]
            start = end - len(text[start:end].lstrip(_EDGES))
            end = start + len(text[start:end].rstrip(_EDGES))
            if start < end:
                yield {
                    "tag": TAGS[tag],
                    "text": text[start:end],
                    "confidence": round(sum(sureness[n] for n in run) / len(run), 4),
                    "start": start,
                    "end": end,
                }
