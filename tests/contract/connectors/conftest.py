import logging
import os
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from tests.servers.endpoint import Endpoint
from triage.app import App
from triage.connectors.accounts import AccountSource
from triage.connectors.accounts.live import open_accounts
from triage.connectors.guards import Guarded


@pytest.fixture(autouse=True)
def no_secrets_from_outside(monkeypatch):
    for name in list(os.environ):
        if name.startswith("TRIAGE_") and name != "TRIAGE_TESTS_NO_SKIP":
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def no_secret_is_logged(caplog):
    """Every secret in these tests holds "s3cret", apart from the fake Stripe's key."""
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.CRITICAL, "mail.log")  # the test server's own
    caplog.handler.setLevel(logging.DEBUG)
    yield
    logged = " ".join(record.getMessage() for record in caplog.get_records("call"))
    assert "s3cret" not in logged
    assert "sk_test" not in logged


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        yield server


@pytest.fixture
def accounts():
    """Opens an account source from its settings, with the product's own row checks."""
    with ExitStack() as stack:

        def open_source(kind, **settings):
            source = open_accounts(AccountSource(kind, **settings), "USD")
            return stack.enter_context(closing(Guarded(source)))

        yield open_source


@pytest.fixture
def shop(request, tmp_path, monkeypatch):
    """A shop's double, with order 1001, and the connector as `shop.connector`."""
    with request.param() as server:
        (tmp_path / "triage.toml").write_text(server.toml)
        monkeypatch.setenv(*next(iter(server.env.items())))
        server.order = server.add_order(1001, "kim@example.com")
        with closing(App(tmp_path, print)) as app:
            server.rig = SimpleNamespace(connectors=app.connectors)
            [server.connector] = app.connectors.providers().values()
            yield server
