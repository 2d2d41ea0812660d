"""What a reply can say to the routine asks of a message, and why the rest is unanswered."""

from triage.domain.orders import OrderFacts
from triage.policy.case import Findings, Part, pick_for, routine_asks
from triage.text import digest, one_line


def asks_customer(parts: list[Part]) -> bool:
    return any(part["kind"] == "which_order" for part in parts)


def answer_digest(part: Part) -> str:
    return digest({key: value for key, value in part.items() if key != "worded"})[:8]


def reply_parts(findings: Findings) -> tuple[list[Part], list[str]]:
    """What can be said, and why the rest can't."""
    parts: list[Part] = []
    gaps: list[str] = []
    error = findings.get("fetch_error")
    if error:
        gaps.append(f"The account data could not be fetched: {error}")
    for intent in dict.fromkeys(ask["intent"] for ask in routine_asks(findings["understanding"])):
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
