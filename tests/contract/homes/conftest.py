"""Every test in this folder runs on SQLite and on PostgreSQL."""

import pytest

from triage.service import work


@pytest.fixture
def home(any_home):
    return any_home


@pytest.fixture
def drain(home):
    """Does what a worker would. On SQLite the command has done it already."""

    def work_the_queue():
        with home.app() as app:
            while app.has_workers and (seqs := app.store.tickets.due(50)):
                work.Round(app, seqs, acts=False).finish()
        return {row["id"]: row for row in home.rows("list")}

    return work_the_queue
