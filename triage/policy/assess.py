"""Does this need a person, what can be said, and what is proposed?"""

from datetime import datetime

from triage.money import Money
from triage.orders import overlap_note
from triage.policy.amounts import asked_for
from triage.policy.case import Assessment, Findings, Judged, Part, Pick
from triage.policy.mentions import CANCELLED, DELIVERED, SHIPPED, UNPAID
from triage.records import PRIORITIES, OrderFacts, Priority, Proposal
from triage.settings import Policy
from triage.text import digest, one_line

MOST_QUESTIONS = 2
REPEAT_CONTACTS = 2  # earlier ones, within REPEAT_DAYS
REPEAT_DAYS = 7
NEEDS_NO_ACCOUNT = ("general_question", "thanks")
_NEEDS_ORDER = ("refund_request", "cancel_order")
_CANCELLATIONS = {"cancel_order": "the order", "cancel_subscription": "their subscription"}
_NO_PICK: Pick = {"orders": [], "missing": [], "candidates": []}


def assess(findings: Findings, policy: Policy) -> Assessment:
    case, judged = findings["case"], findings["judged"]
    parts, gaps = _reply(findings)
    if judged["reasons"] or case["handover"]:
        proposal, notes = _propose(findings, policy)
        reasons = judged["reasons"] + case["holds"] + notes + gaps
        return {"reasons": list(dict.fromkeys(reasons)), "proposal": proposal, "parts": parts}

    given = [part for part in parts if answer_digest(part) in case["answered"]]
    if parts and parts == given:
        if judged["intent"] == "thanks":
            parts = []
        else:
            gaps.append("The customer wrote again, and the agent has only the same answer to give.")
    elif judged["upset"] and case["answered"]:
        gaps.append("The customer wrote again and sounds unsatisfied.")
    if case["questions"] >= MOST_QUESTIONS and asks_customer(parts):
        gaps.append("The customer has been asked twice which order is meant.")

    intents = dict.fromkeys([judged["intent"], *(intent for intent, _ in judged["asks"])])
    holds = case["holds"] + [
        f"The settings hold {intent} for review."
        for intent in intents
        if intent in policy.hold_intents
    ]
    if policy.draft_only and parts:
        holds.append("Draft-only mode is on, so every reply waits.")
    send: Proposal = {"action": "reply", "order": None, "amount": None, "currency": None}
    complete = bool(holds and parts and not gaps)
    return {"reasons": gaps + holds, "proposal": send if complete else None, "parts": parts}


def asks_customer(parts: list[Part]) -> bool:
    return any(part["kind"] == "which_order" for part in parts)


def answer_digest(part: Part) -> str:
    return digest({key: value for key, value in part.items() if key != "worded"})[:8]


def pick_for(findings: Findings, intent: str) -> Pick:
    return findings["account"]["picks"].get(intent, _NO_PICK) if "account" in findings else _NO_PICK


def _reply(findings: Findings) -> tuple[list[Part], list[str]]:
    """What can be said, and why the rest can't."""
    parts: list[Part] = []
    gaps: list[str] = []
    error = findings.get("fetch_error")
    if error:
        gaps.append(f"The account data could not be fetched: {error}")
    for intent in dict.fromkeys(intent for intent, _ in findings["judged"]["asks"]):
        if intent == "thanks":
            parts.append({"kind": "thanks"})
        elif intent == "general_question":
            _from_articles(findings, parts, gaps)
        elif findings["case"]["sender"] is None:
            gaps.append("The message has no sender, so no account can be looked up.")
        elif not error:
            _from_account(intent, findings, parts, gaps)
    # The question to the customer comes last, and once.
    questions = [part for part in parts if part["kind"] == "which_order"]
    return [part for part in parts if part not in questions] + questions[:1], gaps


def _from_articles(findings: Findings, parts: list[Part], gaps: list[str]) -> None:
    answers = findings["answers"]
    if answers["sources"]:
        parts.append(
            {"kind": "articles", "sources": answers["sources"], "worded": answers["worded"]}
        )
    gaps += [f'No help article answers: "{one_line(text, 160)}"' for text in answers["unanswered"]]


def _from_account(intent: str, findings: Findings, parts: list[Part], gaps: list[str]) -> None:
    account = findings["account"]
    if intent == "account_lookup":
        if account["balance"] is None or account["currency"] is None:
            gaps.append("No balance is on record for this sender.")
        else:
            parts.append(
                {"kind": "balance", "balance": account["balance"], "currency": account["currency"]}
            )
        return
    pick = pick_for(findings, intent)
    for order in pick["orders"]:
        if order["cancelled_here"] == "pending" or (
            intent == "refund_status" and order["pending_here"]
        ):
            gaps.append(f"The provider has not yet confirmed an action on {order['id']}.")
        elif intent == "refund_status" and not _has_refund(order):
            gaps.append(f"The customer asks after a refund, and {order['id']} has none on record.")
        elif intent == "refund_status":
            parts.append({"kind": "refund_status", "order": order})
        elif order["status"] or order["tracking"]:
            parts.append({"kind": "order_status", "order": order})
        else:
            gaps.append(f"The shop's data gives no status for {order['id']}.")
    if pick["orders"] and not pick["missing"]:
        return
    unnamed = [] if pick["missing"] else pick["candidates"]
    if intent == "refund_status" and unnamed and not any(map(_has_refund, unnamed)):
        gaps.append("The customer asks after a refund, and none of their orders has one on record.")
    else:
        parts.append({"kind": "which_order", "not_found": not unnamed, "candidates": unnamed})


def _has_refund(order: OrderFacts) -> bool:
    return bool(order["shop_refunded"] or order["approved_here"] or order["sent_here"])


def only_order(pick: Pick) -> OrderFacts | None:
    return pick["orders"][0] if len(pick["orders"]) == 1 and not pick["missing"] else None


def _propose(findings: Findings, policy: Policy) -> tuple[Proposal | None, list[str]]:
    case, intent = findings["case"], findings["judged"]["intent"]
    pick = pick_for(findings, intent)
    order = only_order(pick)
    notes = [f"The sender has no order {name}." for name in pick["missing"]]
    if order is not None:
        notes += _about(order, intent, case["at"], policy)
    elif intent in _NEEDS_ORDER and not notes and not findings.get("fetch_error"):
        several = pick["orders"] or pick["candidates"]
        notes.append(
            "It is not clear which order is meant."
            if several
            else "No order is on record for this sender."
        )
    if case["handover"]:
        return None, notes
    proposal, note = proposal_for(intent, order, "\n".join(case["texts"]))
    for other in findings["judged"]["risks"] if proposal else ():
        if other != intent and other in _CANCELLATIONS:
            notes.append(
                f"They also ask to cancel {_CANCELLATIONS[other]}: approving won't do that."
            )
    return proposal, notes + ([note] if note else [])


def proposal_for(
    intent: str | None, order: OrderFacts | None, text: str
) -> tuple[Proposal | None, str | None]:
    """What approving would carry out, and anything that the reviewer should know about it."""
    if intent == "cancel_subscription":
        return {"action": intent, "order": None, "amount": None, "currency": None}, None
    if order is None or intent not in _NEEDS_ORDER:
        return None, None
    if intent == "cancel_order":
        if order["status"] in CANCELLED:
            return None, f"{order['id']} is already {order['status']}."
        if order["cancelled_here"]:
            return None, f"The cancellation of {order['id']} was already approved."
        return {"action": intent, "order": order["id"], "amount": None, "currency": None}, None
    if not order["left"]:
        return None, f"Nothing is left to refund on {order['id']}."
    asked, note = asked_for(text, order)
    if asked and asked > order["left"]:
        note = f"The customer asks for {Money(asked, order['currency'])}, more than is left."
    amount = min(asked or order["left"], order["left"])
    return {
        "action": "refund",
        "order": order["id"],
        "amount": amount,
        "currency": order["currency"],
    }, note


def _about(order: OrderFacts, intent: str, at: str, policy: Policy) -> list[str]:
    notes = [overlap_note(order)] if order["unclear"] else []
    if intent == "cancel_order" and order["status"] in SHIPPED | DELIVERED:
        notes.append(f"{order['id']} is already {order['status']}.")
    if intent == "refund_request" and order["left"] and order["status"] in CANCELLED | UNPAID:
        notes.append(f"{order['id']} is {order['status']}: check that it was paid.")
    if (
        intent in ("refund_request", "return_or_exchange", "damaged_or_missing")
        and order["placed_at"]
    ):
        days = (datetime.fromisoformat(at) - datetime.fromisoformat(order["placed_at"])).days
        if days > policy.refund_window_days:
            notes.append(
                f"The {policy.refund_window_days}-day refund window has passed: "
                f"{order['id']} was placed {days} days before the message."
            )
    return notes


def priority(judged: Judged, amount: Money | None, contacts: int, policy: Policy) -> Priority:
    """Only safety, legal and security matters are urgent, so nothing else gets ahead of them."""
    intents = {judged["intent"], *judged["risks"]}
    if intents & {"legal_or_safety", "account_security"}:
        return "urgent"
    if intents & {"billing_dispute", "privacy_request"} or judged["upset"]:
        return "high"
    if amount is not None and amount.major >= policy.large_amount:
        return "high"
    rank = 0 if intents <= set(NEEDS_NO_ACCOUNT) else 1
    return PRIORITIES[rank + (contacts >= REPEAT_CONTACTS)]
