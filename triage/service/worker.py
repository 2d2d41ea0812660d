"""Works the job queue on PostgreSQL, and rescues the jobs of workers that died."""

import asyncio
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import procrastinate
from procrastinate.jobs import Job

from triage.domain.transitions import hand_over_unread
from triage.errors import ServiceDown, TriageError
from triage.store.postgres import Postgres
from triage.store.queue import TASK, enqueue, install
from triage.store.store import Store

_HEARTBEAT_SECONDS = 3
_DEAD_AFTER_SECONDS = 15
_MOST_CRASHES = 3

Advance = Callable[[Sequence[int]], None]


async def _autocommit(connection: Any) -> None:
    """Or a worker that froze before its COMMIT would keep a job locked for good."""
    await connection.set_autocommit(True)


class Worker:
    """Works jobs until SIGTERM or Ctrl-C, and outlives restarts of the database."""

    def __init__(self, url: str, advance: Advance, notify: Callable[[str], None]) -> None:
        self._url, self._advance, self._notify = url, advance, notify
        # Rescue has its own connection, since it runs beside the job in hand.
        self._database = Postgres(url)
        self._store = Store(self._database)
        self._rescuing = threading.RLock()
        self._stop = asyncio.Event()
        with self._store.write():
            install(self._database)

    def run(self) -> None:
        asyncio.run(self._serve())

    async def _serve(self) -> None:
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(self._report_stray_error)
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, self._stop.set)
        while not self._stop.is_set():
            with suppress(procrastinate.exceptions.ConnectorException, ServiceDown):
                await self._serve_while_connected()
            if not self._stop.is_set():
                self._notify("The worker lost its place in the database, and is connecting again.")
                await asyncio.sleep(1)

    def _report_stray_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        # Procrastinate leaves this unhandled when it ends a job that was rescued meanwhile.
        if isinstance(context.get("exception"), procrastinate.exceptions.ConnectorException):
            self._notify("The worker could not mark a job as finished. No ticket is lost.")
        else:
            loop.default_exception_handler(context)

    async def _serve_while_connected(self) -> None:
        connector = procrastinate.PsycopgConnector(
            conninfo=self._url, min_size=1, max_size=3, timeout=10, configure=_autocommit
        )
        queue = procrastinate.App(connector=connector)
        queue.task(name=TASK)(self._work)
        async with queue.open_async():
            working = queue.run_worker_async(
                install_signal_handlers=False,
                delete_jobs="always",
                update_heartbeat_interval=_HEARTBEAT_SECONDS,
                stalled_worker_timeout=_DEAD_AFTER_SECONDS,
                fetch_job_polling_interval=2,
            )
            jobs: list[Any] = [working, self._keep_rescuing(queue), self._stop.wait()]
            tasks = [asyncio.create_task(job) for job in jobs]
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in tasks:  # a cancelled worker first finishes the job in hand
                task.cancel()
            for result in await asyncio.gather(*tasks, return_exceptions=True):
                if isinstance(result, Exception):
                    raise result

    def _work(self, tickets: list[int]) -> None:
        try:
            self._advance(tickets)
        except TriageError as error:  # the tickets stay due, and rescue queues them again
            self._notify(str(error))
            time.sleep(1)
        except Exception as error:
            self._notify(f"A job failed: {type(error).__name__}.")
            self._after_crash(tickets)

    async def _keep_rescuing(self, queue: procrastinate.App) -> None:
        while True:
            stalled = await queue.job_manager.get_stalled_jobs(
                seconds_since_heartbeat=_DEAD_AFTER_SECONDS
            )
            await asyncio.to_thread(self._rescue, list(stalled))
            await asyncio.sleep(_HEARTBEAT_SECONDS)

    def _rescue(self, stalled: Sequence[Job]) -> None:
        with self._rescuing:
            self._database.end_frozen_sessions()
            for job in stalled:
                tickets: Any = job.task_kwargs["tickets"]
                self._after_crash(tickets, job.id)
            if self._is_forgotten():
                with self._store.write():
                    if self._is_forgotten():
                        enqueue(self._database, self._store.tickets.due(limit=10_000))

    def _is_forgotten(self) -> bool:
        """Whether tickets have work and no job, as after a job that lost the database."""
        has_jobs = "SELECT 1 FROM procrastinate_jobs WHERE status IN ('todo', 'doing') LIMIT 1"
        return bool(self._store.tickets.due(limit=1)) and not self._database.value(has_jobs)

    def _after_crash(self, seqs: Sequence[int], job: int | None = None) -> None:
        """Queues the tickets one to a job, so that only the one at fault keeps crashing."""
        with self._rescuing, self._store.write():
            ended = "DELETE FROM procrastinate_jobs WHERE id = ? AND status = 'doing'"
            if job is not None and not self._database.execute(ended, (job,)):
                return
            due = [ticket for ticket in self._store.tickets.each(seqs) if ticket.due]
            for ticket in due:
                ticket.crashes += 1
                if ticket.crashes == _MOST_CRASHES:
                    hand_over_unread(
                        ticket, f"Working on this ticket stopped a worker {_MOST_CRASHES} times."
                    )
                self._store.tickets.save(ticket)
            if due:
                enqueue(self._database, [ticket.seq for ticket in due], per_job=1)
