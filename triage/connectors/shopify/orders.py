"""Finds a customer's orders in Shopify."""

import re
from itertools import islice

from triage.connectors.shop import MOST_ORDERS, joined, minor, time_of
from triage.connectors.shopify.client import MONEY, PAGE, SERVICE, Client, Json
from triage.errors import ServiceError
from triage.models import Line, Order, Shipment

_LINES = f"""{PAGE} nodes {{
  id name sku quantity currentQuantity unfulfilledQuantity originalTotalSet {MONEY}
  discountAllocations {{ allocatedAmountSet {MONEY} }} taxLines {{ priceSet {MONEY} }}
}}"""
_ORDERS = f"""query Orders($search: String!, $first: Int!, $lines: Int!, $after: String) {{
  orders(query: $search, first: $first, after: $after, sortKey: CREATED_AT, reverse: true) {{
    {PAGE} nodes {{
      id name confirmationNumber email processedAt cancelledAt taxesIncluded
      displayFinancialStatus displayFulfillmentStatus presentmentCurrencyCode
      totalPriceSet {MONEY} totalRefundedSet {MONEY}
      billingAddress {{ name }}
      shippingAddress {{ name address1 address2 city provinceCode zip countryCodeV2 }}
      shippingLines(first: 3) {{
        nodes {{ discountedPriceSet {MONEY} taxLines {{ priceSet {MONEY} }} }}
      }}
      refunds {{ createdAt totalRefundedSet {MONEY} }}
      fulfillments {{
        status displayStatus createdAt estimatedDeliveryAt deliveredAt
        trackingInfo {{ company number url }}
      }}
      lineItems(first: $lines) {{ {_LINES} }}
    }}
  }}
}}"""
_MORE_LINES = f"""query Lines($id: ID!, $first: Int!, $after: String) {{
  order(id: $id) {{ lineItems(first: $first, after: $after) {{ {_LINES} }} }}
}}"""

_WAITING = ("UNFULFILLED", "OPEN", "IN_PROGRESS", "PENDING_FULFILLMENT")
_UNPAID = ("PENDING", "AUTHORIZED", "EXPIRED", "VOIDED")
# As statuses, these are unknown to the agent, so a person answers.
_TROUBLES = {
    "DELAYED": "delayed",
    "ATTEMPTED_DELIVERY": "delivery attempted",
    "NOT_DELIVERED": "not delivered",
    "FAILURE": "delivery failed",
    "LABEL_VOIDED": "label voided",
}
_LAST_MILE = {
    "DELIVERED": "delivered",
    "PICKED_UP": "picked up",
    "READY_FOR_PICKUP": "ready for pickup",
    "OUT_FOR_DELIVERY": "out for delivery",
}


def orders_of(client: Client, email: str) -> list[Order]:
    search = 'email:"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", email))
    pages = client.nodes(_ORDERS, lambda data: data["orders"], search=search, first=5, lines=10)
    found = list(islice(pages, MOST_ORDERS + 1))
    if len(found) > MOST_ORDERS:
        raise ServiceError(f"{SERVICE}: over {MOST_ORDERS} orders came back for one address.")
    # The search is not exact, so it can bring other people's orders.
    own = [order for order in found if (order["email"] or "").strip().lower() == email]
    return [_order(order, email, _all_lines(client, order)) for order in own]


def amount_of(bag: Json) -> int:
    return minor(bag["presentmentMoney"]["amount"], bag["presentmentMoney"]["currencyCode"])


def parcels_of(order: Json) -> list[Json]:
    return [one for one in order["fulfillments"] if one["status"] == "SUCCESS"]


def _all_lines(client: Client, order: Json) -> list[Json]:
    lines, page = list(order["lineItems"]["nodes"]), order["lineItems"]["pageInfo"]
    if page["hasNextPage"]:
        where = {"id": order["id"], "first": 50, "after": page["endCursor"]}
        lines += client.nodes(_MORE_LINES, lambda data: data["order"]["lineItems"], **where)
    return lines


def _order(order: Json, email: str, items: list[Json]) -> Order:
    def with_tax(price: int, part: Json) -> int:
        taxes = [] if order["taxesIncluded"] else part["taxLines"]
        return price + sum(amount_of(tax["priceSet"]) for tax in taxes)

    parcels, to = parcels_of(order), order["shippingAddress"] or {}
    lines = [
        Line(
            name=joined(item["name"]) or "",
            quantity=item["quantity"],
            sku=joined(item["sku"]),
            paid=with_tax(amount_of(item["originalTotalSet"]), item)
            - sum(amount_of(off["allocatedAmountSet"]) for off in item["discountAllocations"]),
            shipped=max(item["currentQuantity"] - item["unfulfilledQuantity"], 0) if parcels else 0,
            refunded=item["quantity"] - item["currentQuantity"],
            id=item["id"],
        )
        for item in items
    ]
    shipments = [one for parcel in parcels for one in _shipments(parcel)]
    refunds = [one for one in order["refunds"] if amount_of(one["totalRefundedSet"])]
    town = joined(to.get("city"), to.get("provinceCode"), to.get("zip"))
    return Order(
        id=order["name"],
        email=email,
        total=amount_of(order["totalPriceSet"]),
        currency=order["presentmentCurrencyCode"],
        status=_status(order, {parcel["displayStatus"] for parcel in parcels}),
        refunded=amount_of(order["totalRefundedSet"]),
        name=joined((order["billingAddress"] or to).get("name")),
        placed_at=time_of(order["processedAt"]),
        tracking=joined(*(one.tracking for one in shipments), by=", "),
        items=joined(*(line.name for line in lines), by="; "),
        lines=tuple(lines),
        shipping=sum(
            with_tax(amount_of(one["discountedPriceSet"]), one)
            for one in order["shippingLines"]["nodes"]
        ),
        address=joined(
            to.get("address1"), to.get("address2"), town, to.get("countryCodeV2"), by=", "
        ),
        shipments=tuple(shipments),
        source_id=order["id"],
        refunded_at=max(filter(None, (time_of(one["createdAt"]) for one in refunds)), default=None),
        confirmation=order["confirmationNumber"],
        is_unpaid=order["displayFinancialStatus"] in _UNPAID,
    )


def _shipments(parcel: Json) -> list[Shipment]:
    times = [time_of(parcel[name]) for name in ("createdAt", "estimatedDeliveryAt", "deliveredAt")]
    return [
        Shipment(joined(one.get("number")), joined(one.get("company")), one.get("url"), *times)
        for one in parcel["trackingInfo"] or [{}]
    ]


def _status(order: Json, parcels: set[str]) -> str:
    money, goods = order["displayFinancialStatus"], str(order["displayFulfillmentStatus"])
    if order["cancelledAt"]:
        return "cancelled"
    if money == "REFUNDED":
        return "refunded"
    if troubles := [words for code, words in _TROUBLES.items() if code in parcels]:
        return troubles[0]
    if goods == "FULFILLED":
        return _LAST_MILE.get(parcels.pop(), "shipped") if len(parcels) == 1 else "shipped"
    if goods == "PARTIALLY_FULFILLED":
        return "partially shipped"
    if goods in _WAITING:
        return "awaiting payment" if money in ("PENDING", "EXPIRED", "VOIDED") else "processing"
    return goods.lower().replace("_", " ")
