"""Stripe's API, opened when first used, and its errors as ours."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from triage import clock
from triage.connectors.actions import Actions
from triage.connectors.credentials import Credentials
from triage.connectors.extras import require
from triage.connectors.session import Session
from triage.connectors.stripe import Stripe
from triage.connectors.web import refuse_exposed_secret
from triage.errors import ServiceDown, ServiceError
from triage.models import Outcome

if TYPE_CHECKING:
    import stripe

SERVICE = "Stripe"
KEY = "triage_key"  # marks what an action did
_URL = "https://api.stripe.com"
_TRY_LATER = ("idempotency_key_in_use", "lock_timeout", "rate_limit")


class Api:
    def __init__(self, settings: Stripe | Actions, home: Path) -> None:
        require("stripe", "stripe", "Stripe")
        self._settings = settings
        self._url = (settings.url or _URL).rstrip("/")
        self._credentials = Credentials(SERVICE)
        self._session = Session(
            SERVICE,
            self._url,
            home,
            self._credentials,
            self._key,
            timeout=settings.timeout,
            ca_file=settings.ca_file,
        )

    @cached_property
    def v1(self) -> "stripe._v1_services.V1Services":
        from triage.connectors.stripe.client import open_client

        refuse_exposed_secret(SERVICE, self._url, self._settings.security, has_secret=True)
        return open_client(self._key(), self._url, self._session).v1

    def close(self) -> None:
        self._session.close()

    def clean(self, words: object) -> str:
        # Stripe's words about a key quote the ends of it.
        return re.sub(r"\b[srp]k_(test|live)_\S+", "***", self._credentials.clean(words))

    def refused(self, error: "stripe.StripeError") -> Outcome:
        return Outcome("failed", f"Stripe refused: {self.clean(error.user_message)}.")

    @contextmanager
    def failures(self) -> Iterator[None]:
        import stripe

        try:
            yield
        except stripe.StripeError as error:
            # What is not JSON is a proxy's page, which the SDK would quote whole.
            is_json = isinstance(error.json_body, dict)
            said = self.clean(error.user_message) if is_json else "not an answer of the API"
            if is_about_the_key(error):
                raise ServiceDown(f"{SERVICE}: the API key was refused: {said}.") from None
            raise ServiceError(f"{SERVICE}: HTTP {error.http_status}: {said}.") from None
        except (AttributeError, KeyError, TypeError):  # how the SDK meets JSON of another shape
            raise ServiceError(f"{SERVICE}: the reply was not understood.") from None

    def _key(self) -> str:
        settings = self._settings
        return self._credentials.required("API key", settings.secret_env, settings.secret_file)


def stamp(seconds: int) -> str:
    return clock.stamp(datetime.fromtimestamp(seconds, UTC))


def is_about_the_key(error: "stripe.StripeError") -> bool:
    return error.http_status in (401, 403) or "a test mode key was used" in str(error)


def is_refusal(error: "stripe.StripeError") -> bool:
    return not (
        is_about_the_key(error)
        or error.code in _TRY_LATER
        or (error.headers or {}).get("stripe-should-retry") == "true"
    )
