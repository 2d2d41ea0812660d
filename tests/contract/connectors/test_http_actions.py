import hmac
from dataclasses import replace

import pytest

from tests.servers.endpoint import Endpoint, Reply
from triage.connectors.actions import Actions
from triage.connectors.actions.http import HttpActions
from triage.connectors.web import refuse_exposed_secret
from triage.errors import BadInput, ServiceDown, ServiceError
from triage.models import Action, Outcome

REFUND = Action("k1", "t1", "refund", "A1", 1250, "USD", "pending", "Zoë", "ada@example.com", "p1")


def provider(endpoint, **changes):
    return HttpActions(Actions("http", f"{endpoint.url}/actions", **changes))


def test_every_try_posts_the_same_signed_bytes(endpoint, monkeypatch):
    monkeypatch.setenv("TRIAGE_ACTIONS_SECRET", "s3cret")
    endpoint.script(Reply(drop=True), Reply(201, {"id": 77}))
    with pytest.raises(ServiceError, match="answer was lost"):
        provider(endpoint).run(REFUND)
    assert provider(endpoint).run(replace(REFUND, reference="x")) == Outcome("done", "", "77")
    first, second = endpoint.requests
    assert first.body == second.body
    details = {"step": 1, "lines": [], "args": {}}  # sent only to an endpoint that `accepts` it
    assert not first.json.keys() & details
    assert first.json | details == REFUND.as_json() | {"amount": "12.50", "payment_id": "p1"}
    assert first.headers["Idempotency-Key"] == "k1"
    digest = hmac.new(b"s3cret", first.body, "sha256").hexdigest()
    assert first.headers["X-Triage-Signature"] == f"sha256={digest}"


def test_without_a_secret_nothing_is_signed(endpoint):
    assert provider(endpoint).run(REFUND) == Outcome("done")
    assert "X-Triage-Signature" not in endpoint.requests[0].headers


@pytest.mark.parametrize("status", [301, 307, 408, 409, 429, 500, 503])
def test_these_leave_the_outcome_unknown(endpoint, status):
    endpoint.script(Reply(status, headers={"Location": "/elsewhere"}))
    with pytest.raises(ServiceError, match=f"^Actions endpoint: .*HTTP {status}"):
        provider(endpoint).run(REFUND)
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"reason": "Already\nshipped."}, ": Already shipped."),
        ({"error": {"message": "No"}}, ": No."),
        ("Expected s3cret at ?token=url-s3cret-token", ": Expected *** at ?token=***."),
        ("<html>Nope</html>", "."),
    ],
)
def test_other_4xx_refuse_with_the_reason(endpoint, monkeypatch, body, words):
    monkeypatch.setenv("TRIAGE_ACTIONS_SECRET", "s3cret")
    endpoint.script(Reply(422, body))
    settings = Actions("http", f"{endpoint.url}/?token=url-s3cret-token")
    outcome = HttpActions(settings).run(REFUND)
    assert outcome == Outcome("failed", f"The shop's endpoint refused it with HTTP 422{words}")
    assert "s3cret" not in repr(settings)


@pytest.mark.parametrize("reply", [Reply(delay=60), Reply(body="x" * 1000, drip=0.05)])
def test_the_timeout_covers_the_whole_answer(endpoint, reply):
    endpoint.script(reply)
    with pytest.raises(ServiceDown, match=r"no answer in 0\.2 s"):
        provider(endpoint, timeout=0.2).run(REFUND)


def test_tls_is_verified_and_check_sends_nothing():
    with Endpoint(tls=True) as endpoint:
        for call in (provider(endpoint).check, lambda: provider(endpoint).run(REFUND)):
            with pytest.raises(ServiceDown, match="certificate is not trusted"):
                call()
        trusting = provider(endpoint, ca_file=endpoint.ca_file)
        trusting.check()
        assert endpoint.requests == []
        assert trusting.run(REFUND).status == "done"
    with pytest.raises(ServiceDown, match="can't connect: Connection refused"):
        trusting.check()


@pytest.mark.parametrize("url", [None, "", "actions", "ftp://x", "http://[", "http://u:s3cret@x:y"])
def test_the_url_must_be_one(url):
    with pytest.raises(BadInput, match=r"^\[actions\] url must be an address that starts"):
        HttpActions(Actions("http", url))


def test_a_secret_crosses_a_network_in_clear_only_when_allowed():
    refuse_exposed_secret("Shop", "http://shop.invalid", "none", has_secret=True)
    refuse_exposed_secret("Shop", "http://shop.invalid", "tls", has_secret=False)
    for url, has_secret in [("http://shop.invalid", True), ("http://u:p@shop.invalid", False)]:
        with pytest.raises(ServiceDown, match="would expose the secret"):
            refuse_exposed_secret("Shop", url, "tls", has_secret)
