"""Works out what an approval would carry out, and refuses one that must not go ahead."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from triage import clock
from triage.catalog.actions import ActionType, action_for
from triage.domain.money import Money
from triage.domain.orders import OrderFacts, order_named, overlap_note
from triage.domain.plans import Plan, Step, only_sends_draft, paid_by, steps_of
from triage.domain.tickets import Request, Ticket
from triage.errors import BadInput, Outdated, Refused
from triage.models import Action
from triage.policy.check import Problem, check, new_since
from triage.policy.editing import Editor, Steps
from triage.policy.mentions import is_name_of
from triage.policy.planning import step_for
from triage.settings import Settings
from triage.store.store import Store
from triage.text import one_line


@dataclass(frozen=True)
class Approval:
    steps: Steps  # none: the draft is sent, and nothing else is done
    order: OrderFacts | None  # the one to show, as it is now
    doubts: list[str]  # that the check has about these steps
    changes: list[str]  # since the proposal


def sends_the_draft(ticket: Ticket, request: Request) -> bool:
    return only_sends_draft(ticket.plan) and request.is_plain


def named_order(typed: str | None, orders: Sequence[OrderFacts]) -> OrderFacts | None:
    if typed is None:
        return None
    exact = order_named(typed, orders)
    coded = [one for one in orders if one.get("confirmation") == typed.strip().upper()]
    matches = [exact] if exact else coded or [one for one in orders if is_name_of(typed, one["id"])]
    if len(matches) != 1:
        raise BadInput(_no_such_order(typed, orders))
    return matches[0]


def work_out(
    store: Store, settings: Settings, ticket: Ticket, request: Request, orders: Sequence[OrderFacts]
) -> Approval:
    """`orders` are the sender's, as they are now. Raises if it can't be approved even anyway."""
    usual = order_named(ticket.order["id"], orders) if ticket.order else None
    if sends_the_draft(ticket, request):
        # A format-1 thread knows fewer facts of its order.
        if ticket.order and not (usual and ticket.order.items() <= usual.items()):
            said = f"{ticket.order['id']} has changed since the draft was written."
            return Approval({}, usual, [], [said])
        return Approval({}, usual, [], [])

    def from_the_mail(action: ActionType, order: OrderFacts) -> tuple[Step | None, str | None]:
        text = "\n".join(message.text for message in store.messages.of(ticket, ticket.first))
        return step_for(action, order, text, ticket.language)

    named, ledger = named_order(request.order, orders), store.ledger.standing(ticket)
    if ticket.order and request.amount and not (named or usual):
        raise Refused(_no_such_order(ticket.order["id"], orders))
    editor = Editor(request, orders, ledger, named, usual, settings.procedures, from_the_mail)
    implied = action_for(request.intent or ticket.corrected_intent or ticket.intent)
    steps = editor.edit(steps_of(ticket.plan) if request.plan is None else request.plan, implied)
    if not steps:
        if request.reply and only_sends_draft(ticket.plan):
            return Approval({}, named or usual, [], [])
        hint = "--amount" if named or usual else "--order and --amount"
        raise Refused(
            f"{ticket.id} has nothing to carry out. It keeps waiting: use --reply, --reject, "
            f"--close or --do ACTION, or refund with {hint}."
        )
    plan: Plan = {"steps": list(steps.values()), "doubts": []}
    names = [step["order"] for step in plan["steps"] if step["order"]]
    for name in names:
        if order_named(name, orders) is None:
            raise Refused(_no_such_order(name, orders))
    problems = check(plan, orders, ledger)
    _refuse_stops(ticket, problems, orders)
    for money in paid_by(plan["steps"]):
        _check_cap(store, settings, ticket, money)
    changes = new_since(_as_proposed(store, ticket, plan, orders, ledger), problems)
    order = named or (usual if usual and usual["id"] in names else None)
    order = order or (order_named(names[0], orders) if names else usual)
    # Typing exactly what is left shows that the reviewer knows what was refunded meanwhile.
    if order and request.amount == Money(order["left"], order["currency"]).major:
        changes = [one for one in changes if one.about != ("refunded", order["id"])]
    doubts = [one.text for one in problems if one.weight == "doubt" and one not in changes]
    return Approval(steps, order, doubts, [one.text for one in changes])


def refuse_outdated(ticket: Ticket, approval: Approval) -> None:
    if approval.changes:
        raise Outdated(
            f"Since {ticket.id} was proposed: {' '.join(approval.changes)}\n"
            "It keeps waiting: use --reply or --close, or approve with --anyway."
        )


def _as_proposed(
    store: Store, ticket: Ticket, plan: Plan, orders: Sequence[OrderFacts], ledger: Sequence[Action]
) -> list[Problem]:
    """What the same check would have found then. An order that nobody saw then has not changed."""
    then = [*filter(None, [ticket.order]), *ticket.other_orders, *ticket.candidates]
    known = ticket.known_actions
    if known is None:
        since = ticket.waiting_since or ""
        known = [one.key for one in ledger if store.ledger.get(one.key).created_at < since]
    return check(
        plan,
        [(order_named(now["id"], then) or now) | {"id": now["id"]} for now in orders],
        [action for action in ledger if action.key in known],
    )


def _refuse_stops(
    ticket: Ticket, problems: Sequence[Problem], orders: Sequence[OrderFacts]
) -> None:
    if stop := next((one for one in problems if one.weight == "stop"), None):
        order = order_named(stop.about[1], orders)
        overlap = f"\n{overlap_note(order)}" if order and order["unclear"] else ""
        raise Refused(f"{stop.text} {ticket.id} keeps waiting: {stop.remedy}.{overlap}")


def _check_cap(store: Store, settings: Settings, ticket: Ticket, amount: Money) -> None:
    policy = settings.policy
    cap = policy.daily_refund_caps.get(amount.currency, policy.daily_refund_cap)
    if cap is None:
        return
    midnight = datetime.now().astimezone().replace(hour=0, minute=0, second=0)
    today = store.ledger.refunded_since(clock.stamp(midnight), amount.currency, demo=ticket.demo)
    if Money(today + amount.minor, amount.currency).major > cap:
        raise Refused(
            f"{amount} would pass the daily refund cap of {cap}: {Money(today, amount.currency)} "
            f"was approved today. {ticket.id} keeps waiting."
        )


def _no_such_order(name: str, orders: Sequence[OrderFacts]) -> str:
    theirs = ", ".join(order["id"] for order in orders[:10]) or "none"
    return f"The sender has no order {one_line(name, 80)}. Their orders: {theirs}."
