import functools
import os

import pytest

from tests.home import Home
from tests.servers.postgres import Postgres
from triage.classify import encoder
from triage.classify.gate import load_gate
from triage.settings import Classifier


@pytest.fixture(autouse=True)
def nothing_from_the_users_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith("TRIAGE_") and name not in ("TRIAGE_TESTS_NO_SKIP", "TRIAGE_CACHE"):
            monkeypatch.delenv(name)


@functools.cache
def _shared_encoder(model, load=encoder.load_encoder):
    return load(model, print)


@pytest.fixture(scope="session")
def warm_cache():
    """On a new machine, the first download and training would speak in some test's output."""
    settings = Classifier()
    load_gate(settings, _shared_encoder(settings.model), None, print)


@pytest.fixture
def real_model(monkeypatch, warm_cache):
    """Loaded once, and not for every command that a test runs."""
    monkeypatch.setattr(encoder, "load_encoder", lambda model, notify: _shared_encoder(model))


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
