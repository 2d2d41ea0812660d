"""The only caller of the graph. It works with no lock held, then commits behind a version guard."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from langgraph.types import Command

from triage import clock, stopping
from triage.demo.shop import CUSTOMER
from triage.desk.turns import take_next_message
from triage.errors import TriageError
from triage.graph.build import build_graph
from triage.graph.checkpoints import PAUSE, Checkpoints, Write, thread_config
from triage.graph.nodes import judged_from
from triage.graph.state import Tools
from triage.policy import assess
from triage.policy.case import Assessment, Case, Findings, Judged, Part, Verdict
from triage.records import PRIORITIES, Letter, Message, Priority, Ticket, money_of
from triage.replies.letters import reply_letter
from triage.replies.wording import Replies
from triage.runner.cases import case_for, sending_holds
from triage.runner.steps import describe_step
from triage.settings import Settings
from triage.store.store import Store

OnStep = Callable[[str, str], None]

_OUTDATED = "The customer wrote again after this was proposed: check that it still holds."


@dataclass
class _Work:
    """One step of one ticket, not yet committed."""

    ticket: Ticket
    events: list[tuple[str, str]] = field(default_factory=list)
    checkpoints: Sequence[Write] = ()
    letter: Letter | None = None


class Runner:
    def __init__(
        self,
        store: Store,
        tools: Tools,
        replies: Replies,
        settings: Settings,
        *,
        demo: bool,
        trial: bool = False,
    ) -> None:
        """A trial judges old mail as if it had just come, one message at a time."""
        self._store, self._tools, self._replies, self._settings = store, tools, replies, settings
        self._demo, self._trial = demo, trial
        self._by_smtp = settings.smtp is not None and not demo
        self._checkpoints = Checkpoints(store.database)
        self._graph = build_graph(tools, self._checkpoints)
        self._unsaved_replies: Counter[str | None] = Counter()
        self._on_step: OnStep | None = None

    def advance(self, seqs: Sequence[int], on_step: OnStep | None = None) -> list[Ticket]:
        """Does all that is due on these tickets, and returns those that it changed.

        Safe to call again, and from several processes: the loser of a race writes nothing.
        """
        self._on_step = on_step
        changed: dict[int, Ticket] = {}
        while due := [ticket for ticket in self._store.tickets.each(sorted(seqs)) if ticket.due]:
            if any(not ticket.to_finish and not ticket.handover for ticket in due):
                self._tools.judge()  # a model that won't load is no fault of any ticket
            self._unsaved_replies.clear()
            with stopping.deferred():
                work = [self._step(ticket) for ticket in due if not stopping.asked()]
                with self._store.write(guarded=True):
                    saved = {item.ticket.seq: item.ticket for item in work if self._commit(item)}
            changed |= saved
            seqs = [t.seq for t in due if t.seq not in saved or t.due]
        return list(changed.values())

    def _commit(self, work: _Work) -> bool:
        if not self._store.tickets.save(work.ticket):
            return False
        self._checkpoints.commit(work.checkpoints)
        self._store.history.extend(work.ticket, work.events)
        if work.letter:
            self._store.letters.add(work.letter)
        return True

    def _step(self, ticket: Ticket) -> _Work:
        if ticket.to_finish:
            return self._finish(ticket, ticket.to_finish.pop(0))
        if ticket.status == "waiting":
            return self._rerank(ticket)
        case, message = case_for(self._store, ticket, demo=self._demo)
        if not self._trial:
            case["holds"] += sending_holds(
                self._store,
                self._settings,
                case,
                message,
                by_smtp=self._by_smtp,
                unsaved=self._unsaved_replies,
            )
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
        """Runs the turn's thread to its pause or its end, and returns what the nodes gave."""
        self._checkpoints.starts_afresh = not isinstance(start, Command)
        gave: dict[str, Any] = {}
        config = thread_config(work.ticket.thread(turn))
        try:
            for step in self._graph.stream(start, config, stream_mode="updates", durability="exit"):
                for node, update in step.items():
                    gave |= {PAUSE: update[0]} if node == PAUSE else update or {}
                    if event := describe_step(node, update):
                        work.events.append(event)
                        if self._on_step:
                            self._on_step(*event)
        finally:
            work.checkpoints = self._checkpoints.take()
        return gave

    def _start(self, ticket: Ticket, case: Case, message: Message) -> _Work:
        work = _Work(ticket)
        gave: Any = self._run(work, ticket.turn, {"case": case}) | {"case": case}
        self._note_findings(ticket, gave)
        if PAUSE in gave:
            self._pause(ticket, gave[PAUSE].value, case)
            ticket.interrupt = gave[PAUSE].id
        else:
            ticket.automated = ticket.seen == 0
            if gave["parts"]:
                text = self._replies.reply(ticket, gave["parts"], automatic=True)
                work.letter = self._letter(ticket, ticket.turn, message, text, automatic=True)
                self._unsaved_replies[ticket.sender] += 1
        if not case["handover"]:
            ticket.priority = self._priority(ticket, gave["judged"], ticket.last)
        if PAUSE not in gave:
            self._end_turn(ticket, gave["parts"])
        return work

    def _note_findings(self, ticket: Ticket, findings: Findings) -> None:
        judged = findings["judged"]
        if not findings["case"]["handover"] or ticket.intent is None:
            ticket.intent, ticket.confidence, ticket.model = (
                judged["intent"],
                judged["confidence"],
                judged["model"],
            )
        ticket.risk = "high" if judged["reasons"] or findings["case"]["handover"] else "low"
        ticket.demo, ticket.ranked = self._demo, ticket.last
        ticket.holds, ticket.unread, ticket.crashes = [], False, 0
        account = findings.get("account")
        picks = list(account["picks"].values()) if account else []
        pick = account["picks"].get(judged["intent"]) if account else None
        pick = pick or next(iter(picks), None)
        ticket.name = (account["name"] if account else None) or ticket.name
        ticket.order = assess.only_order(pick) if pick else None
        ticket.candidates = [] if ticket.order or not pick else pick["candidates"] or pick["orders"]
        if answers := findings.get("answers"):
            ticket.sources = list(dict.fromkeys(source["article"] for source in answers["sources"]))
            ticket.tokens += answers["tokens"]

    def _pause(self, ticket: Ticket, review: Assessment, case: Case) -> None:
        ticket.status, ticket.waiting_since, ticket.automated = "waiting", clock.now(), False
        ticket.reasons, ticket.proposal = review["reasons"], review["proposal"]
        # Once a person has had the ticket, a decision must say that it has seen what is new.
        ticket.seen = ticket.seen or ticket.last
        body = self._replies.body(ticket, review["parts"])
        if self._tools.writer and not ticket.proposal and not case["handover"]:
            body = self._suggest(ticket, case, body) or body
        ticket.draft = self._replies.framed(ticket, body, automatic=False) if body else None

    def _suggest(self, ticket: Ticket, case: Case, known: str) -> str | None:
        """A language model's draft. It is never proposed: a person has to send it."""
        text, library = case["texts"][0][:4000], self._tools.library()
        sources = [passage.text for passage in library.search(text)[:2]] if library else []
        if ticket.order:
            sources.append(
                self._replies.body(ticket, [{"kind": "order_status", "order": ticket.order}])
            )
        if not self._tools.writer or not (sources or known):
            return None
        wording = self._tools.writer.word(text, list(filter(None, [known, *sources])))
        ticket.tokens += wording.tokens
        return wording.text

    def _priority(self, ticket: Ticket, judged: Judged, messages: int) -> Priority:
        contacts = messages - 1 - ticket.questions
        if ticket.sender:
            since = clock.before(ticket.created_at, days=assess.REPEAT_DAYS)
            contacts += self._store.tickets.recent_from(
                ticket.sender, ticket.seq, since, assess.REPEAT_CONTACTS
            )
        return assess.priority(judged, money_of(ticket.proposal), contacts, self._tools.policy)

    def _rerank(self, ticket: Ticket) -> _Work:
        """A follow-up leaves the review as it is, but can make it more pressing."""
        ticket.ranked += 1
        message = self._store.messages.numbered(ticket, ticket.ranked)
        outdated = [_OUTDATED] if ticket.proposal else []
        ticket.reasons = list(dict.fromkeys(outdated + ticket.reasons + message.holds))
        try:
            judged = judged_from(self._tools.judge().judge(message.text))
        except Exception as error:
            return _Work(ticket, [("follow-up", _failure(error))])
        priority = self._priority(ticket, judged, ticket.ranked)
        ticket.priority = max(ticket.priority, priority, key=PRIORITIES.index)
        detail = f"Message {message.number} reads as {judged['intent']}. The review stays open."
        return _Work(ticket, [("follow-up", detail)])

    def _finish(self, ticket: Ticket, turn: int) -> _Work:
        work = _Work(ticket)
        decision = self._store.decisions.latest(ticket, turn)
        verdict: Verdict = {
            "decision": decision.kind,
            "action": decision.carried_out,
            "confirmed": False,
            "order": decision.order,
        }
        if decision.key and decision.carried_out:
            booked = self._store.ledger.get(decision.key).action
            verdict["confirmed"] = booked.status == "done"
            if booked.amount != decision.carried_out["amount"]:  # the reply tells what was paid
                verdict["action"] = {**decision.carried_out, "amount": booked.amount}
                decision.reply = None
        parts: list[Part] = self._run(work, turn, Command(resume={decision.interrupt: verdict}))[
            "parts"
        ]
        text = decision.reply or decision.draft
        if text is None and parts:
            text = self._replies.reply(ticket, parts, automatic=False)
        if text is not None:
            message = self._store.messages.numbered(ticket, decision.answers)
            work.letter = self._letter(ticket, turn, message, text, automatic=False)
        if turn == ticket.turn:
            if decision.draft is None or decision.reply:
                ticket.sources, parts = [], []
            self._end_turn(ticket, parts)
        return work

    def _letter(
        self, ticket: Ticket, turn: int, to: Message, text: str, *, automatic: bool
    ) -> Letter:
        letter = reply_letter(self._settings.shop, self._store.home_id, ticket, turn, to, text)
        is_real = ticket.sender is not None and not (ticket.demo and ticket.sender == CUSTOMER)
        letter.channel = "smtp" if self._by_smtp and is_real else "file"
        letter.automatic = automatic
        ticket.reply = text
        return letter

    def _end_turn(self, ticket: Ticket, parts: list[Part]) -> None:
        ticket.status = "needs_info" if assess.asks_customer(parts) else "resolved"
        ticket.questions += ticket.status == "needs_info"
        given = (assess.answer_digest(part) for part in parts if part["kind"] != "which_order")
        ticket.answered = list(dict.fromkeys([*ticket.answered, *given]))
        ticket.interrupt = ticket.draft = None
        take_next_message(ticket)


def _failure(error: Exception) -> str:
    return f"The agent failed on this message ({type(error).__name__})."


def _bare(case: Case) -> Case:
    """A case that reaches a person without touching the model or the shop's data."""
    return {**case, "texts": [""], "subject": "", "sender": None, "handover": "unknown"}
