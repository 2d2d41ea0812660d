"""Refunds in Shopify. A refund is only a record: its transactions say whether money moved."""

from collections.abc import Iterator

from triage.connectors.base import Refund
from triage.connectors.shop import key_in, note_for, time_of, units_by_line
from triage.connectors.shopify.change import Change
from triage.connectors.shopify.client import MONEY, PAGE, Client, Json
from triage.connectors.shopify.orders import amount_of
from triage.domain.money import Money
from triage.models import Outcome

_REFUND = f"""id note createdAt
  transactions(first: 10) {{ nodes {{ status errorCode amountSet {MONEY} }} }}"""
_ORDER = f"""cancelledAt presentmentCurrencyCode refunds {{ {_REFUND} }}
  lineItems(first: 250) {{ nodes {{ id refundableQuantity }} }}
  transactions {{
    id kind status gateway manualPaymentGateway amountSet {MONEY} parentTransaction {{ id }}
  }}"""
_CREATE = f"""mutation Refund($input: RefundInput!, $key: String!) {{
  refundCreate(input: $input) @idempotent(key: $key) {{
    refund {{ {_REFUND} }} userErrors {{ field message }}
  }}
}}"""
_SINCE = f"""query Refunds($search: String!, $first: Int!, $after: String) {{
  orders(query: $search, first: $first, after: $after) {{
    {PAGE} nodes {{ name refunds {{ {_REFUND} }} }}
  }}
}}"""
_UNPAID = ("FAILURE", "ERROR")


class MakeRefund(Change):
    def read(self) -> Json | None:
        return self.order(_ORDER)

    def made(self, order: Json) -> Outcome | None:
        # Shopify forgets an idempotency key after a day. The note stays.
        ours = (one for one in order["refunds"] if key_in(one["note"]) == self.action.key)
        return next(map(self._outcome, ours), None)

    def prepare(self, order: Json) -> Json | Outcome:
        money, currency = self.action.money, order["presentmentCurrencyCode"]
        if money is None or money.currency != currency:
            return Outcome("failed", f"The order was paid in {currency}.")
        free = {line["id"]: line["refundableQuantity"] for line in order["lineItems"]["nodes"]}
        # A cancellation has taken the items off the order.
        units = {} if order["cancelledAt"] else units_by_line(self.action, self.approved, free)
        if units is None:
            return Outcome("failed", "Those items have already been refunded or removed.")
        transactions, owed = [], money.minor
        for payment, left in _payments(order["transactions"]):
            if (part := min(owed, left)) > 0:
                if payment["manualPaymentGateway"]:
                    return Outcome("not_mine", f"It was paid by hand ({payment['gateway']}).")
                owed -= part
                transactions.append(
                    {"orderId": self.id, "kind": "REFUND", "amount": Money(part, currency).amount}
                    | {"gateway": payment["gateway"], "parentId": payment["id"]}
                )
        if owed:
            most = Money(money.minor - owed, currency)
            return Outcome("failed", f"Only {most} has been paid and not yet refunded.")
        refund = {
            "orderId": self.id,
            "currency": currency,
            "note": note_for(self.action),
            "notify": False,
            "transactions": transactions,
            "refundLineItems": [
                {"lineItemId": line, "quantity": count, "restockType": "NO_RESTOCK"}
                for line, count in units.items()
            ],
        }
        return {"input": refund, "key": self.action.key}

    def send(self, variables: Json) -> Outcome | list[Json]:
        answer = self.client.ask(_CREATE, **variables)["refundCreate"]
        return answer["userErrors"] or self._outcome(answer["refund"])

    def _outcome(self, refund: Json) -> Outcome:
        transactions, name = refund["transactions"]["nodes"], refund["id"]
        statuses = {one["status"] for one in transactions}
        if statuses == {"SUCCESS"}:
            # A restored backup can approve another amount under a key that was already paid.
            paid = sum(amount_of(one["amountSet"]) for one in transactions)
            return Outcome("done", "", name, None if paid == self.action.amount else paid)
        if statuses - {"SUCCESS", *_UNPAID}:
            return Outcome("pending", "Shopify has not paid the refund yet.", name)
        if statuses == {"FAILURE"}:
            return Outcome("failed", f"The payment failed: {_causes(transactions)}.", name)
        return Outcome("unknown", f"Its payments ended as: {_causes(transactions)}.", name)


def _causes(transactions: list[Json]) -> str:
    causes = ", ".join(one["errorCode"] or one["status"] for one in transactions)
    return causes.lower().replace("_", " ") or "none was made"


def _payments(transactions: list[Json]) -> Iterator[tuple[Json, int]]:
    """Each with what is left of it. Gift cards come first, so that they don't turn into cash."""
    for payment in sorted(transactions, key=lambda one: one["gateway"] != "gift_card"):
        if payment["kind"] in ("SALE", "CAPTURE") and payment["status"] == "SUCCESS":
            gone = sum(
                amount_of(one["amountSet"])
                for one in transactions
                if one["kind"] == "REFUND"
                and one["status"] not in _UNPAID
                and (one["parentTransaction"] or {}).get("id") == payment["id"]
            )
            yield payment, amount_of(payment["amountSet"]) - gone


def refunds_since(client: Client, since: str) -> Iterator[Refund]:
    search = f"updated_at:>='{since}'"
    for order in client.nodes(_SINCE, lambda data: data["orders"], search=search, first=20):
        for refund in order["refunds"]:
            at, all_of = time_of(refund["createdAt"]) or "", refund["transactions"]["nodes"]
            if at < since or not all_of:  # without a transaction, it only took items off
                continue
            live = [one for one in all_of if one["status"] not in _UNPAID]
            is_paid = all(one["status"] == "SUCCESS" for one in live)
            currency = all_of[0]["amountSet"]["presentmentMoney"]["currencyCode"]
            yield Refund(
                refund["id"],
                Money(sum(amount_of(one["amountSet"]) for one in live or all_of), currency),
                "failed" if not live else "done" if is_paid else "pending",
                at,
                key_in(refund["note"]),
                order["name"],
                "" if live else _causes(all_of),
            )
