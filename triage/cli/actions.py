"""actions, and its done and void."""

from typing import Annotated

import typer

from triage.cli import common
from triage.cli.failures import guarded
from triage.cli.output import console, emit, fail_on, notice, say
from triage.service.views import action_json
from triage.store.ledger import Booking
from triage.text import counted

actions = typer.Typer()

_KEY_SHOWN = 8

Key = Annotated[
    str, typer.Argument(metavar="KEY", help="From `triage actions`. Its start is enough.")
]


@actions.callback(invoke_without_command=True)
@guarded
def list_actions(
    context: typer.Context,
    todo: Annotated[
        bool, typer.Option("--todo", help="Only the recorded ones, which a person carries out.")
    ] = False,
    json: common.Json = False,
) -> None:
    """Show the ledger of approved refunds and other actions.

    Example: triage actions --todo
    """
    if context.invoked_subcommand:
        return
    service = common.open_service(context)
    app, bookings = service.app, service.actions()
    common.say_if_demo(app)
    to_do = [one for one in bookings if one.is_to_do and one.demo == app.demo]
    bookings = to_do if todo else bookings
    if json:
        for booking in bookings:
            emit(action_json(booking))
    elif not bookings:
        say("Nothing is left to do." if todo else "No action has been approved.")
    else:
        _print(bookings, is_live=not app.demo)
        if to_do and not app.demo:
            notice(
                f"{counted(len(to_do), 'action')} recorded only, or with work by hand: a person "
                "carries those out in the shop, then runs `triage actions done KEY`."
            )


def _print(bookings: list[Booking], *, is_live: bool) -> None:
    from triage.cli.render import local_time, styled, table, text

    grid = table("Key", "Date", "Ticket", "Action", "Status", "By")
    for booking in bookings:
        action = booking.action
        what = _described(booking) + (" (demo)" if booking.demo and is_live else "")
        if booking.by_hand and action.status != "failed":
            what += f"\nBy hand: {booking.by_hand}"
        cells = (action.key[:_KEY_SHOWN], local_time(booking.created_at)[:10], action.ticket, what)
        grid.add_row(*map(text, cells), styled(action.status), text(action.by))
    for number in (0, 1, 4):
        grid.columns[number].no_wrap = True
    console().print(grid)


@actions.command()
@guarded
def done(context: typer.Context, key: Key, by: common.By = None, json: common.Json = False) -> None:
    """Tick off a recorded action that you have carried out.

    Example: triage actions done 3f9a1c20
    """
    booking = common.open_service(context).tick_off(key, common.reviewer(by))
    common.tell(action_json(booking), _told(booking), json=json)


@actions.command()
@guarded
def void(context: typer.Context, key: Key, by: common.By = None, json: common.Json = False) -> None:
    """Take back a recorded action. Its amount is released, and its ticket waits again.

    Example: triage actions void 3f9a1c20
    """
    service = common.open_service(context)
    booking = service.void(key, common.reviewer(by))
    report = service.settle(service.ticket(booking.action.ticket))
    waits = " The ticket waits again." if report.tickets[0].status == "waiting" else ""
    common.tell(action_json(booking), _told(booking) + waits, json=json)
    fail_on(report.problems)


def _told(booking: Booking) -> str:
    return f"{booking.action.ticket}: {_described(booking)}. {booking.detail}"


def _described(booking: Booking) -> str:
    """With no order, only the customer tells a person where to do it."""
    from triage.catalog.actions import describe

    action = booking.action
    whose = f" for {action.customer}" if action.customer and not action.order else ""
    return describe(action.as_step()) + whose
