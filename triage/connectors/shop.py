"""What the connectors of shop systems share."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal

from triage import clock
from triage.connectors.base import NotAttempted
from triage.domain.money import decimals
from triage.errors import BadInput, ServiceError
from triage.models import Action, Line, Order
from triage.text import storable

MOST_ORDERS = 500  # that a search for one address may bring, other people's included


def note_for(action: Action) -> str:
    """Stored with what the action makes in the shop, by which it is found again."""
    return f"Approved by support (triage {action.key})"


def key_in(note: str | None) -> str | None:
    found = re.search(r"\(triage ([^\s)]+)\)", note or "")
    return found[1] if found else None


def minor(amount: str | Decimal | int, currency: str) -> int:
    """Rounds, since shops work out an item's tax more finely than they charge it."""
    return int(Decimal(amount).scaleb(decimals(currency)).to_integral_value(ROUND_HALF_UP))


def time_of(written: str | None) -> str | None:
    if not written:
        return None
    moment = datetime.fromisoformat(written)
    return clock.stamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))


def joined(*parts: str | None, by: str = " ") -> str | None:
    return storable(by.join(filter(None, parts))).strip() or None


def units_by_line(action: Action, order: Order, free: Mapping[str, int]) -> dict[str, int] | None:
    """The step's items, by the shop's line ids. None if the `free` units are too few."""
    taken: dict[str, int] = {}
    for wanted in action.lines:
        count = wanted["quantity"]
        same = [line for line in order.lines if wanted["sku"] in (line.sku, None)]
        # Variants may share a SKU, so the name decides where it can.
        for line in _named(same, wanted["name"]) or (same if wanted["sku"] else []):
            name = line.id or ""
            if units := min(count, free.get(name, 0) - taken.get(name, 0)):
                taken[name], count = taken.get(name, 0) + units, count - units
        if count:
            return None
    return taken


def _named(lines: Sequence[Line], name: str) -> list[Line]:
    return [line for line in lines if line.name.casefold() == name.casefold()]


@contextmanager
def understood(service: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, BadInput):
        raise ServiceError(f"{service}: the reply was not understood.") from None


@contextmanager
def only_reading(service: str) -> Iterator[None]:
    """For the part of a first try that comes before any change."""
    try:
        with understood(service):
            yield
    except ServiceError as error:
        raise NotAttempted(str(error)) from None
