"""Model-written help centres, each with model-labelled questions.

`data/NAME.txt` lists questions under the article that answers them, or under `[none]`. A line is
a bare question, or `LANGUAGE: subject | story {question} => words that the answer must have`.
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tests import models as shared
from triage.connectors import demo
from triage.domain.questions import Question
from triage.knowledge.articles import read_articles
from triage.knowledge.encoders import Models
from triage.knowledge.index import cached_index, open_index
from triage.knowledge.library import Library
from triage.knowledge.questions import questions_in
from triage.settings import Articles, Classifier
from triage.understand.article_models import RERANKER, CrossEncoder, Multilingual
from triage.understand.cache import kept
from triage.understand.hub import MULTILINGUAL

DATA = Path(__file__).parent / "data"
TUNED_ON = (
    *("demo", "coffee", "invoicing", "cycles", "cookware", "skincare", "scheduler"),
    *("camping", "audio"),
)
KEPT_ASIDE = ("pets", "nursery", "bedding", "newsletters")
_LINE = re.compile(r"(?:([a-z]{2}): )?(?:(.*) \| )?(?:(.*)\{)?(.*?)\}?(?: => (.*))?")


class Case(NamedTuple):
    questions: list[Question]
    articles: list[str]
    words: str
    kind: str  # "terse", "mail" or "foreign"


@cache
def encoder():
    return shared.encoder(Classifier().model)


@cache
def multilingual():
    return Multilingual(shared.transformer(MULTILINGUAL))


@cache
def reranker():
    return CrossEncoder(shared.transformer(RERANKER))


def models():
    return Models(encoder(), multilingual, reranker, kept)


def passages(centre):
    return read_articles(demo.ARTICLES if centre == "demo" else DATA / centre)[0]


def library_of(passages, using=None, remembered=(), **settings):
    using = using or models()
    index = open_index(cached_index(passages, using), using)
    return Library(index, using, Articles(**settings), remembered)


@cache
def library(centre, *, vectors=True):
    return library_of(passages(centre), None if vectors else Models())


def cases(centre):
    found, articles = [], []
    for line in (DATA / f"{centre}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            articles = [] if line == "[none]" else [line.strip("[]")]
            continue
        language, subject, story, asked, words = _LINE.fullmatch(line).groups("")
        start = len(f"{subject}\n\n" if subject else "") + len(story)
        ask = {"intent": "general_question", "text": asked, "start": start}
        ask["end"] = start + len(asked)
        questions = questions_in([ask], subject, story + asked, language or "en")
        kind = "foreign" if language else "mail" if " | " in line else "terse"
        found.append(Case(questions, articles, words, kind))
    return found


def follow_ons():
    """Mails whose last question leans on what is before it. With no words, it has no answer."""
    for line in (DATA / "follow-ons.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            centre = line.strip("[]")
            continue
        language, _, story, asked, words = _LINE.fullmatch(line).groups("")
        text, asks = story + asked, []
        for one in re.finditer(r"\S[^?]*\?", asked):
            start, end = len(story) + one.start(), len(story) + one.end()
            asks.append({"intent": "general_question", "text": one[0], "start": start, "end": end})
        yield centre, questions_in(asks, "", text, language or "en"), words
