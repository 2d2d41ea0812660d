"""One kind of change to a Shopify order."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from triage.connectors.shopify.client import Client, Json
from triage.models import Action, Order, Outcome


@dataclass(frozen=True)
class Change(ABC):
    """Every try reads the order, looks for the change in it, and only then asks for it."""

    client: Client
    action: Action
    approved: Order  # as it was at approval

    @property
    def id(self) -> str | None:
        return self.approved.source_id

    @abstractmethod
    def read(self) -> Json | None:
        """The order, with the fields that the other methods need."""

    @abstractmethod
    def made(self, order: Json) -> Outcome | None:
        """How the change stands, if Shopify has taken it already."""

    @abstractmethod
    def prepare(self, order: Json) -> Json | Outcome:
        """The variables for `send`, or why the change can't be made. Changes nothing."""

    @abstractmethod
    def send(self, variables: Json) -> Outcome | list[Json]:
        """What came of it, or Shopify's user errors."""

    def order(self, fields: str) -> Json | None:
        query = f"query Order($id: ID!) {{ order(id: $id) {{ {fields} }} }}"
        found: Json | None = self.client.ask(query, id=self.id)["order"]
        return found
