"""Moves tickets on, and delivers what that produces."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING

from triage.app import App
from triage.errors import BadInput
from triage.outbox import actions, mail
from triage.records import Letter, Request, Ticket
from triage.store.store import Store

if TYPE_CHECKING:
    from triage.desk.decide import Decided

GROUP = 50  # tickets in one commit
_LEFTOVERS = 200  # as many as a command about one ticket will also finish
_WORTH_A_HELPER = 100  # tickets, for a second process that judges them
_LETTERS = 10_000  # in one run


@dataclass(frozen=True)
class Settled:
    ticket: Ticket
    problems: list[str]


def advance(
    app: App, seqs: Sequence[int], on_step: Callable[[str, str], None] | None = None
) -> list[Ticket]:
    changed = app.runner.advance(seqs, on_step)
    mail.write_files(app.store, app.home, seqs)
    return changed


def decide(app: App, ticket_id: str, request: Request) -> "Decided":
    if app.store.tickets.get(ticket_id).status == "waiting":
        # Loaded first: a faulty template then stops the decision, and the reply follows at once.
        app.runner  # noqa: B018
    return app.desk.decide(ticket_id, request)


def settle(app: App, ticket: Ticket, on_step: Callable[[str, str], None] | None = None) -> Settled:
    """Does at once all that can be done for one ticket."""
    store, seqs = app.store, [ticket.seq]
    problems = carry_out(app, store.ledger.pending_keys(ticket.id))
    if store.tickets.at(ticket.seq).due:
        app.runner.advance(seqs, on_step)
    mail.write_files(store, app.home, seqs)
    problems += send_mail(app, seqs)
    if store.tickets.at(ticket.seq).due:  # a refused reply brings it back
        advance(app, seqs)
    return Settled(store.tickets.at(ticket.seq), problems)


def sweep(app: App, wait: float = 24 * 3600, limit: int | None = None) -> Iterator[Ticket]:
    """Works every ticket that is due, and yields each one as it is committed."""
    store = app.store
    if not app.has_workers and store.tickets.due(1):
        # Two sweeps at once would be safe, but each would do all the work.
        with store.database.claim("sweep", wait) as mine:
            for seqs in groups_due(app, store, limit) if mine else ():
                yield from advance(app, seqs)
    mail.write_files(store, app.home)


def groups_due(app: App, store: Store, limit: int | None = None) -> Iterator[list[int]]:
    """The caller works each group before it asks for the next."""
    is_many = len(store.tickets.due(_WORTH_A_HELPER)) == _WORTH_A_HELPER
    with app.judging_ahead() if is_many and (os.cpu_count() or 1) > 1 else nullcontext() as ahead:
        done = 0
        while (limit is None or done < limit) and (seqs := store.tickets.due(2 * GROUP)):
            if ahead:
                ahead.expect(store.messages.openings(seqs))
            yield seqs[:GROUP]
            done += GROUP


def finish_leftovers(app: App) -> int:
    """Finishes some of what an interrupted command left, unless another is already at it."""
    return sum(1 for _ in sweep(app, wait=0, limit=_LEFTOVERS))


def carry_out(app: App, keys: Sequence[str]) -> list[str]:
    return actions.carry_out(app.store, keys, app.provider_named)


def send_mail(app: App, tickets: Sequence[int] | None = None) -> list[str]:
    return send_letters(app, app.store.letters.due("smtp", tickets, _LETTERS))


def send_letters(app: App, letters: Sequence[Letter]) -> list[str]:
    if not letters:
        return []
    if app.settings.smtp is None:
        return ["Replies are waiting for SMTP, and triage.toml has no [smtp] section any more."]
    from triage.connectors.smtp import Mailer

    with Mailer(app.settings.smtp) as mailer:
        return mail.send_letters(app.store, letters, mailer.send)


def serve(app: App) -> None:
    """Works jobs until stopped. Mail that can't be sent at once is left to `sync`."""
    if app.settings.database is None:
        raise BadInput(
            "Workers need PostgreSQL: set `database`. With SQLite, `triage sync` does the work."
        )
    app.follow_shared_data()
    from triage.worker import Worker

    def job(seqs: Sequence[int]) -> None:
        app.follow_shared_data()
        advance(app, seqs)
        for problem in send_mail(app, seqs):
            app.notify(problem)

    # Loaded before any job is taken, so that a failure is not blamed on a ticket.
    app.runner, app.gate  # noqa: B018
    Worker(app.settings.database, job, app.notify).run()
