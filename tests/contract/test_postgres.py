import shutil
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from procrastinate.schema import SchemaManager

from tests.servers import programs
from triage.errors import ServiceError
from triage.store.postgres import Postgres
from triage.store.queue import enqueue

POOLER = """
[databases]
* = host={host} port={server} user=triage
[pgbouncer]
listen_addr = {host}
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = {mode}
"""


@contextmanager
def pooled(server, mode):
    program = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
    if not program:
        programs.missing("PgBouncer is not installed (apt-get install pgbouncer).")
    folder, port = programs.server_folder("pgbouncer"), programs.free_port()
    config, log = folder / "pgbouncer.ini", folder / "log"
    config.write_text(POOLER.format(host=programs.HOST, server=server.port, port=port, mode=mode))
    with log.open("wb") as output:
        process = subprocess.Popen([program, config], stderr=output, **programs.as_server_user())
    try:
        programs.wait_until(lambda: "process up" in log.read_text(), process, log)
        yield server.new_database().replace(f":{server.port}/", f":{port}/")
    finally:
        process.kill()
        process.wait()
        shutil.rmtree(folder)


def test_the_check_passes_session_pooling_and_fails_transaction_pooling(database_server):
    with pooled(database_server, "session") as url, closing(Postgres(url)) as database:
        assert database.check().startswith("PostgreSQL")
    with (
        pooled(database_server, "transaction") as url,
        closing(Postgres(url)) as database,
        pytest.raises(ServiceError, match="transaction pooling"),
    ):
        database.check()


@pytest.mark.parametrize("is_marked", [True, False])
def test_the_queue_is_migrated_once_after_an_upgrade(
    database_server, tmp_path, monkeypatch, is_marked
):
    url = database_server.new_database()
    newer = shutil.copytree(SchemaManager.get_migrations_path(), tmp_path / "migrations")
    Path(newer, "99.00.00_01.sql").write_text("ALTER TABLE procrastinate_jobs ADD added TEXT;")
    with closing(Postgres(url)) as database:
        with database.write():
            enqueue(database, [1])
            if not is_marked:  # as format 1 left it
                database.execute("COMMENT ON TABLE procrastinate_jobs IS NULL")
        monkeypatch.setattr(SchemaManager, "get_migrations_path", lambda: str(newer))
        for ticket in (2, 3):
            with database.write():
                enqueue(database, [ticket])
        assert len(database.rows("SELECT added FROM procrastinate_jobs")) == 3
