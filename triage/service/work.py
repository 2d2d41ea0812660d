"""Moves tickets on: carries out approved actions, runs the graph, and sends what that produces."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

from triage.app import App
from triage.domain.ports import OnStep
from triage.domain.tickets import Ticket
from triage.errors import BadInput
from triage.service import actions, delivery
from triage.store.store import Store

GROUP = 50  # tickets in one commit
_LEFTOVERS = 200  # as many as a command about one ticket will also finish
_WORTH_THREADS = 10  # tickets


@dataclass
class Round:
    """The one sequence that does what is due: act, advance, send, and advance again.

    To act is to have providers carry out approved steps, and to advance is to run the graph.
    Every stage is safe to repeat, to interrupt, and to run in several processes at once.
    """

    app: App
    seqs: Sequence[int] | None = None  # None: the whole home
    acts: bool = True  # False leaves providers to `resume` and `sync`
    wait: float = 24 * 3600  # seconds, for another process that is working the whole home
    on_step: OnStep | None = None
    problems: list[str] = field(default_factory=list)

    def stages(self) -> list[Callable[[], Iterable[Ticket]]]:
        """Each gives the tickets that it changed. The last pauses those whose reply was refused."""
        return [self._act, self._advance, self._send, self._advance]

    def run(self) -> Iterator[Ticket]:
        for stage in self.stages():
            yield from stage()

    def finish(self) -> list[str]:
        """Runs it to its end, and returns the problems."""
        for _ in self.run():
            pass
        return self.problems

    def _act(self) -> Iterator[Ticket]:
        if not self.acts:
            return
        store = self.app.store
        if self.seqs is None:
            keys = store.ledger.due_keys()
        else:  # someone is waiting for these, so their retries are not put off
            tickets = store.tickets.each(self.seqs)
            keys = [key for ticket in tickets for key in store.ledger.pending_keys(ticket.id)]
        self.problems += actions.carry_out(store, keys, self.app.connectors)
        tried = (store.ledger.get(key).action for key in keys)
        ended = [store.tickets.get(one.ticket) for one in tried if one.status != "pending"]
        yield from ended
        # Decided tickets are finished here even where workers run: they need no model.
        decided = [ticket.seq for ticket in ended if ticket.to_finish]
        for start in range(0, len(decided), GROUP):
            advance(self.app, decided[start : start + GROUP], self.on_step)

    def _advance(self) -> Iterable[Ticket]:
        if self.seqs is None:
            return sweep(self.app, self.wait)
        return advance(self.app, self.seqs, self.on_step)

    def _send(self) -> Sequence[Ticket]:
        self.problems += delivery.send_due(self.app.store, self.app.connectors, self.seqs)
        return []


def advance(app: App, seqs: Sequence[int], on_step: OnStep | None = None) -> list[Ticket]:
    """LangGraph is loaded only if one of the tickets is due."""
    is_due = any(ticket.due for ticket in app.store.tickets.each(seqs))
    changed = app.runner.advance(seqs, on_step) if is_due else []
    delivery.write_files(app.store, app.home, seqs)
    return changed


def sweep(app: App, wait: float = 24 * 3600, limit: int | None = None) -> Iterator[Ticket]:
    """Advances every ticket that is due, and yields each one as it is committed."""
    store = app.store
    if not app.has_workers and store.tickets.due(1):
        # Two sweeps at once would be safe, but each would do all the work.
        with store.database.claim("sweep", wait) as mine:
            for seqs in groups_due(app, store, limit) if mine else ():
                yield from advance(app, seqs)
    delivery.write_files(store, app.home)


def groups_due(app: App, store: Store, limit: int | None = None) -> Iterator[list[int]]:
    """The caller works each group before it asks for the next."""
    is_many = len(store.tickets.due(_WORTH_THREADS)) == _WORTH_THREADS
    with app.looking_up_once(), app.prefetching() if is_many else nullcontext() as prefetcher:
        done = 0
        while (limit is None or done < limit) and (seqs := store.tickets.due(2 * GROUP)):
            if prefetcher:
                prefetcher.expect(store.messages.openings(seqs))
            yield seqs[:GROUP]
            done += GROUP


def finish_leftovers(app: App) -> int:
    """Finishes some of what an interrupted command left, unless another is already at it."""
    return sum(1 for _ in sweep(app, wait=0, limit=_LEFTOVERS))


def serve(app: App) -> None:
    """Works jobs until stopped. Mail that can't be sent at once is left to `sync`."""
    if app.settings.database is None:
        raise BadInput(
            "Workers need PostgreSQL: set `database`. With SQLite, `triage sync` does the work."
        )
    app.follow_shared_data()
    from triage.service.worker import Worker

    def job(seqs: Sequence[int]) -> None:
        app.follow_shared_data()
        with app.looking_up_once():
            problems = Round(app, seqs, acts=False).finish()
        for problem in problems:
            app.notify(problem)

    # Loaded before any job is taken, so that a failure is not blamed on a ticket.
    app.runner, app.reader  # noqa: B018
    Worker(app.settings.database, job, app.notify).run()
