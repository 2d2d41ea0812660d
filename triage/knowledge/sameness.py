"""Whether a question is one that a reviewer answered.

Their answer may be just "Yes, we do", so this is stricter than the check on an article.
"""

import re

import numpy as np

from triage.domain.ports import Encoder
from triage.knowledge.encoders import similarity
from triage.knowledge.suitability import asks_what_suits
from triage.knowledge.words import asked, offered, term, terms
from triage.models import Passage

_SAME, _LIKE = 0.88, 0.6  # of questions: enough alone; enough if their words agree
_SAME_WORD = 0.8  # Korea is nearly this much like Japan
_TELLING = 0.2  # a word's similarity to its question
_LIKE_WORD = 0.45
_FEWEST_WORDS, _MOST_WORDS = 2, 40
# Only of a question for a yes or a no: "Which size for my spaniel?" is nothing without its end.
_ASIDE = re.compile(
    r"(?i)((?:do|does|is|are|can|could|have)\b.*?),? "
    r"(?:(?:with|for|on) (?:my|our)|(?:because|as|since|when|while) (?:i|we|my|our))\b(.*)"
)
_POINTS_AT_IT = re.compile(r"(?i)\b(?:he|she|him|her|his|they|them|their)\b")
_ANY_SHOPS = frozenset(terms("order shop store service sell sale buy send parcel"))
_MEASURES = frozenset(terms("cost time often"))  # they tell, however little they weigh


def is_same(encoder: Encoder, question: str, kept: Passage, *, in_english: bool) -> bool:
    """The heading of `kept` has a line for each question that it answers."""
    known = f"{kept.heading} {kept.text}"
    if not set(re.findall(r"\d+", question)) <= set(re.findall(r"\d+", known)):
        return False
    earlier = kept.heading.split("\n")
    alike = similarity(encoder, encoder.encode(earlier), encoder.encode([question])[0])
    if not in_english or not asked(question):
        return bool(alike.max() >= _SAME)
    nearest = earlier[int(alike.argmax())]
    return (
        bool(alike.max() >= _LIKE)
        and _speaks_to(encoder, known, question)
        and any(
            _speaks_to(encoder, question, one)
            for one in {nearest, _without_aside(encoder, nearest, kept.text)}
        )
    )


def _without_aside(encoder: Encoder, question: str, answer: str) -> str:
    """Without a closing "with my dog", if the answer gives a reason that is not about that."""
    found = _ASIDE.fullmatch(question)
    if not found or len(asked(found[1])) < _FEWEST_WORDS or asks_what_suits(question):
        return question
    aside, said = asked(found[2]), asked(answer)
    if not aside or not said or _POINTS_AT_IT.search(answer):
        return question
    main, side = (
        similarity(encoder, encoder.encode(words), encoder.encode(said)).max()
        for words in (asked(found[1]), aside)
    )
    return found[1] if side < min(main, _LIKE_WORD) else question


def _speaks_to(encoder: Encoder, text: str, question: str) -> bool:
    """Whether the text has each telling word of the question, or one for it."""
    has = offered(text) | _ANY_SHOPS
    lacking = [word for word in asked(question) if term(word) not in has]
    if not lacking or len(lacking) > _MOST_WORDS or _MEASURES & set(map(term, lacking)):
        return not lacking
    vectors = encoder.encode(lacking)
    weights = similarity(encoder, vectors, encoder.encode([question])[0])
    nearest = similarity(encoder, vectors, encoder.encode(asked(text))).max(axis=1, initial=0)
    return not np.any((weights > _TELLING) & (nearest < _SAME_WORD))
