"""Signed-in requests to a vendor's JSON API, within its rate limit.

The token and the time to wait are kept in the home, since each `sync` is a new process.
"""

import hashlib
import json
import math
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from triage.connectors.credentials import Credentials
from triage.connectors.web import LARGEST_BODY, Answer, NotSent, Web
from triage.errors import ServiceError

FOLDER = "sessions"
_TRIES = 4
_LONGEST_SLEEP = 10  # seconds; after a longer wait, a later command goes on
_LONGEST_WAIT = 3600
_RENEW_EARLY = 60


@dataclass(frozen=True)
class ClientCredentials:
    """OAuth's grant for a program that signs in as itself."""

    path: str
    client_id: str
    scope: str | None = None


def bearer(token: str) -> Mapping[str, str]:
    return {"Authorization": f"Bearer {token}"}


class Session:
    """`secret` is the token itself, or with a `grant` the client's secret."""

    def __init__(
        self,
        service: str,
        url: str,
        home: Path,
        credentials: Credentials,
        secret: Callable[[], str],
        *,
        grant: ClientCredentials | None = None,
        header: Callable[[str], Mapping[str, str]] = bearer,
        timeout: float = 20,
        ca_file: str | None = None,
    ) -> None:
        self._service = service
        self._url = url.rstrip("/")
        self._folder = home / FOLDER
        self._credentials = credentials
        self._secret = secret
        self._grant = grant
        self._header = header
        self._web = Web(service, url, credentials, timeout, ca_file)
        self._kept: dict[str, tuple[str, float]] = {}

    def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        body: object = None,
        headers: Mapping[str, str] | None = None,
    ) -> Answer:
        """Sends again only what the service turned away unread, with HTTP 401 or 429."""
        url = self._url + path + (f"?{urlencode(query)}" if query else "")
        content = None if body is None else json.dumps(body).encode()
        sent = {"Accept": "application/json", **(headers or {})}
        if content is not None:
            sent["Content-Type"] = "application/json"
        answer = self.send(method, url, {**sent, **self._header(self.token())}, content)
        if answer.status == 401 and self._grant:  # revoked, or expired early
            token = self.token(renew=True)
            answer = self.send(method, url, {**sent, **self._header(token)}, content)
        return answer

    def json(self, answer: Answer) -> Any:
        if len(answer.body) > LARGEST_BODY:
            raise ServiceError(f"{self._service}: the reply is over {LARGEST_BODY:,} bytes.")
        try:
            return json.loads(answer.body, parse_float=Decimal)
        except (ValueError, ArithmeticError, RecursionError):
            raise ServiceError(
                f"{self._service}: it answered HTTP {answer.status}, and not with JSON."
            ) from None

    def hold_off(self, seconds: float) -> None:
        """No process of this home sends a request before they have passed."""
        self._keep("wait", "", time.time() + min(seconds, _LONGEST_WAIT))

    def close(self) -> None:
        self._web.close()

    def send(
        self, method: str, url: str, headers: Mapping[str, str], content: bytes | None
    ) -> Answer:
        for _ in range(_TRIES):
            wait = self._recall("wait")[1] - time.time()
            if wait > _LONGEST_SLEEP:
                raise NotSent(f"{self._service}: it asks for a pause of {math.ceil(wait)} s.")
            time.sleep(max(wait, 0))
            answer = self._web.request(method, url, headers, content)
            if answer.status == 429 or (answer.status == 503 and "Retry-After" in answer.headers):
                self.hold_off(retry_after(answer))
            if answer.status != 429:
                return answer
        raise NotSent(f"{self._service}: it keeps answering that there are too many requests.")

    def token(self, renew: bool = False) -> str:
        try:
            secret = self._secret()
            if self._grant is None:
                return secret
            name = f"token {self._grant} {secret}"  # so another secret or scope signs in afresh
            token, until = self._recall(name)
            if renew or until < time.time():
                token, lifetime = self._sign_in(self._grant, secret)
                self._keep(name, token, time.time() + lifetime - _RENEW_EARLY)
        except ServiceError as error:
            raise NotSent(str(error)) from None
        self._credentials.hide(token)
        return token

    def _sign_in(self, grant: ClientCredentials, secret: str) -> tuple[str, float]:
        form = {"grant_type": "client_credentials", "client_id": grant.client_id}
        form |= {"client_secret": secret} | ({"scope": grant.scope} if grant.scope else {})
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "Accept": "application/json",
        }
        answer = self.send("POST", self._url + grant.path, headers, urlencode(form).encode())
        said = ""
        with suppress(ValueError, TypeError, AttributeError, RecursionError):
            data = json.loads(answer.body)
            if answer.ok and isinstance(token := data.get("access_token"), str):
                lifetime = float(data.get("expires_in") or 86400)
                return self._credentials.sendable("token", token), lifetime
            words = filter(None, map(data.get, ("error", "error_description")))
            said = "".join(f": {self._credentials.clean(word)}" for word in words)
        remedy = " Check url, client_id and the secret." if answer.status < 500 else ""
        raise ServiceError(f"{self._service}: sign-in failed (HTTP {answer.status}{said}).{remedy}")

    def _file(self, name: str) -> Path:
        return self._folder / hashlib.sha256(repr((self._url, name)).encode()).hexdigest()[:32]

    def _recall(self, name: str) -> tuple[str, float]:
        """A value, and until when it holds."""
        try:
            value, until = json.loads(self._file(name).read_bytes())
            return str(value), float(until)
        except (OSError, ValueError, TypeError):
            return self._kept.get(name, ("", 0))

    def _keep(self, name: str, value: str, until: float) -> None:
        self._kept[name] = value, until
        with suppress(OSError):  # on a full disk, this process still knows
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self._folder, delete=False) as file:  # 0600
                json.dump([value, until], file)
            Path(file.name).replace(self._file(name))


def retry_after(answer: Answer) -> float:
    """Seconds. The header holds a number of them, or a date."""
    given = answer.headers.get("Retry-After", "")
    with suppress(ValueError):
        return float(given) if math.isfinite(float(given)) else _LONGEST_WAIT
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(given).timestamp() - time.time()
    return 1
