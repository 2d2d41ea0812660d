"""Account data from the shop's REST endpoint."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from urllib.parse import parse_qsl, quote, unquote, urlencode, urljoin, urlsplit

from triage.connectors.accounts import AccountSource
from triage.connectors.accounts.source import MOST_ROWS, SERVICE, Lookup
from triage.connectors.credentials import Credentials
from triage.connectors.web import LARGEST_BODY, Answer, Web, refuse_exposed_secret
from triage.domain.addresses import check_url
from triage.errors import BadInput, ServiceDown, ServiceError

_DOWN = (401, 403, 429, 502, 503, 504)
_MOST_PAGES = 50
_NEXT_LINK = re.compile(r'<([^<>]*)>[^<]*;\s*rel="?next\b', re.IGNORECASE)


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
        rows: list[object] = []
        for number in range(_MOST_PAGES):
            answer = self._webs[lookup].request("GET", url, headers)
            if answer.status == 204 or (answer.status == 404 and number == 0):
                return rows
            data = self._read(lookup, answer)
            rows += (page := _unwrap(lookup, data))
            further = _next_page(url, answer, data) if page and lookup == "orders" else None
            if further is None or len(rows) > MOST_ROWS:
                return rows
            # The token goes only where it was meant to, and rows with no address stay the sender's.
            is_theirs = email in unquote(further) or not self.selects_by_address(lookup)
            if urlsplit(further)[:2] != urlsplit(url)[:2] or not is_theirs:
                raise ServiceError(f"{SERVICE}: the next page is for another host or customer.")
            url = further
        raise ServiceError(f"{SERVICE}: orders_url gives over {_MOST_PAGES} pages for one address.")

    def _read(self, lookup: Lookup, answer: Answer) -> object:
        if not answer.ok:
            failure = ServiceDown if answer.status in _DOWN else ServiceError
            raise failure(f"{SERVICE}: {lookup}_url answered HTTP {answer.status}.")
        if len(answer.body) > LARGEST_BODY:
            raise ServiceError(f"{SERVICE}: the reply is over {LARGEST_BODY:,} bytes.")
        try:
            return json.loads(answer.body, parse_float=Decimal, parse_constant=Decimal)
        except (ValueError, ArithmeticError, RecursionError):
            raise ServiceError(f"{SERVICE}: {lookup}_url did not answer with JSON.") from None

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


def _next_page(url: str, answer: Answer, data: object) -> str | None:
    fields = dict(data) if isinstance(data, dict) else {}
    for name in ("links", "meta", "pagination"):
        fields |= fields[name] if isinstance(fields.get(name), dict) else {}
    named = map(fields.get, ("next", "next_page", "next_page_url"))
    link = _NEXT_LINK.search(answer.headers.get("Link", ""))
    found = link[1] if link else next(filter(None, named), None)
    if type(found) is int:
        parts = urlsplit(url)
        query = [pair for pair in parse_qsl(parts.query, True) if pair[0] != "page"]
        return parts._replace(query=urlencode([*query, ("page", found)])).geturl()
    if isinstance(found, str) and re.match(r"https?://[^\[\]/]*/|/\w|\?", found):
        return urljoin(url, found)
    if found or fields.get("has_more") or fields.get("next_cursor"):
        # Stopping here would tell a customer that their order does not exist.
        raise ServiceError(f"{SERVICE}: orders_url has more pages, and gives no link to the next.")
    return None


def _unwrap(lookup: Lookup, data: object) -> Sequence[object]:
    if isinstance(data, dict) and "email" not in data:
        data = next((data[name] for name in (lookup, "data", "results") if name in data), data)
    elif isinstance(data, dict) and lookup == "orders" and isinstance(data.get("orders"), list):
        # The address around the list stands for rows that give none.
        owner = {"email": data["email"]}
        data = [owner | row if isinstance(row, dict) else row for row in data["orders"]]
    if isinstance(data, list):
        return data
    if lookup == "customer":
        return [] if data is None else [data]
    raise ServiceError(f"{SERVICE}: orders_url did not answer with a list of orders.")
