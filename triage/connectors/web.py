"""One HTTP request: verified, bounded in time and size, and never redirected."""

import json
import socket
import time
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from triage import __version__
from triage.connectors.credentials import Credentials, silence
from triage.connectors.deadline import too_slow, within
from triage.connectors.network import cause, is_loopback, tls_context
from triage.errors import BadInput, ServiceDown, ServiceError

if TYPE_CHECKING:
    import httpx

LARGEST_BODY = 5_000_000


class NotSent(ServiceDown):
    """The service did not take this request. That says nothing about earlier ones."""


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)  # cut short just above LARGEST_BODY

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def json(self) -> Any:
        """None if it is not JSON."""
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            return None


def is_exposed(url: str) -> bool:
    """Whether a request would cross a network unencrypted."""
    parts = urlsplit(url)
    return parts.scheme == "http" and not is_loopback(parts.hostname or "")


def require_https(setting: str, url: str) -> None:
    if is_exposed(url):
        raise BadInput(f"{setting} must start with https://, or the secret would be exposed.")


def refuse_exposed_secret(service: str, url: str, security: str, has_secret: bool) -> None:
    if (has_secret or urlsplit(url).username) and is_exposed(url) and security != "none":
        raise ServiceDown(
            f'{service}: http:// would expose the secret. Use https://, or security = "none".'
        )


class Web:
    """Requests to the host of `url`. Thread-safe."""

    def __init__(
        self,
        service: str,
        url: str,
        credentials: Credentials,
        timeout: float,
        ca_file: str | None = None,
    ) -> None:
        self._service = service
        self._url = urlsplit(url)
        self._host = self._url.hostname or ""
        self._credentials = credentials
        self._timeout = timeout
        self._ca_file = ca_file
        credentials.hide_parts_of(url)

    def request(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> Answer:
        client = self._client  # made outside the deadline, which is for the server
        answer = within(
            self._service, self._timeout, lambda: self._send(client, method, url, headers, body)
        )
        if 300 <= answer.status < 400:
            raise ServiceDown(
                f"{self._service}: it redirects (HTTP {answer.status}). Set the final address."
            )
        return answer

    def reach(self) -> None:
        """Connects and hangs up, without a request."""
        from urllib.request import getproxies, proxy_bypass

        proxied = {self._url.scheme, "all"} & getproxies().keys() and not proxy_bypass(self._host)
        if proxied and not is_loopback(self._host):
            return  # a direct connection would prove nothing
        secure = self._url.scheme == "https"
        port = self._url.port or (443 if secure else 80)
        try:
            with socket.create_connection((self._host, port), self._timeout) as connection:
                if secure:
                    context = tls_context(self._service, self._ca_file)
                    context.wrap_socket(connection, server_hostname=self._host).close()
        except (OSError, ValueError) as error:
            raise ServiceDown(self._explain("can't connect", error)) from None

    def close(self) -> None:
        if client := self.__dict__.pop("_client", None):
            client.close()

    @cached_property
    def _client(self) -> "httpx.Client":
        import httpx

        silence("httpx", "httpcore")
        try:
            client = httpx.Client(
                verify=tls_context(self._service, self._ca_file),
                timeout=self._timeout,
                follow_redirects=False,
                trust_env=not is_loopback(self._host),  # loopback must not leave by a proxy
            )
        except (ValueError, ImportError, httpx.InvalidURL):
            raise ServiceDown(f"{self._service}: the environment's proxy can't be used.") from None
        weakref.finalize(self, client.close)
        return client

    def _send(
        self,
        client: "httpx.Client",
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
    ) -> Answer:
        import httpx

        deadline = time.monotonic() + self._timeout
        headers = {"User-Agent": f"triage/{__version__}", **headers}
        try:
            # Not built by the client, which would carry one customer's cookies to the next.
            request = httpx.Request(method, url, headers=headers, content=body)
            response = client.send(request, stream=True)
            try:
                content = bytearray()
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > LARGEST_BODY:
                        break
                    if time.monotonic() > deadline:
                        raise too_slow(self._service, self._timeout)
            finally:
                response.close()
        except httpx.TimeoutException:
            raise too_slow(self._service, self._timeout) from None
        except (httpx.ConnectError, httpx.ProxyError) as error:
            raise NotSent(self._explain("can't connect", error)) from None
        except (httpx.InvalidURL, httpx.LocalProtocolError, ValueError):
            raise ServiceDown(
                f"{self._service}: the address or the secret holds a character that can't be sent."
            ) from None
        except (httpx.HTTPError, OSError) as error:
            raise ServiceError(self._explain("the answer was lost", error)) from None
        return Answer(response.status_code, response.headers, bytes(content))

    def _explain(self, what: str, error: Exception) -> str:
        return f"{self._service}: {what}: {self._credentials.clean(cause(error))}."
