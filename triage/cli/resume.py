"""resume, a decision on a waiting ticket, and reopen."""

from collections.abc import Callable
from typing import Annotated

import typer

from triage.cli import common
from triage.cli.outcome import show_outcome
from triage.cli.output import fail_on, notice
from triage.cli.work import settle_and_show
from triage.domain.plans import steps_of
from triage.domain.tickets import DecisionKind, Request, Ticket
from triage.errors import BadInput, TriageError
from triage.intake.amounts import typed_amount
from triage.service.api import Service
from triage.text import counted, one_line, storable


def resume(
    context: typer.Context,
    ticket_ids: Annotated[
        list[str], typer.Argument(metavar="ID...", help="The ticket, or several to decide alike.")
    ],
    approve: Annotated[bool, typer.Option("--approve", help="Carry out the plan.")] = False,
    reject: Annotated[bool, typer.Option("--reject", help="Decline politely.")] = False,
    reply: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Answer in your own words.")
    ] = None,
    close: Annotated[bool, typer.Option("--close", help="End with no reply.")] = False,
    amount: Annotated[
        str | None, typer.Option(metavar="12.50", help="With --approve: refund this much.")
    ] = None,
    order: Annotated[
        str | None, typer.Option(metavar="ID", help="With --approve: this order of the sender's.")
    ] = None,
    skip: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Leave out step N. Repeatable.")
    ] = None,
    arg: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Set a detail, such as address. Repeatable."),
    ] = None,
    line: Annotated[
        list[str] | None,
        typer.Option(metavar="SKU[:QTY]", help="For these items, by SKU or name. Repeatable."),
    ] = None,
    do: Annotated[
        str | None, typer.Option(metavar="ACTION", help="Approve this in place of the plan.")
    ] = None,
    add: Annotated[
        str | None, typer.Option(metavar="ACTION", help="Carry out this after the plan.")
    ] = None,
    step: Annotated[
        int | None,
        typer.Option(metavar="N", help="The step that the details are for, if several fit."),
    ] = None,
    anyway: Annotated[
        bool, typer.Option("--anyway", help="Approve despite a change since the proposal.")
    ] = False,
    keep_open: Annotated[
        bool, typer.Option("--keep-open", help="With --reply: send it, and leave it waiting.")
    ] = False,
    remember: Annotated[
        bool, typer.Option("--remember", help="With --reply: send it to the next such question.")
    ] = False,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="An internal note.")] = None,
    by: common.By = None,
    intent: Annotated[
        str | None, typer.Option(metavar="NAME", help="The right intent, for the next `train`.")
    ] = None,
    seen: Annotated[
        int | None,
        typer.Option(metavar="N", help="How many of the customer's messages you have read."),
    ] = None,
    json: common.Json = False,
) -> None:
    """Decide a waiting ticket, or several.

    Example: triage resume ticket-8821 --approve --amount 12.50
    """
    kind = _kind({"approve": approve or do is not None, "reject": reject, "close": close}, reply)
    if kind != "approve" and (amount is not None or order is not None):
        raise BadInput("--amount and --order go with --approve.")
    if kind != "approve" and (skip or arg or line or add or step is not None or anyway):
        raise BadInput("--skip, --arg, --line, --add, --step and --anyway go with --approve.")
    if do is not None and skip:
        raise BadInput("--do replaces the whole plan, so there is no step to --skip.")
    if "" in (do, add):
        raise BadInput("The action is empty. Give its name, such as refund.")
    if order is not None and not order.strip():
        raise BadInput("--order is empty. Give the order's id.")
    if remember and kind != "reply":
        raise BadInput("--remember goes with --reply TEXT, and no other decision.")
    if keep_open and kind != "reply":
        raise BadInput("--keep-open goes with --reply TEXT, and no other decision.")
    ticket_ids = list(dict.fromkeys(ticket_ids))
    details = (amount, order, skip or None, arg or None, line or None, do, add, step, seen)
    if len(ticket_ids) > 1 and (anyway or remember or any(one is not None for one in details)):
        raise BadInput(
            "Changes to a plan, --seen, --anyway and --remember are for one ticket. Give one ID."
        )
    service = common.open_service(context)
    request = Request(
        kind=kind,
        by=common.reviewer(by),
        **typed_amount(amount),
        order=order and storable(order),
        reply=reply and storable(reply),
        note=note and storable(note),
        intent=None if intent is None else checked_intent(service, intent, notice),
        seen=seen,
        skip=tuple(skip or ()),
        args=tuple(map(parse_arg, arg or ())),
        lines=tuple(map(storable, line or ())),
        do=do and storable(do),
        add=add and storable(add),
        step=step,
        anyway=anyway,
    )
    if len(ticket_ids) > 1:
        _decide_each(context, service, ticket_ids, request, keep_open=keep_open, json=json)
        return
    ticket = _decide(service, ticket_ids[0], request, keep_open=keep_open)
    common.say_if_demo(service.app)
    if remember and reply:
        from triage.cli.answers import remember_reply

        remember_reply(service.app, ticket, reply, request.by)
    settle_and_show(context, service, ticket, json=json)


def _decide(service: Service, ticket_id: str, request: Request, *, keep_open: bool) -> Ticket:
    if keep_open:
        ticket, notices = service.reply_and_keep_open(ticket_id, request)
    else:
        decided = service.decide(ticket_id, request)
        ticket, notices = decided.ticket, decided.notices
    for said in notices:
        notice(said, style="yellow")
    return ticket


def _decide_each(
    context: typer.Context,
    service: Service,
    ticket_ids: list[str],
    request: Request,
    *,
    keep_open: bool,
    json: bool,
) -> None:
    """Each is decided alone, so one that is refused stops no other."""
    tickets = [service.app.store.tickets.get(name) for name in ticket_ids]
    common.say_if_demo(service.app)
    if request.kind == "approve":
        from triage.cli.render import total_of

        waiting = [one for one in tickets if one.status == "waiting"]
        total = total_of([step for one in waiting for step in steps_of(one.plan)])
        notice(f"The plans of {counted(len(waiting), 'waiting ticket')} pay {total}.", "")
    codes, problems = [], []
    for ticket in tickets:
        try:
            _decide(service, ticket.id, request, keep_open=keep_open)
        except TriageError as error:
            notice(f"{ticket.id} was not decided: {error}", style="red")
            codes.append(error.exit_code)
            continue
        report = service.settle(ticket)
        problems += report.problems
        show_outcome(context, service, report.tickets[0], json=json)
    if len(codes) == len(tickets):
        raise typer.Exit(max(codes))
    fail_on([*problems, *([f"{len(codes)} of {len(tickets)} were not decided."] if codes else [])])


def reopen(
    context: typer.Context,
    ticket_id: common.TicketId,
    by: common.By = None,
    json: common.Json = False,
) -> None:
    """Make a finished or ignored ticket wait again, to write once more or to refund later.

    Example: triage reopen ticket-8821
    """
    service = common.open_service(context)
    settle_and_show(context, service, service.reopen(ticket_id, common.reviewer(by)), json=json)


def parse_arg(typed: str) -> tuple[str, str]:
    name, _, value = (" ".join(part.split()) for part in storable(typed).partition("="))
    if not name or not value:
        raise BadInput(f"--arg {one_line(typed, 80)}: write it as NAME=VALUE.")
    return name, value


def _kind(flags: dict[DecisionKind, bool], reply: str | None) -> DecisionKind:
    chosen = [kind for kind, is_set in flags.items() if is_set]
    if reply is not None and not reply.strip():
        raise BadInput("--reply is empty. To end without a reply, use --close.")
    if len(chosen) > 1 or (chosen == ["close"] and reply) or not (chosen or reply):
        raise BadInput("Give one decision: --approve, --reject, --reply TEXT or --close.")
    return chosen[0] if chosen else "reply"


def checked_intent(service: Service, name: str, notify: Callable[[str], None]) -> str:
    """A new name starts an intent of the user's own, unless it looks like a slip."""
    from difflib import get_close_matches

    name, known = one_line(name), service.intents()
    if not name:
        raise BadInput("The intent is empty. Give its name.")
    if name not in known:
        close = get_close_matches(name.lower(), known, n=1, cutoff=0.8)
        if close := close or [intent for intent in known if intent.startswith(name.lower())]:
            raise BadInput(f"{name} is not an intent. Did you mean {' or '.join(close)}?")
        notify(f"{name} is a new intent. The next `triage train` learns it.")
    return name
