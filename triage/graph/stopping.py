"""Ctrl-C and SIGTERM as a flag, since LangGraph can swallow a KeyboardInterrupt."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_asked = threading.Event()


def asked() -> bool:
    return _asked.is_set()


@contextmanager
def deferred() -> Iterator[None]:
    """Lets the work in hand finish, and raises KeyboardInterrupt after it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    signals = (signal.SIGINT, signal.SIGTERM)
    earlier = {number: signal.signal(number, lambda *_: _asked.set()) for number in signals}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        was_asked = asked()
        _asked.clear()
    if was_asked:
        raise KeyboardInterrupt
