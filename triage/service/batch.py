"""A batch: every message is stored first, and then worked."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from triage.app import App
from triage.domain.tickets import Ticket
from triage.intake.files import find_files
from triage.intake.tickets import Located
from triage.models import Incoming
from triage.service import work
from triage.service.ingest import Ingest, Reading, where


class Batch:
    def __init__(self, app: App, reading: Reading, *, trial: bool) -> None:
        self._app = app
        self.store = app.scratch_store() if trial else app.store
        self.ingest = Ingest(app, self.store, reading, trial)
        self.problems: list[str] = []
        self.expected = 0
        self.read_nothing = False  # the one file that was named can't be read at all

    def read(self, paths: Sequence[Path], on_read: Callable[[int], None]) -> None:
        files = find_files(paths)
        ingest = self.ingest
        ingest.on_read = on_read
        # Claimed if it is free, so that a `resume` doesn't take these tickets for leftovers.
        with self.store.database.claim("sweep", wait=0):
            ingest.files(files)
        is_one_file = len(paths) == 1 and not paths[0].is_dir()
        whole = [record for record in ingest.failures if record.line is None]
        self.read_nothing = bool(
            is_one_file and whole and not (ingest.changed or ingest.duplicates)
        )
        if self.read_nothing and not ingest.unreadable:  # said before, but it is all that was asked
            self._app.notify(where(whole[0]))
        is_worked_here = ingest.trial or not self._app.has_workers
        self.expected = max(
            len(ingest.changed), self.store.tickets.count_due() if is_worked_here else 0
        )

    def take(self, messages: Iterable[Incoming]) -> None:
        self.ingest.records(Located(message, "The message") for message in messages)

    def work(self, on_ticket: Callable[[], None]) -> Iterator[Ticket]:
        """Yields each ticket that was made or changed, once."""
        unreported, reported = self.ingest.changed, set[int]()
        for ticket in self._try() if self.ingest.trial else self._settle():
            if ticket.seq in reported:  # its reply was refused, which brings it back
                self._app.notify(f"{ticket.id} is now {ticket.status}.")
                continue
            reported.add(ticket.seq)
            unreported.pop(ticket.seq, None)
            on_ticket()
            yield ticket
        yield from self.store.tickets.each(list(unreported))

    def _settle(self) -> Iterator[Ticket]:
        if not self._app.has_workers:
            yield from work.Round(self._app, acts=False, problems=self.problems).run()

    def _try(self) -> Iterator[Ticket]:
        if self.store.tickets.due(1):
            runner = self._app.trial_runner(self.store)
            for seqs in work.groups_due(self._app, self.store):
                yield from runner.advance(seqs)
