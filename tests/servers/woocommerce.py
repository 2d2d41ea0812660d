"""A double of WooCommerce's REST API, from its documentation and its source."""

import base64
import math
from decimal import Decimal
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from tests.servers.endpoint import Reply
from tests.servers.programs import section
from tests.servers.shop import ITEMS, FakeShop
from triage import clock

LOGIN = "Basic " + base64.b64encode(b"ck_1:cs_s3cret").decode()
_AMOUNTS = {"total", "total_tax", "amount", "shipping_total", "shipping_tax"}
_PARAMETERS = {"search", "page", "per_page", "dp", "modified_after", "dates_are_gmt"}


def error(status, code, message):
    return Reply(status, {"code": code, "message": message, "data": {"status": status}})


def refusal(message):
    return error(500, "woocommerce_rest_cannot_create_order_refund", message)


def gmt(**delta):
    return clock.from_now(**delta).removesuffix("Z")


class FakeWooCommerce(FakeShop):
    """`gateway` is what the next refunds meet: it "pays", "declines", "times out" after paying,
    or PHP "dies" before the payment is noted."""

    def __init__(self):
        super().__init__()
        self.env = {"TRIAGE_WOOCOMMERCE_SECRET": "cs_s3cret"}
        self.gateway, self.may_write, self.page_size = "pays", True, 5
        self.refunds, self.payments = {}, {}
        self._numbers = count(1)

    @property
    def toml(self):
        return section("woocommerce", {"url": f"{self.url}/shop/", "key": "ck_1"})

    def add_order(self, number, email, items=ITEMS, currency="USD", days_old=1, **fields):
        lines = [
            {"id": next(self._numbers), "name": name, "sku": sku, "quantity": quantity}
            | {"total": Decimal(price) - Decimal(discount), "total_tax": Decimal(tax)}
            | {"taxes": [{"id": 7, "total": Decimal(tax)}]}
            for name, sku, quantity, price, discount, tax in items
        ]
        person, at = {"first_name": "Kim", "last_name": "Lee"}, gmt(days=-days_old)
        self.orders[number] = {
            "id": next(self._numbers), "number": str(number), "status": "processing",
            "currency": currency, "total": 10 + sum(i["total"] + i["total_tax"] for i in lines),
            "shipping_total": 9, "shipping_tax": 1, "line_items": lines, "payment_method": "stripe",
            "date_created_gmt": at, "date_modified_gmt": at, "date_paid_gmt": at, "meta_data": [],
            "billing": person | {"email": email}, "refunds": [],
            "shipping": person | {
                "company": "Lee & Co", "address_1": "1 Old Road", "address_2": "Unit 9",
                "city": "Austin", "state": "TX", "postcode": "78701", "country": "US",
            },
        } | fields  # fmt: skip
        self.refunds[number], self.payments[number] = [], []
        return self.orders[number]

    def ship(self, number):
        parcel = {"tracking_provider": "UPS", "tracking_number": f"1Z{number}"}
        parcel["date_shipped"] = "1796000000"
        meta = [{"key": "_wc_shipment_tracking_items", "value": [parcel]}]
        self.orders[number] |= {"status": "completed", "meta_data": meta}

    def paid(self, number):
        return self.payments[number]

    def is_change(self, request):
        return request.method != "GET"

    def route(self, request):
        url = urlsplit(request.path)
        query = dict(parse_qsl(url.query))
        assert query.keys() <= _PARAMETERS
        if not url.path.startswith("/shop/wp-json/wc/v3/orders"):
            return Reply(404, "<html>Page not found</html>")
        if request.headers["Authorization"] != LOGIN:
            return error(401, "woocommerce_rest_authentication_error", "Consumer key is invalid.")
        if self.is_change(request) and not self.may_write:
            return error(401, "woocommerce_rest_authentication_error", "No write permissions.")
        path = url.path.split("/")[6:]
        if not path:
            return self._page(self._search(query), query)
        number = next((n for n, o in self.orders.items() if str(o["id"]) == path[0]), None)
        if number is None:
            return error(404, "woocommerce_rest_shop_order_invalid_id", "Invalid ID.")
        order = self.orders[number]
        match request.method, path[1:]:
            case "GET", ["refunds"]:
                return self._page(self.refunds[number], query)
            case "POST", ["refunds"]:
                made = self.refund(number, **request.json)
                return made if isinstance(made, Reply) else Reply(201, _shown(made, query))
            case "PUT", []:
                [(name, value)] = request.json.items()
                assert name == "shipping" or value == "cancelled"
                order[name] = order[name] | value if name == "shipping" else value
                self.changes.append("address" if name == "shipping" else "cancel")
        return Reply(body=_shown(order, query))

    def _search(self, query):
        """A start of the billing address matches, and so does any part of the other texts."""
        words, since = query.get("search", "").lower(), query.get("modified_after", "")
        return [
            order
            for order in self.orders.values()
            if words in str([order["billing"], order["shipping"], order["line_items"]]).lower()
            and order["date_modified_gmt"] + "Z" > since
        ]

    def _page(self, found, query):
        size, page = int(query.get("per_page", 10)), int(query.get("page", 1))
        if size > 100:
            return error(400, "rest_invalid_param", "Invalid parameter(s): per_page")
        size = min(size, self.page_size)
        headers = {"X-WP-TotalPages": str(math.ceil(len(found) / size))}
        return Reply(200, _shown(found[::-1][(page - 1) * size : page * size], query), headers)

    def refund(self, number, amount, reason="", line_items=(), api_refund=True, api_restock=True):
        order, amount = self.orders[number], Decimal(amount)
        left = order["total"] + sum(one["total"] for one in order["refunds"])
        if amount > left:
            return refusal("Ungültiger Erstattungsbetrag.")
        if api_refund and (order["payment_method"] == "bacs" or self.gateway == "declines"):
            return refusal("Das Zahlungs-Gateway hat abgelehnt.")
        if api_refund:
            self.payments[number].append(amount)
            self.changes.append("refund")
        if api_refund and self.gateway == "times out":  # the refund's record is deleted again
            return refusal("cURL error 28: Operation timed out")
        lines = [
            {"quantity": -one["quantity"], "total": -one["refund_total"], "sent": one}
            | {"meta_data": [{"key": "_refunded_item_id", "value": str(one["id"])}]}
            for one in line_items
        ]
        made = {"id": next(self._numbers), "amount": amount, "reason": reason, "line_items": lines}
        made |= {"date_created_gmt": gmt(), "refunded_payment": False, "restocked": api_restock}
        self.refunds[number].append(made)
        order["refunds"].append({"id": made["id"], "reason": reason, "total": -amount})
        order["date_modified_gmt"] = gmt()
        if self.gateway == "dies":
            return error(500, "internal_server_error", "There has been a critical error.")
        made["refunded_payment"] = api_refund
        order["status"] = "refunded" if amount == left else order["status"]
        return made


def _shown(value, query, name=None):
    if isinstance(value, list):
        return [_shown(one, query) for one in value]
    if isinstance(value, dict):
        return {key: _shown(one, query, key) for key, one in value.items()}
    return f"{value:.{query.get('dp', 2)}f}" if name in _AMOUNTS else value
