"""Adds jobs to Procrastinate's queue on PostgreSQL. `service.worker` works them."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import procrastinate
from procrastinate.schema import SchemaManager

from triage.errors import ServiceDown
from triage.store.database import Database

TASK = "advance"  # stored in jobs
_TICKETS_PER_JOB = 25
# Procrastinate keeps no record of its migrations, so the last one applied is a comment on its
# table. A queue with no comment was made by Procrastinate 3.10.
_UNMARKED = "03.04.00_50_post_add_retry_failed_job_procedure.sql"

logging.getLogger("procrastinate").addHandler(logging.NullHandler())
logging.getLogger("psycopg").addHandler(logging.NullHandler())


def install(database: Database) -> None:
    """Creates the queue, or migrates it after an upgrade. Call inside a transaction."""
    migrations = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    latest = migrations[-1].name
    if (_applied(database) or "") >= latest:
        return
    database.rows("SELECT pg_advisory_xact_lock(hashtextextended('triage queue', 0))")
    if (applied := _applied(database)) is None:
        scripts: list[Any] = [SchemaManager.get_schema()]
    else:
        scripts = [path.read_text(encoding="utf-8") for path in migrations if path.name > applied]
    with database.reporting():
        for script in scripts:
            database.connection.execute(script)
        if scripts:
            database.connection.execute(f"COMMENT ON TABLE procrastinate_jobs IS '{latest}'")


def _applied(database: Database) -> str | None:
    row = database.one(
        "SELECT obj_description(oid, 'pg_class') AS name FROM pg_class "
        "WHERE relname = 'procrastinate_jobs' AND pg_table_is_visible(oid)"
    )
    return None if row is None else str(row["name"] or _UNMARKED)


def enqueue(database: Database, seqs: Sequence[int], per_job: int = _TICKETS_PER_JOB) -> None:
    """Adds jobs inside the caller's transaction, so that tickets and jobs commit together."""
    install(database)
    queue = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())
    jobs: list[Any] = [
        {"tickets": list(seqs[i : i + per_job])} for i in range(0, len(seqs), per_job)
    ]
    try:
        queue.configure_task(TASK, connection=database.connection).batch_defer(*jobs)
    except procrastinate.exceptions.ConnectorException:
        raise ServiceDown("The PostgreSQL database failed while jobs were being added.") from None
