"""Zendesk's REST API, and its errors as ours."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from triage.connectors.credentials import Credentials
from triage.connectors.session import ClientCredentials, Session
from triage.connectors.zendesk import Zendesk
from triage.errors import ServiceDown, ServiceError

SERVICE = "Zendesk"
Record = dict[str, Any]

_MOST_PAGES = 1000


class Rejected(ServiceError):
    """An HTTP error that may be about this request alone."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Api:
    def __init__(self, settings: Zendesk, home: Path) -> None:
        address = urlsplit(settings.url)  # whichever page of the account was pasted
        self.host = address.hostname
        self._credentials = credentials = Credentials(SERVICE)
        self._session = Session(
            SERVICE,
            f"{address.scheme}://{address.netloc}",
            home,
            credentials,
            partial(credentials.required, "secret", settings.secret_env, settings.secret_file),
            grant=ClientCredentials(
                "/oauth/tokens", settings.client_id, "read write" if settings.tickets else "read"
            ),
            timeout=settings.timeout,
            ca_file=settings.ca_file,
        )

    @cached_property
    def me(self) -> Record:
        """The user whom the token acts as."""
        user: Record = self.get("users/me")["user"]
        if user["id"] is None:  # this endpoint answers strangers too
            raise ServiceDown(f"{SERVICE}: the token signs nobody in. Check the OAuth client.")
        return user

    def get(self, path: str, query: Mapping[str, object] | None = None) -> Record:
        return self._call("GET", path, query, None)

    def put(self, path: str, body: Record) -> None:
        self._call("PUT", path, None, body)

    def pages(self, path: str, **given: object) -> Iterator[Record]:
        query = {**given, "page[size]": 100}
        for _ in range(_MOST_PAGES):
            page = self.get(path, query)
            yield page
            if page.get("meta", {}).get("has_more"):
                query["page[after]"] = page["meta"]["after_cursor"]
            elif page.get("next_page"):  # some lists are paged by number
                query = {**given, **dict(parse_qsl(urlsplit(page["next_page"]).query))}
            else:
                return
        raise ServiceError(f"{SERVICE}: {path} has over {_MOST_PAGES:,} pages.")

    def close(self) -> None:
        self._session.close()

    def _call(
        self, method: str, path: str, query: Mapping[str, object] | None, body: Record | None
    ) -> Record:
        answer = self._session.request(method, f"/api/v2/{path}", query=query, body=body)
        if answer.ok:
            return dict(self._session.json(answer))
        said = f"{SERVICE}: HTTP {answer.status} for {path}"
        with suppress(ServiceError, AttributeError):
            data = self._session.json(answer)
            words = data.get("details") or data.get("description") or data.get("error")
            said += f": {self._credentials.clean(words)}" if words else ""
        if answer.status in (401, 502, 503, 504):
            raise ServiceDown(f"{said}.")
        raise Rejected(f"{said}.", answer.status)


@contextmanager
def understood() -> Iterator[None]:
    """Around code that reads replies, which may be JSON of another shape."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError):
        raise ServiceError(f"{SERVICE}: the reply was not understood.") from None
