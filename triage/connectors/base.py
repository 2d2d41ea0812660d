"""What a connector is: a section of triage.toml, and an object that plays one or more roles.

Every method raises ServiceError when the service fails for this item, and ServiceDown when it
fails as a whole. No message may hold a secret.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from triage.domain.money import Money
from triage.domain.plans import Step
from triage.domain.tickets import Outgoing
from triage.errors import PermanentFailure, ServiceDown
from triage.models import Action, Customer, Incoming, Order, Outcome, Unreadable
from triage.settings import Settings

Role = Literal["accounts", "lookups", "provider", "inbox", "sender", "articles"]


@dataclass(frozen=True)
class Context:
    """What a connector is told about the home that it serves."""

    home: Path
    settings: Settings
    notify: Callable[[str], None]


class Section(ABC):
    """A connector's settings: a dataclass or a BaseModel, which Pydantic validates.

    Every command imports it, so its module must be light: import clients inside `connect`.
    """

    @abstractmethod
    def roles(self) -> Sequence[Role]:
        """Which of the classes below the connector is, as it is set up."""

    @abstractmethod
    def connect(self, context: Context) -> "Connector":
        """Called once, when a role is first needed. It makes no request yet."""

    def stored_name(self, section: str) -> str:
        """What the ledger, the outbox and tickets call the connector."""
        return section

    def check_against(self, settings: Settings) -> None:  # noqa: B027
        """Raises BadInput if the section does not fit the other settings."""


class Connector(ABC):
    """Subclass one or more of the roles below."""

    @abstractmethod
    def check(self) -> str | None:
        """For `doctor`: raises if it can't be used, and may describe itself. Changes nothing."""

    def close(self) -> None:  # noqa: B027
        """Drops its connections. It may be used again afterwards."""


class Accounts(Connector):
    """A source of the shop's data. It returns only what belongs to the lower-case address."""

    def orders(self, email: str) -> Sequence[Order]:
        return []

    def customer(self, email: str) -> Customer | None:
        return None

    def blind_spot(self) -> str | None:
        """Which orders it can't see. If any, an order that is not found goes to a person."""
        return None


class Lookups(Connector):
    """Gives some of the shop's lookups their fields, in place of the sender's own record."""

    @abstractmethod
    def answers(self, lookup: str) -> bool: ...

    @abstractmethod
    def record(self, lookup: str, email: str) -> Customer | None: ...


class NotAttempted(ServiceDown):
    """The action has surely not happened, so it may be run again."""


@dataclass(frozen=True)
class Refund:
    """A refund as a provider holds it today, whoever made it."""

    reference: str  # the provider's own id, as in an Outcome
    money: Money
    status: Literal["done", "pending", "failed"]  # failed: never paid, or a bank returned it
    at: str  # when it was made, as `clock` writes times
    key: str | None = None  # of the action that made it; None if it was made by hand
    order: str | None = None  # the order's number, or else the payment's id
    detail: str = ""  # why it failed


class Provider(Connector):
    """Carries out approved steps. A step is bound to the first provider that can do it.

    A plan's steps come one at a time, each when the one before has ended. Only `refund` moves
    money: a cancellation that pays something back is followed by a `refund` of its own.
    """

    @abstractmethod
    def can(self, step: Step) -> bool:
        """Makes no request: it is asked while the decision is being committed.

        What only the order or the service can tell, `run` answers with "not_mine".
        """

    @abstractmethod
    def run(self, action: Action) -> Outcome:
        """`action.key` is the same on every try, and each step has its own.

        To be tried later, raises NotAttempted if nothing has happened, and otherwise ServiceError.
        """

    def is_safe_to_repeat(self, action: Action) -> bool:
        """If not, `run` is called once, and again only after a NotAttempted.

        Any other error, a crash or a pending outcome then leads to `look_up`.
        """
        return False

    def look_up(self, action: Action) -> Outcome | None:
        """What became of an earlier `run`. None if it can't be told, and a person must check.

        Raises NotAttempted if it surely did not happen, or ServiceError to be asked again later.
        """
        return None

    def reread(self, order: Order) -> Order:
        """At approval: the order, with any refund that its source does not show. Never raises."""
        return order

    def refunds(self, since: str) -> Sequence[Refund] | None:
        """For `reconcile`: every refund made from that time on. None if it can't list them."""
        return None


@dataclass(frozen=True)
class Handled:
    """A helpdesk's own agent has answered a ticket there, or ended it."""

    ticket_id: str
    detail: str  # for the reviewer
    is_last_word: bool  # the customer has not written since
    reply: str | None = None  # the helpdesk's id of the agent's latest reply


class Superseded(PermanentFailure):
    """The reply was not sent, because of an agent's reply that its writer did not know of."""

    def __init__(self, handled: Handled) -> None:
        super().__init__(handled.detail)
        self.handled = handled


@dataclass(frozen=True)
class Polled:
    """One item from an inbox. Its cursor is stored in the same transaction as its message."""

    cursor: str
    message: Incoming | Unreadable | None = None  # None only moves the cursor
    origin: str = ""  # names the message if it is quarantined
    handled: Handled | None = None  # it may be given twice


class Inbox(Connector):
    """The incoming half of a channel.

    To have replies come back to the same connector, set `channel` and `conversation` on each
    message. Otherwise they go by mail.
    """

    @property
    @abstractmethod
    def cursor_key(self) -> str:
        """Names the account that is read, so that another account starts with no cursor."""

    @abstractmethod
    def poll(self, cursor: str | None) -> Iterator[Polled]:
        """What is new since the cursor, oldest first. A message given twice is stored once."""


class Sender(Connector):
    """The outgoing half of a channel."""

    @abstractmethod
    def send(self, reply: Outgoing, key: str) -> None:
        """`key` is the same on every try. PermanentFailure puts the ticket before a person."""


@dataclass(frozen=True)
class Article:
    name: str  # as a ticket's `sources` give it
    title: str
    html: str
    url: str


class Articles(Connector):
    """A help centre, for `import articles`."""

    @abstractmethod
    def articles(self) -> Sequence[Article]:
        """Only those that anyone may read, since they are quoted to customers."""
