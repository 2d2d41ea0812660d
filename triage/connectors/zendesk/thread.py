"""One ticket's comments: which are the customer's, which an agent's, and which our own."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from triage.connectors.base import Handled
from triage.connectors.zendesk.api import Api, Record
from triage.domain.addresses import bare_address
from triage.domain.tickets import Outgoing
from triage.errors import BadInput
from triage.intake import cues
from triage.intake.dates import parse_date
from triage.intake.quotes import own_words
from triage.intake.rows import tidy
from triage.models import Incoming
from triage.text import one_line

Writer = Literal["customer", "agent", "us", "system"]


def ticket_id(number: object) -> str:
    return f"zendesk-{number}"


class Thread:
    def __init__(self, api: Api, ticket: Record, users: list[Record]) -> None:
        self._api, self._ticket = api, ticket
        pages = list(api.pages(f"tickets/{ticket['id']}/comments", include="users"))
        self._comments = [comment for page in pages for comment in page["comments"]]
        users = users + [user for page in pages for user in page.get("users", [])]
        self._users = {user["id"]: user for user in users}

    @property
    def requester(self) -> str | None:
        with suppress(BadInput):
            return bare_address(
                self._users.get(self._ticket["requester_id"], {}).get("email") or ""
            )
        return None

    def messages(self) -> Iterator[Incoming]:
        replies = self._public("agent")
        for comment in self._public("customer"):
            is_answered = bool(replies) and self._place(comment) < self._place(replies[-1])
            yield self._incoming(comment, is_answered, bool(replies))

    def handled(self) -> Handled | None:
        """An agent's latest reply to the customer."""
        if not (replies := self._public("agent")):
            return None
        reply = replies[-1]
        name = one_line(tidy(self._users.get(reply["author_id"], {}).get("name") or "An agent"), 60)
        return Handled(
            ticket_id(self._ticket["id"]),
            f'{name} answered in Zendesk: "{one_line(tidy(reply["body"]), 300)}"',
            is_last_word=all(
                self._place(one) < self._place(reply) for one in self._public("customer")
            ),
            reply=str(reply["id"]),
        )

    def has(self, reply: Outgoing) -> bool:
        """Whether an earlier try posted it. Zendesk may format it, and add a signature."""
        return any(
            self._writer(comment) == "us"
            and comment["public"] != reply.is_note
            and _letters(comment["body"]).startswith(_letters(reply.body))
            for comment in self._after(reply)
        )

    def has_news_for(self, reply: Outgoing) -> bool:
        return any(self._writer(one) == "customer" for one in self._after(reply))

    def _after(self, reply: Outgoing) -> list[Record]:
        """The comments since the one that it answers."""
        answered = (one for one in self._comments if self._message_id(one) in reply.references)
        return self._comments[max(map(self._place, answered), default=-1) + 1 :]

    def _place(self, comment: Record) -> int:
        return self._comments.index(comment)

    def _public(self, writer: Writer) -> list[Record]:
        return [one for one in self._comments if one["public"] and self._writer(one) == writer]

    def _writer(self, comment: Record) -> Writer:
        author = comment["author_id"]
        # The token's owner may also answer by hand, and that is not ours.
        by_api = comment.get("via", {}).get("channel", "api") == "api"
        if by_api and author == self._api.me["id"]:
            return "us"
        if author == self._ticket["requester_id"]:
            return "customer"
        if author < 0:
            return "system"
        return "customer" if self._users.get(author, {}).get("role") == "end-user" else "agent"

    def _message_id(self, comment: Record) -> str:
        return f"<comment-{comment['id']}@{self._api.host}>"

    def _incoming(self, comment: Record, is_answered: bool, has_agent: bool) -> Incoming:
        subject = one_line(tidy(self._ticket.get("subject") or ""), 500)
        is_reply = comment is not self._comments[0]
        words = own_words(tidy(comment["body"]), subject, is_mail=True, is_reply=is_reply)
        files = tuple(tidy(one["file_name"]) for one in comment.get("attachments") or ())
        requester = self._ticket["requester_id"]
        holds = {
            "An agent has answered this ticket in Zendesk before.": has_agent,
            "Someone other than the requester wrote this.": comment["author_id"] != requester,
            "The requester is an agent, who may be writing for a customer.": (
                self._users.get(requester, {}).get("role") in ("agent", "admin")
            ),
            "Others are copied on the ticket, and would see a reply.": (
                self._ticket.get("email_cc_ids")
            ),
            "The request may be in an attachment, which was not read.": (
                files and (words.is_blank or cues.ATTACHED.search(words.text))
            ),
            "The comment has no words of its own.": is_reply and words.is_blank and not files,
        }
        return Incoming(
            text=words.text or "(no text)",
            sender=self.requester,
            ticket_id=ticket_id(self._ticket["id"]),
            subject=subject,
            sent_at=parse_date(comment.get("created_at")),
            is_mail=True,
            message_id=self._message_id(comment),
            attachments=files,
            holds=(*words.holds, *(reason for reason, applies in holds.items() if applies)),
            answered=is_answered,
            channel="zendesk",
            conversation=str(self._ticket["id"]),
            untrimmed=words.untrimmed,
            quoted=words.quoted,
        )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
