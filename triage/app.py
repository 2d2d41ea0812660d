"""Wires a home together from its settings. Each part is imported and made only when needed."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from triage.demo import shop as demo_shop
from triage.desk.books import Books
from triage.errors import BadInput, ServiceDown
from triage.ports import Accounts, Encoder, Provider, Writer
from triage.settings import Settings
from triage.settings_file import load_settings
from triage.store.database import Database
from triage.store.store import Store
from triage.text import digest

if TYPE_CHECKING:
    from triage.classify.ahead import Ahead
    from triage.classify.gate import Gate
    from triage.desk.decide import Desk
    from triage.graph.state import Tools
    from triage.knowledge.library import Library
    from triage.replies.wording import Replies
    from triage.runner.runner import Runner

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
        self.settings = settings or load_settings(home)
        self._shared_data: object = None
        self._ahead: Ahead | None = None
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
        if self.settings.accounts and not store.recall("live"):
            with store.write():
                store.remember("live", "yes")
        return store

    def _enqueue(self, seqs: Sequence[int]) -> None:
        from triage.worker import enqueue

        enqueue(self.store.database, seqs)

    @cached_property
    def demo(self) -> bool:
        return not self.store.recall("live")

    @cached_property
    def accounts(self) -> Accounts:
        if self.settings.accounts is None:
            return demo_shop.DemoShop(self.store.shop) if self.demo else self.store.shop
        from triage.connectors.accounts import open_accounts
        from triage.intake.shop import customer_from, order_from

        currency = self.settings.shop.currency
        return open_accounts(
            self.settings.accounts,
            partial(order_from, currency=currency),
            partial(customer_from, currency=currency),
        )

    @cached_property
    def books(self) -> Books:
        return Books(self.accounts, self.store.ledger, self.demo)

    @cached_property
    def desk(self) -> "Desk":
        from triage.desk.decide import Desk

        return Desk(self.store, self.books, self.settings, lambda: self.provider)

    @cached_property
    def provider(self) -> Provider | None:
        actions = self.settings.actions
        if actions is None:
            return None
        if actions.kind == "stripe":
            from triage.connectors.stripe_refunds import StripeRefunds

            return StripeRefunds(actions)
        from triage.connectors.http_actions import HttpActions

        return HttpActions(actions)

    def provider_named(self, kind: str | None) -> Provider:
        if (
            self.provider is None
            or self.settings.actions is None
            or self.settings.actions.kind != kind
        ):
            raise ServiceDown(
                f'Actions approved for the {kind} provider are pending. Set kind = "{kind}" under '
                "[actions] again until they have finished."
            )
        return self.provider

    @cached_property
    def encoder(self) -> Encoder | None:
        from triage.classify.encoder import load_encoder

        return load_encoder(self.settings.classifier.model, self.notify)

    @cached_property
    def gate(self) -> "Gate":
        from triage.classify.gate import load_gate

        trained = self.store.learning.model()
        return load_gate(self.settings.classifier, self.encoder, trained, self.notify)

    @contextmanager
    def judging_ahead(self) -> Iterator["Ahead"]:
        from triage.classify.ahead import Ahead

        trained = self.store.learning.model()
        with closing(Ahead(self.gate, self.settings.classifier, trained)) as ahead:
            self._ahead = ahead
            try:
                yield ahead
            finally:
                self._ahead = None

    @cached_property
    def library(self) -> "Library | None":
        index = self.store.shop.library()
        if index is None and not self.demo:
            return None
        from triage.knowledge.index import load_library

        return load_library(index or self._demo_index(), self.encoder, self.settings.articles)

    def _demo_index(self) -> bytes:
        from triage.classify.cache import kept
        from triage.knowledge.articles import read_articles
        from triage.knowledge.index import FORMAT, build_index

        passages, encoder = read_articles(demo_shop.ARTICLES)[0], self.encoder
        key = digest(FORMAT, encoder and encoder.name, [vars(passage) for passage in passages])
        return kept(f"articles/demo-{key[:8]}.npz", lambda: build_index(passages, encoder))

    @cached_property
    def writer(self) -> Writer | None:
        if self.settings.llm is None:
            return None
        from triage.connectors.llm import LanguageModel

        return LanguageModel(self.settings.llm)

    @cached_property
    def replies(self) -> "Replies":
        from triage.replies.wording import Replies

        return Replies(self.home, self.settings.shop, self.notify)

    @property
    def tools(self) -> "Tools":
        from triage.graph.state import Tools

        return Tools(
            policy=self.settings.policy,
            judge=lambda: self._ahead or self.gate,
            library=lambda: self.library,
            orders=lambda sender: self.books.orders_of(sender),
            customer=lambda sender: self.accounts.customer(sender),
            writer=self.writer,
        )

    @cached_property
    def runner(self) -> "Runner":
        return self._runner(self.store, trial=False)

    def scratch_store(self) -> Store:
        """For a trial. It vanishes with the process."""
        return Store(open_sqlite(None))

    def trial_runner(self, scratch: Store) -> "Runner":
        """Writes to the scratch store, and reads the real shop and ledger."""
        return self._runner(scratch, trial=True)

    def _runner(self, store: Store, *, trial: bool) -> "Runner":
        from triage.runner.runner import Runner

        return Runner(store, self.tools, self.replies, self.settings, demo=self.demo, trial=trial)

    def follow_shared_data(self) -> None:
        """Makes a long-lived process pick up an import or a model that another has stored."""
        store = self.store
        current = (store.recall("live"), store.learning.current(), store.shop.library_version())
        if current != self._shared_data:
            self._shared_data = current
            for part in ("demo", "accounts", "books", "desk", "gate", "library", "runner"):
                vars(self).pop(part, None)

    def close(self) -> None:
        if "store" in vars(self):
            self.store.database.close()
