"""Loads the shop's orders, customers and articles."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path
from typing import Literal, cast

from triage.app import App
from triage.connectors.base import Articles
from triage.errors import BadInput, ServiceError
from triage.intake.shop import read_customers, read_orders
from triage.intake.survey import Survey
from triage.models import Customer, Order, Passage, Unreadable
from triage.service.ingest import Reading, absolute, where
from triage.service.todo import tick_off_shown
from triage.text import counted, digest

Record = Order | Customer | Unreadable


@dataclass
class Imported:
    imported: int = 0
    new: int = 0
    updated: int = 0
    removed: int = 0
    unreadable: int = 0


def import_table(
    app: App, kind: Literal["orders", "customers"], path: Path, reading: Reading
) -> Imported:
    if not path.exists() and str(path) != "-":
        raise BadInput(f"There is no file {path}.")
    store, source, survey = app.store, absolute(path), Survey()
    read = read_orders if kind == "orders" else read_customers
    result = Imported()
    # The file is read first, so that the one transaction holds others up only while it writes.
    with _spooled(read(source, reading.for_home(app), survey)) as records, store.write():
        before = store.shop.count(kind)
        for record in records:
            record = _checked(app, record, source, reading)
            if isinstance(record, Order):
                store.shop.put_order(record)
            elif isinstance(record, Customer):
                store.shop.put_customer(record)
            else:
                store.quarantine.add(kind, record, vars(reading))
                app.notify(where(record))
                result.unreadable += 1
                continue
            result.imported += 1
        if kind == "orders" and result.imported:
            store.remember("live", "yes")
            if shown := tick_off_shown(store):
                app.notify(f"{counted(shown, 'recorded action')} ticked off, as the file shows.")
        result.new = max(0, store.shop.count(kind) - before)
    if not result.imported and not result.unreadable:
        raise BadInput(f"{path} holds no {kind}.")
    result.updated = result.imported - result.new
    for notice in survey.notices(kind) if result.imported else ():
        app.notify(notice)
    return result


@contextmanager
def _spooled(records: Iterable[Record]) -> Iterator[Iterator[Record]]:
    with tempfile.TemporaryFile() as file:
        count = 0
        try:
            for record in records:
                pickle.dump(record, file)
                count += 1
            file.seek(0)
        except OSError as error:
            raise ServiceError(f"A temporary file failed: {error}. Free some space.") from None
        yield (pickle.load(file) for _ in range(count))


def _checked(app: App, record: Record, path: Path, reading: Reading) -> Record:
    """A file without its currency column must not turn 5000 yen into 5000 dollars."""
    if isinstance(record, Order) and record.currency != reading.options.get("currency"):
        stored = app.store.shop.currency_of(record.id)
        if stored not in (None, record.currency):
            cause = (
                f"Order {record.id} is stored in {stored}, and here reads as {record.currency}. "
                f"Say which is right: --currency {stored} or --currency {record.currency}."
            )
            return Unreadable(str(path), None, cause, record.id.encode(), "row")
    return record


def import_articles(app: App, folder: Path) -> Imported:
    """The folder replaces what was imported before, so edits and removals are followed."""
    from triage.knowledge.articles import read_articles

    passages, unreadable = read_articles(folder)
    for record in unreadable:
        app.notify(where(record))
    # An emptied folder removes the articles, but one that holds other things is the wrong folder.
    if not passages and (not app.store.shop.articles() or any(folder.glob("[!.]*"))):
        raise BadInput(f"{folder} holds no Markdown, text or HTML articles.")
    return replace(_replace_articles(app, passages), unreadable=len(unreadable))


def import_help_centre(app: App, section: str) -> Imported:
    from triage.knowledge.articles import passages_of_html

    found = cast(Articles, app.connectors.get(section)).articles()
    passages = [passage for article in found for passage in passages_of_html(*astuple(article))]
    if not passages and not app.store.shop.articles():
        raise BadInput(f"[{section}] has no published article that everyone may read.")
    return _replace_articles(app, passages)


def _replace_articles(app: App, passages: list[Passage]) -> Imported:
    from triage.knowledge.index import build_index
    from triage.service.models import reranks
    from triage.understand.article_models import fetch_reranker

    before = app.store.shop.articles()
    articles: dict[str, str] = {}
    for passage in passages:
        # A field that is new since format 1 counts only where it is set.
        fields = {k: v for k, v in asdict(passage).items() if v or k not in ("language", "url")}
        articles[passage.article] = digest(articles.get(passage.article), fields)
    index = build_index(passages, app.encoder) if passages else None
    with app.store.write():
        app.store.shop.put_library(articles, index)
        app.store.remember("live", "yes")
    if reranks(app):
        fetch_reranker(app.hub)
    return Imported(
        imported=len(articles),
        new=len(articles.keys() - before.keys()),
        updated=sum(before.get(name, text) != text for name, text in articles.items()),
        removed=len(before.keys() - articles.keys()),
    )
