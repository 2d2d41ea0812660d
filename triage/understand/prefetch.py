"""Reads a batch's next messages in other threads, while the main one runs the graph."""

import os
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from triage.domain.ports import Reader
from triage.domain.understanding import Understanding

_MOST_THREADS = 4
_MOST_KEPT = 200


class Prefetcher:
    """A reader that gives just what its own would. ONNX Runtime works without the GIL."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        self._reads: dict[tuple[str, str], Future[Understanding]] = {}

    def expect(self, messages: Iterable[tuple[str, str]]) -> None:
        """Each is a text and its subject."""
        for message in messages:
            if message not in self._reads:
                self._reads[message] = self._pool.submit(self._reader.read, *message)
        for message in list(self._reads)[:-_MOST_KEPT]:
            self._reads.pop(message).cancel()

    def read(self, text: str, subject: str = "") -> Understanding:
        started = self._reads.pop((text, subject), None)
        return started.result() if started else self._reader.read(text, subject)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
