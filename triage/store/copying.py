"""Copies a whole home from one database into an empty one, of either kind."""

from triage.store import schema, search
from triage.store.database import Database

_NUMBERED = (
    "tickets",
    "history",
    "actions",
    "outbox",
    "quarantine",
    "examples",
    "models",
    "library",
    "answers",
)
_BY_TICKET = ("messages", "decisions", "corrections")
_PAGE = 20  # rows can hold whole mails


def is_empty(database: Database) -> bool:
    tables = [table for table in schema.TABLES if table != "meta"]
    return not any(database.one(f"SELECT 1 FROM {table} LIMIT 1") for table in tables)


def copy_tables(source: Database, target: Database) -> None:
    """Call inside a snapshot of the source and a transaction on the target."""
    target.execute("DELETE FROM meta")
    for table in schema.TABLES:
        column = "seq" if table in _NUMBERED else "ticket" if table in _BY_TICKET else None
        last = source.value(f"SELECT max({column}) FROM {table}") or 0 if column else 0
        for start in range(0, last + 1, _PAGE):
            page = f"WHERE {column} >= {start} AND {column} < {start + _PAGE}" if column else ""
            for row in source.rows(f"SELECT * FROM {table} {page}"):
                target.insert(table, row)
        if column == "seq":
            target.continue_numbering(table)
    target.execute("DELETE FROM meta WHERE key = 'retired'")
    search.reindex(target)
