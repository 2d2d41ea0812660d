"""Records as JSON. Scripts rely on these keys: add to them, and never rename one."""

from typing import Any

from triage import clock
from triage.domain.money import Money
from triage.domain.orders import OrderFacts
from triage.domain.plans import Step, money_of, only_sends_draft, paid_by, steps_of
from triage.domain.tickets import Message, Outgoing, Ticket
from triage.settings import Policy
from triage.store.ledger import Booking


def overdue_before(policy: Policy) -> str:
    return clock.from_now(hours=-policy.review_due_hours)


def is_overdue(ticket: Ticket, policy: Policy) -> bool:
    since = max(ticket.waiting_since or "", ticket.snoozed_until or "")
    return ticket.status == "waiting" and since < overdue_before(policy)


def order_json(order: OrderFacts) -> dict[str, Any]:
    def amount(minor: int) -> str:
        return Money(minor, order["currency"]).amount

    return {
        "id": order["id"],
        "total": amount(order["total"]),
        "currency": order["currency"],
        "status": order["status"],
        "left": amount(order["left"]),
        "refunded_by_shop": amount(order["shop_refunded"]),
        "refunded_here": amount(order["approved_here"] + order["sent_here"]),
        "tracking": order["tracking"],
        "items": order["items"],
        "placed_at": order["placed_at"],
        "lines": [
            {
                **{key: value for key, value in line.items() if key != "id"},
                "paid": None if line["paid"] is None else amount(line["paid"]),
            }
            for line in order.get("lines", [])
        ],
        "shipping": None if (shipping := order.get("shipping")) is None else amount(shipping),
        "address": order.get("address"),
        "shipments": order.get("shipments", []),
    }


def step_json(step: Step) -> dict[str, Any]:
    money = money_of(step)
    return {**step, "amount": money and money.amount}


def _proposal_json(steps: list[Step]) -> dict[str, Any]:
    """The first step, with what the whole plan pays. Sums in two currencies have no total."""
    sums = paid_by(steps)
    money = sums[0] if len(sums) == 1 else None
    return {
        "action": steps[0]["action"],
        "order": steps[0]["order"],
        "amount": money and money.amount,
        "currency": money and money.currency,
    }


def snoozed_until(ticket: Ticket) -> str | None:
    return ticket.snoozed_until if (ticket.snoozed_until or "") > clock.now() else None


def reply_json(reply: Outgoing) -> dict[str, Any]:
    return {
        "text": reply.body,
        "at": reply.created_at,
        "answers": reply.answers,
        "automatic": reply.automatic,
        "status": reply.status,
    }


def ticket_json(
    ticket: Ticket, latest: Message, policy: Policy, related: list[str]
) -> dict[str, Any]:
    return {
        "id": ticket.id,
        "status": ticket.status,
        "from": ticket.sender,
        "subject": latest.subject or None,
        "text": latest.text,
        "messages": ticket.messages,
        "intent": ticket.corrected_intent or ticket.intent,
        "confidence": ticket.confidence,
        "language": ticket.language or ("en" if ticket.model else None),  # format 1 had only that
        "risk": ticket.risk,
        "priority": ticket.priority,
        "reasons": ticket.reasons,
        "order": ticket.order and order_json(ticket.order),
        "candidates": [order_json(order) for order in ticket.candidates],
        "proposal": ticket.proposal and _proposal_json(steps_of(ticket.plan)),
        "plan": [step_json(step) for step in steps_of(ticket.plan)],
        "doubts": ticket.plan["doubts"] if ticket.plan else [],
        "related": related,
        "assignee": ticket.assignee,
        "snoozed_until": snoozed_until(ticket),
        "merged_into": ticket.merged_into,
        "draft": ticket.draft,
        "draft_by": ticket.draft_by,
        "draft_complete": only_sends_draft(ticket.plan),
        "decision": ticket.decision,
        "by": ticket.decided_by,
        "reply": ticket.reply,
        "sources": ticket.sources,
        "verified": latest.verified,
        "attachments": latest.attachments,
        "warnings": latest.warnings,
        "created_at": ticket.created_at,
        "waiting_since": ticket.waiting_since if ticket.status == "waiting" else None,
        "overdue": is_overdue(ticket, policy),
        "model": ticket.model,
        "tokens": ticket.tokens,
        "demo": ticket.demo,
    }


def action_json(booking: Booking) -> dict[str, Any]:
    return booking.action.as_json() | {
        "at": booking.created_at,
        "provider": booking.provider,
        "reference": booking.action.reference,
        "detail": booking.detail or None,
        "by_hand": booking.by_hand,
        "demo": booking.demo,
    }
