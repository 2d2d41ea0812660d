"""What each turn of a stored ticket was told, how it went, and what people decided."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, cast

from triage.domain.orders import OrderFacts, order_key, order_named
from triage.domain.plans import Step, steps_of
from triage.domain.rewinding import rewound
from triage.domain.tickets import Decision, Message, Ticket
from triage.graph.cases import case_for
from triage.graph.checkpoints import Checkpoints
from triage.models import Order
from triage.policy.answers import asks_customer
from triage.policy.case import Case, Part
from triage.store.store import Store

Route = Literal["answered", "asked", "waiting", "ignored"]
# Words of the holds in `graph.cases`, which came from the state of the home and not the message.
_HELD = ("is still waiting.", "no address to answer.", " days old.", "it may be a loop.")


@dataclass(frozen=True)
class Course:
    """How a turn goes. None: that was not kept."""

    route: Route
    intent: str | None
    reasons: Sequence[str] = ()
    steps: Sequence[Step] | None = None  # proposed, apart from sending a draft
    parts: Sequence[Part] | None = None  # said with no person


def course_of(state: Mapping[str, Any]) -> Course:
    intent = (state.get("understanding") or state["judged"])["intent"]
    assessment = state.get("assessment") or {}
    if assessment.get("is_spam"):
        return Course("ignored", "spam")
    if "parts" in state and "verdict" not in state:
        route: Route = "asked" if asks_customer(state["parts"]) else "answered"
        return Course(route, intent, parts=state["parts"])
    if not assessment:  # format 1
        return Course("waiting", intent, state["judged"]["reasons"])
    # A replay asks no language model, so its plans can't be compared.
    steps = None if "suggestion" in state else _acts(steps_of(assessment["plan"]))
    return Course("waiting", intent, assessment["reasons"], steps)


def _acts(steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if step["action"] != "reply"]


@dataclass
class Turn:
    number: int
    case: Case
    message: Message  # the last of the case
    course: Course
    account: Mapping[str, Any]  # as it was fetched; empty if nothing was
    is_pruned: bool = False
    decisions: list[Decision] = field(default_factory=list)  # also after a reopening

    @property
    def orders(self) -> list[OrderFacts] | None:
        """The sender's, exactly as they stood. Format 1 kept only those that were picked."""
        return self.account.get("orders") if self.account.get("picks") else None


class Past:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._checkpoints = Checkpoints(store.database)

    def turns(self, ticket: Ticket) -> list[Turn]:
        """Those that the agent judged. Of those that were pruned, only the first is known."""
        turns = list(self._kept(ticket))
        if not self._checkpoints.has(ticket.thread(1)):
            turns[:0] = self._from_history(ticket)
        # A message that was worked afresh had been judged on the demo shop's data.
        turns = list({(turn.case["at"], *turn.case["texts"]): turn for turn in turns}.values())
        for decision in self._store.decisions.of(ticket):
            earlier = [turn for turn in turns if turn.number <= decision.turn]
            turn = max(earlier, key=lambda one: one.number, default=None)
            if turn and (turn.number == decision.turn or not turn.is_pruned):
                turn.decisions.append(decision)
        for turn in turns:
            if turn.course.route == "waiting" and turn.course.steps is None:
                turn.course = replace(turn.course, steps=self._approved_as_proposed(turn))
        return turns

    def _approved_as_proposed(self, turn: Turn) -> list[Step] | None:
        last = turn.message.number
        held = (one for one in turn.decisions if one.unchanged and one.answers == last)
        return None if "orders" in turn.account else next((one.steps for one in held), None)

    def _opening(self, ticket: Ticket) -> Case:
        first = Ticket(ticket.id, ticket.sender, ticket.created_at, ticket.seq)
        return case_for(self._store, first)[0]

    def _kept(self, ticket: Ticket) -> Iterator[Turn]:
        messages = self._store.messages.of(ticket)
        for number in range(1, ticket.turn + 1):
            state = self._checkpoints.state_of(ticket.thread(number))
            if state is None or state["case"]["handover"]:
                continue
            case = state["case"]
            if "ticket" not in case:  # format 1
                case = self._opening(ticket) | case
                case["is_first_contact"] &= number == 1
            same = [one for one in messages if one.text and case["texts"][-1].endswith(one.text)]
            at = [one for one in same if case["at"] in (one.sent_at, one.received_at)]
            message = (at or same or messages)[0]
            yield Turn(
                number, cast(Case, case), message, course_of(state), state.get("account", {})
            )

    def _from_history(self, ticket: Ticket) -> Iterator[Turn]:
        events = self._store.history.of(ticket)
        read = next((one for one in events if one.event == "classify"), None)
        end = next((one for one in events if one.event in ("human_review", "respond")), None)
        if read is None or end is None or not read.detail.endswith("%)"):
            return
        intent = read.detail.rpartition(" (")[0]
        if end.event == "human_review":
            course = Course("waiting", intent, [end.detail])
        else:
            course = Course("asked" if end.detail.startswith("Asked") else "answered", intent)
        case = self._opening(ticket)
        case["holds"] = [end.detail] if any(one in end.detail for one in _HELD) else case["holds"]
        yield Turn(1, case, self._store.messages.numbered(ticket, 1), course, {}, is_pruned=True)

    def orders(self, ticket: Ticket, turn: Turn, today: Sequence[Order]) -> list[OrderFacts]:
        """For a turn that did not keep them all: today's, taken back to its time."""
        picks = turn.account.get("picks", {}).values()
        picked = [order for pick in picks for order in (*pick["orders"], *pick["candidates"])]
        noted = picked
        if turn.is_pruned and ticket.turn == 1:
            noted = [*filter(None, [ticket.order]), *ticket.other_orders, *ticket.candidates]
        at, ledger = turn.message.received_at, self._store.ledger
        own = {one.action.key for one in ledger.of(ticket.id) if one.turn >= turn.number}
        entries = ledger.entries([order.id for order in today], demo=ticket.demo)
        found = []
        for order in today:
            note = order_named(order.id, noted)
            # An order with no date may be newer, unless the ticket saw it.
            if note or (order.placed_at <= at if order.placed_at else not (picks or noted)):
                ours = entries.get(order_key(order.id), [])
                since = [one for one in ours if one.key in own or (one.at or "") >= at]
                before = [one for one in ours if one not in since]
                then = rewound(order, at, note, before, since)
                found.append(then | note if note and picked else then)
        gone = {one["id"]: one for one in noted if not order_named(one["id"], found)}
        return [*found, *gone.values()]
