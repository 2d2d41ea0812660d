"""Runs a query on the shop's PostgreSQL, read-only. Importing this imports psycopg."""

import math
import os
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row

from triage.connectors.accounts import AccountSource
from triage.connectors.accounts.source import MOST_ROWS, SERVICE
from triage.connectors.credentials import Credentials
from triage.connectors.deadline import too_slow, within
from triage.connectors.network import is_loopback, public_authorities
from triage.errors import ServiceDown, ServiceError


class PostgresReader:
    def __init__(self, settings: AccountSource, credentials: Credentials) -> None:
        self._settings = settings
        self._credentials = credentials
        self._idle: deque[psycopg.Connection[DictRow]] = deque()
        credentials.hide_parts_of(settings.url or "")

    def rows(self, query: str, email: str) -> Sequence[object]:
        try:
            return within(SERVICE, self._settings.timeout, lambda: self._run(query, email))
        except psycopg.errors.QueryCanceled:
            raise too_slow(SERVICE, self._settings.timeout) from None
        except (psycopg.Error, UnicodeError) as error:
            # A value that can't be cast or decoded is one row's fault.
            failure = ServiceError if isinstance(error, psycopg.DataError) else ServiceDown
            why = self._credentials.clean(str(error).partition("\n")[0])
            raise failure(f"{SERVICE}: PostgreSQL: {why}.") from None

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _run(self, query: str, email: str) -> Sequence[object]:
        connection = self._in_transaction()
        try:
            rows = connection.execute(query, [email]).fetchmany(MOST_ROWS + 1)
            connection.rollback()
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)
        return rows

    def _in_transaction(self) -> psycopg.Connection[DictRow]:
        # Set for each transaction, not the session, so that it holds behind a pooler.
        limit = f"SET LOCAL statement_timeout = {math.ceil(self._settings.timeout * 1000)}"
        with suppress(IndexError):
            connection = self._idle.pop()
            try:
                connection.execute(limit)
                return connection
            except psycopg.Error:  # the server has hung up since the last use
                connection.close()
        password = self._credentials.optional(self._settings.secret_env, self._settings.secret_file)
        connection = psycopg.connect(
            row_factory=dict_row,
            cursor_factory=psycopg.RawCursor,  # takes $1, and leaves % alone
            prepare_threshold=None,
            **connection_options(self._settings, password),
        )
        connection.read_only = True
        connection.execute(limit)
        return connection


def connection_options(settings: AccountSource, password: str | None) -> dict[str, Any]:
    try:
        options: dict[str, Any] = conninfo_to_dict(settings.url or "")
    except psycopg.Error:  # its words would quote the password
        raise ServiceDown(f"{SERVICE}: [accounts] url is not a valid PostgreSQL address.") from None
    options["connect_timeout"] = math.ceil(settings.timeout)
    if password:
        options["password"] = password
    if settings.security == "tls" and (settings.ca_file or not _is_local(options)):
        # libpq's default neither insists on TLS nor verifies it.
        options["sslmode"] = "verify-full"
        options["sslrootcert"] = (
            settings.ca_file or options.get("sslrootcert") or public_authorities()
        )
    return options


def _is_local(options: dict[str, Any]) -> bool:
    names = [
        options.get(name) or os.getenv(f"PG{name.upper()}", "") for name in ("host", "hostaddr")
    ]
    hosts = ",".join(names).split(",")
    local = all(not host or host.startswith("/") or is_loopback(host) for host in hosts)
    return local and "service" not in options
