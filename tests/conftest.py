import functools
import os

import pytest

from tests.home import Home
from tests.servers.postgres import Postgres
from triage.service import work
from triage.settings import Classifier
from triage.understand import built_in, sentence_encoder
from triage.understand.hub import Hub
from triage.understand.networks import FineTuned


@pytest.fixture(autouse=True)
def nothing_from_the_users_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith("TRIAGE_") and name not in ("TRIAGE_TESTS_NO_SKIP", "TRIAGE_CACHE"):
            monkeypatch.delenv(name)


@functools.cache
def _shared(load, name):
    return load(name)


def _encoder(model, load=sentence_encoder.load_encoder):
    return load(model, Hub(print))


def _network(kind):
    return FineTuned(Hub(print), kind)


@pytest.fixture(scope="session")
def warm_cache():
    """On a new machine, the first downloads would speak in some test's output."""
    _shared(_encoder, Classifier().model)
    _shared(_network, "english")


@pytest.fixture
def real_model(monkeypatch, warm_cache):
    """Loaded once, and not for every command that a test runs."""
    monkeypatch.setattr(sentence_encoder, "load_encoder", lambda name, hub: _shared(_encoder, name))
    monkeypatch.setattr(built_in, "FineTuned", lambda hub, kind: _shared(_network, kind))


@pytest.fixture(scope="session")
def database_server():
    with Postgres() as server:
        yield server


@pytest.fixture
def home(tmp_path, real_model):
    return Home(tmp_path)


@pytest.fixture(params=["sqlite", "postgresql"])
def any_home(request, tmp_path, real_model):
    if request.param == "sqlite":
        return Home(tmp_path)
    return Home(tmp_path, request.getfixturevalue("database_server").new_database())


@pytest.fixture
def drain(home):
    """Does what a worker would. On SQLite the command has done it already."""

    def work_the_queue():
        with home.app() as app:
            while app.has_workers and (seqs := app.store.tickets.due(50)):
                work.Round(app, seqs, acts=False).finish()
        return {row["id"]: row for row in home.rows("list")}

    return work_the_queue
