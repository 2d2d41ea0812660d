"""Which way a ticket's replies leave."""

from triage.connectors.demo import CUSTOMER
from triage.domain.tickets import Ticket
from triage.settings import Settings


def usual_channel(settings: Settings, ticket: Ticket, *, demo: bool) -> str:
    if demo:
        return "file"
    return ticket.channel or ("smtp" if "smtp" in settings.connectors else "file")


def channel_for(settings: Settings, ticket: Ticket, *, demo: bool) -> str:
    has_address = ticket.sender is not None and not (ticket.demo and ticket.sender == CUSTOMER)
    return usual_channel(settings, ticket, demo=demo) if has_address or ticket.channel else "file"
