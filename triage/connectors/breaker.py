"""Stops calling what keeps failing, so that not every ticket waits for a timeout."""

import threading
from time import monotonic

from triage.errors import ServiceDown, ServiceError

_FAILURES = 3
_PAUSE = 30  # seconds


class Breaker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failures: set[object] = set()
        self._open_until = 0.0
        self._cause = ""

    def admit(self) -> None:
        with self._lock:
            if len(self._failures) >= _FAILURES and monotonic() < self._open_until:
                raise ServiceDown(self._cause)

    def worked(self) -> None:
        with self._lock:
            self._failures.clear()

    def failed(self, item: str, error: ServiceError) -> None:
        with self._lock:
            # What may be one item's fault counts once, however often that item is tried.
            if len(self._failures) < _FAILURES:
                self._failures.add(object() if isinstance(error, ServiceDown) else item)
            self._open_until = monotonic() + _PAUSE
            self._cause = str(error)
