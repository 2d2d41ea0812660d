"""The only caller of the graph. It works with no lock held, then commits behind a version guard."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

from langgraph.types import Command

from triage.catalog.actions import describe
from triage.connectors.routing import channel_for, usual_channel
from triage.domain import transitions
from triage.domain.plans import new_step, plan_of
from triage.domain.ports import OnStep
from triage.domain.tickets import PRIORITIES, Message, Outgoing, Ticket
from triage.errors import TriageError
from triage.graph import endings, stopping
from triage.graph.build import build_graph, follow_up_graph
from triage.graph.cases import case_for, contacts, let_down_by, queue_holds, sending_holds
from triage.graph.checkpoints import PAUSE, Checkpoints, Write, thread_config
from triage.graph.history import describe_step
from triage.graph.proposals import check_proposal
from triage.graph.replanning import Replanner, pass_on_withdrawal
from triage.graph.state import FollowUp, State, Tools
from triage.policy.answers import answer_digest, asks_customer
from triage.policy.assess import is_unsatisfied
from triage.policy.beside import to_keep
from triage.policy.case import Case, Part, Verdict, language_of, name_in, orders_in
from triage.replies.mail import address_reply
from triage.replies.wording import Replies
from triage.settings import Settings
from triage.store.store import Store


@dataclass
class _Work:
    """One step of one ticket, not yet committed."""

    ticket: Ticket
    events: list[tuple[str, str]] = field(default_factory=list)
    checkpoints: Sequence[Write] = ()
    outgoing: Outgoing | None = None
    findings: State | None = None  # of a turn that now waits
    let_down: Ticket | None = None  # its automatic answer did not help


class Runner:
    def __init__(
        self,
        store: Store,
        tools: Tools,
        replies: Replies,
        settings: Settings,
        *,
        trial: bool = False,
    ) -> None:
        """A trial judges old mail as if it had just come, one message at a time."""
        self._store, self._tools, self._replies, self._settings = store, tools, replies, settings
        self._trial = trial
        self._checkpoints = Checkpoints(store.database)
        self._graph = build_graph(tools, self._checkpoints)
        self._unsaved_replies: Counter[str | None] = Counter()
        self._unsaved_tickets: list[Ticket] = []  # worked in this round, and not yet committed
        self._on_step: OnStep | None = None

    def advance(self, seqs: Sequence[int], on_step: OnStep | None = None) -> list[Ticket]:
        """Does all that is due on these tickets, and returns those that it changed.

        Safe to call again, and from several processes: the loser of a race writes nothing.
        """
        self._on_step = on_step
        changed: dict[int, Ticket] = {}
        while due := [ticket for ticket in self._store.tickets.each(sorted(seqs)) if ticket.due]:
            if any(not ticket.to_finish and not ticket.handover for ticket in due):
                self._tools.reader()  # a model that won't load is no fault of any ticket
            self._unsaved_replies.clear()
            self._unsaved_tickets = due
            with stopping.deferred():
                work = [self._step(ticket) for ticket in due if not stopping.asked()]
                with self._store.write(guarded=True):
                    saved = {item.ticket.seq: item.ticket for item in work if self._commit(item)}
                    for item in work:
                        if item.findings and item.ticket.seq in saved:
                            earlier = pass_on_withdrawal(self._store, item.ticket, item.findings)
                            saved |= {one.seq: one for one in earlier if one.seq in saved}
            changed |= saved
            seqs = [t.seq for t in due if t.seq not in saved or t.due]
        return list(changed.values())

    def _commit(self, work: _Work) -> bool:
        if not self._store.tickets.save(work.ticket):
            return False
        self._checkpoints.commit(work.checkpoints)
        self._store.history.extend(work.ticket, work.events)
        if work.let_down:
            detail = f"The customer wrote again unsatisfied, in {work.ticket.id}."
            self._store.history.add(work.let_down, "came back", detail)
        if work.outgoing:
            work.outgoing.ticket_status = work.ticket.status
            self._store.outbox.add(work.outgoing)
        return True

    def _step(self, ticket: Ticket) -> _Work:
        """Resumes a decided turn, or takes in a follow-up, or else starts the ticket's turn."""
        if ticket.to_finish:
            try:
                return self._resume(ticket, ticket.to_finish.pop(0))
            except (KeyError, StopIteration):  # the thread is not paused
                if self._store.tickets.at(ticket.seq).version == ticket.version:
                    raise
                return _Work(ticket)  # another process finished it, so this is never saved
        if ticket.status == "waiting":
            return self._take_follow_up(ticket)
        case, message = case_for(self._store, ticket)
        case["language"] = ticket.language or self._settings.shop.language
        if not self._trial:
            case["holds"] += sending_holds(
                self._store,
                self._settings,
                case,
                message,
                is_sent=usual_channel(self._settings, self._store, ticket) != "file",
                unsaved=self._unsaved_replies,
            )
            case["holds"] += queue_holds(self._store, ticket, message, self._unsaved_tickets)
        if ticket.unread:
            return self._start(ticket, _bare(case), message)
        try:
            return self._start(ticket, case, message)
        except TriageError:
            raise
        except Exception as error:  # one message that trips a fault must not block the rest
            case["holds"].append(_failure(error))
            return self._start(ticket, _bare(case), message)

    def _run(self, work: _Work, turn: int, start: Any) -> dict[str, Any]:
        """Runs the turn's thread to its pause or its end, and returns the nodes' updates."""
        self._checkpoints.starts_afresh = not isinstance(start, Command)
        updates: dict[str, Any] = {}
        config = thread_config(work.ticket.thread(turn))
        try:
            for step in self._graph.stream(start, config, stream_mode="updates", durability="exit"):
                for node, update in step.items():
                    updates |= {PAUSE: update[0]} if node == PAUSE else update or {}
                    if event := describe_step(node, update):
                        work.events.append(event)
                        if self._on_step:
                            self._on_step(*event)
        finally:
            work.checkpoints = self._checkpoints.take()
        return updates

    def _start(self, ticket: Ticket, case: Case, message: Message) -> _Work:
        work = _Work(ticket)
        state: Any = self._run(work, ticket.turn, {"case": case}) | {"case": case}
        if not self._store.same_shop(ticket):
            ticket.plan = None  # steps on the demo shop's orders never become real
        self._copy_findings(ticket, state)
        if is_unsatisfied(state, state["assessment"]):
            work.let_down = let_down_by(self._store, ticket, case["at"])
        if PAUSE in state:
            self._pause(work, state, state[PAUSE].id, message)
            return work
        if state["assessment"].get("is_spam"):
            transitions.ignore_as_spam(ticket)
            return work
        ticket.automated = ticket.seen == 0
        if state["parts"]:
            ticket.reply = self._replies.reply(ticket, state["parts"], automatic=True)
            work.outgoing = self._address(ticket, ticket.turn, message, ticket.reply)
            self._unsaved_replies[ticket.sender] += 1
        _end_turn(ticket, state["parts"])
        return work

    def _copy_findings(self, ticket: Ticket, state: State) -> None:
        understanding, assessment = state["understanding"], state["assessment"]
        handover = state["case"]["handover"]
        if not handover or ticket.intent is None:
            ticket.intent, ticket.model = understanding["intent"], understanding["model"]
            ticket.confidence = understanding["confidence"]
        if not handover:
            ticket.priority = assessment["priority"]
        ticket.language = language_of(state["case"], understanding)
        ticket.risk = "high" if understanding["reasons"] or handover else "low"
        ticket.demo, ticket.ranked = self._store.demo, ticket.last
        ticket.holds, ticket.unread, ticket.crashes = [], False, 0
        ticket.name = name_in(state) or self._store.shop.name_of(ticket.sender) or ticket.name
        ticket.order, ticket.candidates = assessment["order"], assessment["candidates"]
        if answers := state.get("answers"):
            quoted = (answers["guess"] if assessment.get("is_guess") else answers)["sources"]
            ticket.sources = list(dict.fromkeys(source["article"] for source in quoted))
            ticket.tokens += answers["tokens"]
            ticket.unanswered = [one for one in ticket.unanswered if one["turn"] != ticket.turn] + [
                {"text": text, "context": context, "language": ticket.language, "turn": ticket.turn}
                for text, context in answers.get("contexts", {}).items()
            ]

    def _pause(self, work: _Work, state: State, interrupt: str, message: Message) -> None:
        ticket, assessment, work.findings = work.ticket, state["assessment"], state
        undelivered = ticket.draft if ticket.handover else None
        plan = ticket.plan if ticket.reopened else assessment["plan"]
        plan = plan_of(new_step("reply")) if undelivered else plan
        transitions.wait_for_review(ticket, assessment["reasons"], plan, interrupt)
        check_proposal(self._store, self._tools, ticket, orders_in(state))
        body = "" if ticket.reopened else self._replies.body(ticket, assessment["parts"])
        if suggestion := state.get("suggestion"):
            body = suggestion["text"] or body
            ticket.tokens += suggestion["tokens"]
        ticket.draft = self._replies.framed(ticket, body, automatic=False) if body else None
        ticket.beside = to_keep(assessment, state["understanding"]["intent"])
        if undelivered:
            ticket.draft = undelivered
            ticket.reasons.append(transitions.SENDS_AGAIN)
        if ticket.channel:  # the helpdesk's agents are told why it waits
            note = self._address(ticket, ticket.turn, message, _review_note(ticket))
            note_id = note.message_id.replace("<", "<note-")
            work.outgoing = replace(note, message_id=note_id, automatic=False, is_note=True)

    def _take_follow_up(self, ticket: Ticket) -> _Work:
        """A follow-up leaves the review open, but can change its plan and its priority."""
        ticket.ranked += 1
        message = self._store.messages.numbered(ticket, ticket.ranked)
        transitions.doubt_plan(ticket)
        outdated = [transitions.OUTDATED] if ticket.plan else []
        ticket.reasons = list(dict.fromkeys(outdated + ticket.reasons + message.holds))
        earlier = contacts(self._store, ticket, ticket.ranked)
        try:
            state = self._follow_up.invoke(
                FollowUp(text=message.text, plan=ticket.plan, contacts=earlier)
            )
            self.replanner.after_follow_up(ticket)
        except Exception as error:
            return _Work(ticket, [("follow-up", _failure(error))])
        ticket.priority = max(ticket.priority, state["priority"], key=PRIORITIES.index)
        intent = state["understanding"]["intent"]
        detail = f"Message {message.number} reads as {intent}. The review stays open."
        return _Work(ticket, [("follow-up", detail)])

    @cached_property
    def replanner(self) -> Replanner:
        return Replanner(self._store, self._tools)

    @cached_property
    def _follow_up(self) -> Any:
        return follow_up_graph(self._tools)

    def _resume(self, ticket: Ticket, turn: int) -> _Work:
        """Runs a decided turn's thread to its end, and writes the reply."""
        work = _Work(ticket)
        decision = self._store.decisions.latest(ticket, turn)
        booked = [booking.action for booking in self._store.ledger.of_turn(ticket.id, turn)]
        verdict: Verdict = {
            "decision": decision.kind,
            "steps": endings.steps_to_tell(ticket, decision, booked),
            "order": decision.order,
            "draft": cast(list[Part], decision.beside),
        }
        if decision.kind == "approve" and not decision.steps:
            # Read from the interrupt, where a thread paused in format 1 has it too.
            verdict["draft"] = self._checkpoints.paused_on(ticket.thread(turn))["parts"]
        if not endings.went_as_approved(decision, booked):
            decision.reply = None
        if later := endings.refund_for_returns(booked, self._settings.policy):
            ticket.later.append(later)
        parts: list[Part] = self._run(work, turn, Command(resume={decision.interrupt: verdict}))[
            "parts"
        ]
        text = decision.reply or decision.draft
        if text is None and parts:
            text = self._replies.reply(ticket, parts, automatic=False)
        if text is not None:
            message = self._store.messages.numbered(ticket, decision.answers)
            work.outgoing = replace(self._address(ticket, turn, message, text), automatic=False)
            ticket.reply = text
        if turn == ticket.turn:
            if decision.beside and not decision.reply:
                parts = verdict["draft"]
            elif decision.draft is None or decision.reply or ticket.draft_by:
                ticket.sources, parts = [], []
            _end_turn(ticket, parts)
        transitions.take_up_later(ticket)
        return work

    def _address(self, ticket: Ticket, turn: int, to: Message, text: str) -> Outgoing:
        reply = address_reply(self._settings.shop, self._store.home_id, ticket, turn, to, text)
        reply.channel = channel_for(self._settings, self._store, ticket)
        return reply


def _end_turn(ticket: Ticket, parts: list[Part]) -> None:
    answers = [answer_digest(part) for part in parts if part["kind"] != "which_order"]
    transitions.end_turn(ticket, answers, asked_customer=asks_customer(parts))


def _review_note(ticket: Ticket) -> str:
    steps = ticket.plan["steps"] if ticket.plan else []
    lines = [f"{ticket.id} waits for a person.", *ticket.reasons]
    lines += [f"Proposed: {describe(step)}" for step in steps]
    return "\n".join([*lines, *(ticket.plan["doubts"] if ticket.plan else [])])


def _failure(error: Exception) -> str:
    return f"The agent failed on this message ({type(error).__name__})."


def _bare(case: Case) -> Case:
    """A case that reaches a person without touching the model or the shop's data."""
    return {**case, "texts": [""], "subject": "", "sender": None, "handover": "unknown"}
