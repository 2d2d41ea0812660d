"""A limit on a whole call. Socket timeouts miss slow look-ups, trickled replies and users' code."""

import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from triage.errors import ServiceDown

T = TypeVar("T")


class CallThread:
    """One thread that runs calls in turn. Unlike an executor's, it can't hold up the exit."""

    def __init__(self, service: str, timeout: float) -> None:
        self._service = service
        self._timeout = timeout
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        threading.Thread(target=self._work, daemon=True).start()

    def submit(self, call: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._calls.put((call, future))
        return future

    def run(self, call: Callable[[], T]) -> T:
        future = self.submit(call)
        if not wait([future], self._timeout).done:
            raise too_slow(self._service, self._timeout)
        return future.result()

    def close(self) -> None:
        self._calls.put(None)

    def _work(self) -> None:
        for call, future in iter(self._calls.get, None):
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)


def within(service: str, timeout: float, call: Callable[[], T]) -> T:
    """A call that runs late is left to end by itself."""
    thread = CallThread(service, timeout)
    try:
        return thread.run(call)
    finally:
        thread.close()


@contextmanager
def cut_off_after(seconds: float, connection: Callable[[], socket.socket | None]) -> Iterator[None]:
    """Raises TimeoutError. Unlike with `within`, a call that runs late can't go on unseen."""
    is_late = threading.Event()

    def cut_off() -> None:
        is_late.set()
        if open_socket := connection():
            with suppress(OSError):  # not a TLS socket's own method, which is not thread-safe
                socket.socket.shutdown(open_socket, socket.SHUT_RDWR)

    timer = threading.Timer(seconds, cut_off)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        if is_late.is_set():
            raise TimeoutError


def too_slow(service: str, timeout: float) -> ServiceDown:
    return ServiceDown(f"{service}: no answer in {timeout:g} s.")
