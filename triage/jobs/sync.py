"""The one cron job. With nothing to do it loads neither the model nor LangGraph."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from triage.app import App
from triage.errors import BadInput, TriageError
from triage.intake.files import find_files
from triage.jobs import work
from triage.models import Unreadable
from triage.outbox import reminders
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
            steps: list[Callable[[], None]] = [
                self._fetch_mail,
                *(partial(self._read_folder, Path(folder)) for folder in app.settings.sync.folders),
                self._act,
                self._advance,
                self._send,
                self._advance,  # a refused reply brings its ticket back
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

    def _fetch_mail(self) -> None:
        app = self._app
        if app.settings.imap is None:
            return
        if app.demo:
            app.notify(
                "No mail is fetched for the demo shop. Import your orders or articles first."
            )
            return
        from triage.connectors.imap import Mailbox, Place
        from triage.intake.limits import MAIL_BYTES

        mailbox = Mailbox(app.settings.imap)
        key = f"imap {mailbox.name}"
        saved = app.store.recall(key)
        for fetched in mailbox.fetch(Place.load(saved) if saved else None, MAIL_BYTES):
            keep_place = partial(app.store.remember, key, fetched.place.dump())
            if fetched.raw is None and fetched.problem is None:
                with app.store.write():
                    keep_place()
            else:
                self._take_mail(fetched.raw, fetched.problem, fetched.place.uid, keep_place)

    def _take_mail(
        self, raw: bytes | None, problem: str | None, uid: int, keep_place: Callable[[], None]
    ) -> None:
        from triage.intake.mail import read_mail
        from triage.intake.tickets import Located
        from triage.jobs.ingest import Ingest, Record

        ingest = Ingest(self._app, self._app.store)
        source = f"IMAP message {uid}"
        record: Record = Unreadable(source, None, problem or "")
        if raw is not None:
            try:
                record = Located(read_mail(raw, ingest.options), source, None)
            except BadInput as error:
                record = Unreadable(source, None, str(error), raw, "mail")
        ingest.records([record], keep_place)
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
        from triage.jobs.ingest import Ingest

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

    def _act(self) -> None:
        app, store = self._app, self._app.store
        keys = store.ledger.due_keys()
        self.problems += work.carry_out(app, keys)
        # Decided tickets are finished here even where workers run: they need no model.
        ended = (store.ledger.get(key).action for key in keys)
        tickets = [
            store.tickets.get(action.ticket) for action in ended if action.status != "pending"
        ]
        self.changed |= dict.fromkeys(ticket.seq for ticket in tickets)
        due = [ticket.seq for ticket in tickets if ticket.to_finish]
        for start in range(0, len(due), work.GROUP):
            work.advance(app, due[start : start + work.GROUP])

    def _advance(self) -> None:
        self.changed |= dict.fromkeys(ticket.seq for ticket in work.sweep(self._app, wait=0))

    def _send(self) -> None:
        self.problems += work.send_mail(self._app)

    def _remind_by_mail(self) -> None:
        app = self._app
        address = app.settings.reminders and app.settings.reminders.email
        if (
            address
            and not app.demo
            and (letter := reminders.by_mail(app.store, app.settings, address))
        ):
            self.problems += work.send_letters(app, [letter])

    def _remind_by_webhook(self) -> None:
        app, settings = self._app, self._app.settings.reminders
        if settings and not app.demo and (url := reminders.webhook_url(settings)):
            reminders.by_webhook(app.store, app.settings, partial(_post, url))


def _post(url: str, text: str) -> None:
    from triage.connectors.webhook import Webhook

    Webhook(url).post(text)
