"""Account data from the user's own connector, named as `module:factory`."""

import pkgutil
import re
import threading
import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from triage.connectors.accounts import AccountSource
from triage.connectors.accounts.source import MOST_ROWS, SERVICE, Lookup
from triage.connectors.credentials import Credentials
from triage.connectors.deadline import CallThread, too_slow
from triage.errors import BadInput, ServiceDown, ServiceError


class CustomSource:
    """Makes and calls the connector on one thread, so it need not be thread-safe itself."""

    def __init__(self, settings: AccountSource, credentials: Credentials) -> None:
        if not re.fullmatch(r"[\w.]+:[\w.]+", settings.factory or ""):
            raise BadInput('[accounts] factory must look like "my_module:my_function".')
        self._settings = settings
        self._service = f"{SERVICE} {settings.factory}"
        self._credentials = credentials
        self._lock = threading.Lock()
        self._thread: CallThread | None = None
        self._on_thread = threading.local()
        credentials.hide(*map(str, settings.options.values()))

    def rows(self, lookup: Lookup, email: str) -> Sequence[object]:
        if not self._lock.acquire(timeout=self._settings.timeout):
            raise too_slow(self._service, self._settings.timeout)
        try:
            self._thread = self._thread or CallThread(self._service, self._settings.timeout)
            return self._thread.run(lambda: self._call(lookup, email))
        except ServiceDown:
            self._retire(wait=False)  # it may hang for good, so the next call gets a new one
            raise
        finally:
            self._lock.release()

    def selects_by_address(self, lookup: Lookup) -> bool:
        return True  # that is what its methods promise

    def close(self) -> None:
        with self._lock:
            self._retire(wait=True)

    def _retire(self, wait: bool) -> None:
        thread, self._thread = self._thread, None
        if thread is not None:
            with suppress(ServiceDown):
                (thread.run if wait else thread.submit)(self._close_connector)
            thread.close()

    def _close_connector(self) -> None:
        with suppress(Exception, SystemExit):  # it may have no close(), or never have been made
            self._on_thread.connector.close()

    def _call(self, lookup: Lookup, email: str) -> Sequence[object]:
        connector = self._connector()
        try:
            if lookup == "customer":
                found = connector.customer(email) if hasattr(connector, "customer") else None
                return [] if found is None else [found]
            found = connector.orders(email)
            if found is None or isinstance(found, Mapping | str):
                raise ServiceError("orders() must return a list")
            return list(islice(found, MOST_ROWS + 1))
        except BaseException as error:
            failure = ServiceDown if isinstance(error, ServiceDown) else ServiceError
            raise failure(f"{self._service}: {self._describe(error)}.") from None

    def _connector(self) -> Any:
        if not hasattr(self._on_thread, "connector"):
            self._credentials.optional(self._settings.secret_env, self._settings.secret_file)
            try:
                factory = pkgutil.resolve_name(self._settings.factory or "")
                self._on_thread.connector = factory(dict(self._settings.options))
            except BaseException as error:
                why = self._describe(error)
                raise ServiceDown(f"{self._service}: it can't be loaded: {why}.") from None
        return self._on_thread.connector

    def _describe(self, error: BaseException) -> str:
        if isinstance(error, ServiceError | ImportError | AttributeError):
            return self._credentials.clean(error)
        # Any other error's words may hold a secret that only the connector knows.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} at {Path(frame.filename).name}, line {frame.lineno}"
