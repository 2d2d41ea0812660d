"""What a reviewer can pick from: saved, remembered and built-in answers, and the help articles."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from triage.app import App
from triage.connectors import demo
from triage.domain.tickets import Ticket
from triage.errors import BadInput
from triage.knowledge.articles import read_articles
from triage.knowledge.encoders import Models
from triage.knowledge.index import open_index
from triage.models import Passage
from triage.policy.case import Excerpt, Part
from triage.text import decode, one_line

FOLDER = "saved"


@dataclass(frozen=True)
class Saved:
    text: str  # to search
    filled: Callable[[], str]  # without greeting and signature


def saved_answers(app: App, ticket: Ticket) -> dict[str, Saved]:
    """By title."""
    replies, found = app.replies, {}
    for path in sorted((app.home / FOLDER).glob("[!.]*.txt")):
        source = _read(path)
        title = one_line(path.stem.replace("_", " ").replace("-", " "))
        found[title] = Saved(source, partial(replies.filled, ticket, source, path))
    texts = [(one.question, one.text) for one in app.store.remembered_answers()]
    texts += [(title, replies.body(ticket, parts)) for title, parts in _built_in(ticket).items()]
    for title, text in texts:
        found.setdefault(one_line(title), Saved(text, partial(str, text)))
    for passage in _passages(app):
        name = title = one_line(passage.heading or passage.title)
        numbers = count(2)
        while title in found:  # a long section is split, and articles share headings
            title = f"{name} ({next(numbers)})"
        found[title] = Saved(passage.text, partial(_quoted, app, ticket, passage))
    return found


def _passages(app: App) -> list[Passage]:
    """Without loading a model."""
    if app.demo:
        return read_articles(demo.ARTICLES)[0]
    return open_index(app.store.shop.library(), Models()).passages


def _quoted(app: App, ticket: Ticket, passage: Passage) -> str:
    source = Excerpt(
        article=passage.article,
        title=passage.title,
        heading=passage.heading,
        text=passage.text,
        language=passage.language,
    )
    return app.replies.body(ticket, [{"kind": "articles", "sources": [source], "worded": None}])


def _read(path: Path) -> str:
    try:
        return decode(path.read_bytes()).lstrip("\ufeff").replace("\r\n", "\n")
    except OSError as error:
        raise BadInput(f"{path} can't be read: {error.strerror}.") from None


def _built_in(ticket: Ticket) -> dict[str, list[Part]]:
    listed = ticket.candidates
    general: dict[str, list[Part]] = {
        "which order": [{"kind": "which_order", "not_found": not listed, "candidates": listed}],
        "you're welcome": [{"kind": "thanks"}],
        "we are looking into it": [{"kind": "looking"}],
    }
    if (order := ticket.order) is None:
        return general
    status: Part = {"kind": "order_status", "order": order}
    return {
        "order status": [status],
        "sorry for the delay": [{"kind": "delay"}, status],
        "parcel not received": [
            status | {"is_missing": True},
            {"kind": "not_received", "order_id": order["id"]},
        ],
        "damaged: replace or refund": [{"kind": "damaged", "order_id": order["id"]}],
        "too late to change or cancel": [{"kind": "too_late", "order_id": order["id"]}, status],
        **general,
    }
