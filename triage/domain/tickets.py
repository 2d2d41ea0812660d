"""A ticket and what is stored with it. Field names and defaults are part of the stored format."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal, TypedDict

from triage.domain.orders import OrderFacts
from triage.domain.plans import Plan, Step, steps_of
from triage.domain.questions import Unanswered
from triage.text import digest

Status = Literal[
    "queued",  # stored, and the runner has work to do on it
    "waiting",  # paused in human_review until a person decides
    "needs_info",  # the customer was asked something, such as which order
    "approved",  # decided, and its action is not yet confirmed or its reply not yet written
    "resolved",  # answered, declined or closed
    "ignored",  # automatic mail or spam: kept, and never answered
]
Priority = Literal["low", "normal", "high", "urgent"]
PRIORITIES: tuple[Priority, ...] = ("low", "normal", "high", "urgent")
DecisionKind = Literal["approve", "reject", "reply", "close"]
PAST_TENSE = {"approve": "approved", "reject": "declined", "reply": "answered", "close": "closed"}
AGENT = "agent"
LEFT_OUT = "Not judged, as a signature or notice"  # starts one of a message's warnings


class Later(TypedDict):
    """Steps to be proposed once the ticket has nothing else under way."""

    reason: str
    steps: list[Step]
    until: str | None  # the ticket is snoozed so long


@dataclass
class Ticket:
    """A conversation. Each turn of it is one run of the graph, on a thread of its own.

    Only `transitions` changes its status.
    """

    id: str
    sender: str | None
    created_at: str
    seq: int = 0  # its row's number, by which other tables and the queue name it
    version: int = 0  # a save takes effect only if the stored one is still this
    status: Status = "queued"
    intent: str | None = None
    priority: Priority = "normal"
    waiting_since: str | None = None
    snoozed_until: str | None = None  # a waiting ticket stays out of the queue until then
    assignee: str | None = None
    merged_into: str | None = None  # the id of the ticket that takes its further messages
    thread_of: int | None = None  # the ticket, from another address, whose mail thread it is in
    automated: bool = False  # answered, and never needed a person
    corrected_intent: str | None = None
    tokens: int = 0
    channel: str | None = None  # the connector that takes its replies; None: mail
    conversation: str | None = None  # that connector's own id for it
    known_reply: str | None = None  # the latest by an agent there that reviewers were shown

    turn: int = 1
    messages: int = 1
    first: int = 1  # this turn is about the messages from `first` to `last`
    last: int = 1
    seen: int = 0  # messages that a reviewer has read; a decision needs all of them
    ranked: int = 0  # how many messages `priority` has taken into account
    refusals: int = 0  # by providers, in this turn
    questions: int = 0  # put to the customer in a row
    to_finish: list[int] = field(default_factory=list)  # turns decided, their outcome known
    holds: list[str] = field(default_factory=list)  # why this turn must wait
    handover: bool = False  # this turn goes straight to a person
    unread: bool = False  # and without even a look at its text or its orders
    crashes: int = 0  # of workers that had this turn in hand
    demo: bool = False  # worked on the demo shop's data, so no provider ever acts on it
    interrupt: str | None = None  # LangGraph's id of the pause, by which it is resumed
    answered: list[str] = field(default_factory=list)  # digests, so as to give no answer twice

    language: str | None = None  # the customer's, by ISO 639-1; None until a message is read
    model: str | None = None
    confidence: float | None = None
    risk: Literal["low", "high"] | None = None
    reasons: list[str] = field(default_factory=list)
    name: str | None = None
    order: OrderFacts | None = None
    candidates: list[OrderFacts] = field(default_factory=list)
    plan: Plan | None = None
    # With `order`, what was known when the plan was proposed. Format 1 kept no keys.
    other_orders: list[OrderFacts] = field(default_factory=list)
    known_actions: list[str] | None = None
    reopened: bool = False  # this turn is for a further decision, and no message led to it
    later: list[Later] = field(default_factory=list)
    draft: str | None = None
    draft_by: str | None = None  # "assistant", over MCP; None: the agent
    beside: list[dict[str, Any]] = field(default_factory=list)  # answers to tell with the steps
    sources: list[str] = field(default_factory=list)
    unanswered: list[Unanswered] = field(default_factory=list)  # of every turn
    decision: DecisionKind | None = None
    decided_by: str | None = None
    reply: str | None = None

    @property
    def due(self) -> bool:
        """Whether the runner has something to do."""
        unranked = self.status == "waiting" and self.ranked < self.messages
        return self.status == "queued" or bool(self.to_finish) or unranked

    @property
    def came_back(self) -> bool:
        """Whether it waits because of an earlier decision or reply, and not a new message."""
        return bool(self.reopened or self.refusals or self.handover)

    @property
    def proposal(self) -> Step | None:
        return next(iter(steps_of(self.plan)), None)

    def thread(self, turn: int) -> str:
        return f"{self.id}#{turn}"


@dataclass
class Message:
    number: int
    text: str
    received_at: str
    subject: str = ""
    sent_at: str | None = None
    message_id: str | None = None
    is_mail: bool = False
    references: list[str] = field(default_factory=list)
    verified: bool | None = None
    attachments: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    holds: list[str] = field(default_factory=list)
    quoted: str = ""  # the start of the mail that it quotes


@dataclass(frozen=True)
class Event:
    at: str
    by: str
    event: str
    detail: str


@dataclass(frozen=True)
class Request:
    """What a reviewer asks for. It is not stored."""

    kind: DecisionKind
    by: str
    amount: Decimal | None = None
    order: str | None = None
    reply: str | None = None
    note: str | None = None
    intent: str | None = None
    seen: int | None = None
    version: int | None = None  # of the ticket on the reviewer's screen
    skip: tuple[int, ...] = ()  # steps of the plan to leave out, counted from 1
    args: tuple[tuple[str, str], ...] = ()  # name and value, as typed
    lines: tuple[str, ...] = ()  # each SKU[:QTY], as typed; an item's name will do for its SKU
    do: str | None = None  # an action in place of the plan
    add: str | None = None  # an action after the plan
    step: int | None = None  # the one that amount, order, args and lines are for, if several fit
    anyway: bool = False  # approves despite what has changed since the proposal
    plan: tuple[Step, ...] | None = None  # as edited so far on the screen, in place of the proposal
    shown: tuple[Step, ...] | None = None  # on the reviewer's screen: no others are carried out
    currencies: tuple[str, ...] = ()  # that a sign typed with `amount` may mean

    def may_be_in(self, currency: str) -> bool:
        return not self.currencies or currency in self.currencies

    @property
    def edits(self) -> str | None:
        """A digest of the changes to the plan, apart from its amount and order."""
        edits = [sorted(set(self.skip)), sorted(self.args), sorted(self.lines), self.do, self.add]
        edits += [] if self.plan is None else [digest(self.plan)]
        return digest(*edits, self.step) if any(edits) else None

    @property
    def is_plain(self) -> bool:
        """Whether it takes the proposal as it is."""
        return not (self.amount or self.order or self.reply or self.edits)


@dataclass
class Decision:
    """A request that was accepted. Each turn has one, and another after each refusal."""

    turn: int
    refusals: int
    kind: DecisionKind
    by: str
    at: str
    waited: int  # seconds
    interrupt: str
    answers: int  # the number of the customer's message that the reply goes to
    steps: list[Step] = field(default_factory=list)  # as approved
    keys: list[str] = field(default_factory=list)  # of those in the ledger
    edits: str | None = None  # as in `Request`
    order: str | None = None  # as the reviewer settled it
    amount_typed: bool = False
    reply: str | None = None  # the reviewer's own words
    draft: str | None = None  # the agent's words, as the reviewer approved them
    beside: list[dict[str, Any]] = field(default_factory=list)  # as on the ticket, made current
    proposed_for: str | None = None  # the agent's intent, if it had a plan or a draft to approve
    unchanged: bool = False  # that was approved just as it stood


@dataclass
class Outgoing:
    """An item of the outbox. All that goes into it is fixed before the first attempt."""

    message_id: str
    ticket: int | None
    channel: str  # "file", or the connector that sends it
    recipient: str | None
    automatic: bool
    created_at: str
    sender: str
    sender_name: str
    subject: str
    body: str
    file_name: str
    references: list[str] = field(default_factory=list)
    conversation: str | None = None  # as on the ticket
    known_reply: str | None = None  # likewise
    ticket_status: Status | None = None  # once the turn that wrote it has ended
    answers: int | None = None  # the number of the message that it replies to; not in format 1
    is_note: bool = False  # for a helpdesk's agents, and never shown to the customer
    status: Literal["pending", "sent", "failed"] = "pending"
    attempts: int = 0
