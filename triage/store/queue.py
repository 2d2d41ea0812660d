"""Adds jobs to Procrastinate's queue on PostgreSQL. `service.worker` works them."""

import logging
from collections.abc import Sequence
from typing import Any

import procrastinate
from procrastinate.schema import SchemaManager

from triage.errors import ServiceDown
from triage.store.database import Database

TASK = "advance"  # stored in jobs
_TICKETS_PER_JOB = 25

logging.getLogger("procrastinate").addHandler(logging.NullHandler())
logging.getLogger("psycopg").addHandler(logging.NullHandler())


def install(database: Database) -> None:
    """Call inside a transaction."""
    if database.value("SELECT to_regclass('procrastinate_jobs')") is None:
        with database.reporting():
            database.connection.execute(SchemaManager.get_schema())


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
