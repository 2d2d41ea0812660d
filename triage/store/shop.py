"""The shop's imported orders, customers and articles."""

import json
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from triage.domain.orders import order_key
from triage.models import Customer, Line, Order, Shipment
from triage.store.database import Database, Row, to_json

_LIVE_ONLY = ("confirmation", "is_unpaid")
_ORDER_COLUMNS = [field.name for field in fields(Order) if field.name not in _LIVE_ONLY]
# A file that leaves a value out says nothing about it, so the earlier value stands,
# unless it was another person's or in another currency.
_IS_SAME = "excluded.email = orders.email AND excluded.currency = orders.currency"
# Old lines don't stand beside another list of items.
_KEEPS = {"lines": f"{_IS_SAME} AND coalesce(excluded.items, orders.items) = orders.items"}
_UPDATE_ORDER = ", ".join(
    f"{name} = coalesce(excluded.{name}, "
    f"CASE WHEN {_KEEPS.get(name, _IS_SAME)} THEN orders.{name} END)"
    for name in _ORDER_COLUMNS
)


class Shop:
    """A ports.Accounts."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def orders(self, email: str) -> Sequence[Order]:
        sql = f"SELECT {', '.join(_ORDER_COLUMNS)} FROM orders WHERE email = ? ORDER BY key"
        return [order_from_row(row) for row in self._db.rows(sql, (email,))]

    def customer(self, email: str) -> Customer | None:
        row = self._db.one("SELECT * FROM customers WHERE email = ?", (email,))
        return None if row is None else Customer(**{**row, "extra": json.loads(row["extra"])})

    def name_of(self, email: str | None) -> str | None:
        sql = "SELECT name FROM {} WHERE email = ? AND name != '' LIMIT 1"
        names = (self._db.value(sql.format(table), (email,)) for table in ("customers", "orders"))
        return next(filter(None, names), None)

    def currency_of(self, order_id: str) -> str | None:
        row = self._db.one("SELECT currency FROM orders WHERE key = ?", (order_key(order_id),))
        return None if row is None else str(row["currency"])

    def put_order(self, order: Order) -> None:
        given = order_as_row(order)
        row = {"key": order_key(order.id)} | {name: given[name] for name in _ORDER_COLUMNS}
        if order.source_id:
            self._renumber(order, order_key(order.source_id))
        self._db.insert("orders", row, f"ON CONFLICT (key) DO UPDATE SET {_UPDATE_ORDER}")

    def _renumber(self, order: Order, old_key: str) -> None:
        """An order stored under its internal id goes on under its number, refunds and all."""
        same = "key = ? AND email = ? AND total = ? AND source_id IS NULL"
        if self._db.execute(
            f"DELETE FROM orders WHERE {same}", (old_key, order.email, order.total)
        ):
            self._db.execute(
                "UPDATE actions SET order_key = ? WHERE order_key = ?",
                (order_key(order.id), old_key),
            )

    def put_customer(self, customer: Customer) -> None:
        known = self.customer(customer.email)
        extra = {**(known.extra if known else {}), **customer.extra}
        self._db.insert(
            "customers",
            vars(customer) | {"extra": to_json(extra)},
            "ON CONFLICT (email) DO UPDATE SET name = coalesce(excluded.name, customers.name), "
            "extra = excluded.extra, "
            "balance = coalesce(excluded.balance, customers.balance), currency = CASE WHEN "
            "excluded.balance IS NULL THEN customers.currency ELSE excluded.currency END",
        )

    def customer_fields(self) -> set[str]:
        """The further columns that imported customers have."""
        rows = self._db.rows("SELECT extra FROM customers LIMIT 10000")
        return {name for row in rows for name in json.loads(row["extra"])}

    def count(self, table: str) -> int:
        return int(self._db.value(f"SELECT count(*) FROM {table}"))

    def library(self) -> bytes | None:
        content = self._db.value("SELECT content FROM library")
        return None if content is None else bytes(content)

    def library_version(self) -> int | None:
        row = self._db.one("SELECT seq FROM library")
        return None if row is None else int(row["seq"])

    def articles(self) -> dict[str, str]:
        """A digest of each imported article, by name."""
        return dict(json.loads(self._db.value("SELECT articles FROM library") or "{}"))

    def put_library(self, articles: dict[str, str], content: bytes | None) -> None:
        row = {"articles": to_json(articles), "content": content}
        seq = self._db.insert("library", row, "RETURNING seq")[0]["seq"]
        self._db.execute("DELETE FROM library WHERE seq != ?", (seq,))


def order_as_row(order: Order) -> dict[str, Any]:
    row = dict(vars(order))
    for name in ("lines", "shipments"):
        row[name] = to_json([vars(it) for it in row[name]]) if row[name] else None
    return row


def order_from_row(row: Row) -> Order:
    lines = tuple(Line(**it) for it in json.loads(row["lines"] or "[]"))
    shipments = tuple(Shipment(**it) for it in json.loads(row["shipments"] or "[]"))
    return Order(**{**row, "lines": lines, "shipments": shipments})
