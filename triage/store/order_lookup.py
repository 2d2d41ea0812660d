"""The shop's data and the ledger, read together."""

from collections.abc import Sequence
from dataclasses import dataclass

from triage.domain import orders
from triage.domain.orders import OrderFacts
from triage.domain.ports import Accounts
from triage.domain.tickets import Ticket
from triage.errors import TriageError
from triage.models import Order
from triage.store.store import Store


@dataclass(frozen=True)
class OrderLookup:
    accounts: Accounts
    store: Store

    def facts(self, found: Sequence[Order]) -> list[OrderFacts]:
        entries = self.store.ledger.entries([order.id for order in found], demo=self.store.demo)
        return [orders.facts(order, entries.get(orders.order_key(order.id), [])) for order in found]

    def orders_of(self, sender: str) -> list[OrderFacts]:
        return self.facts(self.accounts.orders(sender))

    def current_order(self, ticket: Ticket) -> OrderFacts | None:
        """A waiting ticket's order as it stands now; failing that, as it was fetched."""
        known = ticket.order
        if (
            known is None
            or ticket.sender is None
            or ticket.status != "waiting"
            or not self.store.same_shop(ticket)
        ):
            return known
        try:
            return next((o for o in self.orders_of(ticket.sender) if o["id"] == known["id"]), known)
        except TriageError:
            return known
