"""The queue as an MCP server. A tool's docstring is what the assistant reads."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from inspect import getdoc
from typing import Annotated, Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from triage import __version__
from triage.domain.questions import Question
from triage.errors import BadInput, TriageError
from triage.languages import ENGLISH
from triage.languages.guess import likeliest
from triage.mcp.results import NOTICE, Article, Done, Found, Page, Submitted, Whole, row, whole
from triage.service import assistant
from triage.service.api import Service
from triage.store.tickets import Selection
from triage.text import storable

_INSTRUCTIONS = (
    "A shop's support queue. You can read it, add notes and leave drafts. Only a person can "
    f"approve, send or close anything, with `triage review`. {NOTICE}"
)
_ENTRIES = 10  # of a conversation, on one page
_SURE = 0.9  # of a query's language

Id = Annotated[str, Field(description="The ticket's id.")]
Offset = Annotated[int, Field(ge=0, le=10**9, description="next_offset of the page before.")]
Limit = Annotated[int, Field(ge=1, le=100)]


class Tools:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._lock = threading.Lock()

    @contextmanager
    def _turn(self) -> Iterator[Service]:
        """Calls come on several threads. A shop's own connector may print."""
        with self._lock, redirect_stdout(sys.stderr):
            try:
                self._service.app.follow_shared_data()
                yield self._service
            except (TriageError, OSError) as error:
                raise ToolError(str(error)) from None

    def pending(self, offset: Offset = 0, limit: Limit = 20) -> Page:
        """List the tickets that wait for a person: most urgent first, then oldest."""
        with self._turn() as service:
            return _page(service, Selection(queue=True), offset, limit)

    def show(self, id: Id, offset: Offset = 0) -> Whole:
        """Read a ticket: its messages, replies and notes, its order, its plan and its draft."""
        with self._turn() as service:
            return whole(service, service.ticket(id), offset, _ENTRIES)

    def search(
        self,
        query: Annotated[str, Field(max_length=1000)],
        within: Literal["all", "tickets", "articles"] = "all",
        offset: Offset = 0,
        limit: Limit = 20,
    ) -> Found:
        """Find tickets that have all these words, this address or this id, newest first, and the
        passages of the shop's help articles that are nearest in meaning."""
        with self._turn() as service:
            if not (query := storable(query).strip()):
                raise BadInput("The query is empty.")
            page = Page(tickets=[], total=0, next_offset=None)
            if within != "articles":
                page = _page(service, Selection(search=query), offset, limit)
            articles = [] if within == "tickets" or offset else _articles(service, query)
            return Found(**dict(page), articles=articles)

    def submit(
        self,
        text: Annotated[str, Field(description="The customer's own words.")],
        sender: Annotated[str | None, Field(description="Their e-mail address.")] = None,
        id: Annotated[str | None, Field(description="A new id, which makes a repeat safe.")] = None,
    ) -> Submitted:
        """Open a ticket for a customer's message. Its sender counts as unverified, so it waits for
        a person, and nothing is sent."""
        with self._turn() as service:
            return Submitted(**dict(row(service, assistant.submit(service.app, text, sender, id))))

    def note(self, id: Id, text: str) -> Done:
        """Add an internal note to a ticket. The customer never sees it."""
        with self._turn() as service:
            return Done(id=service.note(id, text, assistant.NAME).id, outcome="The note is added.")

    def draft(
        self, id: Id, text: Annotated[str, Field(max_length=assistant.LONGEST_DRAFT)]
    ) -> Done:
        """Leave a reply on a waiting ticket for a person to send, in place of any earlier draft.
        Write the whole mail as plain text, with greeting and signature, in the customer's language.
        Use only this customer's data, and don't say that anything is refunded or changed."""
        with self._turn() as service:
            ticket = assistant.leave_draft(service.app.store, id, text)
            then = (
                "A person can send it by approving."
                if service.as_json(ticket)["draft_complete"]
                else "The plan stays, and approving that sends the plan's own wording instead."
            )
            return Done(id=ticket.id, outcome=f"The draft is kept, and nothing was sent. {then}")


def _page(service: Service, selection: Selection, offset: int, limit: int) -> Page:
    tickets, total = service.app.store.tickets, service.count(selection)
    seqs = tickets.select(selection, offset + limit)[offset:]
    return Page(
        tickets=[row(service, ticket) for ticket in tickets.each(seqs)],
        total=total,
        next_offset=offset + limit if offset + limit < total else None,
    )


def _articles(service: Service, query: str) -> list[Article]:
    if (library := service.app.library) is None:
        return []
    language, probability = likeliest(query)
    passages = library.search(
        Question(query, language=language if probability > _SURE else ENGLISH)
    )
    return [Article(name=p.article, heading=p.heading or p.title, text=p.text) for p in passages]


def build(service: Service) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer(
        "triage", instructions=_INSTRUCTIONS, version=__version__, log_level=None
    )
    tools = Tools(service)
    reads = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    adds = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
    replaces = adds.model_copy(update={"destructive_hint": True, "idempotent_hint": True})
    hints = {"submit": adds, "note": adds, "draft": replaces}
    for name in ("pending", "show", "search", "submit", "note", "draft"):
        tool = getattr(tools, name)
        described = " ".join(str(getdoc(tool)).split())
        server.add_tool(tool, description=described, annotations=hints.get(name, reads))
    return server
