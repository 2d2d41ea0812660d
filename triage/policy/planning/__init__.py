"""Builds a plan from a mail: the steps that it asks for, and doubts about them.

asks → `requests` → `wishes` (with `mentions`, `parcel`, `sharing`, `items`, `orders`)
     → `steps` (with `refunds`, `addresses`) → `doubts`
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise

from triage.catalog.actions import ON_ORDERS, ActionType
from triage.catalog.intents import intent_named
from triage.domain.orders import OrderFacts, overlap_note
from triage.domain.plans import Plan, Step, new_step
from triage.domain.understanding import Understanding, passage
from triage.languages.plan_words import plan_words
from triage.policy.case import Case, Findings, Pick, language_of, only_order, orders_in, pick_for
from triage.policy.mentions import digits_of
from triage.policy.planning.doubts import conditions, unheard
from triage.policy.planning.mail import Mail, Similarity
from triage.policy.planning.procedures import procedure_steps
from triage.policy.planning.requests import CUES, Request, requests_in
from triage.policy.planning.steps import past_window, steps_for
from triage.policy.planning.wishes import wishes_in
from triage.settings import Policy
from triage.settings.procedures import Procedure

_LONGEST, _LONGEST_SENTENCE = 20_000, 1500  # characters
_MOST_ORDERS = 30

Planner = Callable[[Findings, Policy], tuple[Plan | None, list[str]]]


def planned_intents(understanding: Understanding) -> set[str]:
    """The intents of the message that can become a step on an order."""
    return {ask["intent"] for ask in understanding["asks"]} & ON_ORDERS


def for_planning(orders: Sequence[OrderFacts], case: Case) -> list[OrderFacts]:
    """The latest orders, and any older one whose number is in the message."""
    said = " ".join([case["subject"], *case["texts"]])
    ranked = sorted(
        orders,
        key=lambda order: (
            (digits_of(order["id"]) or order["id"]) in said,
            order["placed_at"] or "",
        ),
        reverse=True,
    )
    return ranked[:_MOST_ORDERS]


def mail_of(findings: Findings, similarity: Similarity | None = None) -> Mail:
    case, understanding = findings["case"], findings["understanding"]
    text = findings.get("read", case["texts"][0])
    whole = passage(case["subject"], text)
    starts = [whole.rfind(one) for one in case["texts"][1:] if one and f"\n\n{one}" in text]
    return Mail(
        text=whole,
        body_from=len(whole) - len(text),
        asks=understanding["asks"],
        details=understanding["details"],
        words=plan_words(language_of(case, understanding)),
        orders=orders_in(findings),
        at=case["at"],
        similarity=similarity,
        later=list(pairwise([*sorted(starts), len(whole)])),
    )


def withdrawal_in(findings: Findings) -> tuple[str | None, list[str]]:
    """The words that take back an earlier request, and the orders that the message names."""
    if findings["case"]["handover"] or len(findings["case"]["texts"][0]) > _LONGEST:
        return None, []
    mail = mail_of(findings)
    if not mail.withdrawals:
        return None, []
    return mail.quote(mail.withdrawals[-1]), [one["id"] for one in mail.orders_named(mail.whole)]


def propose(
    findings: Findings,
    policy: Policy,
    similarity: Similarity | None = None,
    procedures: Mapping[str, Procedure] | None = None,
) -> tuple[Plan | None, list[str]]:
    """The plan, and notes for the reviewer. With no step to take, its doubts become notes."""
    notes, mail = _notes(findings, policy), mail_of(findings, similarity)
    if findings["case"]["handover"]:
        return None, notes
    if len(mail.text) > _LONGEST or any(b - a > _LONGEST_SENTENCE for a, b in mail.sentences):
        return None, [*notes, "The message is too long to build a plan from."]
    requests, doubts = requests_in(mail)
    plan = _plan(findings, mail, requests, policy)
    order = only_order(pick_for(findings, findings["understanding"]["intent"]))
    own = procedure_steps(mail, procedures or {}, order["id"] if order else None)
    plan["steps"] += own["steps"]
    doubts = list(dict.fromkeys(plan["doubts"] + own["doubts"] + doubts))
    if not plan["steps"]:
        return None, notes + doubts
    missing = [note for note in notes if note.startswith("The sender has no order")]
    return {"steps": plan["steps"], "doubts": list(dict.fromkeys(missing + doubts))}, notes


def _plan(findings: Findings, mail: Mail, requests: list[Request], policy: Policy) -> Plan:
    endings = [request for request in requests if request.action == "cancel_subscription"]
    others = [request for request in requests if request not in endings]
    plan: Plan = {"steps": [], "doubts": []}
    if others and findings.get("fetch_error"):
        plan["doubts"].append("Their orders could not be fetched, so a request has no step.")
    elif others:
        wishes, doubts = wishes_in(mail, others, partial(_picked, findings))
        plan = steps_for(mail, wishes, policy)
        plan["doubts"] += doubts
    if endings:
        plan["steps"].insert(0, new_step("cancel_subscription"))
        plan["doubts"] += endings[0].doubts
    plan["doubts"] += [*conditions(mail, requests), *unheard(mail, requests, plan["steps"])]
    return plan


def _pick(findings: Findings, intent: str) -> Pick:
    """A number in the new address is no order that the sender lacks."""
    pick, details = pick_for(findings, intent), findings["understanding"]["details"]
    places = " ".join(detail["text"] for detail in details if detail["tag"] == "address")
    if not pick["missing"] or not all(name in places for name in pick["missing"]):
        return pick
    only = pick["candidates"] if len(pick["candidates"]) == 1 else []
    return {**pick, "missing": [], "orders": pick["orders"] or only}


def _picked(findings: Findings, request: Request) -> tuple[list[OrderFacts], list[str]]:
    pick = _pick(findings, request.intent)
    if pick["missing"]:
        return [], [f"The sender has no order {name}." for name in pick["missing"]]
    if len(pick["orders"]) != 1 and not (pick["orders"] and request.action == "cancel_order"):
        several = pick["orders"] or pick["candidates"]
        unclear = "It is not clear which order is meant."
        return [], [unclear if several else "No order is on record for this sender."]
    own = {order["id"]: order for order in findings["account"].get("orders", [])}
    orders = [own.get(order["id"], order) for order in pick["orders"]]
    doubts = list(pick.get("doubts", []))
    if len(orders) > 1:
        doubts.append("They name several orders: check that each is meant.")
    return orders, doubts


def _notes(findings: Findings, policy: Policy) -> list[str]:
    """About the ticket's order, whether or not there is a plan."""
    intent = findings["understanding"]["intent"]
    pick = _pick(findings, intent)
    notes = [f"The sender has no order {name}." for name in pick["missing"]]
    if order := only_order(pick):
        notes += [overlap_note(order)] if order["unclear"] else []
        if intent_named(intent).has_refund_window:
            notes += past_window(order, findings["case"]["at"], policy)
    return notes


def step_for(
    action: ActionType, order: OrderFacts | None, text: str, language: str | None = None
) -> tuple[Step | None, str | None]:
    """The step that a reviewer chose, filled in from the words alone, and a note about it."""
    if not action.needs_order:
        return new_step(action.name), None
    if order is None:
        return None, None
    text = text[:_LONGEST]
    at = order["placed_at"] or ""
    mail = Mail(text, 0, [], [], plan_words(language), [order], at)
    said = [span for span in mail.sentences if mail.has(CUES[action.name], span)]
    requests = [Request(action.name, "", span, span, 1) for span in said or [mail.whole]]
    wishes, doubts = wishes_in(mail, requests, lambda _: ([order], []))
    for wish in wishes:
        wish.is_whole |= action.name == "cancel_order"
    plan = steps_for(mail, wishes, Policy(refund_on_cancel=False))
    step = next((step for step in plan["steps"] if step["action"] == action.name), None)
    return step, next(iter(plan["doubts"] + doubts), None)
