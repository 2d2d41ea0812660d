"""Makes a waiting ticket's plan anew, after a follow-up, a withdrawal or a corrected intent.

The paused thread is left as it is: a decision carries out the ticket's plan, not the thread's.
"""

from dataclasses import replace
from typing import Any

from triage.catalog.actions import describe_all
from triage.domain import transitions
from triage.domain.plans import actions_of
from triage.domain.questions import NEAREST_ARTICLE
from triage.domain.tickets import Ticket
from triage.domain.transitions import OUTDATED
from triage.graph.build import replanning_graph
from triage.graph.cases import case_for
from triage.graph.proposals import check_proposal
from triage.graph.state import Tools
from triage.policy.case import Findings, orders_in
from triage.policy.drafts import is_routine
from triage.policy.planning import withdrawal_in
from triage.store.store import Store


class Replanner:
    def __init__(self, store: Store, tools: Tools) -> None:
        self._store, self._tools = store, tools
        self._graph = replanning_graph(tools)

    def after_follow_up(self, ticket: Ticket) -> None:
        if ticket.came_back:
            # A return's refund, say, must not be lost to a new request.
            state = self._read(replace(ticket, first=ticket.ranked, corrected_intent=None))
            if steps := actions_of(state["plan"]):
                ticket.reasons.insert(0, f"Their new message asks to {describe_all(steps)}.")
                transitions.doubt_plan(ticket, ticket.reasons[0])
            return
        before = actions_of(ticket.plan)
        if self.anew(ticket) and before:
            said = f"The customer wrote again, so the plan is new. It was: {describe_all(before)}."
            ticket.reasons = [said, *(one for one in ticket.reasons if one != OUTDATED)]
            if ticket.plan:
                ticket.plan["doubts"].insert(0, said)

    def anew(self, ticket: Ticket) -> bool:
        """Whether the steps have changed."""
        if ticket.came_back or not self._store.same_shop(ticket):
            return False
        state = self._read(ticket)
        is_guess = any(reason.startswith(NEAREST_ARTICLE) for reason in ticket.reasons)
        if is_guess and not is_routine(state, state["plan"]):
            transitions.drop_draft(ticket)
        if state.get("fetch_error") or actions_of(state["plan"]) == actions_of(ticket.plan):
            return False
        # The draft that goes with steps only answers questions, so it outlasts them.
        if ticket.draft_by or not (actions_of(ticket.plan) and state["plan"]):
            transitions.drop_draft(ticket)
            ticket.beside = []
        ticket.plan = state["plan"]
        if ticket.plan:
            ticket.order = None  # `check_proposal` takes the plan's
        ticket.reasons = list(dict.fromkeys(ticket.reasons + state["notes"]))
        check_proposal(self._store, self._tools, ticket, orders_in(state))
        return True

    def _read(self, ticket: Ticket) -> Any:
        whole = replace(ticket, last=max(ticket.last, ticket.ranked), handover=False)
        case, _ = case_for(self._store, whole)
        case["language"] = ticket.language or "en"
        if ticket.corrected_intent:
            case["corrected"] = [ticket.intent or "unknown", ticket.corrected_intent]
        return self._graph.invoke({"case": case})


def pass_on_withdrawal(store: Store, ticket: Ticket, findings: Findings) -> list[Ticket]:
    """Within a write: takes the plan off the earlier ticket that a fresh mail takes back.

    Where it is not clear which that is, or who wrote, each keeps its plan, with a doubt.
    """
    words, orders = withdrawal_in(findings)
    if not words or ticket.sender is None:
        return []
    waiting = store.tickets.each(store.tickets.all_waiting_before(ticket.sender, ticket.seq))
    planned = [one for one in waiting if actions_of(one.plan)]
    meant = [
        one
        for one in planned
        if not orders or any(step["order"] in (None, *orders) for step in actions_of(one.plan))
    ]
    said = f"The sender takes back a request in {ticket.id}: {words}"
    may_be_forged = store.messages.latest(ticket).verified is False
    for one in meant:
        if len(meant) == len(actions_of(one.plan)) == 1 and not one.came_back and not may_be_forged:
            one.reasons[:0] = [said, f"The plan was: {describe_all(actions_of(one.plan))}."]
            one.plan = None
        elif one.plan:
            one.plan["doubts"].insert(0, said)
        store.history.add(one, "follow-up", said)
    return [one for one in meant if store.tickets.save(one)]
