"""A double of Shopify's Admin API, from its schema and its documented rules."""

import re
from decimal import Decimal
from itertools import count
from urllib.parse import parse_qsl

from tests.servers import shopify_schema
from tests.servers.endpoint import Reply
from tests.servers.programs import section
from tests.servers.shop import ITEMS, FakeShop
from triage import clock
from triage.connectors.shopify.client import VERSION

SECRET = "shpss_s3cret"
_PAID_BACK = ("REFUND", "SUCCESS")
ADDRESS = {
    "name": "Kim Lee", "firstName": "Kim", "lastName": "Lee", "phone": "+1 555 0100",
    "company": "Lee & Co", "address1": "1 Old Road", "address2": "Unit 9", "city": "Austin",
    "provinceCode": "TX", "zip": "78701", "countryCodeV2": "US",
}  # fmt: skip


def amount(bag):
    return Decimal(bag["presentmentMoney"]["amount"])


def refusal(message, name="userErrors", **empty):
    return {name: [{"field": None, "message": message}], **empty}


class FakeShopify(FakeShop):
    def __init__(self):
        shopify_schema.load()
        super().__init__()
        self.env = {"TRIAGE_SHOPIFY_SECRET": SECRET}
        self.scopes = {"write_orders", "read_all_orders", "write_returns", "read_products"}
        self.tokens, self.keys, self.nodes, self.jobs = set(), {}, {}, []
        self.new_status = "SUCCESS"  # of refunds' transactions from now on
        self.job_polls = 0  # how often a cancellation is asked after before it ends
        self.job_error = None
        self.throttled = 0  # so many requests are turned away
        self.most_cost, self.page_size = 1000, None
        self._numbers = count(1)

    @property
    def toml(self):
        return section("shopify", {"url": self.url, "client_id": "app"})

    def new(self, kind, /, **fields):
        node = {"__typename": kind, "id": f"gid://shopify/{kind}/{next(self._numbers)}", **fields}
        self.nodes[node["id"]] = node
        return node

    def add_order(self, number, email, items=ITEMS, currency="USD", days_old=1, **fields):
        def bag(value):
            shop = {"amount": str(Decimal(value) * 2), "currencyCode": "CHF"}
            own = {"amount": str(value), "currencyCode": currency}
            return {"shopMoney": shop, "presentmentMoney": own}

        lines = [self._line(bag, *item) for item in items]
        total = 10 + sum(Decimal(one[3]) - Decimal(one[4]) + Decimal(one[5]) for one in items)
        at = clock.from_now(days=-days_old)
        order = self.new(
            "Order", name=f"#{number}", email=email, confirmationNumber=f"XP{number}CTQ",
            processedAt=at, updatedAt=at, cancelledAt=None, taxesIncluded=False, bag=bag,
            displayFinancialStatus="PAID", displayFulfillmentStatus="UNFULFILLED",
            presentmentCurrencyCode=currency, totalPriceSet=bag(total), lineItems=lines,
            totalRefundedSet=lambda: bag(sum(self.paid(number))), billingAddress=None,
            shippingAddress=ADDRESS, refunds=[], returns=[], fulfillments=[], transactions=[],
            shippingLines=[{"discountedPriceSet": bag(9), "taxLines": [{"priceSet": bag(1)}]}],
        )  # fmt: skip
        self.orders[number] = order
        self.add_transaction(order, "SALE", total)
        order |= fields
        return order

    def _line(self, bag, name, sku, quantity, price, discount, tax):
        title, _, own = name.partition(" - ")
        variants = [
            self.new(
                "ProductVariant", sku=f"{str(sku)[:3]}-{value}", availableForSale=value != "S",
                price="99.00" if value == "XL" else price,
                selectedOptions=[{"name": "Size", "value": value}],
            )
            for value in (own, "S", "L", "XL")
        ]  # fmt: skip
        return self.new(
            "LineItem", name=name, sku=sku, quantity=quantity, currentQuantity=quantity,
            refundableQuantity=quantity, unfulfilledQuantity=quantity, originalTotalSet=bag(price),
            discountAllocations=[{"allocatedAmountSet": bag(discount)}],
            taxLines=[{"priceSet": bag(tax)}], variant=variants[0],
            product={"title": title, "variants": variants},
        )  # fmt: skip

    def add_transaction(self, order, kind, value, gateway="shopify_payments", **fields):
        usual = {"status": "SUCCESS", "errorCode": None, "parentTransaction": None}
        made = self.new("OrderTransaction", kind=kind, gateway=gateway, **usual | fields)
        made |= {"amountSet": order["bag"](value), "manualPaymentGateway": gateway == "manual"}
        order["transactions"].append(made)
        return made

    def ship(self, number, shown="IN_TRANSIT", **fields):
        order = self.orders[number]
        items = [
            {"fulfillmentLineItem": self.new("FulfillmentLineItem", lineItem=line)}
            | {"quantity": line["unfulfilledQuantity"]}
            for line in order["lineItems"]
        ]
        for line in order["lineItems"]:
            line["unfulfilledQuantity"] = 0
        tracking = {"company": "UPS", "number": f"1Z{number}", "url": "https://ups.example/1Z"}
        parcel = {
            "status": "SUCCESS", "displayStatus": shown, "createdAt": clock.now(),
            "estimatedDeliveryAt": None, "deliveredAt": None, "trackingInfo": [tracking],
            "returnableFulfillmentLineItems": items,
        }  # fmt: skip
        order["fulfillments"].append(parcel | fields)
        order["displayFulfillmentStatus"] = "FULFILLED"

    def paid(self, number):
        made = self.orders[number]["transactions"]
        return [amount(t["amountSet"]) for t in made if (t["kind"], t["status"]) == _PAID_BACK]

    def is_change(self, request):
        return request.body.startswith(b'{"query": "mutation')

    def route(self, request):
        if request.path == "/admin/oauth/access_token":
            form = {"grant_type": "client_credentials", "client_id": "app", "client_secret": SECRET}
            if dict(parse_qsl(request.body.decode())) != form:
                return Reply(400, {"error": "invalid_client"})
            self.tokens.add(token := f"shpat_s3cret{next(self._numbers)}")
            return Reply(body={"access_token": token, "expires_in": 86399})
        if (request.method, request.path) != ("POST", f"/admin/api/{VERSION}/graphql.json"):
            return Reply(404, "<html>Not found</html>")
        if request.headers["X-Shopify-Access-Token"] not in self.tokens:
            return Reply(401, {"errors": "[API] Invalid API key or access token"})
        query, variables = request.json["query"], request.json["variables"]
        cost = shopify_schema.cost(query, variables)
        if cost > self.most_cost:
            error = shopify_schema.fault(f"Query cost is {cost}", "MAX_COST_EXCEEDED")
            return Reply(body={"errors": [error.formatted]})
        if self.throttled:
            self.throttled -= 1
            bucket = {"currentlyAvailable": cost - 1, "restoreRate": 100.0}
            spent = {"cost": {"requestedQueryCost": cost, "throttleStatus": bucket}}
            error = shopify_schema.fault("Throttled", "THROTTLED")
            return Reply(body={"errors": [error.formatted], "extensions": spent})
        root = {
            "orders": self._search,
            "order": self._order,
            "node": lambda id: self.nodes.get(id),
            "currentAppInstallation": {"accessScopes": [{"handle": s} for s in self.scopes]},
            "returnableFulfillments": lambda orderId: self._order(orderId)["fulfillments"],
            "refundCreate": self._refund_once,
            "orderCancel": self._cancel,
            "orderUpdate": self._update,
            "returnCreate": self._return,
        }
        return Reply(body=shopify_schema.run(query, variables, root, self.scopes, self.page_size))

    def _visible(self):
        since = "" if "read_all_orders" in self.scopes else clock.from_now(days=-60)
        return [order for order in self.orders.values() if order["processedAt"] > since]

    def _search(self, query=""):
        """An address matches as a part of others, and an unknown filter is ignored."""
        if email := re.fullmatch(r'email:"((?:[^"\\]|\\.)*)"', query):
            words = re.findall(r"\w+", email[1])
            return [o for o in self._visible() if all(w in str(o["email"]).lower() for w in words)]
        since = re.fullmatch(r"updated_at:>='(.+)'", query)
        return [o for o in self._visible() if not since or o["updatedAt"] >= since[1]]

    def _order(self, id):
        self.job_polls -= bool(self.jobs)
        while self.jobs and self.job_polls < 0:
            job, order = self.jobs.pop()
            if self.job_error:
                job |= {"status": "FAILED", "errors": [{"message": self.job_error}]}
                continue
            job["status"], order["cancelledAt"] = "SUCCEEDED", clock.now()
            self.changes.append("cancel")
            self._record_refund(order, None, [])
            for line in order["lineItems"]:
                line |= {"currentQuantity": 0, "refundableQuantity": 0, "unfulfilledQuantity": 0}
        return next((order for order in self._visible() if order["id"] == id), None)

    def _record_refund(self, order, note, transactions):
        def total():
            done = [amount(t["amountSet"]) for t in transactions if t["status"] == "SUCCESS"]
            return order["bag"](sum(done))

        order["updatedAt"] = clock.now()
        made = self.new("Refund", note=note, createdAt=clock.now(), transactions=transactions)
        made["totalRefundedSet"] = total
        order["refunds"].append(made)
        return made

    def _refund_once(self, input, key):
        if key not in self.keys:
            self.keys[key] = input, self.refund(**input)
        first, answer = self.keys[key]
        return answer if first == input else refusal("The parameters differ.", refund=None)

    def refund(self, orderId, transactions=(), note=None, refundLineItems=(), **rest):
        order = self.nodes[orderId]
        if rest.get("currency", "CHF") != order["presentmentCurrencyCode"]:
            return refusal("Currency must match the presentment currency.", refund=None)
        for one in transactions:
            parent = self.nodes[one["parentId"]]
            assert (one["kind"], one["gateway"]) == ("REFUND", parent["gateway"])
            children = [t for t in order["transactions"] if t["parentTransaction"] is parent]
            gone = sum(amount(t["amountSet"]) for t in children if t["status"] != "FAILURE")
            if order.get("disputed") or gone + Decimal(one["amount"]) > amount(parent["amountSet"]):
                return refusal("The transaction cannot be refunded.", refund=None)
        for one in refundLineItems:
            line = self.nodes[one["lineItemId"]]
            assert one["quantity"] <= line["refundableQuantity"]
            line["refundableQuantity"] -= one["quantity"]
            line["currentQuantity"] -= one["quantity"]
        made = [
            self.add_transaction(
                order, "REFUND", one["amount"], one["gateway"], status=self.new_status,
                parentTransaction=self.nodes[one["parentId"]],
            )
            for one in transactions
        ]  # fmt: skip
        self.changes.append("refund")
        return {"refund": self._record_refund(order, note, made), "userErrors": []}

    def _cancel(self, orderId, refundMethod, **rest):
        assert refundMethod == {"originalPaymentMethodsRefund": False}
        order = self.nodes[orderId]
        if order["cancelledAt"] or self.jobs:
            return refusal("Cannot cancel this order.", "orderCancelUserErrors", jobResult=None)
        job = self.new("OrderCancelJobResult", status="STARTED", errors=[])
        self.jobs.append((job, order))
        return {"jobResult": job, "orderCancelUserErrors": []}

    def _update(self, input):
        order, new = self.nodes[input["id"]], input["shippingAddress"]
        if new["countryCode"] == "US" and not new.get("provinceCode"):
            return refusal("Select a state.", order=None)
        order["shippingAddress"] = dict.fromkeys(ADDRESS) | new
        order["shippingAddress"]["countryCodeV2"] = new["countryCode"]
        self.changes.append("address")
        return {"order": order, "userErrors": []}

    def _return(self, returnInput):
        order = self.nodes[returnInput["orderId"]]
        sent = [i for one in order["fulfillments"] for i in one["returnableFulfillmentLineItems"]]
        for one in returnInput["returnLineItems"]:
            [item] = [i for i in sent if i["fulfillmentLineItem"]["id"] in one.values()]
            assert 0 < one["quantity"] <= item["quantity"]
            item["quantity"] -= one["quantity"]
            one["__typename"] = "ReturnLineItem"
        order["returns"].append(self.new("Return", **returnInput))
        self.changes.append("return")
        return {"return": order["returns"][-1], "userErrors": []}
