"""Judges stored tickets again, as they stood. It only reads, and asks no language model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from triage.app import App
from triage.domain.orders import OrderFacts
from triage.domain.plans import Step, line_key
from triage.domain.tickets import Ticket
from triage.graph.build import build_graph
from triage.policy.answers import answer_digest
from triage.policy.case import Case, Part
from triage.service.past import Course, Past, Turn, course_of
from triage.store.erasing import ERASED


@dataclass(frozen=True)
class Difference:
    ticket: Ticket
    turn: Turn
    now: Course
    reply: str | None  # the body of what would be sent with no person

    @property
    def is_unsafe(self) -> bool:
        """A person carried out a step, and now nobody would see the message."""
        was_acted_on = any(decision.steps for decision in self.turn.decisions)
        return was_acted_on and self.turn.course.route == "waiting" and self.now.route != "waiting"


class Replay:
    def __init__(self, app: App) -> None:
        self._app, self._past = app, Past(app.store)
        self.judged = self.demo = self.pruned = 0  # tickets
        self.problems: list[str] = []
        self._current: tuple[Ticket, Turn]
        tools = app.tools
        if tools.writer:  # which would have translated such an answer
            tools = replace(tools, articles=replace(tools.articles, other_language="quote"))
        tools = replace(tools, writer=None, orders=self._orders, blind_spot=self._blind_spot)
        self._graph = build_graph(tools, None)

    def _orders(self, sender: str) -> Sequence[OrderFacts]:
        ticket, turn = self._current
        if turn.orders is not None:
            return turn.orders
        return self._past.orders(ticket, turn, self._app.accounts.orders(sender))

    def _blind_spot(self) -> str | None:
        turn = self._current[1]
        if turn.orders is not None:
            return turn.account.get("blind_spot")
        return self._app.connectors.blind_spot()

    def of(self, ticket: Ticket) -> Iterator[Difference]:
        if not self._app.store.same_shop(ticket):
            self.demo += ticket.demo
            return
        if self._app.store.messages.numbered(ticket, 1).text == ERASED:
            return
        turns = self._past.turns(ticket)
        self.judged += bool(turns)
        self.pruned += any(turn.is_pruned for turn in turns)
        said: list[str] = []
        for turn in turns:
            self._current = ticket, turn
            # An answer's digest changes with the format, so earlier ones are made anew.
            case = turn.case | {"answered": [*turn.case["answered"], *said]}
            state = self._judge(case)
            if error := state.get("fetch_error"):
                self.problems.append(f"{ticket.id} could not be judged: {error}")
                continue
            now = course_of(state)
            if turn.course.route == now.route == "answered":
                said += map(answer_digest, now.parts or ())
            if _differs(turn.course, now) and not self._still_reaches_a_person(ticket, turn, now):
                body = self._app.replies.body(ticket, now.parts) if now.parts else None
                yield Difference(ticket, turn, now, body)

    def _judge(self, case: Case) -> dict[str, Any]:
        case.setdefault("language", self._app.settings.shop.language)
        state: dict[str, Any] = {}
        for step in self._graph.stream({"case": case}, stream_mode="updates"):
            for update in step.values():
                state |= update if isinstance(update, dict) else {}
        return state

    def _still_reaches_a_person(self, ticket: Ticket, turn: Turn, now: Course) -> bool:
        """The step may have been for a message that came while the ticket waited."""
        if turn.course.route != "waiting" or now.route == "waiting":
            return False
        last = max((one.answers for one in turn.decisions if one.steps), default=0)
        later = self._app.store.messages.of(ticket, turn.message.number + 1, last) if last else []
        return any(
            "parts" not in self._judge(turn.case | {"texts": [one.text], "holds": one.holds})
            for one in later
        )


def _differs(then: Course, now: Course) -> bool:
    if then.route != now.route:
        return True
    if then.steps is not None and now.steps is not None:
        return list(map(_step_gist, then.steps)) != list(map(_step_gist, now.steps))
    if then.parts is not None and now.parts is not None:
        return set(map(_part_gist, then.parts)) != set(map(_part_gist, now.parts))
    return False


def _step_gist(step: Step) -> object:
    """A refund is told by its sum, since format 1 named no items."""
    lines = [(line_key(line), line["quantity"]) for line in step["lines"]]
    return step["action"], step["order"], step["amount"] or lines, step["args"]


def _part_gist(part: Part) -> object:
    """What is told, however it is worded."""
    articles = frozenset(source["article"] for source in part.get("sources", []))
    return part["kind"], part["order"]["id"] if "order" in part else part.get("lookup"), articles
