"""Whether a language model's draft keeps to its sources. The customer's message is not one."""

import re
from collections.abc import Callable, Sequence

from triage.connectors.draft_facts import LINK, Text
from triage.domain.ports import Encoder
from triage.languages import ENGLISH
from triage.languages.claims import Claims, claims, english
from triage.languages.guess import likeliest

_LONGEST = 2500  # characters
_SURE = 0.99  # that a text is in another language than was asked for
_DEBRIS = re.compile(
    r"[{}\ufffd]|```|<[/|]?\w+[|>]|\[[^\W\d][\w' ]+\](?!\()|customer's message|\bas an ai\b"
)
_BACKED, _SAME = 0.5, 0.75  # similarities of a translated sentence to one of the sources
_FINDS = (Text.links, Text.ids, Text.phones, Text.numbers, Text.measures)


def fault(
    draft: str,
    sources: Sequence[str],
    language: str = ENGLISH,
    encoder: Callable[[], Encoder | None] = lambda: None,
) -> str | None:
    """Why the draft can't be used, as a clause; None if it can.

    The multilingual `encoder` is asked for only if a source is in another language.
    """
    words = claims(language)
    if words is None:
        return "drafts in this language can't be checked"
    said = Text.of(draft, words)
    known = [Text.of(source, _words_of(source, words)) for source in sources]
    facts = [sentence for source in known for sentence in source.sentences]
    is_translated = any(source.words is not words for source in known)
    return (
        _unfinished(said.said, "\n".join(source.said for source in known))
        or _other_language(said)
        or _new_fact(said, known)
        or _new_claim(said, facts)
        or _repetition(said)
        or (_mistranslated(said, facts, encoder()) if is_translated else _unfounded(said, facts))
    )


def _words_of(text: str, otherwise: Claims) -> Claims:
    language, probability = likeliest(text)
    return (claims(language) or english()) if probability > 0.5 else otherwise


def _unfinished(said: str, known: str) -> str | None:
    if len(said.split()) < 3:
        return "it is empty or nearly so"
    if len(said) > _LONGEST:
        return "it is too long"
    if any(debris not in known for debris in _DEBRIS.findall(said)):
        return "it is not a finished reply"
    if said.endswith("?") and not re.search(r"[.!]\s", said):
        return "it only asks a question"
    last_line = said.splitlines()[-1]
    ends = said[-1] in ".!?)\"'»" or LINK.fullmatch(said.split()[-1])
    return None if ends or re.match(r"[-*•]|\d+\.", last_line) else "it was cut off"


def _other_language(said: Text) -> str | None:
    """The claims of a sentence in another language would go unread."""
    for sentence in said.sentences:
        language, probability = likeliest(LINK.sub("", sentence.said))
        other = claims(language)
        if other and other is not said.words:
            read = Text(sentence.said, other)
            if probability >= _SURE or any(map(read.claims, other.deeds)):
                return f"it is not all in {said.words.name}"
    return None


def _new_fact(said: Text, known: list[Text]) -> str | None:
    for find in _FINDS:
        if new := find(said).difference(*map(find, known)):
            return f"{min(new)} is not in the sources"
    return None


def _new_claim(said: Text, facts: list[Text]) -> str | None:
    for deed in said.words.deeds:
        for sentence in said.sentences:
            if sentence.claims(deed) and not any(_bears_out(f, sentence, deed) for f in facts):
                return f"the sources don't say that this was {deed}"
    new = said.things.difference(*(fact.things for fact in facts))
    if any(sentence.promises(thing) for sentence in said.sentences for thing in new):
        return "it promises what the sources don't"
    return f"the sources speak of no {min(new)}" if new else None


def _bears_out(fact: Text, sentence: Text, deed: str) -> bool:
    """A rule ("plans are refunded") or a parcel that was sent doesn't show that a refund was."""
    if sentence.said in fact.said:
        return True
    if fact.is_denial or not fact.names(deed):
        return False
    if sentence.things & {"refund", "replacement"} - fact.things:
        return False
    return fact.claims(deed) or fact.is_about_an_order


def _repetition(said: Text) -> str | None:
    words = re.findall(r"\w+", said.said)
    runs = list(zip(words, words[1:], words[2:], strict=False))
    return "it repeats itself" if len(set(runs)) < 0.7 * len(runs) else None


def _unfounded(said: Text, facts: list[Text]) -> str | None:
    """Catches a sentence of the sources that lost or gained its "not", and free invention."""
    known = [(set(fact.stems), fact.is_denial) for fact in facts]
    for sentence in said.sentences:
        stems = set(sentence.stems)
        denials = {denied for fact, denied in known if len(stems) > 1 and stems <= fact}
        if denials and sentence.is_denial not in denials:
            return "it says the opposite of the sources"
    sourced = set().union(*(fact for fact, _ in known))
    if sum(stem in sourced for stem in said.stems) <= len(said.stems) / 2:
        return "most of it is not from the sources"
    return None


def _mistranslated(said: Text, facts: list[Text], encoder: Encoder | None) -> str | None:
    """The same for a translation, by meaning: every sentence that says something needs a source."""
    if encoder is None:
        return "a translation can't be checked without the multilingual encoder"
    telling = [sentence for sentence in said.sentences if len(sentence.stems) > 1]
    if not telling:
        return "most of it is not from the sources"
    known = encoder.encode([fact.said for fact in facts])
    for sentence in telling:
        near = known @ encoder.encode([sentence.said])[0]
        if near.max() < _BACKED:
            return "a sentence of it is not from the sources"
        denials = {fact.is_denial for fact, value in zip(facts, near, strict=True) if value > _SAME}
        if denials and sentence.is_denial not in denials:
            return "it says the opposite of the sources"
    return None
