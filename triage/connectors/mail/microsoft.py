"""Tokens for Microsoft 365's IMAP and SMTP, by client credentials."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlencode

from triage.connectors.credentials import Credentials, silence
from triage.connectors.extras import require
from triage.connectors.mail import Imap, Smtp
from triage.connectors.session import ClientCredentials, Session
from triage.errors import ServiceError

_SERVICE = "Microsoft 365"
_SCOPE = "https://outlook.office365.com/.default"


class Microsoft(Session):
    """msal signs in, and is loaded only then. The session keeps the token between commands."""

    def __init__(self, settings: Imap | Smtp, home: Path) -> None:
        require("msal", "microsoft", _SERVICE)
        credentials = Credentials(_SERVICE)
        secret = settings.password_env, settings.password_file
        super().__init__(
            _SERVICE,
            str(settings.authority),
            home,
            credentials,
            partial(credentials.required, "client secret", *secret),
            grant=ClientCredentials("", str(settings.client_id), _SCOPE),
            timeout=settings.timeout,
            ca_file=settings.ca_file,
        )

    def _sign_in(self, grant: ClientCredentials, secret: str) -> tuple[str, float]:
        import msal

        silence("msal")
        transport = SimpleNamespace(
            get=partial(self._for_msal, "GET"), post=partial(self._for_msal, "POST")
        )
        try:
            result = msal.ConfidentialClientApplication(
                grant.client_id,
                secret,
                self._url,
                http_client=transport,
                instance_discovery=False,
                azure_region=False,
            ).acquire_token_for_client([_SCOPE])
        except (ValueError, LookupError, TypeError, AttributeError, RuntimeError):
            raise ServiceError(
                f"{_SERVICE}: the authority gave no usable answer. Check the tenant's id in it."
            ) from None
        if "access_token" not in result:
            said = self._credentials.clean(result.get("error_description") or result.get("error"))
            raise ServiceError(f"{_SERVICE}: sign-in failed: {said}.")
        token = self._credentials.sendable("token", result["access_token"])
        return token, float(result.get("expires_in", 0))

    def _for_msal(
        self,
        method: str,
        url: str,
        data: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        **_: Any,
    ) -> SimpleNamespace:
        """A request in the shape that msal makes them, with our deadline and rate limit."""
        sent = {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})}
        answer = self.send(method, url, sent, urlencode(data).encode() if data else None)
        if answer.status >= 500:
            raise ServiceError(f"{_SERVICE}: sign-in answered HTTP {answer.status}.")
        return SimpleNamespace(
            status_code=answer.status,
            headers=answer.headers,
            text=answer.body.decode(errors="replace"),
            raise_for_status=lambda: None,
        )
