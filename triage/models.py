"""The values that pass between the parts. Times are text, as `clock` writes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from triage.domain.money import Money
from triage.domain.plans import Step, StepLine, new_step


@dataclass(frozen=True)
class Bounce:
    """A report that mail was not delivered."""

    message_id: str | None  # of the mail that bounced, with its angle brackets
    recipient: str | None
    reason: str


@dataclass(frozen=True)
class Incoming:
    """One message as it arrived. Its strings hold no NUL and no lone surrogate."""

    text: str  # the customer's own words without quoted history; the subject if there are none
    sender: str | None = None  # a bare lower-case address, and the only one that is answered
    ticket_id: str | None = None
    subject: str = ""
    sent_at: str | None = None
    is_mail: bool = False
    message_id: str | None = None  # with its angle brackets
    references: tuple[str, ...] = ()  # oldest first, the direct parent last
    verified: bool | None = None  # None: nobody trusted has said either way
    attachments: tuple[str, ...] = ()  # file names
    warnings: tuple[str, ...] = ()  # for the reviewer's eyes
    holds: tuple[str, ...] = ()  # reasons why a person must look, whatever the text says
    automatic: str | None = None  # why this is a machine's mail, to keep and never answer
    bounce: Bounce | None = None
    answered: bool = False  # already answered or closed in the helpdesk that exported it
    raw: bytes | None = None  # the whole mail
    channel: str | None = None  # the connector that takes replies to it; None: mail
    conversation: str | None = None  # that connector's own id for the ticket
    untrimmed: str | None = None  # `text` before a signature, footer or banner was left out
    quoted: str = ""  # the mail that it quotes, to compare with what was sent
    is_reaction: bool = False  # a "like" in place of words
    name: str | None = None  # that the sender goes by in their mail's From


@dataclass(frozen=True)
class Unreadable:
    """A record, or a whole file, that could not be read."""

    file: str
    line: int | None
    cause: str
    raw: bytes = b""  # the record itself; empty where only the file holds it
    form: Literal["mail", "row", "file"] = "file"  # a row's raw is a JSON object by column name


@dataclass(frozen=True)
class Line:
    """One item of an order. None means that the source does not say."""

    name: str
    quantity: int = 1
    sku: str | None = None
    paid: int | None = None  # minor units for the whole quantity, after discounts and with tax
    shipped: int | None = None  # units
    refunded: int | None = None  # units that the shop has refunded
    id: str | None = None  # the source's own


@dataclass(frozen=True)
class Shipment:
    tracking: str | None = None
    carrier: str | None = None
    url: str | None = None
    shipped_at: str | None = None
    expected_at: str | None = None
    delivered_at: str | None = None


@dataclass(frozen=True)
class Order:
    """Amounts are minor units of `currency`. None means that the source does not say."""

    id: str
    email: str
    total: int
    currency: str
    status: str | None = None  # lower case
    refunded: int | None = None
    name: str | None = None
    placed_at: str | None = None
    tracking: str | None = None
    items: str | None = None  # names joined with "; "
    payment_id: str | None = None
    lines: tuple[Line, ...] = ()
    shipping: int | None = None  # what was paid for it
    address: str | None = None  # where it goes, on one line
    shipments: tuple[Shipment, ...] = ()
    source_id: str | None = None  # the source's internal id, where that is not the customer's
    refunded_at: str | None = None  # of the latest refund
    # Only a live shop gives these.
    confirmation: str | None = None  # a second number that the customer knows it by
    is_unpaid: bool = False  # no money has been taken, whatever its status


@dataclass(frozen=True)
class Customer:
    email: str
    name: str | None = None
    balance: int | None = None  # minor units of `currency`
    currency: str = "USD"
    extra: Mapping[str, str] = field(default_factory=dict, hash=False)  # by snake_case column


@dataclass(frozen=True)
class Example:
    text: str
    label: str


@dataclass(frozen=True)
class Passage:
    """A piece of a help article, short enough to quote in a reply."""

    article: str  # the file name without its ending
    title: str
    heading: str
    text: str
    language: str = ""  # ISO 639-1, once it is indexed
    url: str | None = None

    @property
    def is_remembered(self) -> bool:
        """A reviewer's answer. It has no title, and its heading is the question."""
        return not self.title


@dataclass(frozen=True)
class Wording:
    text: str | None  # None: no try passed the check, so the plain answer stands
    tokens: int
    problem: str | None = None


@dataclass(frozen=True)
class Action:
    """A row of the ledger: a step that a person approved."""

    key: str
    ticket: str
    action: str  # a name in `catalog.actions`
    order: str | None
    amount: int | None
    currency: str | None
    status: str  # recorded, pending, done or failed
    by: str
    customer: str | None = None
    payment_id: str | None = None
    reference: str | None = None  # the provider's own id for it, once known
    lines: list[StepLine] = field(default_factory=list)
    args: dict[str, Any] = field(default_factory=dict)
    step: int = 1  # its place in the plan that was approved
    # The order as its source gave it at approval, so the same on every try. Only a pending
    # action has it, and not one that was approved in format 1.
    order_details: Order | None = None

    @property
    def money(self) -> Money | None:
        if self.amount is None or self.currency is None:
            return None
        return Money(self.amount, self.currency)

    def as_step(self) -> Step:
        return new_step(self.action, self.order, self.money, self.lines, self.args)

    def as_json(self) -> dict[str, Any]:
        return {
            "key": self.key,
            "ticket": self.ticket,
            "action": self.action,
            "order": self.order,
            "amount": self.money.amount if self.money else None,
            "currency": self.currency,
            "status": self.status,
            "by": self.by,
            "customer": self.customer,
            "step": self.step,
            "lines": self.lines,
            "args": self.args,
        }


@dataclass(frozen=True)
class Outcome:
    """What a provider said of an action."""

    status: Literal[
        "done",
        "pending",  # accepted, and not yet at its end: the provider is asked again later
        "failed",  # refused, and nothing happened: the plan stops, and the ticket waits again
        "not_mine",  # nothing happened: it goes to the next provider that can, else is recorded
        "unknown",  # it may have happened: a person checks, and it is never tried again
    ]
    detail: str = ""
    reference: str | None = None
    paid: int | None = None  # if not the action's own amount, as after a restored backup
    args: Mapping[str, Any] = field(default_factory=dict, hash=False)  # added, for the reply
