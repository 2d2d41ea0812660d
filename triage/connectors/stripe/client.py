"""Stripe's SDK, set up to send only what it is asked to. Importing this imports the SDK."""

from collections.abc import Mapping
from typing import Any

import stripe

from triage.connectors.credentials import silence
from triage.connectors.session import Session


class _Transport(stripe.HTTPClient):
    """The SDK's own transport follows redirects, and has no deadline for a whole request."""

    name = "httpx"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def request(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str] | None,
        post_data: Any = None,
        *,
        _usage: list[str] | None = None,
    ) -> tuple[str, int, Mapping[str, str]]:
        body = post_data.encode() if post_data else None
        answer = self._session.send(method.upper(), url, headers or {}, body)
        return answer.body.decode(errors="replace"), answer.status, answer.headers


def open_client(api_key: str, base: str, session: Session) -> stripe.StripeClient:
    stripe.enable_telemetry = False
    silence("stripe")
    return stripe.StripeClient(
        api_key,
        base_addresses={"api": base},
        max_network_retries=0,  # a retry must first look for the refund
        http_client=_Transport(session),
    )
