"""The fake Stripe, with customers, invoices, Checkout and subscriptions.

Parameters are checked against the SDK's own types. The rules are from the SDK's docstrings.
"""

import copy
import itertools
import re
import time
from dataclasses import replace
from importlib import import_module
from urllib.parse import parse_qsl, urlsplit

from tests.servers.endpoint import Reply
from tests.servers.programs import section
from tests.servers.stripe import API_KEY, FakeStripe, error

PERIOD_END = 1_800_000_000  # 2027-01-15
_KINDS = {
    "customers": "customer", "subscriptions": "subscription", "invoices": "invoice",
    "products": "product", "checkout/sessions": "checkout.session", "charges": "charge",
}  # fmt: skip


class FakeBilling(FakeStripe):
    def __init__(self):
        super().__init__()
        self.env = {"TRIAGE_STRIPE_SECRET": API_KEY}
        self.objects = []
        self.has_search = True
        self.unindexed = set()  # customers that the search does not know yet
        self.forbidden = set()  # paths that a restricted key may not read
        self._numbers = itertools.count(1)

    @property
    def toml(self):
        return section("stripe", {"url": self.url})

    def _add(self, kind, prefix, **fields):
        made = {"id": f"{prefix}_{next(self._numbers)}", "object": kind}
        self.objects.append(made | {"created": int(time.time()) - 3600} | fields)
        return self.objects[-1]

    def add_customer(self, email, **fields):
        usual = {"name": "Kim Lee", "balance": 0, "currency": "usd", "delinquent": False}
        return self._add("customer", "cus", email=email, **usual | fields)

    def add_charge(self, customer, amount, currency="usd", invoice=None, **fields):
        intent = self.add_payment(f"pi_{next(self._numbers)}", amount, currency)
        usual = {
            "customer": customer and customer["id"], "payment_intent": intent, "amount": amount,
            "amount_captured": amount, "currency": currency, "status": "succeeded",
            "captured": True, "disputed": False, "shipping": None, "description": None,
            "receipt_number": None, "billing_details": {"name": None},
        }  # fmt: skip
        if invoice:
            payment = {"type": "payment_intent", "payment_intent": intent}
            self._add(
                "invoice", "in", customer=customer["id"], number=invoice,
                payments=_listed([{"status": "paid", "payment": payment}]),
                lines=_listed([{"description": "1 x Pro (at $29.00 / month)"}]),
            )  # fmt: skip
        return self._add("charge", "ch", **usual | fields)

    def add_guest_charge(self, email, amount, **fields):
        charge = self.add_charge(None, amount, **fields)
        self._add(
            "checkout.session", "cs", customer=None, customer_details={"email": email},
            payment_intent=charge["payment_intent"],
        )  # fmt: skip
        return charge

    def add_subscription(self, customer, plan="Pro", **fields):
        price = {"product": self._add("product", "prod", name=plan)["id"]}
        usual = {
            "customer": customer["id"], "status": "active", "cancel_at_period_end": False,
            "items": _listed([{"current_period_end": PERIOD_END, "price": price}]),
        } | dict.fromkeys(
            ["cancel_at", "ended_at", "trial_end", "schedule", "pause_collection",
             "cancellation_details"]
        )  # fmt: skip
        return self._add("subscription", "sub", **usual | fields)

    def _route(self, request):
        url = urlsplit(request.path)
        found = re.fullmatch(rf"/v1/({'|'.join(_KINDS)})(?:/(\w+))?", url.path)
        if not found or request.headers.get("Authorization") != f"Bearer {API_KEY}":
            return super()._route(request)
        if found[1] in self.forbidden:
            return error(403, f"The provided key '{API_KEY}' lacks the required permissions.")
        given = dict(parse_qsl(url.query) + parse_qsl(request.body.decode()))
        kind, id = _KINDS[found[1]], found[2]
        verb = {"POST": "update", "DELETE": "cancel"}.get(request.method)
        verb = verb or {None: "list", "search": "search"}.get(id, "retrieve")
        if unknown := {name.partition("[")[0] for name in given} - _parameters(kind, verb):
            return error(400, f"Received unknown parameter: {min(unknown)}", "parameter_unknown")
        if any(name.startswith("expand") and path.count(".") > 3 for name, path in given.items()):
            return error(400, "You cannot expand more than 4 levels of a property.")
        with self._lock:
            of_kind = [one for one in reversed(self.objects) if one["object"] == kind]
            if verb in ("list", "search"):
                return copy.deepcopy(getattr(self, f"_{verb}_of")(of_kind, given, url.path))
            one = next((one for one in of_kind if one["id"] == id), None)
            if one is None:
                return error(404, f"No such {kind}: '{id}'", "resource_missing")
            reply = Reply(200, one) if verb == "retrieve" else self._end(one, verb, given)
            return copy.deepcopy(reply)

    def _list_of(self, found, given, path):
        for name in ("email", "customer", "payment_intent"):  # all mind case
            found = [one for one in found if name not in given or one[name] == given[name]]
        if email := given.get("customer_details[email]"):
            found = [one for one in found if one["customer_details"]["email"] == email]
        if path.endswith("subscriptions") and given.get("status") != "all":
            found = [one for one in found if one["status"] != "canceled"]
        if "starting_after" in given:
            found = found[[one["id"] for one in found].index(given["starting_after"]) + 1 :]
        size = min(int(given.get("limit", 10)), self.page_size)
        data = [self._shown(one, given.values()) for one in found[:size]]
        return Reply(200, _listed(data) | {"url": path, "has_more": len(found) > size})

    def _search_of(self, found, given, path):
        asked = re.fullmatch(r'email:"([^"]*)"', given["query"])
        if not asked or not self.has_search:
            return error(400, "The search can't be used.")
        found = [o for o in found if asked[1] in o["email"].lower()]  # longer addresses too
        found = [one for one in found if one["id"] not in self.unindexed]
        start = int(given.get("page", 0))
        end = start + self.page_size
        page = {"data": found[start:end], "has_more": len(found) > end, "next_page": str(end)}
        return Reply(200, {"object": "search_result", "url": path, **page})

    def _shown(self, one, expanded):
        if one["object"] == "charge":
            intent = one["payment_intent"]
            refunded = self.refunded(intent)
            one = one | {"amount_refunded": refunded, "refunded": refunded == one["amount"]}
            one["refunds"] = _listed(self._refunds_of(intent)[::-1])
        hidden = {name for name in ("refunds", "payments") if f"data.{name}" not in expanded}
        return {name: value for name, value in one.items() if name not in hidden}

    def _end(self, subscription, verb, given):
        fault = self._faults.popleft() if self._faults else None
        if isinstance(fault, Reply):
            return fault
        if subscription["status"] == "canceled" or (subscription["schedule"] and verb == "update"):
            return error(400, "The subscription has ended, or is managed by a schedule.")
        if verb == "cancel":
            subscription.update(status="canceled", ended_at=int(time.time()))
        elif given.get("cancel_at_period_end") == "true":
            subscription.update(cancel_at_period_end=True, cancel_at=PERIOD_END)
        comment = given.get("cancellation_details[comment]")
        subscription["cancellation_details"] = {"comment": comment}
        return replace(Reply(200, subscription), drop=fault == "drop")


def _listed(data):
    return {"object": "list", "data": data, "has_more": False}


def _parameters(kind, verb):
    *package, name = kind.split(".")
    module = import_module(".".join(["stripe.params", *package, f"_{name}_{verb}_params"]))
    return set(getattr(module, f"{name.title()}{verb.title()}Params").__annotations__)
