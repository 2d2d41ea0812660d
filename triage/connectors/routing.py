"""Which way a ticket's replies leave."""

from triage.connectors.demo import CUSTOMER
from triage.domain.tickets import Ticket
from triage.settings import Settings
from triage.store.store import Store


def usual_channel(settings: Settings, store: Store, ticket: Ticket) -> str:
    if store.demo:
        return "file"
    return ticket.channel or ("smtp" if "smtp" in settings.connectors else "file")


def channel_for(settings: Settings, store: Store, ticket: Ticket) -> str:
    has_address = ticket.sender is not None and not (ticket.demo and ticket.sender == CUSTOMER)
    return usual_channel(settings, store, ticket) if has_address or ticket.channel else "file"
