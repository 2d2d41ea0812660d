"""What the rest of the store needs from a database. Queries are portable SQL with `?` marks."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import MISSING, fields
from functools import cache
from typing import Any

Row = Mapping[str, Any]
Params = Sequence[object]


class Database(ABC):
    """Every failure of the database itself comes out as a ServiceError."""

    @property
    @abstractmethod
    def connection(self) -> Any:
        """The driver's own connection, for libraries that write inside our transaction."""

    @abstractmethod
    def rows(self, sql: str, params: Params = ()) -> list[Row]: ...

    @abstractmethod
    def execute(self, sql: str, params: Params = ()) -> int:
        """Returns how many rows changed."""

    @abstractmethod
    def write(self, *, guarded: bool = False) -> AbstractContextManager[None]:
        """A synced transaction, with no other writer beside it.

        Writers whose every change is `guarded` by a ticket's version may overlap each other.
        """

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[None]:
        """Reads that all see one moment, while others write."""

    @abstractmethod
    def claim(self, name: str, wait: float) -> AbstractContextManager[bool]:
        """A named lock that ends with its process. Gives False if it can't be had in time."""

    @abstractmethod
    def setting_up(self) -> AbstractContextManager[None]:
        """Keeps others out while a library makes its own tables, outside any transaction."""

    @abstractmethod
    def reporting(self) -> AbstractContextManager[None]:
        """Turns the driver's errors into ours."""

    @abstractmethod
    def index_words(self, ticket: int, number: int, words: Sequence[str]) -> None: ...

    @abstractmethod
    def clear_words(self) -> None: ...

    @abstractmethod
    def tickets_with(self, words: Sequence[str]) -> tuple[str, str]:
        """A query, and its one parameter, for tickets with a message that has all the prefixes."""

    @abstractmethod
    def continue_numbering(self, table: str) -> None:
        """Makes `seq` go on after rows that were copied in with their own."""

    @abstractmethod
    def scrub(self) -> None:
        """Rewrites the storage, so that deleted text is not left in free space."""

    @abstractmethod
    def check(self) -> str:
        """Describes the database. Raises if it is damaged."""

    @abstractmethod
    def close(self) -> None: ...

    def using_index(self, table: str, index: str) -> str:
        """The table, for a query that the planner would otherwise get wrong."""
        return table

    def one(self, sql: str, params: Params = ()) -> Row | None:
        return next(iter(self.rows(sql, params)), None)

    def value(self, sql: str, params: Params = ()) -> Any:
        row = self.one(sql, params)
        return None if row is None else next(iter(row.values()))

    def insert(self, table: str, row: Row, tail: str = "") -> list[Row]:
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks(row)}) {tail}"
        return self.rows(sql, list(row.values()))


def marks(values: Sequence[object] | Row) -> str:
    return ", ".join("?" * len(values))


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def details(record: Any, *, without: Sequence[str]) -> str:
    """The fields that have no column and are not at their default."""
    defaults = _defaults(record.__class__)
    return to_json(
        {
            name: value
            for name, value in vars(record).items()
            if name not in without and value != defaults[name]
        }
    )


@cache
def _defaults(kind: Any) -> dict[str, object]:
    return {
        field.name: field.default if field.default_factory is MISSING else field.default_factory()
        for field in fields(kind)
    }
