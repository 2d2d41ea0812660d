"""Changes to a Shopify order that has not left yet: cancelling it, and sending it elsewhere."""

import time
from contextlib import suppress

from triage.connectors.postal import Unclear, split_address
from triage.connectors.shop import note_for
from triage.connectors.shopify.change import Change
from triage.connectors.shopify.client import Denied, Json
from triage.connectors.shopify.orders import parcels_of
from triage.models import Outcome

_CANCEL = """mutation Cancel($id: ID!, $note: String!) {
  orderCancel(
    orderId: $id, reason: CUSTOMER, restock: true, notifyCustomer: false, staffNote: $note
    refundMethod: { originalPaymentMethodsRefund: false }
  ) { jobResult { id } orderCancelUserErrors { field message } }
}"""
_JOB = """query Job($id: ID!) {
  node(id: $id) { ... on OrderCancelJobResult { status errors { message } } }
}"""
_UPDATE = """mutation Address($input: OrderInput!) {
  orderUpdate(input: $input) { order { id } userErrors { field message } }
}"""
_POLLS = (0, 0.5, 1, 2)  # seconds; a job that takes longer is left to `sync`
_SHIPPED = Outcome("failed", "The order has been shipped, in whole or in part.")
_KEPT = ("firstName", "lastName", "phone")


class Cancel(Change):
    def read(self) -> Json | None:
        return self.order("cancelledAt fulfillments { status }")

    def made(self, order: Json) -> Outcome | None:
        return self._progress(order, self.action.reference)

    def prepare(self, order: Json) -> Json | Outcome:
        return _SHIPPED if parcels_of(order) else {"id": self.id, "note": note_for(self.action)}

    def send(self, variables: Json) -> Outcome | list[Json]:
        answer = self.client.ask(_CANCEL, **variables)["orderCancel"]
        if errors := answer["orderCancelUserErrors"]:
            return list(errors)
        job = (answer["jobResult"] or {}).get("id")
        for seconds in _POLLS:
            time.sleep(seconds)
            outcome = self._progress(self.read() or {}, job)
            if outcome and outcome.status != "pending":
                return outcome
        return _under_way(job)

    def _progress(self, order: Json, job: str | None) -> Outcome | None:
        if order["cancelledAt"]:
            return Outcome("done")
        result = None
        with suppress(Denied):  # the order alone then has to tell
            result = job and self.client.ask(_JOB, id=job)["node"]
        if not result:
            return None
        if result["status"] == "FAILED":
            return Outcome("failed", self.client.words(result["errors"]))
        return _under_way(job)


def _under_way(job: str | None) -> Outcome:
    return Outcome("pending", "Shopify is still cancelling the order.", job)


class Redirect(Change):
    def read(self) -> Json | None:
        return self.order(
            "cancelledAt displayFulfillmentStatus fulfillments { status } shippingAddress { "
            "firstName lastName phone address1 address2 city zip countryCodeV2 }"
        )

    def made(self, order: Json) -> Outcome | None:
        old, new = order["shippingAddress"], self._address(order)
        if isinstance(new, Outcome):
            return None
        names = ("address1", "address2", "city", "zip")
        return Outcome("done") if all((old[name] or "") == new[name] for name in names) else None

    def prepare(self, order: Json) -> Json | Outcome:
        if order["cancelledAt"]:
            return Outcome("failed", "The order has been cancelled.")
        if parcels_of(order):
            return _SHIPPED
        if order["displayFulfillmentStatus"] in ("IN_PROGRESS", "PENDING_FULFILLMENT"):
            return Outcome("not_mine", "A warehouse has the order already, and must be told too.")
        new = self._address(order)
        return new if isinstance(new, Outcome) else {"id": self.id, "shippingAddress": new}

    def send(self, variables: Json) -> Outcome | list[Json]:
        answer = self.client.ask(_UPDATE, input=variables)["orderUpdate"]
        return answer["userErrors"] or Outcome("done", reference=answer["order"]["id"])

    def _address(self, order: Json) -> Json | Outcome:
        """Whole, since Shopify overwrites the old one."""
        old = order["shippingAddress"]
        if not (old and old["countryCodeV2"]):
            return Outcome("not_mine", "The order has no shipping address.")
        try:
            new = split_address(self.action.args["address"], old["countryCodeV2"])
        except Unclear as why:
            return Outcome("not_mine", str(why))
        return {name: old[name] for name in _KEPT} | {
            "company": "",
            "address1": new.street,
            "address2": new.more,
            "city": new.city,
            "provinceCode": new.region or None,
            "zip": new.postcode,
            "countryCode": old["countryCodeV2"],
        }
