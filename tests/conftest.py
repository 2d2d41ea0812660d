import gc
import os

import pytest

from tests import forked, models
from tests.home import Home
from tests.servers.certificates import no_public_authorities
from tests.servers.postgres import Postgres
from triage.service import work
from triage.settings import Classifier

gc.set_threshold(200_000, 10, 10)  # as the command does


@pytest.fixture(autouse=True)
def nothing_from_the_users_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith("TRIAGE_") and name not in ("TRIAGE_TESTS_NO_SKIP", "TRIAGE_CACHE"):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def only_the_tests_own_authority(monkeypatch):
    no_public_authorities(monkeypatch.setattr)


@pytest.fixture(autouse=True)
def no_forked_process_outlives_its_test():
    yield
    while forked.started:
        process = forked.started.pop()
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def warm_cache():
    """On a new machine, the first downloads would speak in some test's output."""
    models.encoder(Classifier().model)
    models.network("english")
    models.network("multilingual")
    gc.freeze()


@pytest.fixture
def real_model(monkeypatch, warm_cache):
    models.share(monkeypatch.setattr)


@pytest.fixture(scope="session")
def database_server():
    with Postgres() as server:
        yield server


@pytest.fixture
def database_url(database_server):
    return database_server.new_database()


@pytest.fixture
def home(tmp_path, real_model):
    return Home(tmp_path)


@pytest.fixture(params=["sqlite", "postgresql"])
def any_home(request, tmp_path, real_model):
    if request.param == "sqlite":
        return Home(tmp_path)
    return Home(tmp_path, request.getfixturevalue("database_url"))


@pytest.fixture
def drain(home):
    """Does what a worker would. On SQLite the command has done it already."""

    def work_the_queue():
        with home.app() as app:
            while app.has_workers and (seqs := app.store.tickets.due(50)):
                work.Round(app, seqs, acts=False).finish()
        return {row["id"]: row for row in home.rows("list")}

    return work_the_queue
