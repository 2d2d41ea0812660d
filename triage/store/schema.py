"""The stored format, as migrations. Released ones never change: append another."""

from collections.abc import Callable, Mapping

from triage.errors import Refused
from triage.store import migrations
from triage.store.database import Database

# Run in order, in one transaction: SQL statements joined by semicolons, and functions.
Migration = list[str | Callable[[Database], None]]

# {key}, {blob} and {search} are filled in by each database. Columns are what queries need;
# the rest of a record is JSON in `details`.
_FORMAT_1: Migration = [
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE tickets (
        seq {key}, id TEXT NOT NULL UNIQUE, sender TEXT, created_at TEXT NOT NULL,
        version INTEGER NOT NULL, status TEXT NOT NULL, due INTEGER NOT NULL, intent TEXT,
        rank INTEGER NOT NULL, waiting_since TEXT, automated INTEGER NOT NULL,
        corrected_intent TEXT, tokens BIGINT NOT NULL, updated_at TEXT NOT NULL,
        details TEXT NOT NULL);
    CREATE INDEX tickets_by_status ON tickets (status, seq);
    CREATE INDEX tickets_by_sender ON tickets (sender, seq);
    CREATE INDEX tickets_due ON tickets (seq) WHERE due = 1;
    CREATE INDEX tickets_waiting ON tickets (rank, created_at, seq, waiting_since, intent, status)
        WHERE status = 'waiting';
    CREATE TABLE messages (
        ticket BIGINT NOT NULL, number INTEGER NOT NULL, fingerprint TEXT NOT NULL UNIQUE,
        message_id TEXT, subject TEXT NOT NULL, text TEXT NOT NULL, details TEXT NOT NULL,
        raw {blob}, PRIMARY KEY (ticket, number));
    CREATE INDEX messages_by_id ON messages (message_id) WHERE message_id IS NOT NULL;
    {search};
    CREATE TABLE history (
        seq {key}, ticket BIGINT NOT NULL, at TEXT NOT NULL, actor TEXT NOT NULL,
        event TEXT NOT NULL, detail TEXT NOT NULL);
    CREATE INDEX history_by_ticket ON history (ticket);
    CREATE INDEX history_alerts ON history (seq) WHERE event IN ('refused', 'to do', 'bounced');
    CREATE TABLE decisions (
        ticket BIGINT NOT NULL, turn INTEGER NOT NULL, refusals INTEGER NOT NULL,
        kind TEXT NOT NULL, at TEXT NOT NULL, waited BIGINT NOT NULL, edited INTEGER NOT NULL,
        details TEXT NOT NULL, PRIMARY KEY (ticket, turn, refusals));
    CREATE TABLE actions (
        seq {key}, key TEXT NOT NULL UNIQUE, ticket TEXT NOT NULL, turn INTEGER NOT NULL,
        action TEXT NOT NULL, order_id TEXT, order_key TEXT, amount BIGINT, currency TEXT,
        status TEXT NOT NULL, actor TEXT NOT NULL, customer TEXT, payment_id TEXT, reference TEXT,
        provider TEXT, demo INTEGER NOT NULL, shop_refunded BIGINT NOT NULL,
        created_at TEXT NOT NULL, attempts INTEGER NOT NULL, next_try TEXT NOT NULL,
        detail TEXT NOT NULL);
    CREATE INDEX actions_by_order ON actions (order_key);
    CREATE INDEX actions_by_ticket ON actions (ticket);
    CREATE INDEX actions_by_day ON actions (created_at);
    CREATE INDEX actions_pending ON actions (seq) WHERE status = 'pending';
    CREATE TABLE outbox (
        seq {key}, message_id TEXT NOT NULL UNIQUE, ticket BIGINT, channel TEXT NOT NULL,
        recipient TEXT, automatic INTEGER NOT NULL, created_at TEXT NOT NULL,
        status TEXT NOT NULL, attempts INTEGER NOT NULL, next_try TEXT NOT NULL,
        details TEXT NOT NULL);
    CREATE INDEX outbox_by_ticket ON outbox (ticket);
    CREATE INDEX outbox_by_recipient ON outbox (recipient, created_at);
    CREATE INDEX outbox_pending ON outbox (attempts, seq) WHERE status = 'pending';
    CREATE TABLE orders (
        key TEXT PRIMARY KEY, id TEXT NOT NULL, email TEXT NOT NULL, total BIGINT NOT NULL,
        currency TEXT NOT NULL, status TEXT, refunded BIGINT, name TEXT, placed_at TEXT,
        tracking TEXT, items TEXT, payment_id TEXT);
    CREATE INDEX orders_by_email ON orders (email);
    CREATE TABLE customers (
        email TEXT PRIMARY KEY, name TEXT, balance BIGINT, currency TEXT NOT NULL);
    CREATE TABLE quarantine (
        seq {key}, fingerprint TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, file TEXT NOT NULL,
        line BIGINT, cause TEXT NOT NULL, form TEXT NOT NULL, raw {blob} NOT NULL,
        at TEXT NOT NULL, open INTEGER NOT NULL, options TEXT NOT NULL);
    CREATE INDEX quarantine_by_file ON quarantine (file) WHERE open = 1;
    CREATE TABLE watched (path TEXT PRIMARY KEY, signature TEXT NOT NULL);
    CREATE TABLE examples (
        seq {key}, text TEXT NOT NULL, label TEXT NOT NULL, sender TEXT, run BIGINT NOT NULL);
    CREATE TABLE corrections (
        ticket BIGINT NOT NULL, turn INTEGER NOT NULL, text TEXT NOT NULL, label TEXT NOT NULL,
        PRIMARY KEY (ticket, turn));
    CREATE TABLE models (
        seq {key}, name TEXT NOT NULL, replaces INTEGER NOT NULL, starts_afresh INTEGER NOT NULL,
        created_at TEXT NOT NULL, model {blob});
    CREATE TABLE library (seq {key}, articles TEXT NOT NULL, content {blob});
    CREATE TABLE reminded (channel TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (channel, key))
    """,
]
_FORMAT_2: Migration = [
    "ALTER TABLE orders ADD COLUMN lines TEXT",
    "ALTER TABLE orders ADD COLUMN shipping BIGINT",
    "ALTER TABLE orders ADD COLUMN address TEXT",
    "ALTER TABLE orders ADD COLUMN shipments TEXT",
    "ALTER TABLE orders ADD COLUMN source_id TEXT",
    "ALTER TABLE orders ADD COLUMN refunded_at TEXT",
    "ALTER TABLE customers ADD COLUMN extra TEXT NOT NULL DEFAULT '{{}}'",
    "ALTER TABLE actions ADD COLUMN lines TEXT NOT NULL DEFAULT '[]'",
    "ALTER TABLE actions ADD COLUMN args TEXT NOT NULL DEFAULT '{{}}'",
    "ALTER TABLE actions ADD COLUMN in_doubt INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE actions ADD COLUMN step INTEGER NOT NULL DEFAULT 1",
    "ALTER TABLE actions ADD COLUMN order_details TEXT",
    "ALTER TABLE actions ADD COLUMN by_hand TEXT",
    "CREATE INDEX actions_by_customer ON actions (customer)",
    "ALTER TABLE tickets ADD COLUMN snoozed_until TEXT",
    "ALTER TABLE tickets ADD COLUMN assignee TEXT",
    "ALTER TABLE tickets ADD COLUMN thread_of BIGINT",
    "CREATE INDEX tickets_by_thread ON tickets (thread_of) WHERE thread_of IS NOT NULL",
    "CREATE TABLE claims (ticket BIGINT PRIMARY KEY, seat INTEGER NOT NULL, until TEXT NOT NULL)",
    "DROP INDEX tickets_waiting",
    "CREATE INDEX tickets_waiting ON tickets "
    "(rank, created_at, seq, waiting_since, intent, status, snoozed_until) "
    "WHERE status = 'waiting'",
    "CREATE TABLE answers (seq {key}, question TEXT NOT NULL, text TEXT NOT NULL, "
    "language TEXT NOT NULL, ticket TEXT NOT NULL, author TEXT NOT NULL, at TEXT NOT NULL, "
    "demo INTEGER NOT NULL)",
    "CREATE INDEX history_came_back ON history (ticket) WHERE event = 'came back'",
    migrations.proposals_to_plans,
    migrations.score_decisions,
]
MIGRATIONS = [_FORMAT_1, _FORMAT_2]
VERSION = len(MIGRATIONS)

# What a copy of a home carries: all but claims.
# The search index is rebuilt, and checkpoints go by their saver.
TABLES = (
    "meta", "tickets", "messages", "history", "decisions", "actions", "outbox", "orders",
    "customers", "quarantine", "watched", "examples", "corrections", "models", "library",
    "reminded", "answers",
)  # fmt: skip


def refuse_newer(version: int) -> None:
    if version > VERSION:
        raise Refused(
            f"The database has format {version}, from a newer release; this one reads up to "
            f"{VERSION}. It was left untouched. Upgrade triage."
        )


def migrate(database: Database, version: int, dialect: Mapping[str, str]) -> None:
    """Call inside a transaction, with the version as read in it."""
    refuse_newer(version)
    for migration in MIGRATIONS[version:]:
        for part in migration:
            if callable(part):
                part(database)
            else:
                for statement in part.format(**dialect).split(";"):
                    database.execute(statement)
