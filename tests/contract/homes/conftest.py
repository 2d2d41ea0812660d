"""Every test in this folder runs on SQLite and on PostgreSQL."""

from contextlib import closing

import pytest

from triage.app import open_postgres
from triage.store import schema

_EMPTY = f"""
DO $$ DECLARE name text; BEGIN
    SET LOCAL session_replication_role = replica;  -- so foreign keys ask for no order
    FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public'
        AND tablename NOT IN ('triage_format', 'checkpoint_migrations')
    LOOP EXECUTE 'DELETE FROM ' || quote_ident(name); END LOOP;
    DELETE FROM triage_format WHERE version > {schema.VERSION};
    PERFORM setval(oid, 1, false) FROM pg_class WHERE relkind = 'S';
END $$
"""


@pytest.fixture(scope="session")
def shared_database(database_server):
    url = database_server.new_database()
    with closing(open_postgres(url)) as database:
        yield url, database


@pytest.fixture
def database_url(shared_database):
    """Emptying the tables is ten times as fast as making them, so no test here may alter one."""
    url, database = shared_database
    database.execute(_EMPTY)
    return url


@pytest.fixture
def home(any_home):
    return any_home
