"""Varies a mail each epoch, so that an ask is learnt apart from its surroundings."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from triage.understand.outputs import FOREIGN, SPAM
from triage.understand.training.corpus import Mail, Marked

_PUNCTUATION = re.compile(r"[.,!?¿¡;:']")
_SUBJECT_WORDS = 9


class Augmenter:
    def __init__(self, mails: Sequence[Mail], random: Random, *, english_only: bool) -> None:
        """An English network also learns to notice the other languages."""
        self._random, self._english_only = random, english_only
        self._risky: dict[str, list[Marked]] = defaultdict(list)
        self._background: dict[str, list[Marked]] = defaultdict(list)
        self._foreign: list[Marked] = []
        for mail in mails:
            body = [one for one in mail.sentences if not one.is_subject and not mail.spam]
            # Only a mark of one sentence still means the same in another mail.
            if len(risky := [one for one in body if one.is_risky]) == 1:
                self._risky[mail.language] += risky
            if not mail.is_risky:
                self._background[mail.language] += [one for one in body if not one.labels]
            if mail.language != "en":
                self._foreign += [_foreign(one) for one in body if one.labels]

    def vary(self, mail: Mail) -> list[Marked]:
        chance = self._random.random
        sentences = mail.sentences
        if chance() < 0.25:
            sentences = [one for one in sentences if not one.is_subject] or sentences
        if self._english_only and mail.language != "en":
            asks = [one for one in sentences if one.labels]
            return [_foreign(one) for one in (asks[:1] if asks and chance() < 0.6 else sentences)]
        if mail.spam:
            sentences = [replace(one, labels=frozenset([SPAM])) for one in sentences]
            if chance() < 0.15:  # a real request must be heard through a pitch
                self._insert(sentences, self._risky[mail.language])
            return sentences
        sentences = list(sentences)
        if mail.labels and chance() < 0.25:
            for _ in range(self._random.randint(1, 3)):
                self._insert(sentences, self._background[mail.language])
        if not mail.is_risky and chance() < 0.15:
            self._insert(sentences, self._risky[mail.language])
        if mail.language == "en" and mail.labels and chance() < 0.08:
            self._join(sentences, self._risky["en"])
        if self._english_only and chance() < 0.02:
            self._insert(sentences, self._foreign)
        if chance() < 0.06:
            sentences = _ask_as_subject(sentences)
        if chance() < 0.08:
            sentences = _run_on(sentences)
        if chance() < 0.2:
            sentences = [replace(s, words=[*map(self._mistype, s.words)]) for s in sentences]
        return sentences

    def _insert(self, sentences: list[Marked], choices: list[Marked]) -> None:
        first = sum(one.is_subject for one in sentences)
        if choices:
            place = self._random.randint(first, len(sentences))
            sentences.insert(place, self._random.choice(choices))

    def _join(self, sentences: list[Marked], choices: list[Marked]) -> None:
        """Makes one sentence ask for two things."""
        asks = [n for n, one in enumerate(sentences) if one.labels and not one.is_subject]
        if not asks:
            return
        place = self._random.choice(asks)
        first, second = self._random.sample([sentences[place], self._random.choice(choices)], 2)
        joint = [first.words[-1].rstrip(".!?") or ",", "and", second.words[0].lower()]
        tags = None
        if first.tags is not None and second.tags is not None:
            tags = [*first.tags, None, *second.tags]
        words = [*first.words[:-1], *joint, *second.words[1:]]
        sentences[place] = Marked(words, second.ends_line, first.labels | second.labels, tags)

    def _mistype(self, word: str) -> str:
        if len(word) < 3 or not word.isalpha() or self._random.random() > 0.25:
            return word
        at = self._random.randrange(1, len(word))
        start, letter, after, end = word[:at], word[at], word[at + 1 : at + 2], word[at + 2 :]
        slip = self._random.choice([after, after, after + letter, letter * 2 + after, f"e{after}"])
        return start + slip + end


def _foreign(sentence: Marked) -> Marked:
    return replace(sentence, labels=frozenset([FOREIGN]), tags=None)


def _ask_as_subject(sentences: list[Marked]) -> list[Marked]:
    body = [one for one in sentences if not one.is_subject]
    ask = next((one for one in body if one.labels and len(one.words) <= _SUBJECT_WORDS), None)
    if ask is None:
        return sentences
    return [replace(ask, ends_line=True), *(one for one in body if one is not ask)]


def _run_on(sentences: list[Marked]) -> list[Marked]:
    """As typed on a phone: no capitals, no punctuation, and one long sentence."""
    subject = [one for one in sentences if one.is_subject]
    body = sentences[len(subject) :]
    if not body or any(FOREIGN in one.labels for one in body):
        return sentences
    words = [_PUNCTUATION.sub("", word).lower() or word for one in body for word in one.words]
    labels = frozenset[str]().union(*(one.labels for one in body))
    is_tagged = all(one.tags is not None for one in body)
    tags = [tag for one in body for tag in one.tags or ()] if is_tagged else None
    return [*subject, Marked(words, False, labels, tags)]
