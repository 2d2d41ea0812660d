"""The draft of a ticket that needs a person: one that fits what was asked, or none."""

from triage.catalog.actions import ON_ORDERS
from triage.catalog.intents import ROUTINE
from triage.domain.plans import Plan, new_step, steps_of
from triage.domain.questions import NEAREST_ARTICLE, NO_ARTICLE
from triage.domain.understanding import Ask
from triage.policy.answers import (
    Answer,
    about_question,
    answer_digest,
    asks_customer,
    customer_says,
    status_part,
)
from triage.policy.beside import beside
from triage.policy.case import Assessment, Findings, Part, only_order, pick_for
from triage.policy.progress import HAS_LEFT, NOT_SHIPPED, progress

_SURE = 0.5  # of an ask, for a draft to rest on it
_ABOUT_THE_ORDER = ("order_status", "not_received", "delay", "which_order", "thanks")
_GRAVE = ("legal_or_safety", "account_security", "privacy_request")  # a hint of one is too much
_WITH_A_FIRST_REPLY = ("billing_dispute", "complaint")  # any other request would go unmet


def draft_for(
    findings: Findings, answer: Answer, plan: Plan | None
) -> tuple[list[Part], Plan | None]:
    """The draft, and the plan: `plan` if it has steps, else to send a draft that is complete."""
    understanding = findings["understanding"]
    asks = [ask for ask in understanding["asks"] if ask["intent"] not in ROUTINE]
    if is_routine(findings, plan):
        return _in_doubt(findings, answer, asks)
    others = [part for part in answer.parts if part["kind"] not in _ABOUT_THE_ORDER]
    if steps := steps_of(plan):
        return beside([step["order"] for step in steps], answer.parts), plan
    if not asks:
        return others, plan
    if first := _first_reply(findings, asks):
        return first, plan  # never complete: the shop still has to look into it
    pick = pick_for(findings, understanding["intent"])
    is_unknown = "account" in findings and (pick["missing"] or not pick["orders"])
    if is_unknown and all(ask["intent"] in ON_ORDERS for ask in asks):
        if not _is_sure(asks) or _may_be_a_shopper(findings):
            return others, plan
        # Never complete: approving a request must not quietly send a question in its place.
        listed = [] if pick["missing"] else pick["candidates"]
        return [
            *others,
            {"kind": "which_order", "not_found": not listed, "candidates": listed},
        ], plan
    own = _about_the_order(findings, asks)
    if not own:  # beside a named request, an answer to the rest would seem to pass it over
        return others if all(ask["intent"] == "unknown" for ask in asks) else [], plan
    elsewhere = beside([order["id"] for order in pick["orders"]], answer.parts)
    others = [part for part in answer.parts if part in others or part in elsewhere]
    is_whole = _is_whole(findings, answer) and not asks_customer(answer.parts)
    if not is_whole or any(ask["kind"] == "wants_person" for ask in asks):
        return own + others, plan
    doubts = [*pick.get("doubts", []), *(plan["doubts"] if plan else [])]
    doubts += ["The message names no order: this is the likeliest."] if pick.get("guessed") else []
    return own + others, {"steps": [new_step("reply")], "doubts": list(dict.fromkeys(doubts))}


def with_guess(findings: Findings, assessment: Assessment) -> Assessment:
    """Adds the passages that narrowly failed the check to a routine message's draft.

    Their questions are gaps, so the ticket waits and has no plan that would send the draft.
    """
    guess = findings["answers"].get("guess") if "answers" in findings else None
    if not guess or not is_routine(findings, assessment["plan"]):
        return assessment
    quote: Part = {"kind": "articles", "sources": guess["sources"], "worded": None}
    if answer_digest(quote) in findings["case"]["answered"]:
        return assessment
    parts = [part for part in assessment["parts"] if part["kind"] != "articles"]
    parts.insert(len(parts) - asks_customer(parts), quote)  # "which order?" stays last
    reworded = {
        about_question(NO_ARTICLE, text): about_question(NEAREST_ARTICLE, text)
        for text in guess["questions"]
    }
    reasons = [reworded.get(reason, reason) for reason in assessment["reasons"]]
    return {**assessment, "reasons": reasons, "parts": parts, "is_guess": True}


def is_routine(findings: Findings, plan: Plan | None) -> bool:
    understanding = findings["understanding"]
    asks = [ask for ask in understanding["asks"] if ask["intent"] not in ROUTINE]
    return understanding["intent"] in ROUTINE and not steps_of(plan) and not _is_sure(asks)


def _in_doubt(
    findings: Findings, answer: Answer, hints: list[Ask]
) -> tuple[list[Part], Plan | None]:
    """A routine message that the reader is not sure of: the answer, if that is all it asks."""
    parts = [part for part in answer.parts if part["kind"] != "thanks"]
    if not parts or not _is_whole(findings, answer) or any(it["intent"] in _GRAVE for it in hints):
        return parts, None
    doubt = "The message may ask for more than the draft answers."
    return parts, {"steps": [new_step("reply")], "doubts": [doubt]}


def _first_reply(findings: Findings, asks: list[Ask]) -> list[Part]:
    """What to do at once, or what we need to know. Nothing is drafted to a legal threat."""
    case, intent = findings["case"], findings["understanding"]["intent"]
    own = [ask for ask in asks if ask["intent"] == intent]
    is_underway = case["answered"] or case.get("person_replied_at") or case["handover"]
    if is_underway or not _is_sure(own) or any(ask["kind"] == "legal" for ask in asks):
        return []
    kinds = {ask["kind"] for ask in own if _is_sure([ask])}
    if "harm" in kinds:
        return [{"kind": "harm"}]
    if _is_sure([it for it in asks if it["intent"] not in (intent, *_WITH_A_FIRST_REPLY)]):
        return []
    if "break_in" in kinds:
        return [{"kind": "break_in"}]
    if intent != "billing_dispute":
        return []
    pick = pick_for(findings, intent)
    order = None if pick.get("guessed") or pick.get("doubts") else only_order(pick)
    return [{"kind": "charge", "order": order} if order else {"kind": "charge"}]


def _may_be_a_shopper(findings: Findings) -> bool:
    """One who has bought nothing, names no order and has questions is not asked for a number."""
    understanding = findings["understanding"]
    return (
        not findings["account"]["has_orders"]
        and not pick_for(findings, understanding["intent"])["missing"]
        and any(ask["intent"] == "general_question" for ask in understanding["asks"])
    )


def _is_sure(asks: list[Ask]) -> bool:
    return any(ask["confidence"] >= _SURE for ask in asks)


def _is_whole(findings: Findings, answer: Answer) -> bool:
    """Whether all of the message was read, and none of its routine asks is left open."""
    case, understanding = findings["case"], findings["understanding"]
    is_repeat = any(answer_digest(part) in case["answered"] for part in answer.parts)
    return not (answer.gaps or is_repeat or case["handover"] or understanding.get("unread"))


def _about_the_order(findings: Findings, asks: list[Ask]) -> list[Part]:
    """What is true and promises nothing, if it meets every one of these asks."""
    order = only_order(pick_for(findings, findings["understanding"]["intent"]))
    if order is None or not _is_sure(asks):
        return []
    name, reached, status = order["id"], progress(order), status_part(findings, order)
    intents, kinds = {ask["intent"] for ask in asks}, {ask["kind"] for ask in asks}
    if intents - {"complaint"} == {"damaged_or_missing"} and "replace" not in kinds:
        if reached not in HAS_LEFT or not order["left"] or order.get("resent_here"):
            return []
        if "not_received" in kinds:
            return [status | {"is_missing": True}, {"kind": "not_received", "order_id": name}]
        return (
            [{"kind": "damaged", "order_id": name}]
            if "faulty" in kinds and reached != "partly shipped"
            else []
        )
    if intents <= {"cancel_order", "change_order"} and reached in ("shipped", "delivered"):
        return [{"kind": "too_late", "order_id": name}, status]
    is_chasing = customer_says("not_here", findings) or any(
        ask["intent"] == "order_status" for ask in findings["understanding"]["asks"]
    )
    is_open = reached in (*NOT_SHIPPED, "partly shipped", "shipped") and not order.get(
        "resent_here"
    )
    return (
        [{"kind": "delay"}, status] if intents == {"complaint"} and is_chasing and is_open else []
    )
