"""Each source of accounts and each provider, on its double, behind one face for test_contract.py.

A rig has `toml` and `env`, and `add_order(number, email)`, which adds a paid order of 100.00 USD
and returns the name that the connector gives it. One with a `server` speaks HTTP.

A provider's rig also has `paid(number)`, the cents of each refund that moved money, and
`lose_answer()`, after which the next refund is paid and never answered. `forget_keys()` is the
passing of a day. If it is not a source too, `order(number)` is the order as a source gives it.
"""

import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.servers.endpoint import Endpoint, Reply
from tests.servers.programs import section
from tests.servers.shopify import FakeShopify
from tests.servers.stripe import FakeStripe
from tests.servers.stripe_billing import FakeBilling
from tests.servers.woocommerce import FakeWooCommerce
from triage.models import Order


class Rig:
    server = None

    def __init__(self, stack, folder):
        self.server = stack.enter_context(self.double())
        self.toml, self.env = self.server.toml, self.server.env

    def forget_keys(self):
        pass


class Sql(Rig):
    def __init__(self, stack, folder):
        self.database = stack.enter_context(closing(sqlite3.connect(folder / "shop.db")))
        self.database.execute("CREATE TABLE orders (order_id, email, total)")
        query = "SELECT * FROM orders WHERE lower(email) LIKE '%' || :email || '%'"
        values = {"kind": "sql", "url": str(folder / "shop.db"), "orders_query": query}
        self.toml, self.env = section("accounts", values), {}

    def add_order(self, number, email):
        with self.database:
            self.database.execute("INSERT INTO orders VALUES (?, ?, '100.00')", (number, email))
        return str(number)


class Rest(Rig):
    def __init__(self, stack, folder):
        self.rows = []
        self.server = stack.enter_context(Endpoint(lambda request: Reply(body=self.rows)))
        url = f"{self.server.url}/orders?email={{email}}"
        self.toml = section("accounts", {"kind": "rest", "orders_url": url})
        self.env = {"TRIAGE_ACCOUNTS_SECRET": "s3cret"}

    def add_order(self, number, email):
        self.rows.append({"order_id": str(number), "email": email, "total": "100.00"})
        return str(number)


class OwnCode(Rest):
    def __init__(self, stack, folder):
        self.rows = []
        source = SimpleNamespace(orders=lambda email: self.rows)
        modules = stack.enter_context(pytest.MonkeyPatch.context())
        modules.setitem(sys.modules, "own_shop", SimpleNamespace(connect=lambda options: source))
        values = {"kind": "custom", "factory": "own_shop:connect"}
        self.toml, self.env = section("accounts", values), {}


class OwnEndpoint(Rig):
    def __init__(self, stack, folder):
        self.posts, self.drops = {}, []
        self.server = stack.enter_context(Endpoint(self._take))
        self.toml = section("actions", {"kind": "http", "url": self.server.url})
        self.env = {"TRIAGE_ACTIONS_SECRET": "s3cret"}

    def _take(self, request):
        self.posts.setdefault(request.headers["Idempotency-Key"], request.json)
        return replace(Reply(), drop=bool(self.drops and self.drops.pop()))

    def add_order(self, number, email):
        return str(number)

    def order(self, number):
        return Order(str(number), "kim@example.com", 10000, "USD")

    def paid(self, number):
        return [int(post["amount"].replace(".", "")) for post in self.posts.values()]

    def lose_answer(self):
        self.drops.append(True)


class StripeRefunds(Rig):
    double = FakeStripe

    def add_order(self, number, email):
        self.server.add_payment(f"pi_{number}", 10000)
        return str(number)

    def order(self, number):
        return Order(str(number), "kim@example.com", 10000, "USD", payment_id=f"pi_{number}")

    def paid(self, number):
        return [refund["amount"] for refund in self.server.refunds]

    def lose_answer(self):
        self.server.fail_next("drop")

    def forget_keys(self):
        self.server.expire_keys()


class WooCommerce(Rig):
    double = FakeWooCommerce

    def add_order(self, number, email):
        return self.server.add_order(number, email)["number"]

    def paid(self, number):
        return [amount * 100 for amount in self.server.paid(number)]

    def lose_answer(self):
        self.server.faults.append("drop")


class Shopify(WooCommerce):
    double = FakeShopify

    def add_order(self, number, email):
        return self.server.add_order(number, email)["name"]

    def forget_keys(self):
        self.server.keys.clear()
        self.server.tokens.clear()


class StripeBilling(Rig):
    double = FakeBilling
    paid, lose_answer = StripeRefunds.paid, StripeRefunds.lose_answer
    forget_keys = StripeRefunds.forget_keys

    def add_order(self, number, email):
        self.server.add_charge(self.server.add_customer(email), 10000, invoice=f"INV-{number}")
        return f"INV-{number}"


SOURCES = [Shopify, WooCommerce, StripeBilling, Sql, Rest, OwnCode]
PROVIDERS = [Shopify, WooCommerce, StripeBilling, OwnEndpoint, StripeRefunds]
