"""Loads the shop's orders, customers and articles."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from triage.app import App
from triage.errors import BadInput
from triage.intake.shop import read_customers, read_orders
from triage.models import Customer, Order, Unreadable
from triage.service.ingest import Reading, absolute, where
from triage.text import digest

_ROWS_AT_ONCE = 1000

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
    store, result = app.store, Imported()
    before = store.shop.count(kind)
    read = read_orders if kind == "orders" else read_customers
    source = absolute(path)
    records: Iterator[Record] = read(source, reading.for_home(app))
    while chunk := list(islice(records, _ROWS_AT_ONCE)):
        with store.write():
            chunk = [_checked(app, record, source, reading) for record in chunk]
            for record in chunk:
                if isinstance(record, Order):
                    store.shop.put_order(record)
                elif isinstance(record, Customer):
                    store.shop.put_customer(record)
                else:
                    store.quarantine.add(kind, record, vars(reading))
            if any(isinstance(record, Order) for record in chunk):
                store.remember("live", "yes")
        unreadable = [record for record in chunk if isinstance(record, Unreadable)]
        for record in unreadable:
            app.notify(where(record))
        result.unreadable += len(unreadable)
        result.imported += len(chunk) - len(unreadable)
    if not result.imported and not result.unreadable:
        raise BadInput(f"{path} holds no {kind}.")
    result.new = store.shop.count(kind) - before
    result.updated = result.imported - result.new
    return result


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
    from triage.knowledge.index import build_index

    passages, unreadable = read_articles(folder)
    for record in unreadable:
        app.notify(where(record))
    before = app.store.shop.articles()
    # An emptied folder removes the articles, but one that holds other things is the wrong folder.
    if not passages and (not before or any(folder.glob("[!.]*"))):
        raise BadInput(f"{folder} holds no Markdown, text or HTML articles.")
    articles: dict[str, str] = {}
    for passage in passages:
        articles[passage.article] = digest(articles.get(passage.article), asdict(passage))
    index = build_index(passages, app.encoder) if passages else None
    with app.store.write():
        app.store.shop.put_library(articles, index)
        app.store.remember("live", "yes")
    return Imported(
        imported=len(articles),
        new=len(articles.keys() - before.keys()),
        updated=sum(before.get(name, text) != text for name, text in articles.items()),
        removed=len(before.keys() - articles.keys()),
        unreadable=len(unreadable),
    )
