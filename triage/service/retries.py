"""When to try again, and when to give up on a service for this run."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from triage import clock
from triage.errors import ServiceDown, TriageError

_AT_ONCE = 3
_DOWN_AFTER = 3

Item = TypeVar("Item")


def next_try(attempts_made: int) -> str:
    """At each of the next three runs, then after 10 seconds, doubling up to 6 hours."""
    doublings = min(attempts_made - _AT_ONCE, 20)
    wait = min(5 * 2**doublings, clock.LONGEST_WAIT)
    return clock.from_now(seconds=wait) if doublings > 0 else ""


def try_each(items: Iterable[Item], attempt: Callable[[Item], None]) -> list[str]:
    """Returns the problems. A service that keeps being down does not cost every item a timeout."""
    problems: list[str] = []
    down = 0
    for item in items:
        try:
            attempt(item)
            down = 0
        except TriageError as error:
            problems.append(str(error))
            down = down + 1 if isinstance(error, ServiceDown) else 0
            if down == _DOWN_AFTER:
                break
    return list(dict.fromkeys(problems))
