"""Lays the review screen out to fit the terminal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from rich.console import Console, Group, RenderableType
from rich.rule import Rule
from rich.segment import Segment, SegmentLines
from rich.text import Text

from triage.catalog.actions import describe_all
from triage.cli import render
from triage.cli.keyboard import ESCAPE, key_after
from triage.cli.story import draft_title, entry_lines, related_lines
from triage.domain.answers import Answer
from triage.domain.plans import Step
from triage.domain.tickets import LEFT_OUT, DecisionKind, Message, Request, Ticket
from triage.service.story import Entry, Story
from triage.settings import Policy
from triage.text import counted, one_line

Lines = list[list[Segment]]

_KEYS = {
    "Decide": {"a": "approve", "!": "approve anyway", "r": "reject", "c": "close"},
    "Answer": {
        "y": "send draft", "w": "write", "f": "find answer", "e": "edit reply",
        "k": "send, keep open", "l": "send, remember",
    },
    "Plan": {
        "m": "amount", "o": "order", "p": "edit step", "d": "drop step", "+": "add step",
        "i": "intent", "u": "undo your changes",
    },
    "Ticket": {"n": "note", "z": "snooze", "t": "assign", "j": "merge", "v": "view all"},
    "Queue": {"x": "mark", "g": "the marked", "s": "skip", "?": "all keys", "q": "quit"},
}  # fmt: skip
_NAMES = {key: name for group in _KEYS.values() for key, name in group.items()}
_MOST_DRAWN = 4000  # characters of an entry; `v` shows the rest
_MOST_ENTRIES = 12


@dataclass
class Sheet:
    """What is on the screen for one ticket."""

    ticket: Ticket
    story: Story
    steps: list[Step]
    doubts: list[str]
    reply: str | None
    is_edited: bool  # the reply is the reviewer's
    frame: str  # a reply with no body
    left: int
    marked: int
    approval: DecisionKind | None = None  # what `a` decides
    problem: str | None = None  # why the steps can't be approved
    changes: list[str] = field(default_factory=list)  # since the proposal
    news: Sequence[str] = ()
    keeps_open: bool = False  # the draft is a first reply, so sending it ends nothing
    hides_much: bool = False  # `draw` had to cut the plan, or an assistant's draft


@dataclass(frozen=True)
class Marked:
    """A ticket as it was shown when it was marked."""

    ticket: Ticket
    request: Request
    approval: DecisionKind | None
    has_doubts: bool
    text: str


def draw(console: Console, sheet: Sheet, policy: Policy) -> None:
    def lines(*parts: RenderableType) -> Lines:
        return console.render_lines(Group(*parts), console.options.update(height=None), pad=False)

    def cut(section: Lines, share: int) -> Lines:
        if len(section) <= share:
            return section
        more = Text(f"… {len(section) - share + 1} more lines: press v", "yellow")
        return [*section[: share - 1], *lines(more)]

    def told(entries: Sequence[Entry]) -> Lines:
        texts = [entry_lines(one, story, is_brief=True)[:_MOST_DRAWN] for one in reversed(entries)]
        return lines(*(line for one in texts for line in one.split() if line.plain.strip()))

    ticket, story = sheet.ticket, sheet.story
    about = dict(render.case_fields(ticket)) | {"Proposal": None, "Doubts": None}
    about["Why"] = "\n".join(one for one in ticket.reasons if one not in sheet.doubts)
    about["Related"] = one_line(" · ".join(related_lines(ticket, story)), 136)
    place = f" · {sheet.left:,} left" + (f" · {sheet.marked} marked" if sheet.marked else "")
    heading = render.heading(ticket, policy).append(place, "dim")
    warnings = {"Can't": sheet.problem or "", "Changed": "\n".join(sheet.changes)}
    first = [
        ("From", render.text(render.sender_line(ticket, story.latest))),
        ("Proposal", render.text(_proposal(sheet), "bold")),
        *((name, render.text(said, "bold red")) for name, said in warnings.items()),
        ("Doubts", render.text("\n".join(sheet.doubts), "yellow")),
    ]
    is_sent_too = ticket.beside and not ticket.draft_by
    if sheet.steps and ticket.draft and not (sheet.is_edited or is_sent_too):
        first.append(("Unsent", render.text(f"{draft_title(ticket)}: v shows it, and f takes it.")))
    top = lines(Rule(heading, align="left", style="dim"), render.fields(first))
    sheet.hides_much = len(top) > (most := max(console.height - 14, 6))
    top = cut(top, most)
    news = lines(*(render.text(line, "bold yellow") for line in sheet.news))
    news = news if len(news) <= 4 else [*news[:3], *lines(Text("…", "yellow"))]
    bottom = [*lines(Rule(style="dim"), *map(_key_line, _key_rows(sheet))), *news]
    # The customer's newest words come first, so that they are the last thing to be cut.
    unread = [one for one in story.entries if isinstance(one, Message) and one.number in story.new]
    unread = unread or [story.latest]
    words = [*lines(Rule(style="dim")), *told(unread[-_MOST_ENTRIES:])]
    earlier = told([one for one in story.entries[-_MOST_ENTRIES:] if one not in unread])
    is_draft = sheet.reply == ticket.draft
    title = Rule(draft_title(ticket) if is_draft else "Reply", align="left", style="dim")
    sections = [
        lines(render.fields(about.items())),
        words + earlier,
        lines(title, _body(sheet.reply, sheet.frame)) if sheet.reply else [],
    ]
    room = max(console.height - len(top) - len(bottom) - 1, 4)
    # Steps are checked against the order, and an answer against the question.
    turns = (1, 0, 1, 2) if sheet.steps else (1, 2, 0, 1, 2)
    wanted = [len(section) for section in sections]
    least = [min(wanted[0], 2), 0, min(wanted[2], 3)] if room > 8 else [1, 0, 1]
    least = list(map(min, least, wanted))
    least[1] = min(len(words) + bool(earlier), room - sum(least))
    shares = _shares(wanted, least, room, turns)
    sheet.hides_much |= bool(ticket.draft_by) and is_draft and shares[2] < len(sections[2])
    body = [line for both in zip(sections, shares, strict=True) for line in cut(*both)]
    if len(body) < room and any(one.startswith(LEFT_OUT) for one in story.latest.warnings):
        body += lines(Text(f"{LEFT_OUT}: some lines, which v shows.", "dim"))
    console.clear()
    console.print(SegmentLines([*top, *body, *bottom], new_lines=True), end="")


def _proposal(sheet: Sheet) -> str:
    if sheet.steps:
        return render.plan_lines(dict(enumerate(sheet.steps, 1)))
    if sheet.approval:
        return "send the reply" if sheet.is_edited else "send the draft"
    if sheet.keeps_open:
        return "none: y sends this first reply, and the ticket keeps waiting"
    if sheet.reply:
        return "none: the draft may not be all; y sends it, k also keeps this open"
    return "none: answer with w or f, refund with m, or add a step with +"


def _key_rows(sheet: Sheet) -> list[dict[str, str]]:
    """The keys that this ticket is likeliest to need."""
    if sheet.steps:
        first = "!mpd+e" if sheet.changes else "ampd+e"
    elif sheet.reply:
        first = "afe+l" if sheet.approval else "ykfe"
    else:
        first = "flm+k"
    rows = (first, f"wrcx{'g' if sheet.marked else 'v'}s?q")
    return [{key: _NAMES[key] for key in row} for row in rows]


def _key_line(keys: Mapping[str, str]) -> Text:
    named = (Text.assemble((key, "bold cyan"), f" {name}") for key, name in keys.items())
    return Text("  ").join(named)


def show_keys(console: Console) -> None:
    rows = []
    for name, keys in _KEYS.items():
        pairs = list(keys.items())
        lines = [_key_line(dict(pairs[at : at + 3])) for at in range(0, len(pairs), 3)]
        rows.append((name, Text("\n").join(lines)))
    page_through(console, Group(render.fields(rows), Text("\nEsc cancels any prompt.\n")))


def group_size(console: Console) -> int:
    return max(console.height - 7, 1)


def draw_group(console: Console, group: Sequence[Marked], start: int) -> None:
    ready = [one for one in group if one.approval]
    total = render.total_of([step for one in ready for step in one.request.shown or ()])
    doubted = sum(one.has_doubts for one in ready)
    said = f"Approving pays {total}, for {counted(len(ready), 'ticket')} of {len(group)} marked"
    grid = render.table("Ticket", "Pays", "Proposal", cropped="Proposal", right=["Pays"])
    for one in group[start : start + group_size(console)]:
        steps = one.request.shown or ()
        plan = describe_all(steps) or "send the reply"
        plan = plan if one.approval else f"nothing to approve: {one.text[:200]}"
        pays = render.total_of(steps) if one.approval and any(s["amount"] for s in steps) else ""
        cells = (one_line(one.ticket.id, 24), pays, "? " * one.has_doubts + one_line(plan))
        grid.add_row(*map(render.text, cells))
    keys = {"a": "approve all", "c": "close all, with no reply", "u": "unmark", "Esc": "back"}
    keys |= {"n": "next page"} if len(group) > group_size(console) else {}
    title = render.text(said + (f", {doubted} with doubts (?)." if doubted else "."), "bold")
    console.clear()
    console.print(title, grid, Rule(style="dim"), _key_line(keys))


def draw_kept(console: Console, answer: Answer) -> None:
    console.clear()
    console.print(
        Text("This is kept, and sent with no review to the next such question.", "bold"),
        render.block("Question", answer.question),
        render.block("Answer", answer.text),
        Rule(style="dim"),
        _key_line({"y": "send and remember", "e": "edit what is kept", "Esc": "cancel"}),
    )


def _body(reply: str, frame: str) -> Text:
    """Without the usual greeting and signature, which would crowd it out."""
    usual = set(frame.splitlines())
    return render.text("\n".join(s for s in reply.splitlines() if s.strip() and s not in usual))


def _shares(
    wanted: Sequence[int], least: Sequence[int], room: int, turns: Sequence[int]
) -> list[int]:
    """Gives each section its least, and deals the other lines out in these turns."""
    shares, room = list(least), room - sum(least)
    while room and any(share < want for share, want in zip(shares, wanted, strict=True)):
        for index in turns:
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
        if key_after(partial(show, start)) in ("q", ESCAPE):
            return
