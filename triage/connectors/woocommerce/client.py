"""WooCommerce's REST API, version 3."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from triage.connectors.credentials import Credentials
from triage.connectors.session import Session
from triage.connectors.web import Answer, NotSent
from triage.connectors.woocommerce import WooCommerce
from triage.errors import ServiceDown, ServiceError

SERVICE = "WooCommerce"
_PLACES = {"dp": 4}  # or amounts are cut to two decimal places, whatever the currency

Json = dict[str, Any]


class Declined(ServiceError):
    """An error in WooCommerce's own words."""

    def __init__(self, status: int, code: str, words: str) -> None:
        super().__init__(f"{SERVICE}: HTTP {status}: {words}")
        self.status, self.code, self.words = status, code, words


class Client:
    def __init__(self, settings: WooCommerce, home: Path) -> None:
        self._settings = settings
        self._credentials = Credentials(SERVICE)
        self._session = Session(
            SERVICE,
            settings.url.rstrip("/").removesuffix("/wp-json/wc/v3") + "/wp-json/wc/v3",
            home,
            self._credentials,
            self._login,
            header=lambda login: {"Authorization": f"Basic {login}"},
            timeout=settings.timeout,
            ca_file=settings.ca_file,
        )

    def call(self, method: str, path: str, body: Json | None = None, **query: object) -> Any:
        return self._session.json(self._request(method, path, body, query))

    def each(self, path: str, **query: object) -> Iterator[Json]:
        for page in count(1):
            answer = self._request("GET", path, None, query | {"per_page": 100, "page": page})
            if not isinstance(found := self._session.json(answer), list):
                raise ServiceError(f"{SERVICE}: the reply was not understood.")
            yield from found
            # Some caches drop the header.
            pages = answer.headers.get("X-WP-TotalPages", page + (len(found) == 100))
            if page >= int(pages):
                return

    def close(self) -> None:
        self._session.close()

    def _login(self) -> str:
        settings = self._settings
        secret = self._credentials.required("secret", settings.secret_env, settings.secret_file)
        self._credentials.hide(login := f"{settings.key}:{secret}")
        return base64.b64encode(login.encode()).decode()

    def _request(self, method: str, path: str, body: Json | None, query: Json) -> Answer:
        # A cached answer would hide a refund that was just made.
        headers = {"Cache-Control": "no-cache"}
        answer = self._session.request(
            method, path, query=query | _PLACES, body=body, headers=headers
        )
        if answer.ok:
            return answer
        code = words = ""
        with suppress(ServiceError, LookupError, TypeError):
            error = self._session.json(answer)
            code, words = str(error["code"]), self._credentials.clean(error["message"]) + "."
        if answer.status in (401, 403):
            raise NotSent(
                f"{SERVICE}: the key was refused (HTTP {answer.status}). {words} ".rstrip()
                + " It needs Read/Write, and the web server must pass on the Authorization header."
            )
        if answer.status == 404 and code in ("", "rest_no_route"):
            raise ServiceDown(f"{SERVICE}: no API is at this url. Permalinks must not be Plain.")
        if code:
            raise Declined(answer.status, code, words)
        failure = ServiceDown if answer.status > 500 else ServiceError
        raise failure(f"{SERVICE}: it answered HTTP {answer.status}.")
