"""Finishes decided tickets on a thread of its own, so that a reviewer never waits for it."""

from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue

from triage.app import App
from triage.domain.tickets import Ticket
from triage.errors import TriageError
from triage.languages.guess import likeliest
from triage.service import work
from triage.service.api import Service


class Finisher:
    """A decision is committed before it gets here: if this is cut short, `sync` finishes it."""

    def __init__(self, app: App) -> None:
        self._news: SimpleQueue[str] = SimpleQueue()
        self._service = Service(app.home, self._news.put, app.settings)  # its own connection
        self._app = self._service.app
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._due: list[int] = []
        self._jobs: list[Future[None]] = []
        self.had_problems = False
        # Before the screen is up: an import on this thread would hold up its keys.
        self._thread.submit(lambda: self._app.runner).result()
        likeliest("")  # for the key that remembers an answer

    def add(self, seq: int) -> None:
        self._due.append(seq)

    def start(self) -> None:
        """Once the next screen is drawn, so that the two don't take turns at the database."""
        self._jobs += [self._thread.submit(self._settle, seq) for seq in self._due]
        self._due = []

    def correct(self, ticket: Ticket, intent: str, by: str) -> Ticket:
        return self._thread.submit(self._service.correct, ticket, intent, by).result()

    def _settle(self, seq: int) -> None:
        try:
            self._app.follow_shared_data()
            problems = work.Round(self._app, [seq]).finish()
        except (TriageError, OSError) as error:
            problems = [f"{error} The decision is stored; `triage sync` finishes it."]
        self.had_problems |= bool(problems)
        for problem in problems:
            self._news.put(problem)

    def news(self) -> list[str]:
        return [self._news.get() for _ in range(self._news.qsize())]

    def wait(self) -> None:
        self.start()
        while self._jobs:
            self._jobs.pop().result()

    def close(self) -> None:
        self.wait()
        self._thread.shutdown()
        self._app.close()
