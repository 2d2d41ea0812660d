"""Spares every source of accounts the lookups that would be wasted."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

from triage.connectors.base import Accounts
from triage.connectors.breaker import Breaker
from triage.domain import ports
from triage.errors import ServiceError
from triage.models import Customer, Order

T = TypeVar("T")

_MOST_SENDERS = 10_000


class Guarded(Accounts):
    """Fails at once while its source keeps failing."""

    def __init__(self, source: Accounts) -> None:
        self._source = source
        # Each lookup has its own too, or one that works would hide the other's timeouts.
        whole = Breaker()
        self._of_orders, self._of_customer = (whole, Breaker()), (whole, Breaker())

    def orders(self, email: str) -> Sequence[Order]:
        return _ask(self._source.orders, email, self._of_orders)

    def customer(self, email: str) -> Customer | None:
        return _ask(self._source.customer, email, self._of_customer)

    def blind_spot(self) -> str | None:
        return self._source.blind_spot()

    def check(self) -> str | None:
        return self._source.check()

    def close(self) -> None:
        self._source.close()


def _ask(lookup: Callable[[str], T], email: str, breakers: Sequence[Breaker]) -> T:
    for breaker in breakers:
        breaker.admit()
    try:
        found = lookup(email)
    except ServiceError as error:
        for breaker in breakers:
            breaker.failed(email, error)
        raise
    for breaker in breakers:
        breaker.worked()
    return found


class Remembered:
    """Asks about each sender once. A failure is not remembered."""

    def __init__(self, source: ports.Accounts) -> None:
        self._orders = lru_cache(_MOST_SENDERS)(source.orders)
        self._customer = lru_cache(_MOST_SENDERS)(source.customer)

    def orders(self, email: str) -> Sequence[Order]:
        return self._orders(email)

    def customer(self, email: str) -> Customer | None:
        return self._customer(email)
