"""The draft of a ticket that needs a person: one that fits what was asked, or none."""

from triage.catalog.intents import ROUTINE
from triage.domain.plans import Plan, new_step, plan_of
from triage.domain.understanding import Ask
from triage.languages import supported
from triage.policy.answers import Answer, customer_says, status_part
from triage.policy.case import Findings, Part, language_of, only_order, pick_for
from triage.policy.progress import HAS_LEFT, NOT_SHIPPED, progress

_SURE = 0.5  # of an ask, for a draft to rest on it
_ABOUT_THE_ORDER = ("order_status", "not_received", "delay", "which_order", "thanks")
_NEED_AN_ORDER = (
    "refund_request",
    "return_or_exchange",
    "cancel_order",
    "change_order",
    "damaged_or_missing",
)


def draft_for(
    findings: Findings, answer: Answer, plan: Plan | None
) -> tuple[list[Part], Plan | None]:
    """The draft, and the plan: `plan` if it has steps, else to send a draft that is complete."""
    understanding = findings["understanding"]
    asks = [ask for ask in understanding["asks"] if ask["intent"] not in ROUTINE]
    if not asks:  # held for doubt: what was understood may not be all
        return [part for part in answer.parts if part["kind"] != "thanks"], plan
    others = [part for part in answer.parts if part["kind"] not in _ABOUT_THE_ORDER]
    if plan and plan["steps"]:
        return others, plan
    pick = pick_for(findings, understanding["intent"])
    if (
        all(ask["intent"] in _NEED_AN_ORDER for ask in asks)
        and pick["candidates"]
        and not pick["missing"]
    ):
        return [
            *others,
            {"kind": "which_order", "not_found": False, "candidates": pick["candidates"]},
        ], plan
    own = _about_the_order(findings, asks)
    if not own:
        return [], plan
    is_complete = (
        not (answer.gaps or pick.get("doubts") or (plan and plan["doubts"]))
        and not findings["case"]["handover"]
        and language_of(findings["case"], understanding) in supported()
    )
    return own + others, plan_of(new_step("reply")) if is_complete else plan


def _about_the_order(findings: Findings, asks: list[Ask]) -> list[Part]:
    """What is true and promises nothing, if it meets every one of these asks."""
    order = only_order(pick_for(findings, findings["understanding"]["intent"]))
    if order is None or max(ask["confidence"] for ask in asks) < _SURE:
        return []
    name, reached, status = order["id"], progress(order), status_part(findings, order)
    intents, kinds = {ask["intent"] for ask in asks}, {ask["kind"] for ask in asks}
    if intents - {"complaint"} == {"damaged_or_missing"} and "replace" not in kinds:
        if reached not in HAS_LEFT or not order["left"] or order.get("resent_here"):
            return []
        if "not_received" in kinds:
            return [status, {"kind": "not_received", "order_id": name}]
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
