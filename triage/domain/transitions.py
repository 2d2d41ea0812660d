"""Every change of a ticket's status. `tickets.Status` says what each one means.

    queued ──→ waiting ──→ approved ──→ resolved
      │          ↑ │           │
      │          │ └→ queued   │  (decided with no action; only its reply is left to write)
      │          └─────────────┘  (the provider refused)
      └──→ resolved, needs_info, ignored

A new message, a bounce, a late refusal or a return opens another turn, which starts at `queued`.
These functions change the ticket in memory. The caller saves it.
"""

from collections.abc import Sequence

from triage import clock
from triage.domain.orders import without
from triage.domain.plans import Plan, Step, actions_of, anonymous, new_step
from triage.domain.questions import NEAREST_ARTICLE, NO_ARTICLE
from triage.domain.tickets import PRIORITIES, Decision, Later, Ticket

SENDS_AGAIN = "Approving sends the same reply again, and does nothing else."
OUTDATED = "The customer wrote again after this was proposed: check that it still holds."


def ignore(ticket: Ticket, reason: str) -> None:
    ticket.status, ticket.reasons = "ignored", [reason]


def ignore_as_spam(ticket: Ticket) -> None:
    ticket.intent, ticket.risk = "spam", "low"
    ignore(ticket, "It reads as spam, a pitch or a notice, from a sender with no order or ticket.")


def resolve_elsewhere(ticket: Ticket) -> None:
    """Every message so far was answered outside, so none is left to work."""
    ticket.status, ticket.last = "resolved", ticket.messages


def wait_for_review(ticket: Ticket, reasons: list[str], plan: Plan | None, interrupt: str) -> None:
    ticket.status, ticket.waiting_since, ticket.automated = "waiting", clock.now(), False
    ticket.reasons, ticket.plan, ticket.interrupt = reasons, plan, interrupt
    # Once a person has had the ticket, a decision must say that it has seen what is new.
    ticket.seen = ticket.seen or ticket.last


def doubt_plan(ticket: Ticket, doubt: str = OUTDATED) -> None:
    """For a plan that waits, and was made before the latest message."""
    if ticket.status == "waiting" and ticket.plan and doubt not in ticket.plan["doubts"]:
        ticket.plan["doubts"].insert(0, doubt)


def drop_draft(ticket: Ticket) -> None:
    ticket.draft, ticket.draft_by, ticket.sources = None, None, []
    ticket.reasons = [reason.replace(NEAREST_ARTICLE, NO_ARTICLE) for reason in ticket.reasons]


def offer_draft(ticket: Ticket, text: str, by: str) -> None:
    """A plan with steps stays as it is, and approving that never sends the draft."""
    drop_draft(ticket)
    ticket.draft, ticket.draft_by = text, by
    if not actions_of(ticket.plan):
        doubts = [f"The {by} wrote this reply, and nothing in it was checked."]
        doubts += ticket.plan["doubts"] if ticket.plan else []
        ticket.plan = {"steps": [new_step("reply")], "doubts": list(dict.fromkeys(doubts))}


def accept_decision(ticket: Ticket, decision: Decision, *, awaits_provider: bool) -> None:
    ticket.status = "approved" if decision.steps else "queued"
    ticket.decision, ticket.decided_by = decision.kind, decision.by
    ticket.seen = ticket.last = ticket.messages
    ticket.snoozed_until = None
    if not awaits_provider:
        ticket.to_finish.append(ticket.turn)


def wait_again(ticket: Ticket, undone: Sequence[Step]) -> None:
    """After a provider's refusal. The turn's thread is still paused, so it is decided anew."""
    ticket.status, ticket.decision, ticket.decided_by = "waiting", None, None
    ticket.refusals += 1
    # The reviewer may have changed the steps, and approving again means theirs.
    ticket.plan = {"steps": list(undone), "doubts": []}
    for step in undone:
        _release(ticket, step, was_pending=True)


def _release(ticket: Ticket, step: Step, *, was_pending: bool) -> None:
    ticket.order = ticket.order and without(ticket.order, step, was_pending=was_pending)
    ticket.other_orders = [without(o, step, was_pending=was_pending) for o in ticket.other_orders]


def take_back(ticket: Ticket, step: Step, reason: str) -> None:
    """After a recorded step was voided. A return that is off takes its refund with it."""
    if step["action"] == "return":
        refund = ("refund", step["order"], step["lines"])
        plans: list[Plan | Later] = [*ticket.later]
        plans += [ticket.plan] if ticket.plan and ticket.reopened else []
        for plan in plans:
            plan["steps"] = [
                one
                for one in plan["steps"]
                if (one["action"], one["order"], one["lines"]) != refund
            ]
        ticket.later = [later for later in ticket.later if later["steps"]]
    _release(ticket, step, was_pending=False)
    propose_again(ticket, reason, [step])


def propose_again(ticket: Ticket, reason: str, steps: Sequence[Step]) -> None:
    """Puts a ticket before a person, whatever its status, with these steps in its plan."""
    if ticket.status == "waiting":
        escalate(ticket, reason)
        asked = actions_of(ticket.plan)
        doubts = ticket.plan["doubts"] if ticket.plan else []
        ticket.plan = {"steps": [*steps, *asked], "doubts": doubts} if steps else ticket.plan
    elif ticket.status == "queued" and ticket.decision is None:
        escalate(ticket, reason)
        ticket.later += [Later(reason=reason, steps=list(steps), until=None)] if steps else []
    else:
        escalate(ticket, reason)
        ticket.reopened = True
        ticket.plan = {"steps": list(steps), "doubts": []} if steps else None


def reopen(ticket: Ticket, reason: str) -> None:
    if ticket.status != "waiting":
        ticket.seen = ticket.last = ticket.messages
    propose_again(ticket, reason, [])


def merge(ticket: Ticket, into: Ticket, reason: str) -> None:
    """`into` already has the messages of `ticket`, as its latest."""
    if into.status == "waiting":
        escalate(into, reason)
    else:
        first = into.first if into.status == "needs_info" else into.last + 1
        _open_turn(into, first, into.messages)
        into.holds, into.seen = [reason], 0
    into.priority = max(into.priority, ticket.priority, key=PRIORITIES.index)
    into.assignee = into.assignee or ticket.assignee
    into.unanswered += [{**one, "turn": into.turn} for one in ticket.unanswered]
    ticket.status, ticket.merged_into, ticket.automated = "resolved", into.id, False
    ticket.last, ticket.reasons, ticket.unanswered, ticket.beside = ticket.messages, [], [], []
    ticket.plan = ticket.draft = ticket.interrupt = ticket.snoozed_until = None


def take_up_later(ticket: Ticket) -> None:
    if ticket.later and ticket.status in ("resolved", "needs_info"):
        later = ticket.later.pop(0)
        propose_again(ticket, later["reason"], later["steps"])
        ticket.snoozed_until = later["until"]


def end_turn(ticket: Ticket, answers: Sequence[str], *, asked_customer: bool) -> None:
    """`answers` are the digests of what the reply said."""
    ticket.status = "needs_info" if asked_customer else "resolved"
    ticket.questions += asked_customer
    ticket.answered = list(dict.fromkeys([*ticket.answered, *answers]))
    ticket.interrupt = ticket.draft = ticket.draft_by = None
    ticket.beside = []
    take_next_message(ticket)
    take_up_later(ticket)


def take_next_message(ticket: Ticket) -> None:
    """Opens a turn for the next unworked message, unless a turn is under way."""
    if ticket.last == ticket.messages or ticket.status in ("queued", "waiting"):
        return
    status = ticket.status
    if status != "needs_info":
        ticket.questions = 0
    _open_turn(ticket, ticket.first if status == "needs_info" else ticket.last + 1, ticket.last + 1)
    if status == "approved":
        ticket.holds = ["The customer wrote again while an approved action was under way."]


def start_afresh(ticket: Ticket) -> None:
    """Forgets what was concluded from the demo shop's data."""
    _open_turn(ticket, 1, 1)
    ticket.demo = ticket.automated = False
    ticket.order = ticket.name = ticket.reply = None
    ticket.answered = []
    ticket.questions = ticket.ranked = ticket.seen = 0


def escalate(ticket: Ticket, reason: str) -> None:
    """Puts a ticket before a person, whatever its status."""
    if ticket.status == "waiting":
        ticket.reasons.insert(0, reason)
        ticket.snoozed_until = None
    elif ticket.status == "queued" and ticket.decision is None:
        ticket.holds.append(reason)
    else:
        _open_turn(ticket, ticket.first, ticket.last)
        ticket.holds, ticket.handover = [reason], True


def hand_over_unread(ticket: Ticket, reason: str) -> None:
    """For a ticket that crashes whatever reads it."""
    if ticket.status == "waiting":
        ticket.ranked = ticket.messages
        doubt_plan(ticket)
    else:
        ticket.holds.append(reason)
        ticket.handover = ticket.unread = True


def erase(ticket: Ticket) -> None:
    """Ends the ticket, and drops all that it holds about the customer."""
    if ticket.status != "ignored":
        ticket.status = "resolved"
    ticket.last, ticket.demo = ticket.messages, False
    ticket.to_finish, ticket.holds, ticket.reasons = [], [], []
    ticket.candidates, ticket.answered, ticket.unanswered = [], [], []
    ticket.other_orders, ticket.later, ticket.beside, ticket.merged_into = [], [], [], None
    if ticket.plan:
        ticket.plan = {"steps": list(map(anonymous, ticket.plan["steps"])), "doubts": []}
    ticket.name = ticket.order = ticket.draft = ticket.reply = ticket.interrupt = None


def _open_turn(ticket: Ticket, first: int, last: int) -> None:
    """Nothing that was judged or decided is carried over. The order stays, as a hint."""
    ticket.turn += 1
    ticket.first, ticket.last = first, last
    ticket.status = "queued"
    ticket.refusals = 0
    ticket.handover = ticket.reopened = False
    ticket.other_orders, ticket.beside, ticket.known_actions = [], [], None
    ticket.holds, ticket.reasons, ticket.candidates, ticket.sources = [], [], [], []
    ticket.plan = ticket.draft = ticket.decision = ticket.decided_by = None
    ticket.interrupt = ticket.waiting_since = ticket.corrected_intent = None
    ticket.snoozed_until = ticket.merged_into = ticket.draft_by = None
