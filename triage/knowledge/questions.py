"""Makes the reader's asks into questions that can each be looked up."""

import re
from collections.abc import Sequence
from dataclasses import replace

from triage.domain.questions import Question
from triage.domain.understanding import Ask, passage
from triage.knowledge.places import named
from triage.knowledge.words import keywords
from triage.languages import ENGLISH
from triage.languages.asking import asking
from triage.languages.sentences import sentence_spans
from triage.text import bare_subject

_LONGEST = 1000  # characters; a longer ask is judged whole, which sends it to a person
_CONTEXT = 200  # characters
_FEWEST_WORDS = 3  # of a question before a joint: "How and when do I pay?" is one
_GREETING_WORDS = 3
_SHORT = 5  # words
_PRONOUN = re.compile(
    r"(?i)\b(?:it(?! possible)|they|them|that|(?<!is )(?<!are )there(?! is| are|'s))\b"
)


def questions_in(asks: Sequence[Ask], subject: str, text: str, language: str) -> list[Question]:
    """Those of the general questions among `asks`, which stand in this subject and text."""
    whole = passage(subject, text)
    body = len(whole) - len(text)
    topic = bare_subject(subject)[:_CONTEXT] if body else ""
    sentences = [(start + body, end + body) for start, end in sentence_spans(text)]
    general = [ask for ask in asks if ask["intent"] == "general_question"]
    # A subject such as "Shipping?" only names what the body then asks.
    general = [ask for ask in general if ask["end"] > body] or general
    found: dict[str, Question] = {}
    last, last_end = None, 0
    for ask in general:
        start, end = next((s for s in reversed(sentences) if s[1] <= ask["start"]), (0, 0))
        before = whole[start:end][-_CONTEXT:]
        is_ask = any(other["start"] < end and start < other["end"] for other in asks)
        if len(before.split()) <= _GREETING_WORDS and not is_ask:
            before = ""
        if ask["end"] <= body:
            topic, before = "", text[:_CONTEXT]
        if whole[last_end : ask["start"]].strip(" \n?.,"):
            last = None
        for clause in split(ask["text"], language):
            # Another question is context only for one that can't stand alone.
            stays = named(before, language) and not named(clause, language)  # in the same country
            context = [topic, before if not is_ask or stays or leans(clause, language) else ""]
            question = Question(clause, ". ".join(filter(None, context)), language)
            if last and _is_bare(clause, language):
                question = replace(last, text=f"{last.text.rstrip('?., ')}, {clause}")
            found.setdefault(question.text, question)
            before, is_ask, last, last_end = f"{clause.rstrip('?')}?", True, question, ask["end"]
    return list(found.values())


def question_from(text: str, language: str = ENGLISH) -> list[Question]:
    """For a text that is nothing but questions."""
    ask = Ask(intent="general_question", kind=None, text=text, confidence=1, start=0, end=len(text))
    return questions_in([ask], "", text, language)


def split(text: str, language: str = ENGLISH) -> list[str]:
    """The separate questions of a sentence, as in "Do you take PayPal and is delivery free?"."""
    line, words = " ".join(text.split()), asking(language)
    if len(line) > _LONGEST or words is None:
        return [line]
    opens = rf"¿?(?:{words.opens})\b"
    clauses, start = [], 0
    for joint in re.finditer(rf"(?i)(?:,? (?:{words.joint}),? |; |(?<=\?) ?)(?={opens})", line):
        left = line[start : joint.start()]
        # What doesn't ask is the story: "I bought a lamp and can I return it?"
        is_question = re.search(rf"(?i)(?:^|[,:] )\W*{opens}|[?¿]", left) or language != ENGLISH
        if is_question and len(left.split()) >= _FEWEST_WORDS:
            clauses.append(left)
            start = joint.end()
    return [*clauses, line[start:]]


def _is_bare(clause: str, language: str) -> bool:
    """It asks a price or a time, and only the question before says of what."""
    words = asking(language)
    if words is None:
        return False
    return bool(re.fullmatch(rf"(?i)\W*(?:(?:{words.joint}) )?(?:{words.bare})\W*", clause))


def leans(clause: str, language: str) -> bool:
    """It may need what was said before, to tell what it is about."""
    if language != ENGLISH:
        return len(clause.split()) <= _SHORT
    return len(keywords(clause)) <= 1 or points_back(clause, language)


def points_back(clause: str, language: str) -> bool:
    return language == ENGLISH and bool(_PRONOUN.search(clause))


def is_tied(question: Question) -> bool:
    """Only the question before says what it is about; its one word could match by chance."""
    is_bare = len(keywords(question.text)) <= 1 and points_back(question.text, question.language)
    return is_bare and question.context.endswith("?")
