"""Lays one ticket out to fit the terminal."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from rich.console import Console, Group, RenderableType
from rich.rule import Rule
from rich.segment import Segment, SegmentLines
from rich.text import Text

from triage.cli import render
from triage.cli.keyboard import key_after
from triage.cli.story import entry_lines
from triage.domain.tickets import Ticket
from triage.service.story import Story
from triage.settings import Policy

Lines = list[list[Segment]]

KEYS = (
    {
        "a": "approve",
        "m": "amount",
        "o": "order",
        "e": "edit reply",
        "w": "write answer",
        "v": "view all",
    },
    {"r": "reject", "c": "close", "i": "intent", "s": "skip", "q": "quit"},
)
_MOST_DRAWN = 20_000  # characters of a message; `v` shows the rest


@dataclass
class Sheet:
    """What is on the screen for one ticket."""

    ticket: Ticket
    story: Story
    proposal: str
    reply: str | None
    place: str
    news: Sequence[str]


def draw(console: Console, sheet: Sheet, policy: Policy) -> None:
    def lines(*parts: RenderableType) -> Lines:
        return console.render_lines(Group(*parts), console.options.update(height=None), pad=False)

    ticket = sheet.ticket
    about = dict(render.case_fields(ticket)) | {"Proposal": render.text(sheet.proposal, "bold")}
    why = about.pop("Why")
    top = lines(
        Rule(
            render.heading(ticket, policy).append(f" · {sheet.place}", "dim"),
            align="left",
            style="dim",
        ),
        render.fields(
            [
                ("From", render.sender_line(ticket, sheet.story.latest)),
                ("Proposal", about.pop("Proposal")),
            ]
        ),
    )
    keys = [
        Text("  ").join(Text.assemble((key, "bold cyan"), f" {name}") for key, name in row.items())
        for row in KEYS
    ]
    news = lines(*(render.text(line, "bold yellow") for line in sheet.news[-3:]))[:4]
    bottom = [*lines(Rule(style="dim"), *keys), *news]
    # The newest message comes first, so that it is the last thing to be cut.
    conversation = [
        entry_lines(entry, sheet.story)[:_MOST_DRAWN] for entry in reversed(sheet.story.entries)
    ]
    sections = [
        lines(render.fields([*about.items(), ("Why", why)])),
        lines(Rule(style="dim"), *conversation),
        lines(Rule("Reply", align="left", style="dim"), _compact(sheet.reply))
        if sheet.reply
        else [],
    ]
    room = max(console.height - len(top) - len(bottom) - 1, 6)
    body: Lines = []
    for section, share in zip(
        sections, _shares([len(section) for section in sections], room), strict=True
    ):
        cut = len(section) - share + 1
        body += (
            section
            if cut <= 1
            else [*section[: share - 1], *lines(Text(f"… {cut} more lines: press v", "yellow"))]
        )
    console.clear()
    console.print(SegmentLines([*top, *body, *bottom], new_lines=True), end="")


def _compact(reply: str) -> Text:
    return render.text("\n".join(filter(str.strip, reply.splitlines())))


def _shares(wanted: Sequence[int], room: int) -> list[int]:
    """Deals the lines out in turn, two to the conversation for each one to the others."""
    shares = [0] * len(wanted)
    while room and any(share < want for share, want in zip(shares, wanted, strict=True)):
        for index in (1, 0, 1, 2):
            if room and shares[index] < wanted[index]:
                shares[index] += 1
                room -= 1
    return shares


def page_through(console: Console, view: RenderableType) -> None:
    lines = console.render_lines(view, console.options.update(height=None), pad=False)
    size = max(console.height - 2, 1)

    def show(start: int) -> None:
        console.clear()
        console.print(SegmentLines(lines[start : start + size], new_lines=True), end="")
        more = "space: more · q: back" if start + size < len(lines) else "any key: back"
        console.print(Text(more, "bold cyan"))

    for start in range(0, len(lines), size):
        if key_after(partial(show, start)) == "q":
            return
