"""Account data from the shop's REST endpoint."""

import json
from collections.abc import Sequence
from decimal import Decimal
from urllib.parse import quote, urlsplit

from triage.connectors.accounts import AccountSource
from triage.connectors.accounts.source import SERVICE, Lookup
from triage.connectors.credentials import Credentials
from triage.connectors.web import LARGEST_BODY, Web, refuse_exposed_secret
from triage.domain.addresses import check_url
from triage.errors import BadInput, ServiceDown, ServiceError

_DOWN = (401, 403, 429, 502, 503, 504)


class RestSource:
    def __init__(self, settings: AccountSource, credentials: Credentials) -> None:
        self._settings = settings
        self._credentials = credentials
        self._urls = {"orders": _template("orders_url", settings.orders_url)}
        if settings.customer_url:
            self._urls["customer"] = _template("customer_url", settings.customer_url)
        self._webs = {
            lookup: Web(SERVICE, url, credentials, settings.timeout, settings.ca_file)
            for lookup, url in self._urls.items()
        }

    def rows(self, lookup: Lookup, email: str) -> Sequence[object]:
        if lookup not in self._urls:
            return []
        url = self._urls[lookup].replace("{email}", quote(email, safe=""))
        token = self._credentials.optional(self._settings.secret_env, self._settings.secret_file)
        refuse_exposed_secret(SERVICE, url, self._settings.security, has_secret=bool(token))
        headers = {"Accept": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {self._credentials.sendable('token', token)}"
        answer = self._webs[lookup].request("GET", url, headers)
        if answer.status in (204, 404):
            return []
        if not answer.ok:
            failure = ServiceDown if answer.status in _DOWN else ServiceError
            raise failure(f"{SERVICE}: {lookup}_url answered HTTP {answer.status}.")
        if len(answer.body) > LARGEST_BODY:
            raise ServiceError(f"{SERVICE}: the reply is over {LARGEST_BODY:,} bytes.")
        try:
            data = json.loads(answer.body, parse_float=Decimal, parse_constant=Decimal)
        except (ValueError, ArithmeticError, RecursionError):
            raise ServiceError(f"{SERVICE}: {lookup}_url did not answer with JSON.") from None
        return _unwrap(lookup, data)

    def selects_by_address(self, lookup: Lookup) -> bool:
        # An API ignores a query parameter that it doesn't know, and lists everybody's rows.
        return "{email}" in urlsplit(self._urls[lookup]).path

    def close(self) -> None:
        for web in self._webs.values():
            web.close()


def _template(name: str, url: str | None) -> str:
    url = check_url(f"[accounts] {name}", url)
    parts = urlsplit(url)
    if "{email}" in parts.netloc or "{email}" not in parts.path + parts.query:
        raise BadInput(f"[accounts] {name} must hold {{email}} in its path or its query.")
    return url


def _unwrap(lookup: Lookup, data: object) -> Sequence[object]:
    if isinstance(data, dict) and "email" not in data:
        data = next((data[name] for name in (lookup, "data") if name in data), data)
    elif isinstance(data, dict) and lookup == "orders" and isinstance(data.get("orders"), list):
        # The address around the list stands for rows that give none.
        owner = {"email": data["email"]}
        data = [owner | row if isinstance(row, dict) else row for row in data["orders"]]
    if isinstance(data, list):
        return data
    if lookup == "customer":
        return [] if data is None else [data]
    raise ServiceError(f"{SERVICE}: orders_url did not answer with a list of orders.")
