"""Account data by the user's own queries, on the shop's SQLite or PostgreSQL database."""

import re
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from triage.connectors.accounts import AccountSource
from triage.connectors.accounts.source import MOST_ROWS, SERVICE, Lookup
from triage.connectors.credentials import Credentials
from triage.connectors.deadline import too_slow
from triage.connectors.extras import require
from triage.errors import BadInput, ServiceDown, ServiceError

if TYPE_CHECKING:
    from triage.connectors.accounts.postgres import PostgresReader

_NOT_CODE = r"'[^']*'|\"[^\"]*\"|--[^\n]*|/\*.*?\*/"
_PARAMETER = r"(?<!:):email\b"
_EQUALS_ADDRESS = r"\bWHERE\b.*[^<>!]=\s*(lower\s*\(\s*)?:email\b"
_MAY_WIDEN = r"\b(OR|NOT|UNION|CASE)\b|\bSELECT\b.*\bSELECT\b"


class SqlSource:
    def __init__(self, settings: AccountSource, credentials: Credentials) -> None:
        self._settings = settings
        self._credentials = credentials
        self._queries = {"orders": _query("orders_query", settings.orders_query)}
        if settings.customer_query:
            self._queries["customer"] = _query("customer_query", settings.customer_query)
        url = settings.url or ""
        self._is_postgres = url.startswith(("postgresql://", "postgres://"))
        self._postgres: PostgresReader | None = None
        self._file = url.removeprefix("sqlite:///")
        if self._is_postgres:
            require("psycopg", "postgres", "Reading accounts from PostgreSQL")
        elif not self._file or "://" in self._file or "password=" in self._file:
            raise BadInput("[accounts] url must be a SQLite file or a postgresql:// address.")

    def rows(self, lookup: Lookup, email: str) -> Sequence[object]:
        query = self._queries.get(lookup)
        if query is None:
            return []
        if not self._is_postgres:
            return self._from_sqlite(query, email)
        if self._postgres is None:
            from triage.connectors.accounts.postgres import PostgresReader

            self._postgres = PostgresReader(self._settings, self._credentials)
        pattern = re.compile(f"({_NOT_CODE})|{_PARAMETER}", re.DOTALL)
        return self._postgres.rows(pattern.sub(lambda found: found[1] or "$1", query), email)

    def selects_by_address(self, lookup: Lookup) -> bool:
        code, flags = _code(self._queries[lookup]), re.IGNORECASE | re.DOTALL
        return bool(re.search(_EQUALS_ADDRESS, code, flags)) and not re.search(
            _MAY_WIDEN, code, flags
        )

    def close(self) -> None:
        if self._postgres is not None:
            self._postgres.close()

    def _from_sqlite(self, query: str, email: str) -> Sequence[object]:
        # Opened each time: that is cheap, suits any thread, and notices a replaced file.
        timeout = self._settings.timeout
        deadline = time.monotonic() + timeout
        uri = f"{Path(self._file).expanduser().absolute().as_uri()}?mode=ro"
        try:
            with closing(sqlite3.connect(uri, uri=True, timeout=timeout)) as connection:
                connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # attaching creates files
                connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
                cursor = connection.execute(query, {"email": email})
                names = [column[0] for column in cursor.description or ()]
                return [
                    dict(zip(names, row, strict=True)) for row in cursor.fetchmany(MOST_ROWS + 1)
                ]
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", None)  # none if a value can't be decoded
            if code == sqlite3.SQLITE_INTERRUPT:
                raise too_slow(SERVICE, timeout) from None
            failure = ServiceDown if code else ServiceError
            raise failure(f"{SERVICE}: {self._file}: {self._credentials.clean(error)}.") from None


def _query(name: str, query: str | None) -> str:
    if query is None or not re.search(_PARAMETER, _code(query)):
        raise BadInput(f"[accounts] {name} must be a SELECT that uses :email, without quotes.")
    return query


def _code(query: str) -> str:
    return re.sub(_NOT_CODE, " ", query, flags=re.DOTALL)
