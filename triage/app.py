"""Wires a home together from its settings. Each part is imported and made only when needed."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from triage.connectors import demo
from triage.connectors.base import Context
from triage.connectors.guards import Remembered
from triage.connectors.registry import Connectors, section_types
from triage.domain.money import Money
from triage.domain.ports import Accounts, Encoder, Writer
from triage.errors import BadInput
from triage.policy.case import UNTOLD_STATUS
from triage.settings import Settings
from triage.settings.file import load_settings
from triage.store.database import Database
from triage.store.order_lookup import OrderLookup
from triage.store.store import Store

if TYPE_CHECKING:
    from triage.graph.runner import Runner
    from triage.graph.state import Tools
    from triage.knowledge.encoders import Models
    from triage.knowledge.library import Library
    from triage.replies.wording import Replies
    from triage.understand.built_in import BuiltIn
    from triage.understand.hub import Hub
    from triage.understand.prefetch import Prefetcher
    from triage.understand.reader import Reader
    from triage.understand.similarity import Meanings

DATABASE_FILE = "triage.db"
_TRACING = (
    "LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2",
    "LANGCHAIN_HANDLER",
)  # fmt: skip


def make_home(home: Path) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise BadInput(f"The home {home} is not a folder. Name another with --home.") from None


def open_postgres(url: str) -> Database:
    try:
        from triage.store.postgres import Postgres
    except ImportError:
        raise BadInput("PostgreSQL needs an extra: install support-triage[postgres].") from None
    return Postgres(url)


def open_sqlite(path: Path | None) -> Database:
    from triage.store.sqlite import Sqlite

    return Sqlite(path)


class App:
    def __init__(
        self, home: Path, notify: Callable[[str], None], settings: Settings | None = None
    ) -> None:
        self.home = home
        self.notify = notify
        self.settings = settings or load_settings(home, section_types)
        self.connectors = Connectors(Context(home, self.settings, notify))
        self._shared_data: object = None
        self._prefetcher: Prefetcher | None = None
        self._remembered: Accounts | None = None
        # LangChain sends every ticket out if the environment happens to ask for tracing.
        for name in _TRACING:
            os.environ.pop(name, None)
        if self.settings.tracing:
            os.environ["LANGSMITH_TRACING"] = "true"
        make_home(home)

    @property
    def has_workers(self) -> bool:
        return self.settings.database is not None

    @cached_property
    def store(self) -> Store:
        if self.settings.database is None:
            store = Store(open_sqlite(self.home / DATABASE_FILE))
        else:
            store = Store(open_postgres(self.settings.database), self._enqueue)
        store.refuse_retired()
        has_source = self.connectors.sections("accounts") or self.connectors.sections("lookups")
        if has_source and not store.recall("live"):
            with store.write():
                store.remember("live", "yes")
        return store

    def _enqueue(self, seqs: Sequence[int]) -> None:
        from triage.store.queue import enqueue

        enqueue(self.store.database, seqs)

    @property
    def demo(self) -> bool:
        return self.store.demo

    @cached_property
    def accounts(self) -> Accounts:
        if self.connectors.sections("accounts"):
            return self.connectors
        return demo.DemoShop(self.store.shop) if self.demo else self.store.shop

    @contextmanager
    def looking_up_once(self) -> Iterator[None]:
        """For a batch. The ledger is still read for each ticket, and a decision asks afresh."""
        self._remembered = Remembered(self.accounts) if self.accounts is self.connectors else None
        try:
            yield
        finally:
            self._remembered = None

    @property
    def _for_tickets(self) -> Accounts:
        return self._remembered or self.accounts

    @cached_property
    def orders(self) -> OrderLookup:
        return OrderLookup(self.accounts, self.store)

    @cached_property
    def hub(self) -> "Hub":
        from triage.understand.hub import Hub

        return Hub(self.notify, self.settings.classifier.models_folder)

    @cached_property
    def encoder(self) -> Encoder | None:
        from triage.understand.sentence_encoder import load_encoder

        return load_encoder(self.settings.classifier.model, self.hub)

    @cached_property
    def meanings(self) -> "Meanings":
        from triage.understand.similarity import Meanings

        return Meanings(lambda: self.encoder, lambda: self.article_models.multilingual())

    @cached_property
    def built_in(self) -> "BuiltIn":
        from triage.understand.built_in import load_built_in

        settings = self.settings.classifier
        words_alone = settings.model.lower() == "none"
        return load_built_in(self.hub, settings.languages, words_alone=words_alone)

    @cached_property
    def reader(self) -> "Reader":
        from triage.understand.examples import Examples
        from triage.understand.loading import load_reader

        settings, trained = self.settings.classifier, self.store.learning.model()
        reader = load_reader(settings, self.built_in, trained, lambda: self.encoder, self.notify)
        examples = Examples(
            {name: one.examples for name, one in self.settings.procedures.items()},
            {name: one.examples for name, one in self.settings.lookups.items()},
            self.meanings.similarity,
            lambda text: reader.built_in.find(text, "", reader.max_risk),
        )
        return replace(reader, examples=examples)

    @contextmanager
    def prefetching(self) -> Iterator["Prefetcher"]:
        from triage.understand.prefetch import Prefetcher

        with closing(Prefetcher(self.reader)) as self._prefetcher:
            try:
                yield self._prefetcher
            finally:
                self._prefetcher = None

    @cached_property
    def article_models(self) -> "Models":
        from triage.knowledge.encoders import Models
        from triage.understand.article_models import load_multilingual, load_reranker
        from triage.understand.cache import kept

        if self.encoder is None:
            return Models(kept=kept)
        multilingual = cache(partial(load_multilingual, self.hub))
        return Models(self.encoder, multilingual, cache(partial(load_reranker, self.hub)), kept)

    @cached_property
    def library(self) -> "Library | None":
        index = self.store.shop.library()
        remembered = [answer.passage for answer in self.store.remembered_answers()]
        if index is None and not self.demo and not remembered:
            return None
        from triage.knowledge.articles import read_articles
        from triage.knowledge.index import cached_index, open_index
        from triage.knowledge.library import Library

        models = self.article_models
        if index is None and self.demo:
            index = cached_index(read_articles(demo.ARTICLES)[0], models)
        return Library(open_index(index, models), models, self.settings.articles, remembered)

    @cached_property
    def writer(self) -> Writer | None:
        if self.settings.llm is None:
            return None
        from triage.connectors.llm import LanguageModel

        return LanguageModel(self.settings.llm, lambda: self.article_models.multilingual())

    @cached_property
    def replies(self) -> "Replies":
        from triage.replies.wording import Replies

        return Replies(self.home, self.settings, self.notify)

    def look_up(self, name: str, sender: str, language: str) -> dict[str, str | None]:
        """The fields that a lookup tells, from the sender's own record. None: it lacks one."""
        source = self.connectors.source_of(name)
        customer = source.record(name, sender) if source else self._for_tickets.customer(sender)
        known: dict[str, str | None] = {}
        if customer:
            known = {**customer.extra, "name": customer.name, "email": customer.email}
            known["currency"] = customer.currency
            if customer.balance is not None:
                known["balance"] = str(Money(customer.balance, customer.currency))
        fields = self.settings.lookups[name].fields(language)
        told = {field: (known.get(field) or "").strip() or None for field in fields}
        return told if "status" in told else {**told, UNTOLD_STATUS: known.get("status") or ""}

    @property
    def tools(self) -> "Tools":
        from triage.graph.state import Tools

        return Tools(
            policy=self.settings.policy,
            reader=lambda: self._prefetcher or self.reader,
            delivery=self.settings.delivery,
            library=lambda: self.library,
            orders=lambda sender: self.orders.facts(self._for_tickets.orders(sender)),
            customer=lambda sender: self._for_tickets.customer(sender),
            blind_spot=self.connectors.blind_spot,
            body=lambda ticket, parts: self.replies.body(ticket, parts),
            writer=self.writer,
            procedures=self.settings.procedures,
            look_up=self.look_up,
            similarity=lambda *given: self.meanings.similarity(*given),
            articles=self.settings.articles,
        )

    @cached_property
    def runner(self) -> "Runner":
        return self._runner(self.store, trial=False)

    def scratch_store(self) -> Store:
        """For a trial. It vanishes with the process."""
        scratch = Store(open_sqlite(None))
        scratch.demo = self.demo
        return scratch

    def trial_runner(self, scratch: Store) -> "Runner":
        """Writes to the scratch store, and reads the real shop and ledger."""
        return self._runner(scratch, trial=True)

    def _runner(self, store: Store, *, trial: bool) -> "Runner":
        from triage.graph.runner import Runner

        return Runner(store, self.tools, self.replies, self.settings, trial=trial)

    def follow_shared_data(self) -> None:
        """Makes a long-lived process pick up an import or a model that another has stored."""
        store = self.store
        current = (store.recall("live"), store.learning.current(), store.shop.library_version())
        answers = [store.answers.all(demo=demo) for demo in (True, False)]
        if (current, answers) != self._shared_data:
            self._shared_data = (current, answers)
            vars(store).pop("demo", None)
            for part in ("accounts", "orders", "reader", "library", "runner"):
                vars(self).pop(part, None)

    def close(self) -> None:
        self.connectors.close()
        if "store" in vars(self):
            self.store.database.close()
