"""Model-written help centres, each with model-labelled questions.

`data/NAME.txt` lists questions under the article that answers them, or under `[none]`.
"""

from functools import cache
from pathlib import Path

import triage
from triage.domain.ports import Encoder
from triage.knowledge.articles import read_articles
from triage.knowledge.index import build_index, load_library
from triage.knowledge.library import Library
from triage.models import Passage
from triage.settings import Articles, Classifier
from triage.understand.hub import Hub
from triage.understand.sentence_encoder import load_encoder

DATA = Path(__file__).parent / "data"
TUNED_ON = ("demo", "coffee", "invoicing", "cycles")
KEPT_ASIDE = "pets"


@cache
def encoder() -> Encoder:
    loaded = load_encoder(Classifier().model, Hub(print))
    assert loaded is not None
    return loaded


def passages(centre: str) -> list[Passage]:
    demo = Path(triage.__file__).parent / "connectors" / "demo" / "articles"
    return read_articles(demo if centre == "demo" else DATA / centre)[0]


@cache
def library(centre: str, *, vectors: bool = True) -> Library:
    model = encoder() if vectors else None
    return load_library(build_index(passages(centre), model), model, Articles())


def cases(centre: str) -> list[tuple[str, list[str]]]:
    found = []
    articles: list[str] = []
    for line in (DATA / f"{centre}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            articles = [] if line == "[none]" else [line.strip("[]")]
        else:
            found.append((line, articles))
    return found
