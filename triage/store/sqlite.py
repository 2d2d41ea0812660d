"""The default database: one SQLite file, shared by any number of processes."""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path

from triage.errors import ServiceDown, ServiceError
from triage.store import schema
from triage.store.database import Database, Params, Row

_DIALECT = {
    "key": "INTEGER PRIMARY KEY",
    "blob": "BLOB",
    "search": "CREATE VIRTUAL TABLE search USING fts5(words, content='', detail=none, "
    "columnsize=0, tokenize='ascii')",
}
_PATIENCE = 60  # seconds
_MESSAGE_BITS = 24  # a row of `search` is numbered by its ticket, then its message
_REMEDIES = {
    "SQLITE_FULL": "Free some disk space and run the command again; nothing stored is lost.",
    "SQLITE_IOERR": "The disk may be full. Free some space and run the command again.",
    "SQLITE_CANTOPEN": "Check the home's permissions and free space.",
    "SQLITE_READONLY": "Check the home's permissions.",
    "SQLITE_BUSY": "Another program is holding it. Try again.",
    "SQLITE_NOTADB": "Restore it from a backup.",
    "SQLITE_CORRUPT": "Restore it from a backup.",
}


class Sqlite(Database):
    def __init__(self, path: Path | None, *, shared: bool = True) -> None:
        """With no path, a scratch database that vanishes with the process."""
        self.path = path
        self._locks = path.parent / "locks" if path and shared else None
        if path and not path.exists():
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        with self.reporting():
            self._connection = sqlite3.connect(
                path or "", timeout=_PATIENCE, isolation_level=None, check_same_thread=False
            )
        self._migrate()

    def _migrate(self) -> None:
        version = self.value("PRAGMA user_version")
        schema.refuse_newer(version)
        self.execute("PRAGMA synchronous = FULL")
        if version == schema.VERSION:
            return
        with self.setting_up():
            self.rows("PRAGMA journal_mode = WAL")
        with self.write():
            schema.migrate(self, self.value("PRAGMA user_version"), _DIALECT)
            self.execute(f"PRAGMA user_version = {schema.VERSION}")

    @property
    def connection(self) -> sqlite3.Connection:
        return self._connection

    def rows(self, sql: str, params: Params = ()) -> list[Row]:
        try:
            cursor = self._connection.execute(sql, params)
            found = cursor.fetchall()
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error
        names = [column[0] for column in cursor.description] if found else []
        return [dict(zip(names, row, strict=True)) for row in found]

    def execute(self, sql: str, params: Params = ()) -> int:
        try:
            return self._connection.execute(sql, params).rowcount
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def _explain(self, error: sqlite3.DatabaseError) -> ServiceError:
        code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        remedy = _REMEDIES.get(code, "Run `triage doctor`.")
        return ServiceError(
            f"The database {self.path or 'for the trial'} failed: {error}. {remedy}"
        )

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        self.execute(begin)
        try:
            yield
            self.execute("COMMIT")
        finally:
            if self._connection.in_transaction:
                self.execute("ROLLBACK")

    @contextmanager
    def write(self, *, guarded: bool = False) -> Iterator[None]:
        with self.setting_up(), self._transaction("BEGIN IMMEDIATE"):
            yield

    def snapshot(self) -> AbstractContextManager[None]:
        return self._transaction("BEGIN")

    @contextmanager
    def setting_up(self) -> Iterator[None]:
        # SQLite before 3.51.3 can lose a commit when one process writes while another
        # checkpoints the log. Checkpoints happen inside commits, so one lock keeps them apart.
        with self._lock("write", _PATIENCE) as held:
            if not held:
                raise ServiceDown(f"Another triage process has held {self.path} for a minute.")
            yield

    def claim(self, name: str, wait: float) -> AbstractContextManager[bool]:
        # Names with a colon are many, one for each mail or action, so they share some files.
        kind, colon, item = name.partition(":")
        return self._lock(f"{kind}-{zlib.crc32(item.encode()) % 64}" if colon else name, wait)

    def _lock(self, name: str, wait: float) -> AbstractContextManager[bool]:
        return _file_lock(self._locks / name, wait) if self._locks else nullcontext(True)

    def index_words(self, ticket: int, number: int, words: Sequence[str]) -> None:
        row = ticket << _MESSAGE_BITS | number
        self.execute("INSERT INTO search (rowid, words) VALUES (?, ?)", (row, " ".join(words)))

    def clear_words(self) -> None:
        self.execute("INSERT INTO search (search) VALUES ('delete-all')")

    def tickets_with(self, words: Sequence[str]) -> tuple[str, str]:
        query = " ".join(f'"{word}"*' for word in words)
        return f"SELECT rowid >> {_MESSAGE_BITS} FROM search WHERE search MATCH ?", query

    def using_index(self, table: str, index: str) -> str:
        return f"{table} INDEXED BY {index}"

    def continue_numbering(self, table: str) -> None:
        """SQLite always goes on from the largest."""

    def scrub(self) -> None:
        with self.setting_up():
            self.execute("VACUUM")
            if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                raise ServiceError(
                    "Another process is reading the database, so its log still holds the erased "
                    "text. Run the command again when that has ended."
                )

    def check(self) -> str:
        verdict = self.value("PRAGMA quick_check(1)")
        if verdict != "ok":
            raise ServiceError(f"{self.path} is damaged ({verdict}). Restore it from a backup.")
        return f"SQLite {sqlite3.sqlite_version}, format {schema.VERSION}"

    def copy_to(self, path: Path) -> None:
        with self.reporting(), closing(sqlite3.connect(path)) as copy:
            self._connection.backup(copy)

    def close(self) -> None:
        self._connection.close()


def home_id_in(path: Path) -> str | None:
    """Whose copy a file is, without changing it."""
    uri = f"{path.absolute().as_uri()}?immutable=1"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as copy:
            row = copy.execute("SELECT value FROM meta WHERE key = 'home'").fetchone()
    except sqlite3.DatabaseError:
        return None
    return None if row is None else str(row[0])


@contextmanager
def _file_lock(path: Path, wait: float) -> Iterator[bool]:
    from filelock import FileLock, Timeout

    path.parent.mkdir(mode=0o700, exist_ok=True)
    lock = FileLock(path, mode=0o600)
    try:
        lock.acquire(timeout=wait, poll_interval=0.002 if wait else 0.05)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()
