"""Zendesk as a channel, and as a source of articles."""

import re
from collections.abc import Iterator
from urllib.parse import quote, unquote, urlsplit

from triage.connectors.base import (
    Article,
    Articles,
    Context,
    Inbox,
    Polled,
    Sender,
    Superseded,
)
from triage.connectors.zendesk import Zendesk
from triage.connectors.zendesk.api import SERVICE, Api, Record, Rejected, understood
from triage.connectors.zendesk.reading import EXPORT, Reading, start_time
from triage.connectors.zendesk.thread import Thread
from triage.domain.tickets import Outgoing
from triage.errors import PermanentFailure, ServiceDown, ServiceError
from triage.text import printable

_TRIES = 3
_STATUSES = {"resolved": "solved", "needs_info": "pending"}


class ZendeskChannel(Inbox, Sender, Articles):
    def __init__(self, settings: Zendesk, context: Context) -> None:
        self._settings = settings
        self._api = Api(settings, context.home)

    @property
    def cursor_key(self) -> str:
        return f"zendesk {self._api.host}"

    def poll(self, cursor: str | None) -> Iterator[Polled]:
        return Reading(self._api, cursor, self._settings.since).poll()

    def send(self, reply: Outgoing, key: str) -> None:
        sets_status = self._settings.solve and reply.ticket_status in _STATUSES
        for _ in range(_TRIES):
            try:
                with understood():
                    return self._post(reply, sets_status)
            except Rejected as error:
                if error.status == 422 and sets_status:  # solving may need fields that are empty
                    sets_status = False
                elif error.status in (400, 404, 413, 422):
                    raise PermanentFailure(str(error)) from None
                elif error.status != 409:
                    raise
        raise ServiceError(f"{SERVICE}: ticket {reply.conversation} keeps changing.")

    def _post(self, reply: Outgoing, sets_status: bool) -> None:
        # The stamp is read before the comments, so whatever lands after them makes Zendesk refuse.
        path = f"tickets/{reply.conversation}"
        found = self._api.get(path, {"include": "users"})
        ticket = found["ticket"]
        thread = Thread(self._api, ticket, found.get("users", []))
        if thread.has(reply) or (reply.is_note and ticket["status"] in ("solved", "closed")):
            return
        if not reply.is_note:
            handled = thread.handled()
            if handled and (reply.automatic or handled.reply != reply.known_reply):
                raise Superseded(handled)
            if ticket["status"] == "closed":
                raise PermanentFailure(f"{SERVICE}: the ticket is closed, and takes no comment.")
            if thread.requester != reply.recipient:
                raise PermanentFailure(f"{SERVICE}: the ticket has another requester.")
        change = {
            "comment": {"body": _as_text(reply.body), "public": not reply.is_note},
            "safe_update": True,
            "updated_stamp": ticket["updated_at"],
        }
        tag, tags = self._settings.tag, ticket["tags"]
        waits = reply.is_note or (tag in tags and reply.ticket_status is None)
        if waits != (tag in tags):
            change["tags"] = [*tags, tag] if waits else [one for one in tags if one != tag]
        if sets_status and not thread.has_news_for(reply):
            change["status"] = _STATUSES[str(reply.ticket_status)]
        self._api.put(path, {"ticket": change})

    def articles(self) -> list[Article]:
        locales = [f"{quote(locale.lower(), safe='')}/" for locale in self._settings.locales]
        with understood():
            return [
                _article(one, prefix=locale.replace("/", "-") if len(locales) > 1 else "")
                for locale in locales or [""]
                for page in self._api.pages(f"help_center/{locale}articles")
                for one in page["articles"]
                if not (one["draft"] or one.get("user_segment_id") or one.get("user_segment_ids"))
            ]

    def check(self) -> str:
        with understood():
            me = self._api.me
            if not self._settings.tickets:
                self._api.get("help_center/articles", {"page[size]": 1})
            elif me["role"] != "admin":
                raise ServiceDown(
                    f"{SERVICE}: only an admin may export tickets, and the OAuth client acts as "
                    "a user who is none. Have an admin make the client."
                )
            else:
                self._api.get(EXPORT, {"start_time": start_time(None), "per_page": 1})
            return f"Signed in as {printable(me.get('name') or str(me['id']))}."

    def close(self) -> None:
        self._api.close()


def _as_text(body: str) -> str:
    """Zendesk fills in {{placeholders}}, by which a customer's words could quote private notes."""
    return re.sub(r"\{(?=[{%])", "{ ", printable(body))


def _article(found: Record, prefix: str) -> Article:
    name = unquote(urlsplit(found["html_url"]).path.rpartition("/")[2])
    return Article(prefix + name, found["title"], found["body"] or "", found["html_url"])
