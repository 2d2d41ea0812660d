"""Tickets as Rich views, readable at 80 columns. Every string goes in as text."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from rich.cells import cell_len, set_cell_size
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from triage import clock
from triage.catalog.actions import describe
from triage.domain.money import Money
from triage.domain.orders import LineFacts, OrderFacts, overlap_note
from triage.domain.plans import Step, paid_by, steps_of
from triage.domain.tickets import Message, Ticket
from triage.service.views import is_overdue, snoozed_until
from triage.settings import Policy
from triage.text import one_line, printable

_STYLES = {
    "waiting": "yellow", "needs_info": "cyan", "approved": "cyan", "resolved": "green",
    "ignored": "dim", "queued": "dim", "urgent": "bold red", "high": "red", "low": "dim",
    "failed": "red", "pending": "yellow", "done": "green",
}  # fmt: skip


def text(value: str, style: str = "") -> Text:
    return Text(printable(value), style=style)


def styled(word: str) -> Text:
    return text(word, _STYLES.get(word, ""))


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size * (2 if unit == "d" else 1):
            return f"{seconds // size:.0f}{unit}"
    return f"{max(seconds, 0):.0f}s"


def local_time(stamped: str) -> str:
    try:
        return f"{datetime.fromisoformat(stamped).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError):  # a mail's date can be at the edge of the calendar
        return stamped


def table(*headings: str, cropped: str | None = None, right: Sequence[str] = ()) -> Table:
    """One line a row. The `cropped` column takes the room that the others leave."""
    grid = Table(
        box=None,
        pad_edge=False,
        header_style="bold",
        expand=cropped is not None,
        padding=(0, 1, 0, 0),
    )
    for heading in headings:
        if heading == cropped:
            grid.add_column(heading, no_wrap=True, ratio=1)
        else:
            grid.add_column(
                heading, overflow="fold", justify="right" if heading in right else "left"
            )
    return grid


def fields(rows: Iterable[tuple[str, RenderableType | None]]) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style="bold", no_wrap=True, min_width=9)
    grid.add_column(overflow="fold")
    for label, value in rows:
        if value:
            grid.add_row(text(label), text(value) if isinstance(value, str) else value)
    return grid


def waited(ticket: Ticket, policy: Policy) -> Text:
    age = duration(clock.age(ticket.waiting_since or ticket.created_at).total_seconds())
    return text(f"{age} overdue", "bold red") if is_overdue(ticket, policy) else text(age)


def queue_table(rows: Iterable[tuple[Ticket, Message]], policy: Policy, *, is_live: bool) -> Table:
    grid = table("Ticket", "Priority", "Age", "Intent", "Proposal", "Message", cropped="Message")
    for ticket, message in rows:
        marks = "(demo) " if ticket.demo and is_live else ""
        marks += "(snoozed) " if snoozed_until(ticket) else ""
        marks += f"@{one_line(ticket.assignee, 12)} " if ticket.assignee else ""
        marks += "(new) " if ticket.seen != ticket.messages else ""
        grid.add_row(
            text(ticket.id),
            styled(ticket.priority),
            waited(ticket, policy),
            text(ticket.corrected_intent or ticket.intent or ""),
            text(_plan_in_short(ticket)),
            text(marks + one_line(message.text[:400], 200)),
        )
    return grid


def _plan_in_short(ticket: Ticket) -> str:
    steps = steps_of(ticket.plan)
    names = dict.fromkeys(step["action"].split("_")[0] for step in steps if not step["amount"])
    said = " + ".join([*names, *map(str, paid_by(steps))])
    return f"{said} ?" if ticket.plan and ticket.plan["doubts"] else said


def total_of(steps: Sequence[Step]) -> str:
    return " and ".join(map(str, paid_by(steps))) or "no money"


def ticket_lines(
    rows: Sequence[tuple[Ticket, Message]], width: int, *, with_heading: bool = True
) -> list[str]:
    """Plain lines: a Rich table would take as long to draw a row as the agent to work it."""
    cells = [("Ticket", "Status", "Intent", "Message")] if with_heading else []
    cells += [
        (
            ticket.id,
            ticket.status,
            ticket.corrected_intent or ticket.intent or "",
            message.text[:400],
        )
        for ticket, message in rows
    ]
    ids = max(11, *(cell_len(row[0]) for row in cells))
    lines = []
    for name, status, intent, said in cells:
        start = f"{set_cell_size(name, ids)} {status:<10} {one_line(intent):<19} "
        room, said = max(width - cell_len(start), 10), one_line(said)
        lines.append(
            start + (said if cell_len(said) <= room else set_cell_size(said, room - 1) + "…")
        )
    return lines


def heading(ticket: Ticket, policy: Policy) -> Text:
    parts = [text(ticket.id, "bold"), styled(ticket.status)]
    if ticket.status == "waiting":
        parts[-1].append(" ").append(waited(ticket, policy))
    if ticket.corrected_intent:
        parts.append(text(f"{ticket.corrected_intent} (corrected)"))
    elif ticket.intent:
        parts.append(
            text(
                ticket.intent
                + (f" {ticket.confidence:.0%}" if ticket.confidence is not None else "")
            )
        )
    parts.append(styled(ticket.priority).append(" priority"))
    return Text(" · ").join(parts)


def sender_line(ticket: Ticket, latest: Message) -> str:
    checked = {True: "verified", False: "UNVERIFIED", None: "not verified"}[latest.verified]
    return f"{ticket.sender} ({checked})" if ticket.sender else "no address"


def order_line(order: OrderFacts, *, with_items: bool = True) -> str:
    placed = order["placed_at"] and f"placed {order['placed_at'][:10]}"
    facts = (order["id"], str(Money(order["total"], order["currency"])), order["status"], placed)
    items = with_items and order["items"] and one_line(order["items"], 120)
    return " · ".join(filter(None, [*facts, items or None]))


def order_details(order: OrderFacts) -> str:
    """With what was paid for each line."""
    lines, currency = order.get("lines", []), order["currency"]
    if not any(line["sku"] or line["paid"] is not None for line in lines):
        return order_line(order)
    rows = [_item(line, currency) for line in lines]
    rows += [f"Shipping · {Money(paid, currency)}"] if (paid := order.get("shipping")) else []
    rows += [f"To {one_line(address)}"] if (address := order.get("address")) else []
    return "\n  ".join([order_line(order, with_items=False), *rows])


def _item(line: LineFacts, currency: str) -> str:
    facts = [
        f"{line['quantity']} x {one_line(line['name'], 80)}",
        line["sku"] and one_line(line["sku"], 40),
        None if line["paid"] is None else str(Money(line["paid"], currency)),
        f"{line['shipped']} shipped" if line["shipped"] else None,
        f"{line['refunded']} refunded" if line["refunded"] else None,
    ]
    return " · ".join(filter(None, facts))


def plan_lines(steps: Mapping[int, Step]) -> str:
    """Numbered as `--skip` counts them."""
    if list(steps) == [1]:
        return describe(steps[1])
    return "\n".join(f"{number}. {describe(step)}" for number, step in steps.items())


def refunds_line(order: OrderFacts) -> str | None:
    def money(minor: int) -> Money:
        return Money(minor, order["currency"])

    here = order["approved_here"] + order["sent_here"]
    if not here and not order["shop_refunded"]:
        return None
    left = f"{money(order['left'])} left"
    if order["unclear"]:
        return f"{overlap_note(order)} At most {left}."
    return f"{money(order['shop_refunded'])} in the shop's data · {money(here)} made here · {left}"


def case_fields(ticket: Ticket) -> list[tuple[str, str | None]]:
    decision = ticket.decision and f"{ticket.decision}, by {ticket.decided_by}"
    orders = [ticket.order, *ticket.other_orders] if ticket.order else []
    is_waiting = ticket.status == "waiting"
    until = snoozed_until(ticket)
    return [
        ("Order", "\n".join(map(order_details, orders))),
        ("Refunded", ticket.order and refunds_line(ticket.order)),
        ("Which of", "\n".join(map(order_line, ticket.candidates))),
        ("Why", "\n".join(ticket.reasons)),
        ("Proposal", plan_lines(dict(enumerate(steps_of(ticket.plan), 1)))),
        ("Doubts", "\n".join(ticket.plan["doubts"]) if ticket.plan and is_waiting else None),
        ("Snoozed", until and f"until {local_time(until)}"),
        ("Assignee", ticket.assignee),
        ("Merged", ticket.merged_into and f"into {ticket.merged_into}"),
        ("Decision", decision),
    ]


def block(title: str, body: str) -> Group:
    return Group(Text(), text(title, "bold"), Padding(text(body), (0, 0, 0, 2), expand=False))


def outcome_view(ticket: Ticket, policy: Policy, *, with_reply: bool) -> Group:
    view: list[RenderableType] = [heading(ticket, policy)]
    if ticket.status in ("waiting", "approved", "ignored"):
        view.append(fields(case_fields(ticket)))
    if ticket.reply and with_reply and (len(view) == 1 or ticket.snoozed_until):
        view.append(block("Reply", ticket.reply))
    return Group(*view)
