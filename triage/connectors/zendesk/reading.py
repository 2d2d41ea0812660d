"""Follows the export of changed tickets."""

import json
import time
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Any

from triage.connectors.base import Handled, Polled
from triage.connectors.zendesk.api import Api, Record, Rejected, understood
from triage.connectors.zendesk.thread import Thread, ticket_id
from triage.errors import ServiceDown, ServiceError

EXPORT = "incremental/tickets/cursor"
_EXPORTS_A_MINUTE = 10  # Zendesk's limit, so one run asks for no more
_PAGE = 300
_WEEK = 7 * 86400


def start_time(since: date | None) -> int:
    now = time.time()
    start = datetime(*since.timetuple()[:3], tzinfo=UTC).timestamp() if since else now - _WEEK
    return int(max(0, min(start, now - 120)))  # Zendesk refuses a start in the last minute


class Reading:
    """The cursor is the export's, with the tickets that it listed and that are still unread.

    So a run that is cut short goes on where it was, and a failing ticket holds up no other.
    """

    def __init__(self, api: Api, cursor: str | None, since: date | None) -> None:
        self._api = api
        kept: Any = json.loads(cursor) if cursor else [{"start_time": start_time(since)}, []]
        self._place: Record = kept[0]
        self._unread: list[int] = kept[1]
        self._failures: dict[int, ServiceError] = {}

    def poll(self) -> Iterator[Polled]:
        for _ in range(_EXPORTS_A_MINUTE):
            with understood():
                query = {"include": "users", "per_page": _PAGE, **self._place}
                page = self._api.get(EXPORT, query)
                listed = {ticket["id"]: ticket for ticket in page["tickets"]}
                users, is_end = page.get("users", []), page["end_of_stream"]
            if page.get("after_cursor"):
                self._place = {"cursor": page["after_cursor"]}
            self._unread = list(dict.fromkeys([*listed, *self._unread]))
            yield Polled(self._cursor)
            for number in [one for one in self._unread if one not in self._failures]:
                yield from self._read(number, listed.get(number), users)
            if is_end:
                break
        if self._failures:
            first = next(iter(self._failures.values()))
            names = ", ".join(map(ticket_id, list(self._failures)[:5]))
            raise ServiceError(f"{first} The next sync tries again to read {names}.")

    @property
    def _cursor(self) -> str:
        return json.dumps([self._place, self._unread])

    def _read(self, number: int, ticket: Record | None, users: list[Record]) -> Iterator[Polled]:
        try:
            with understood():
                news = self._news(ticket or self._api.get(f"tickets/{number}")["ticket"], users)
        except ServiceDown:
            self._unread.remove(number)
            self._unread.append(number)  # in case it is this ticket that times out
            yield Polled(self._cursor)
            raise
        except ServiceError as error:
            if not (isinstance(error, Rejected) and error.status == 404):
                self._failures[number] = error
                return
            news = []  # deleted meanwhile
        yield from news
        self._unread.remove(number)
        yield Polled(self._cursor)

    def _news(self, ticket: Record, users: list[Record]) -> list[Polled]:
        cursor, name, status = self._cursor, ticket_id(ticket["id"]), ticket["status"]
        if status in ("solved", "closed", "deleted"):
            return [Polled(cursor, handled=Handled(name, f"It was {status} in Zendesk.", True))]
        thread = Thread(self._api, ticket, users)
        messages = [Polled(cursor, message, name) for message in thread.messages()]
        return [*messages, Polled(cursor, handled=thread.handled())]
