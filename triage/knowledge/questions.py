"""Finds the questions in a piece of a message."""

import re

from triage.knowledge.words import keywords, plain, sentences

_WH = r"(?:how|what|whats|when|where|wheres|which|who|why)"
_VERB = r"(?:do|does|did|can|could|will|would|is|are|am|may|should|must|have(?! a\b)|has)"
_SUBJECT = r"(?:i|you|u|we|it|they|there|the|my|your|ur|a|an|this|that|these)"
_OPENS = rf"(?:{_WH}(?! (?:i|we|my|is why)\b)|{_VERB} {_SUBJECT}|do|does)\b"
_LEAD_IN = r"(?:(?:hi|hello|hey|there|and|also|but|so|oh|ok|plus|btw|please|lastly|finally)\W+)*"
_ASKS = re.compile(
    rf"^\W*{_LEAD_IN}{_OPENS}|[,:] {_OPENS}|\?"
    r"|\b(?:(?:like|wanted|want|need) to (?:know|ask|find out)|wondering|tell me|let me know)\b"
)
_TROUBLE = re.compile(
    r"\b(?:forgot(?:ten)?|locked out|(?:cant|cannot|unable to) (?:log|sign|remember|access|find))"
)
_JOINT = re.compile(
    rf"(?:,? (?:and also|and|also|plus)[, ]|;| &)\s*(?={_OPENS}|(?:if|whether) (?:you|there)\b)"
    rf"|,\s*(?=(?:{_WH}(?: \w+)? {_VERB} {_SUBJECT}|{_VERB} (?:you|i))\b)",
    re.I,
)
_TWO_TOPICS = re.compile(
    r"(what(?: is| are|'?s)|(?:(?:can|could) you |please )?tell me(?: about)?)"
    r" ((?:your|the) \w+ \w+) and ((?:your |the )?\w+ \w+)\W*",
    re.I,
)
_STORY_JOINT = re.compile(r",? (?:and|but|so|because) ", re.I)
_LIST_ITEM = re.compile(r"\n[ \t]*(?:[-*•]|\d+[.)])\s+|(?<=\?)(?=[A-Za-z])(?!\w+=)")
_POINTS_BACK = re.compile(r"\b(?:it(?! (?:seems|possible|takes?)\b)|they|them|that|those|ones?)\b")
_SMALL_TALK = re.compile(r"\bhow (?:are (?:you|things)|is (?:it going|your day)|r u)\b")
_BARE = {"time", "cost", "policy", "deadline", "limit"}  # "How long do I have?" names no topic
_LONGEST = 4000  # characters; a longer text is judged whole, which sends it to a person


def split(text: str) -> list[str]:
    """The separate questions; the text itself if it holds no more than one."""
    questions = _questions(text)
    return questions if len(questions) > 1 else [text]


def focus(text: str) -> str:
    """The text without the greetings and the story around what it asks."""
    return " ".join(map(_without_story, _questions(text))) or text


def _without_story(question: str) -> str:
    """Of "I was away all month and forgot my password so I'm stuck", the middle."""
    parts = _STORY_JOINT.split(question)
    for number, part in enumerate(parts):
        said = plain(part)
        if _ASKS.search(said.replace("?", "")):
            rest = " and ".join(parts[number:])
            return rest if number and _stands_alone(rest) else question
        if _TROUBLE.search(said) and _stands_alone(part):
            later = plain(" ".join(parts[number + 1 :]))
            return question if _ASKS.search(later) and keywords(later) else part
    return question


def _stands_alone(clause: str) -> bool:
    return bool(keywords(clause)) and not _POINTS_BACK.search(plain(clause))


def _questions(text: str) -> list[str]:
    if len(text) > _LONGEST:
        return []
    questions: list[str] = []
    before = ""
    for clause in _clauses(text):
        said, about = plain(clause), keywords(clause)
        if not about or _SMALL_TALK.search(said):
            continue
        if _ASKS.search(said) or _TROUBLE.search(said):
            bare = _BARE.issuperset(about)
            leans = bool(before and (bare or (len(about) <= 2 and _POINTS_BACK.search(said))))
            if questions and questions[-1] == before and _continues(before, clause, leans):
                questions[-1] = clause = f"{before} {clause}"
            elif (
                leans and len(keywords(before)) <= 4
            ):  # "Do they expire?" can't be searched for alone
                questions.append(f"{clause} ({' '.join(keywords(before)[-2:])})")
            else:
                questions.append(f"{before} {clause}" if leans and bare else clause)
        before = clause
    return list(dict.fromkeys(questions))


def _continues(before: str, clause: str, leans: bool) -> bool:
    """Whether the clause is the same matter, as in "I forgot my password. How do I reset it?"."""
    if _ASKS.search(plain(before)):
        return False
    shared = set(keywords(before)) & set(keywords(clause))
    return leans or bool(shared) or not _ASKS.search(plain(clause))


def _clauses(text: str) -> list[str]:
    clauses: list[str] = []
    for item in _LIST_ITEM.split(text):
        for sentence in sentences(item):
            line = " ".join(sentence.split())
            start = 0
            for joint in _JOINT.finditer(line):
                # What stands before a comma is mostly a condition: "If it's too big, can I…".
                left = plain(line[start : joint.start()])
                if _ASKS.search(left) or (_TROUBLE.search(left) and joint[0].strip() != ","):
                    clauses.append(line[start : joint.start()])
                    start = joint.end()
            clauses += _topics(line[start:])
    return clauses


def _topics(clause: str) -> list[str]:
    """Two in "What are your opening hours and shipping costs?", one in "terms and conditions"."""
    both = _TWO_TOPICS.fullmatch(clause)
    if both and all(len(keywords(topic)) >= 2 for topic in both.groups()[1:]):
        return [f"{both[1]} {topic}?" for topic in both.groups()[1:]]
    return [clause]
