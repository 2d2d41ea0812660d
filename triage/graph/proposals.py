"""Checks a plan as it is proposed, and keeps what was known then for the check at approval."""

from collections.abc import Sequence
from contextlib import suppress

from triage.domain.money import Money
from triage.domain.orders import OrderFacts, order_named
from triage.domain.plans import Plan, Step, actions_of, new_step, steps_of
from triage.domain.tickets import Ticket
from triage.errors import TriageError
from triage.graph.state import Tools
from triage.models import Action
from triage.policy.check import check
from triage.policy.lines import price_of, units_refunded
from triage.store.store import Store


def check_proposal(
    store: Store, tools: Tools, ticket: Ticket, orders: Sequence[OrderFacts]
) -> None:
    """Adds the check's doubts to the ticket's plan. `orders` are those it was made from."""
    ledger = store.ledger.standing(ticket)
    names = dict.fromkeys(filter(None, (step["order"] for step in steps_of(ticket.plan))))
    if ticket.sender and not all(order_named(name, orders) for name in names):
        with suppress(TriageError):  # the approval reads them again in any case
            orders = tools.orders(ticket.sender)
    touched = [order for name in names if (order := order_named(name, orders))]
    if touched and (ticket.reopened or ticket.order is None):
        ticket.order, ticket.candidates = touched[0], []
    ticket.other_orders = [order for order in touched if order != ticket.order]
    ticket.known_actions = [action.key for action in ledger]
    if ticket.plan is None or not actions_of(ticket.plan):
        return
    plan: Plan = {"steps": [], "doubts": [*ticket.plan["doubts"]]}
    for step in ticket.plan["steps"]:
        if step["action"] == "refund" and step["amount"] is None:
            _add_returned(plan, step, order_named(step["order"], touched), ledger)
        else:
            plan["steps"].append(step)
    problems = [problem for problem in check(plan, touched, ledger) if problem.weight != "fact"]
    plan["doubts"] = list(dict.fromkeys(plan["doubts"] + [problem.text for problem in problems]))
    if not plan["steps"]:
        ticket.reasons = ticket.reasons + plan["doubts"]
    ticket.plan = plan if plan["steps"] else None


def _add_returned(
    plan: Plan, step: Step, order: OrderFacts | None, ledger: Sequence[Action]
) -> None:
    """The refund for goods that come back: their price, as far as the order has that left."""
    name, lines = step["order"], step["lines"]
    if order and not order["left"]:
        plan["doubts"].append(f"Nothing is left to refund on {name}.")
        return
    price = order and price_of(lines, order, ledger)
    if order and price is None and not _keeps_any(step, order, ledger):
        price = Money(order["left"], order["currency"])
    if order and price and price.minor > order["left"]:
        plan["doubts"].append(f"The goods cost {price}, more than is left on {name}.")
        price = Money(order["left"], order["currency"])
    if not price:
        plan["doubts"].append(f"The price of the goods of {name} is not known: give the amount.")
    plan["steps"].append(new_step("refund", name, price, lines))


def _keeps_any(step: Step, order: OrderFacts, ledger: Sequence[Action]) -> bool:
    lines = order.get("lines", [])
    kept = sum(line["quantity"] - units_refunded(line, order, ledger) for line in lines)
    return kept > sum(line["quantity"] for line in step["lines"])
