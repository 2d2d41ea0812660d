"""A fake of Stripe's refund API for the real SDK, after Stripe's documented rules."""

import copy
import random
import threading
import time
from collections import deque
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

from tests.servers.endpoint import Endpoint, Reply, Request
from tests.servers.programs import section

API_KEY = "sk_test_onlyforthefake"
_PARAMETERS = {"charge", "payment_intent", "amount", "reason"}
_STEPS = {"isk": 100, "ugx": 100, **dict.fromkeys(["bhd", "jod", "kwd", "omr", "tnd"], 10)}


def error(status: int, message: str, code=None, kind="invalid_request_error") -> Reply:
    return Reply(status, {"error": {"type": kind, "code": code, "message": message}})


class FakeStripe(Endpoint):
    """Amounts are in Stripe's units. `refunds` holds every refund made, oldest first.

    `drop_rate` is the share of refund requests that are carried out and never answered.
    """

    def __init__(self, drop_rate: float = 0, seed: int = 0):
        super().__init__(self._route)
        self.drop_rate = drop_rate
        self.new_status = "succeeded"  # of refunds made from now on
        self.page_size = 100
        self.payments: dict[str, dict] = {}
        self.refunds: list[dict] = []
        self.env = {"TRIAGE_ACTIONS_SECRET": API_KEY}
        self._random = random.Random(seed)
        self._keys: dict[str, tuple[dict, Reply]] = {}
        self._faults = deque()
        self._lock = threading.RLock()

    @property
    def toml(self) -> str:
        return section("actions", {"kind": "stripe", "url": self.url})

    def add_payment(self, id: str, amount: int, currency="usd", disputed=False) -> str:
        kind = "payment_intent" if id.startswith("pi_") else "charge"
        self.payments[id] = {
            "id": id,
            "object": kind,
            "amount": amount,
            "currency": currency.lower(),
            "disputed": disputed,
        }
        return id

    def add_refund(self, payment_id: str, amount: int, metadata=None) -> dict:
        """As if made in the dashboard."""
        with self._lock:
            payment = self.payments[payment_id]
            refund = {
                "id": f"re_{len(self.refunds) + 1}",
                "object": "refund",
                "amount": amount,
                "currency": payment["currency"],
                "status": self.new_status,
                "created": int(time.time()),
                "metadata": metadata or {},
                "charge": None,
                "payment_intent": None,
                payment["object"]: payment_id,
            }
            self.refunds.append(refund)
            return refund

    def refunded(self, payment_id: str) -> int:
        made = self._refunds_of(payment_id)
        return sum(one["amount"] for one in made if one["status"] not in ("failed", "canceled"))

    def settle(self, status="succeeded", failure_reason=None) -> None:
        """Ends every refund that is under way."""
        with self._lock:
            for refund in self.refunds:
                if refund["status"] in ("pending", "requires_action"):
                    refund.update(status=status, failure_reason=failure_reason)

    def expire_keys(self) -> None:
        """As after 24 hours: a key that is used again makes a new refund."""
        with self._lock:
            self._keys.clear()

    def fail_next(self, *faults: str | Reply) -> None:
        """What befalls the next refund requests.

        "drop" and "500 after" refund first, "500 before" doesn't, and both 500s are replayed.
        A Reply is given before any work begins, so it is not stored under the key.
        """
        self._faults.extend(faults)

    def _refunds_of(self, payment_id: str) -> list[dict]:
        return [r for r in self.refunds if payment_id in (r["charge"], r["payment_intent"])]

    def _route(self, request: Request) -> Reply:
        given = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if given != API_KEY:
            return error(401, f"Invalid API Key provided: {given}")
        url = urlsplit(request.path)
        with self._lock:
            match request.method, url.path.split("/")[1:]:
                case "POST", ["v1", "refunds"]:
                    reply = self._post(request)
                case "GET", ["v1", "refunds"]:
                    reply = self._list(dict(parse_qsl(url.query)))
                case "GET", ["v1", "charges" | "payment_intents" as kinds]:
                    found = [p for p in self.payments.values() if p["object"] == kinds[:-1]]
                    page = {"data": found[:1], "has_more": len(found) > 1}
                    reply = Reply(200, {"object": "list", "url": url.path, **page})
                case "GET", ["v1", "refunds" | "charges" | "payment_intents" as kinds, id]:
                    known = [*self.refunds, *self.payments.values()]
                    found = [o for o in known if (o["id"], o["object"]) == (id, kinds[:-1])]
                    reply = Reply(200, found[0]) if found else _missing(404, kinds[:-1], id)
                case _:
                    reply = error(404, f"Unrecognized request URL ({request.method}: {url.path}).")
            return copy.deepcopy(reply)

    def _unknown_payment(self, parameters: dict) -> Reply | None:
        for kind in ("charge", "payment_intent"):
            id = parameters.get(kind)
            if id and self.payments.get(id, {}).get("object") != kind:
                return _missing(400, kind, id)
        return None

    def _list(self, query: dict) -> Reply:
        if unknown := self._unknown_payment(query):
            return unknown
        payment_id = query.get("charge") or query.get("payment_intent")
        found = (self._refunds_of(payment_id) if payment_id else self.refunds)[::-1]
        found = [one for one in found if one["created"] >= int(query.get("created[gte]", 0))]
        if "starting_after" in query:
            found = found[[one["id"] for one in found].index(query["starting_after"]) + 1 :]
        size = min(int(query.get("limit", 10)), self.page_size)
        page = {"data": found[:size], "has_more": len(found) > size}
        return Reply(200, {"object": "list", "url": "/v1/refunds", **page})

    def _post(self, request: Request) -> Reply:
        parameters = dict(parse_qsl(request.body.decode()))
        key = request.headers.get("Idempotency-Key", "")
        fault = self._faults.popleft() if self._faults else None
        if isinstance(fault, Reply):
            return fault
        if len(key) > 255:
            return error(400, "Idempotency keys are at most 255 characters long.")
        for name in parameters.keys() - _PARAMETERS:
            if not name.startswith("metadata["):
                return error(400, f"Received unknown parameter: {name}", "parameter_unknown")
        if key in self._keys:
            first, reply = self._keys[key]
            if first != parameters:
                message = "Keys can only be used with the parameters they were first used with."
                return error(400, message, kind="idempotency_error")
            reply = replace(reply, headers={"Idempotent-Replayed": "true"})
        else:
            reply = None if fault == "500 before" else self._refund(parameters)
            if fault in ("500 before", "500 after"):
                reply = error(500, "An unknown error occurred.", kind="api_error")
            if key:
                self._keys[key] = parameters, copy.deepcopy(reply)
        return replace(reply, drop=fault == "drop" or self._random.random() < self.drop_rate)

    def _refund(self, parameters: dict) -> Reply:
        if unknown := self._unknown_payment(parameters):
            return unknown
        id = parameters.get("charge") or parameters["payment_intent"]
        payment = self.payments[id]
        left = payment["amount"] - self.refunded(id)
        amount = int(parameters.get("amount", left))
        if payment["disputed"]:
            return error(400, f"Charge {id} has been charged back.", "charge_disputed")
        if not left:
            return error(400, f"Charge {id} has already been refunded.", "charge_already_refunded")
        if amount < 1 or amount % _STEPS.get(payment["currency"], 1):
            return error(400, f"Invalid amount: {amount}", "parameter_invalid_integer")
        if amount > left:
            return error(
                400, f"Refund amount ({amount}) is greater than unrefunded amount ({left})"
            )
        metadata = {k[9:-1]: v for k, v in parameters.items() if k.startswith("metadata[")}
        return Reply(200, self.add_refund(id, amount, metadata))


def _missing(status: int, kind: str, id: str) -> Reply:
    return error(status, f"No such {kind}: '{id}'", "resource_missing")
