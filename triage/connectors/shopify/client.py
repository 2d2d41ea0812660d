"""Shopify's Admin GraphQL API, which reports most failures under HTTP 200."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from triage.connectors.credentials import Credentials
from triage.connectors.session import ClientCredentials, Session
from triage.connectors.shopify import Shopify
from triage.connectors.web import NotSent
from triage.errors import ServiceDown, ServiceError

SERVICE = "Shopify"
VERSION = "2026-10"
PAGE = "pageInfo { hasNextPage endCursor }"
MONEY = "{ presentmentMoney { amount currencyCode } }"  # in the customer's currency

_TRIES = 6
_PAGE_SIZES = ("first", "lines")  # variables that may be lowered to make a query cheaper
_STATUSES = {
    401: "the access token was refused",
    402: "the shop is frozen until its bill is paid",
    403: "the app may not use this shop",
    404: "no shop is at this url, which should be https://NAME.myshopify.com",
    423: "the shop is locked",
}

Json = dict[str, Any]


class Denied(ServiceDown):
    """The app lacks a scope, and nothing was changed."""


class Client:
    def __init__(self, settings: Shopify, home: Path) -> None:
        self._credentials = credentials = Credentials(SERVICE)
        client_id = settings.client_id
        what = "client secret" if client_id else "access token"
        self._session = Session(
            SERVICE,
            urljoin(settings.url, "/"),
            home,
            credentials,
            lambda: credentials.required(what, settings.secret_env, settings.secret_file),
            grant=ClientCredentials("/admin/oauth/access_token", client_id) if client_id else None,
            header=lambda token: {"X-Shopify-Access-Token": token},
            timeout=settings.timeout,
            ca_file=settings.ca_file,
        )

    def ask(self, query: str, **variables: Any) -> Json:
        for _ in range(_TRIES):
            reply = self._post(query, variables)
            errors, data = reply.get("errors"), reply.get("data") or {}
            if not errors:
                return data
            said = f"{SERVICE}: {self.words(errors)}"
            codes = {(error.get("extensions") or {}).get("code") for error in errors}
            has_run = any(data.values())
            if not has_run and ("THROTTLED" in codes or errors[0]["message"] == "Throttled"):
                self._session.hold_off(_refill_time(reply))
            elif "MAX_COST_EXCEEDED" in codes:
                variables |= {n: max(variables[n] // 2, 1) for n in _PAGE_SIZES if n in variables}
            elif "ACCESS_DENIED" in codes and not (has_run and query.startswith("mutation")):
                raise Denied(said)
            else:
                raise ServiceError(said)
        raise NotSent(said)

    def nodes(self, query: str, find: Callable[[Json], Json], **variables: Any) -> Iterator[Json]:
        """Every page of the connection that `find` picks out. The query takes `$after`."""
        while True:
            page = find(self.ask(query, **variables))
            yield from page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return
            if page["pageInfo"]["endCursor"] == variables.get("after"):
                raise ServiceError(f"{SERVICE}: it gives the same page again and again.")
            variables["after"] = page["pageInfo"]["endCursor"]

    def words(self, errors: list[Json]) -> str:
        return self._credentials.clean("; ".join(dict.fromkeys(e["message"] for e in errors))) + "."

    def close(self) -> None:
        self._session.close()

    def _post(self, query: str, variables: Json) -> Json:
        body = {"query": query, "variables": variables}
        answer = self._session.request("POST", f"/admin/api/{VERSION}/graphql.json", body=body)
        if cause := _STATUSES.get(answer.status):
            raise NotSent(f"{SERVICE}: {cause} (HTTP {answer.status}).")
        if not answer.ok:
            failure = ServiceDown if answer.status > 500 else ServiceError
            raise failure(f"{SERVICE}: it answered HTTP {answer.status}.")
        return dict(self._session.json(answer))


def _refill_time(reply: Json) -> float:
    """Seconds until the app's bucket holds what the query costs."""
    if not (cost := reply.get("extensions", {}).get("cost")):
        return 1
    bucket = cost["throttleStatus"]
    lacking = float(cost["requestedQueryCost"]) - float(bucket["currentlyAvailable"])
    return lacking / float(bucket["restoreRate"])
