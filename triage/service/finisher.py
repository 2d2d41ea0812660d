"""Finishes decided tickets on a thread of its own, so that a reviewer never waits for it."""

from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue

from triage.app import App
from triage.errors import TriageError
from triage.service import work


class Finisher:
    """A decision is committed before it gets here: if this is cut short, `sync` finishes it."""

    def __init__(self, app: App) -> None:
        self._news: SimpleQueue[str] = SimpleQueue()
        self._app = App(app.home, self._news.put, app.settings)  # its own database connection
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._jobs: list[Future[None]] = []
        self.had_problems = False
        self._thread.submit(lambda: self._app.runner)

    def finish(self, seq: int) -> None:
        self._jobs.append(self._thread.submit(self._settle, seq))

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
        while self._jobs:
            self._jobs.pop().result()

    def close(self) -> None:
        self.wait()
        self._thread.shutdown()
        self._app.close()
