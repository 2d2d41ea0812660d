"""The one cron job. With nothing to do it loads neither the model nor LangGraph."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from triage.app import App
from triage.domain.tickets import Ticket
from triage.errors import TriageError
from triage.intake.files import find_files
from triage.models import Unreadable
from triage.service import colleagues, delivery, reminders, todo
from triage.service.work import Round
from triage.store import alerts
from triage.text import counted, storable


class Sync:
    def __init__(self, app: App) -> None:
        self._app = app
        self.changed: dict[int, None] = {}  # tickets, in order
        self.problems: list[str] = []

    def run(self) -> None:
        app = self._app
        with app.store.database.claim("sync", wait=0) as mine:
            if not mine:  # the run under way will do it all
                return
            work = Round(app, wait=0, problems=self.problems)
            steps: list[Callable[[], None]] = [
                *(partial(self._poll, section) for section in app.connectors.sections("inbox")),
                *(partial(self._read_folder, Path(folder)) for folder in app.settings.sync.folders),
                *(partial(self._work, stage) for stage in work.stages()),
                self._tick_off,
                self._report_stuck,
                self._remind_by_mail,
                self._remind_by_webhook,
            ]
            for step in steps:
                try:
                    step()
                except TriageError as error:
                    self.problems.append(str(error))
                except OSError as error:
                    where = error.filename or "The home"
                    self.problems.append(f"{where}: {error.strerror}. Check it, and its disk.")
        self.problems = list(dict.fromkeys(self.problems))

    def _poll(self, section: str) -> None:
        app = self._app
        if app.demo:
            app.notify(
                "No mail is fetched for the demo shop. Import your orders or articles first."
            )
            return
        inbox = app.connectors.inbox(section)
        for polled in inbox.poll(app.store.recall(inbox.cursor_key)):
            keep_cursor = partial(app.store.remember, inbox.cursor_key, polled.cursor)
            if polled.handled and (ticket := colleagues.take_in(app, section, polled.handled)):
                self.changed[ticket.seq] = None
            if polled.message is None:
                with app.store.write():
                    keep_cursor()
                continue
            from triage.intake.tickets import Located
            from triage.service.ingest import Ingest

            ingest, found = Ingest(app, app.store), polled.message
            record = found if isinstance(found, Unreadable) else Located(found, polled.origin)
            ingest.records([record], keep_cursor)
            self._took(ingest.changed, ingest.unreadable)

    def _read_folder(self, folder: Path) -> None:
        store = self._app.store
        read_before = store.watched()
        fresh = {
            path: signature
            for path, signature in self._signatures(folder)
            if read_before.get(storable(str(path))) != signature
        }
        if not fresh:
            return
        from triage.service.ingest import Ingest

        ingest = Ingest(self._app, store)
        ingest.files(fresh)
        self._took(ingest.changed, ingest.unreadable)
        with store.write():
            for path, signature in fresh.items():
                if str(path) not in ingest.options.deferred:
                    store.watch(storable(str(path)), signature)

    def _signatures(self, folder: Path) -> Iterator[tuple[Path, str]]:
        for path in find_files([folder]):
            with suppress(FileNotFoundError):  # a mail client may move it meanwhile
                stat = path.stat()
                yield path, f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {self._app.demo}"

    def _took(self, tickets: dict[int, None], unreadable: int) -> None:
        self.changed |= tickets
        if unreadable:
            self.problems.append(
                f"{counted(unreadable, 'record')} could not be read. See `triage quarantine`."
            )

    def _work(self, stage: Callable[[], Iterable[Ticket]]) -> None:
        self.changed |= dict.fromkeys(ticket.seq for ticket in stage())

    def _tick_off(self) -> None:
        if self._app.connectors.sections("accounts"):
            todo.tick_off_live(self._app.store, self._app.connectors)

    def _report_stuck(self) -> None:
        """Once, so that cron mails it even where no reminders are set."""
        store = self._app.store
        if found := alerts.stuck(store.database, "sync"):
            self.problems += [
                f"The {one.about.replace('_', ' ')} of {one.ticket} has been pending for a day. "
                f"See `triage show {one.ticket}`."
                for one in found
            ]
            with store.write():
                alerts.mark_said(store.database, "sync", found)

    def _remind_by_mail(self) -> None:
        app = self._app
        address = app.settings.reminders and app.settings.reminders.email
        if (
            address
            and not app.demo
            and (digest := reminders.by_mail(app.store, app.settings, address))
        ):
            self.problems += delivery.send(app.store, app.connectors, [digest])

    def _remind_by_webhook(self) -> None:
        app, settings = self._app, self._app.settings.reminders
        if settings and not app.demo and (url := reminders.webhook_url(settings)):
            reminders.by_webhook(app.store, app.settings, partial(_post, url))


def _post(url: str, text: str) -> None:
    from triage.connectors.webhook import Webhook

    Webhook(url).post(text)
