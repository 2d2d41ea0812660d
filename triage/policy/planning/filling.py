"""What a language model is asked about a plan, and the checks on what it answers."""

from typing import Any

from triage.domain.money import Money
from triage.domain.orders import OrderFacts
from triage.domain.plans import Plan
from triage.languages.plan_words import fold
from triage.policy.amounts import sums_in
from triage.policy.planning.goods import Goods, goods_of
from triage.policy.planning.items import Choice
from triage.policy.planning.mail import WORD, Mail
from triage.policy.planning.requests import CUES
from triage.policy.planning.steps import steps_for
from triage.policy.planning.wishes import Wish
from triage.settings import Policy

BY_A_MODEL = "A language model filled in this plan: compare it with the message."
_ACTIONS = [action for action in CUES if action != "cancel_subscription"]
_MOST_ORDERS, _MOST_STEPS = 10, 10
INSTRUCTIONS = """\
List what the customer plainly asks the shop to do with their orders, and nothing else. \
refund: money back with no goods coming back. return: goods come back for the money. \
exchange: shipped goods come back for others. change_items: the same before shipping. \
replace: the same goods are sent again. For `lines`, copy the names from the order, and give \
none for a whole order. `amount` is only a sum that they name and ask to get back. \
`words` is the new address, or what they want in exchange, copied from the message."""


class Unfounded(Exception):
    """The answer holds something that neither the orders nor the message bear out."""


def shown_orders(mail: Mail) -> list[dict[str, Any]]:
    return [
        {
            "order": order["id"],
            "status": order["status"],
            "placed_at": order["placed_at"],
            "lines": [
                {"name": line["name"], "quantity": line["quantity"]}
                for line in order.get("lines", [])
            ],
        }
        for order in mail.orders[:_MOST_ORDERS]
    ]


def schema(mail: Mail) -> dict[str, Any]:
    def closed(**properties: Any) -> dict[str, Any]:
        fixed = {"required": list(properties), "additionalProperties": False}
        return {"type": "object", "properties": properties, **fixed}

    line = closed(name={"type": "string"}, quantity={"type": "integer"})
    step = closed(
        action={"type": "string", "enum": _ACTIONS},
        order={"type": "string", "enum": [one["id"] for one in mail.orders[:_MOST_ORDERS]]},
        lines={"type": "array", "items": line},
        amount={"type": ["number", "null"]},
        words={"type": ["string", "null"]},
    )
    return closed(steps={"type": "array", "items": step})


def plan_from(answer: Any, mail: Mail, policy: Policy) -> Plan:
    """Prices are the order's, never the model's. Raises Unfounded."""
    try:
        wishes = [_wish(step, mail) for step in answer["steps"][:_MOST_STEPS]]
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError):
        raise Unfounded("it did not keep to the form") from None
    if len({(wish.action, wish.order["id"]) for wish in wishes}) < len(wishes):
        raise Unfounded("it has a step twice")
    return steps_for(mail, wishes, policy)


def _wish(step: dict[str, Any], mail: Mail) -> Wish:
    order = next((one for one in mail.orders if one["id"] == step["order"]), None)
    if order is None or step["action"] not in _ACTIONS:
        raise Unfounded("it names an action or an order that the sender does not have")
    quantities = {_goods(line, order): line["quantity"] for line in step.get("lines") or []}
    is_whole = not quantities
    if is_whole and step["action"] in ("return", "replace"):
        quantities = {one: one.available for one in goods_of([order]) if one.available}
    choice = Choice(quantities, dict.fromkeys(quantities, mail.body_from))
    wish = Wish(step["action"], order, [mail.whole], choice, is_whole)
    if CUES[wish.action] in ("swap", "address") and (words := step.get("words")):
        if not set(WORD.findall(fold(words))) <= set(WORD.findall(mail.folded)):
            raise Unfounded("it has words that are not in the message")
        wish.words = words
    if wish.action == "refund":
        wish.amount = _amount(step.get("amount"), wish, mail)
    return wish


def _goods(line: dict[str, Any], order: OrderFacts) -> Goods:
    for one in goods_of([order]):
        is_counted = type(line["quantity"]) is int and 0 < line["quantity"] <= one.available
        if is_counted and fold(line["name"]) in (fold(one.line["name"]), one.line["sku"]):
            return one
    raise Unfounded(f"it names goods that are not on {order['id']}")


def _amount(named: float | None, wish: Wish, mail: Mail) -> int:
    currency, order = wish.order["currency"], wish.order
    costs = [goods.cost(quantity) for goods, quantity in wish.choice.quantities.items()]
    cost = None if None in costs else sum(filter(None, costs)) if costs else order["left"]
    known = [cost, order.get("shipping"), (cost or 0) + (order.get("shipping") or 0)]
    known += [one.minor for one in sums_in(mail.text, currency, mail.words)]
    fitting = (one for one in known if one and float(Money(one, currency).major) == named)
    amount = cost if named is None else next(fitting, None)
    if not amount or amount > order["left"]:
        raise Unfounded(f"its sum fits neither the message nor {order['id']}")
    return amount
