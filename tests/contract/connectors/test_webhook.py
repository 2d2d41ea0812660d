import pytest

from tests.servers.endpoint import Reply
from triage.connectors.webhook import Webhook
from triage.errors import BadInput, PermanentFailure, ServiceDown, ServiceError

PATH = "/services/T0/B0/s3cret-token"


def test_text_can_neither_mention_nor_link(endpoint):
    Webhook(endpoint.url + PATH).post("<!channel> @here & [a](b) https://x.example\n12.50 USD.")
    [request] = endpoint.requests
    assert request.path == PATH
    assert request.json["mrkdwn"] is False
    assert request.json["text"].replace("\u200b", "|") == (
        "&lt;!channel&gt; @|here &amp; [a]|(b) https:|//x.|example\n12.50 USD."
    )


@pytest.mark.parametrize(
    ("reply", "failure", "words"),
    [
        (Reply(404, "no_service"), ServiceDown, "HTTP 404 no_service"),
        (Reply(404, f"Cannot POST {PATH}"), ServiceDown, "HTTP 404"),
        (Reply(302, headers={"Location": PATH}), ServiceDown, "redirects"),
        (Reply(429), ServiceError, "HTTP 429"),
        (Reply(500), ServiceError, "HTTP 500"),
        (Reply(drop=True), ServiceError, "answer was lost"),
        (Reply(400, "invalid_payload"), PermanentFailure, "invalid_payload"),
    ],
)
def test_failures_do_not_give_the_address_away(endpoint, reply, failure, words):
    endpoint.script(reply)
    webhook = Webhook(endpoint.url + PATH)
    with pytest.raises(failure, match=f"^Reminder webhook: .*{words}") as raised:
        webhook.post("Hello")
    assert raised.type is failure
    assert "s3cret" not in f"{raised.value} {webhook!r}"


def test_check_only_validates(endpoint):
    Webhook(endpoint.url + PATH).check()
    assert endpoint.requests == []
    for url in (PATH, f"http://chat.invalid{PATH}"):
        with pytest.raises(BadInput, match="https://") as failure:
            Webhook(url).check()
        assert "s3cret" not in str(failure.value)
