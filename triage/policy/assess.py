"""Decides a turn: does it need a person, what can be said, and what is proposed?"""

from triage.domain.orders import OrderFacts
from triage.domain.plans import Plan, new_step, plan_of, steps_of
from triage.policy.answers import Answer, answer_digest, answer_routine, asks_customer
from triage.policy.case import (
    Assessment,
    Findings,
    Part,
    only_order,
    orders_in,
    picks_in,
    routine_asks,
)
from triage.policy.drafts import draft_for, with_guess
from triage.policy.planning import Planner, propose
from triage.policy.priority import priority
from triage.settings import Policy

MOST_QUESTIONS = 2
_SAME_ANSWER = "The customer wrote again, and the agent has only the same answer to give."
_SURE = 0.5


def assess(findings: Findings, policy: Policy, planner: Planner = propose) -> Assessment:
    case, understanding = findings["case"], findings["understanding"]
    if _is_spam(findings):
        return Assessment(
            reasons=[], plan=None, parts=[], priority="low", order=None, candidates=[], is_spam=True
        )
    answer = answer_routine(findings)
    if understanding["reasons"] or case["handover"]:
        plan, notes = planner(findings, policy)
        reasons = list(
            dict.fromkeys(
                understanding["reasons"] + case["holds"] + notes + answer.gaps + answer.checks
            )
        )
        if steps_of(plan) and asks_customer(answer.parts):
            reasons.append("They also ask after an order, and which one is unclear.")
        parts, plan = draft_for(findings, answer, plan)
    else:
        reasons, plan, parts = _routine(findings, answer, policy)
    order, candidates = _order_meant(findings, plan)
    assessment: Assessment = {
        "reasons": reasons,
        "plan": plan,
        "parts": parts,
        "priority": priority(understanding, plan, case["contacts"], policy),
        "order": order,
        "candidates": candidates,
    }
    return with_guess(findings, assessment)


def is_unsatisfied(findings: Findings, assessment: Assessment) -> bool:
    """Whether the message shows that an earlier answer, if there was one, did not help."""
    understanding = findings["understanding"]
    complains = any(
        (ask["intent"] == "complaint" or ask["kind"] == "wants_person")
        and ask["confidence"] >= _SURE
        for ask in understanding["asks"]
    )
    return understanding["upset"] or complains or _SAME_ANSWER in assessment["reasons"]


def _is_spam(findings: Findings) -> bool:
    """Strict, since nobody reads what is ignored: anyone the shop knows is heard by a person."""
    case = findings["case"]
    is_customer = "account" in findings and findings["account"]["has_orders"]
    is_in_doubt = case["holds"] or findings.get("fetch_error")
    is_stranger = case["is_first_contact"] and not is_customer
    return findings["understanding"]["spam"] and is_stranger and not is_in_doubt


def _order_meant(
    findings: Findings, plan: Plan | None
) -> tuple[OrderFacts | None, list[OrderFacts]]:
    orders = orders_in(findings)
    for step in steps_of(plan):
        if planned := next((order for order in orders if order["id"] == step["order"]), None):
            return planned, []
    picks = picks_in(findings)
    pick = picks.get(findings["understanding"]["intent"]) or next(iter(picks.values()), None)
    order = only_order(pick) if pick else None
    return order, [] if order or not pick else pick["candidates"] or pick["orders"]


def _routine(
    findings: Findings, answer: Answer, policy: Policy
) -> tuple[list[str], Plan | None, list[Part]]:
    """A routine message waits if its reply has gaps, or if something holds it."""
    case, understanding = findings["case"], findings["understanding"]
    parts, gaps = answer.parts, answer.gaps
    given = [part for part in parts if answer_digest(part) in case["answered"]]
    if parts and parts == given:
        if understanding["intent"] == "thanks":
            parts = []
        else:
            gaps.append(_SAME_ANSWER)
    elif understanding["upset"] and case["answered"]:
        gaps.append("The customer wrote again and sounds unsatisfied.")
    if case["questions"] >= MOST_QUESTIONS and asks_customer(parts):
        gaps.append("The customer has been asked twice which order is meant.")

    asked = (name for ask in routine_asks(understanding) for name in (ask["intent"], ask["kind"]))
    intents = dict.fromkeys([understanding["intent"], *asked])
    holds = answer.checks + case["holds"]
    holds += [
        f"The settings hold {intent} for review."
        for intent in intents
        if intent in policy.hold_intents
    ]
    holds += findings["answers"].get("holds", []) if "answers" in findings else []
    if policy.draft_only and parts:
        holds.append("Draft-only mode is on, so every reply waits.")
    is_complete = holds and parts and not gaps
    return gaps + holds, plan_of(new_step("reply")) if is_complete else None, parts
