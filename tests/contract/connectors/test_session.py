import stat
import time
from email.utils import formatdate
from urllib.parse import parse_qs

import pytest

from tests.servers.endpoint import Reply
from triage.connectors import session
from triage.connectors.credentials import Credentials
from triage.connectors.session import ClientCredentials, Session
from triage.connectors.web import NotSent


def token(name, lifetime=86399):
    return Reply(body={"access_token": f"s3cret-{name}", "expires_in": lifetime})


@pytest.fixture
def get(endpoint, tmp_path):
    """One request, as a new process would make it."""

    def request(secret="s3cret", grant=ClientCredentials("/token", "app")):  # noqa: B008
        credentials = Credentials("Acme")
        credentials.hide(secret)
        api = Session("Acme", endpoint.url, tmp_path, credentials, lambda: secret, grant=grant)
        return api.request("GET", "/things")

    return request


def seen(endpoint):
    return [request.headers["Authorization"] or request.path for request in endpoint.requests]


def test_a_token_is_kept_for_the_next_process_and_for_its_owner_only(endpoint, get, tmp_path):
    endpoint.script(token("a"))
    get(), get()
    assert seen(endpoint) == ["/token", "Bearer s3cret-a", "Bearer s3cret-a"]
    assert parse_qs(endpoint.requests[0].body.decode()) == {
        "grant_type": ["client_credentials"],
        "client_id": ["app"],
        "client_secret": ["s3cret"],
    }
    assert [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")] == [0o700, 0o600]


def test_a_token_is_renewed_when_it_is_old_or_refused_or_the_secret_changes(endpoint, get):
    endpoint.script(token("a", 30), 200, token("b"), 401, token("c"), 200, token("d"))
    assert [get().status, get().status, get("s3cret-2").status] == [200, 200, 200]
    assert seen(endpoint)[1::2] == [f"Bearer s3cret-{name}" for name in "abcd"]


def test_a_refused_sign_in_names_the_cause_and_not_the_secret(endpoint, get):
    endpoint.script(Reply(400, {"error": "invalid_client", "error_description": "s3cret is bad"}))
    with pytest.raises(NotSent, match=r"HTTP 400: invalid_client: \*\*\* is bad.*client_id"):
        get()


def test_a_short_pause_is_waited_out(endpoint, get, monkeypatch):
    slept = []
    monkeypatch.setattr(session.time, "sleep", slept.append)
    endpoint.script(Reply(429, headers={"Retry-After": "8.0"}))
    assert get(grant=None).status == 200
    assert 0 < slept[-1] <= 8


@pytest.mark.parametrize("when", [lambda: "600", lambda: formatdate(time.time() + 600)])
def test_a_long_pause_holds_for_later_processes_too(endpoint, get, when):
    endpoint.script(Reply(429, headers={"Retry-After": when()}))
    for _ in range(2):
        with pytest.raises(NotSent, match="a pause of"):
            get(grant=None)
    assert len(endpoint.requests) == 1
