"""Finds a customer's orders in WooCommerce."""

import html
from datetime import UTC, datetime
from itertools import islice

from triage import clock
from triage.connectors.shop import MOST_ORDERS, joined, minor, time_of
from triage.connectors.woocommerce.client import SERVICE, Client, Json
from triage.errors import ServiceError
from triage.intake.statuses import normal_status
from triage.models import Line, Order, Shipment

ID_PREFIX = "woocommerce/"  # of an order's `source_id`
BY_HAND = ("bacs", "cheque", "cod", "")  # ways to pay that have no gateway


def orders_of(client: Client, email: str) -> list[Order]:
    found = list(islice(client.each("/orders", search=email), MOST_ORDERS + 1))
    if len(found) > MOST_ORDERS:
        raise ServiceError(f"{SERVICE}: over {MOST_ORDERS} orders came back for one address.")
    # The search also matches longer addresses, and any other text of an order.
    return [
        as_order(order, refunds_of(client, order))
        for order in found
        if email_of(order) == email and order["status"] not in ("trash", "checkout-draft")
    ]


def email_of(order: Json) -> str:
    return str(order["billing"]["email"] or "").strip().lower()


def refunds_of(client: Client, order: Json) -> list[Json]:
    return list(client.each(f"/orders/{order['id']:d}/refunds")) if order["refunds"] else []


def as_order(order: Json, refunds: list[Json]) -> Order:
    currency, to, shipments = order["currency"], order["shipping"], _shipments(order)
    lines = [
        Line(
            name=joined(html.unescape(item["name"])) or "",
            quantity=int(item["quantity"]),
            sku=joined(item["sku"]),
            paid=minor(item["total"], currency) + minor(item["total_tax"], currency),
            refunded=sum(
                abs(int(one["quantity"]))
                for refund in refunds
                for one in refund["line_items"]
                if str(_meta(one, "_refunded_item_id")) == str(item["id"])
            ),
            id=str(item["id"]),
        )
        for item in order["line_items"]
    ]
    town = joined(to["city"], to["state"], to["postcode"])
    return Order(
        id=str(order["number"]),
        email=email_of(order),
        total=minor(order["total"], currency),
        currency=currency,
        status=_status(order),
        refunded=sum(abs(minor(one["total"], currency)) for one in order["refunds"]),
        name=joined(order["billing"]["first_name"], order["billing"]["last_name"]),
        placed_at=time_of(order["date_created_gmt"]),
        tracking=joined(*(one.tracking for one in shipments), by=", "),
        items=joined(*(line.name for line in lines), by="; "),
        lines=tuple(lines),
        shipping=minor(order["shipping_total"], currency) + minor(order["shipping_tax"], currency),
        address=town and joined(to["address_1"], to["address_2"], town, to["country"], by=", "),
        shipments=shipments,
        source_id=f"{ID_PREFIX}{order['id']:d}",
        refunded_at=time_of(max((one["date_created_gmt"] for one in refunds), default=None)),
        is_unpaid=not order["date_paid_gmt"],
    )


def _status(order: Json) -> str | None:
    is_awaited = order["status"] == "on-hold" and order["payment_method"] in ("bacs", "cheque")
    if order["status"] == "pending" or (is_awaited and not order["date_paid_gmt"]):
        return "awaiting payment"
    return normal_status(order["status"])


def _meta(holder: Json, key: str) -> object:
    return next((one["value"] for one in holder["meta_data"] if one["key"] == key), None)


def _shipments(order: Json) -> tuple[Shipment, ...]:
    """WooCommerce has no field for tracking. This is where Shipment Tracking keeps it."""
    parcels = _meta(order, "_wc_shipment_tracking_items")
    parcels = list(parcels.values()) if isinstance(parcels, dict) else parcels  # PHP's arrays
    return tuple(
        Shipment(
            joined(str(one["tracking_number"])),
            joined(one.get("custom_tracking_provider") or one.get("tracking_provider")),
            joined(one.get("custom_tracking_link")),
            _day(str(one.get("date_shipped"))),
        )
        for one in (parcels if isinstance(parcels, list) else [])
    )


def _day(seconds: str) -> str | None:
    return clock.stamp(datetime.fromtimestamp(int(seconds), UTC)) if seconds.isdecimal() else None
