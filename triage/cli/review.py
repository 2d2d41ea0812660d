"""review: the queue, one screen and one key at a time."""

import gc
import sys
from contextlib import closing, suppress

import typer

from triage.cli import common
from triage.cli.output import notice, say
from triage.cli.reading import AssigneeFilter, IntentFilter, PriorityFilter, queue_of
from triage.errors import BadInput, TriageError
from triage.text import counted


def review(
    context: typer.Context,
    intent: IntentFilter = None,
    priority: PriorityFilter = None,
    assignee: AssigneeFilter = None,
    by: common.By = None,
) -> None:
    """Work through the waiting tickets, most urgent first, with one key for each decision.

    Example: triage review --priority urgent
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput(
            "review needs a terminal. In scripts, use `triage pending` and `triage resume ID`."
        )
    service = common.open_service(context)
    app = service.app
    queue, name = queue_of(service, intent, priority, assignee), common.reviewer(by)
    common.say_if_demo(app)
    if not (first := app.store.tickets.select(queue, 1)):
        say("No ticket is waiting.")
        return
    from triage.cli.review_queue import Session
    from triage.cli.review_ticket import Sitting
    from triage.service.finisher import Finisher
    from triage.service.saved import saved_answers
    from triage.store.claims import claims_of_a_screen

    with suppress(TriageError):  # only to compile their templates; the key reports a fault
        saved_answers(app, app.store.tickets.at(first[0]))
    with closing(Finisher(app)) as finisher, claims_of_a_screen(app.store) as claims:
        gc.freeze()  # or a key would wait while the collector walks through all that was imported
        session = Session(service, queue, name, finisher, claims)
        with session.console.screen(hide_cursor=False):
            while ticket := session.next_ticket():
                Sitting(session, ticket).run()
        others = claims.count_of_others()
    for line in [*session.news, *finisher.news()]:
        notice(line, style="yellow")
    done = ", ".join(f"{count} {what}" for what, count in session.tally.items())
    waiting = counted(app.store.tickets.count(queue), "ticket")
    elsewhere = f" Other reviewers have {others} on their screens." if others else ""
    say(f"{done or 'Nothing decided'}. {waiting} waiting.{elsewhere}")
    if finisher.had_problems:
        raise typer.Exit(1)
