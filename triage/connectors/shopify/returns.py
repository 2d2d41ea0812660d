"""Opens a return in Shopify. An exchange is a return with another variant to send."""

import re

from triage.connectors.shop import key_in, note_for, units_by_line
from triage.connectors.shopify.change import Change
from triage.connectors.shopify.client import PAGE, Json
from triage.languages import supported
from triage.languages.plan_words import fold, plan_words
from triage.models import Outcome
from triage.policy.planning.goods import SIZES

_RETURNS = """returns(first: 50, reverse: true) {
  nodes { id returnLineItems(first: 1) { nodes { returnReasonNote } } }
}"""
_RETURNABLE = f"""query Returnable($id: ID!, $first: Int!, $after: String) {{
  returnableFulfillments(orderId: $id, first: $first, after: $after) {{
    {PAGE} nodes {{
      returnableFulfillmentLineItems(first: 100) {{
        nodes {{ quantity fulfillmentLineItem {{ id lineItem {{ id }} }} }}
      }}
    }}
  }}
}}"""
_VARIANTS = """query Variants($id: ID!) {
  node(id: $id) { ... on LineItem {
    variant { id price selectedOptions { name value } }
    product { title variants(first: 250) {
      nodes { id sku price availableForSale selectedOptions { name value } }
    } }
  } }
}"""
_CREATE = """mutation Return($input: ReturnInput!) {
  returnCreate(returnInput: $input) { return { id } userErrors { field message } }
}"""


class OpenReturn(Change):
    def read(self) -> Json | None:
        return self.order(_RETURNS)

    def made(self, order: Json) -> Outcome | None:
        for one in order["returns"]["nodes"]:
            notes = [line["returnReasonNote"] for line in one["returnLineItems"]["nodes"]]
            if self.action.key in map(key_in, notes):
                return Outcome("done", reference=one["id"])
        return None

    def prepare(self, order: Json) -> Json | Outcome:
        parcels = self.client.nodes(
            _RETURNABLE, lambda data: data["returnableFulfillments"], id=self.id, first=2
        )
        sent = [
            (item["fulfillmentLineItem"], item["quantity"])
            for parcel in parcels
            for item in parcel["returnableFulfillmentLineItems"]["nodes"]
        ]
        free: dict[str, int] = {}
        for item, count in sent:
            free[item["lineItem"]["id"]] = free.get(item["lineItem"]["id"], 0) + count
        if not (units := units_by_line(self.action, self.approved, free)):
            return Outcome("failed", "Those items are not shipped, or are in a return already.")
        made: Json = {"orderId": self.id, "returnLineItems": []}
        if self.action.action == "exchange":
            [(line, count), *others] = units.items()
            variant = "It is for several items." if others else self._variant(line)
            if isinstance(variant, str):
                return Outcome("not_mine", variant)
            made["exchangeLineItems"] = [{"variantId": variant["id"], "quantity": count}]
        for item, most in sent:
            if count := min(units.get(item["lineItem"]["id"], 0), most):
                units[item["lineItem"]["id"]] -= count
                made["returnLineItems"].append(
                    {"fulfillmentLineItemId": item["id"], "quantity": count}
                    | {"returnReasonNote": note_for(self.action)}
                )
        return made

    def send(self, variables: Json) -> Outcome | list[Json]:
        answer = self.client.ask(_CREATE, input=variables)["returnCreate"]
        return answer["userErrors"] or Outcome("done", reference=answer["return"]["id"])

    def _variant(self, line: str) -> Json | str:
        """The one to send, or why a person must choose."""
        item, wish = self.client.ask(_VARIANTS, id=line)["node"], self.action.args["to"]
        old, product = item["variant"], item["product"]
        variants = product["variants"]["nodes"] if old and product else []
        named = [one for one in variants if fold(one["sku"] or "") == fold(wish)]
        named = named or [one for one in variants if _is_meant(wish, one, old, product["title"])]
        if len(named) != 1:
            return "The words name no single variant of that product."
        if not named[0]["availableForSale"]:
            return "That variant is sold out."
        return named[0] if named[0]["price"] == old["price"] else "That variant's price differs."


def _is_meant(wish: str, new: Json, old: Json, product: str) -> bool:
    """Whether the wish names every option that differs, and says nothing else."""
    said, before = _words(wish), old["selectedOptions"]
    changed = [_words(one["value"]) for one in new["selectedOptions"] if one not in before]
    own = _words(" ".join([product, *(" ".join(one.values()) for one in new["selectedOptions"])]))
    is_all = any(
        all(plan_words(code).is_a("filler", word) for word in said - own) for code in supported()
    )
    return bool(changed) and all(value <= said for value in changed) and is_all


def _words(text: str) -> set[str]:
    return {SIZES.get(word, word) for word in re.findall(r"\w+(?:[.,]\d+)?", fold(text))}
