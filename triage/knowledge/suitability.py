"""Whether a passage names whom, or what condition, a question on safety is about.

To an encoder, "safe for cats" is nearly "suitable for puppies", so this goes by the words.
"""

import re

from triage.domain.questions import Question
from triage.knowledge.encoders import label
from triage.knowledge.words import FILLER, keywords, offered, term
from triage.languages import ENGLISH
from triage.languages.asking import Asking, asking
from triage.models import Passage

# What no list can hold: "safe for tortoises", "safe to take with warfarin", "allergic to chicken".
_OBJECT = re.compile(
    r"(?i)\b(?:(?:un)?safe|suitable|ok|okay|toxic|poisonous|harmful|dangerous)(?: to \w+)?"
    r" (?:for|with|during|around)\b([^,.?!]*)"
    r"|\b(?:toxic|poisonous|harmful|dangerous|(?:give|feed) [^,.?!]*) to\b([^,.?!]*)"
)
_ALLERGEN = re.compile(
    r"(?i)\b(?:allergic|allergy|intolerant) to (\w+)|(\w+) (?:allergy|intolerance)"
)


def asks_what_suits(text: str, language: str = ENGLISH) -> bool:
    words = asking(language)
    return words is not None and _has(words.suits, text)


def names_whom(passage: Passage, question: Question) -> bool:
    """True also of a question that is not about what is safe or suitable."""
    theirs, ours = asking(question.language), asking(passage.language)
    if theirs is None or not asks_what_suits(question.text, question.language):
        return True
    text, is_english = f"{label(passage)} {passage.text}", question.language == ENGLISH
    beings = _beings(theirs, question.text, is_english=is_english)
    conditions = {key for key, form in theirs.conditions.items() if _has(form, question.in_context)}
    if is_english and passage.language == ENGLISH:
        has = offered(text)
        if allergens := _terms(_ALLERGEN, question.in_context):
            if not allergens <= has:
                return False
            conditions.discard("allergy")  # "It has no chicken" answers
        elif not beings and not conditions and (whom := _terms(_OBJECT, question.text)):
            # A height or a weight is answered by a range, in other words.
            return not whom.isdisjoint(has) or any(word[0].isdigit() for word in whom)
    if not beings and not conditions and is_english and _has("for (?:him|her|them)", question.text):
        beings = _beings(theirs, question.context, is_english=False)
    forms = ours.beings | ours.conditions if ours else {}
    return all(key in forms and _has(forms[key], text) for key in beings | conditions)


def _beings(words: Asking, text: str, *, is_english: bool) -> set[str]:
    """Not one that only says what kind of thing is meant, as in "the dog bowl"."""
    found = set()
    for key, form in words.beings.items():
        for after in re.findall(rf"(?i)\b(?:{form})\b(?=(?:['’]s)?[ -]?(\w*))", text):
            if not is_english or not after or after.lower() in FILLER or _has(words.suits, after):
                found.add(key)
    return found


def _terms(pattern: re.Pattern[str], text: str) -> set[str]:
    return {term(word) for found in pattern.findall(text) for word in keywords("".join(found))}


def _has(form: str, text: str) -> bool:
    return bool(re.search(rf"(?i)\b(?:{form})\b", text))
