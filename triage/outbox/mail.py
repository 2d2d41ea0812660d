"""Delivers the outbox: as files, or through SMTP."""

import os
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from pathlib import Path

from triage import clock
from triage.desk.turns import bring_back
from triage.errors import PermanentFailure, ServiceDown, ServiceError
from triage.outbox.retries import next_try, try_each
from triage.records import Letter
from triage.store.store import Store

FOLDER = "outbox"
UNFINISHED = "reply{}.part"
_GIVE_UP_AFTER = timedelta(days=4)
_FILES_AT_ONCE = 100

Send = Callable[[bytes, str, str], None]


def write_files(store: Store, home: Path, tickets: Sequence[int] | None = None) -> None:
    """A letter has one file name, so writing it again after a crash repeats nothing."""
    while store.letters.due("file", tickets, 1):
        # The claim only spares double work, so a frozen process that holds it is not waited for.
        with store.database.claim("files", wait=0.5) as mine:
            letters = store.letters.due("file", tickets, _FILES_AT_ONCE)
            _write(home / FOLDER, letters, home / UNFINISHED.format("" if mine else os.getpid()))
            with store.write():
                for letter in letters:
                    store.letters.note_attempt(letter, "sent")


def _write(folder: Path, letters: Sequence[Letter], unfinished: Path) -> None:
    from triage.replies.letters import as_mail

    folder.mkdir(mode=0o700, exist_ok=True)
    for letter in letters:
        with open(unfinished, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(as_mail(letter))
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(folder / letter.file_name)
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def send_letters(store: Store, letters: Iterable[Letter], send: Send) -> list[str]:
    """Returns the problems."""

    def attempt(letter: Letter) -> None:
        with store.database.claim(f"mail:{letter.message_id}", wait=1) as mine:
            if mine and store.letters.find(letter.message_id) == letter:
                _attempt(store, letter, send)

    return try_each(letters, attempt)


def _attempt(store: Store, letter: Letter, send: Send) -> None:
    from triage.replies.letters import as_mail

    try:
        send(as_mail(letter), letter.sender, letter.recipient or "")
    except ServiceError as error:
        # An outage of our own server is no fault of the letter, however long it lasts.
        is_old = clock.age(letter.created_at) > _GIVE_UP_AFTER and not isinstance(
            error, ServiceDown
        )
        with store.write():
            if not (is_old or isinstance(error, PermanentFailure)):
                store.letters.note_attempt(letter, "pending", next_try(letter.attempts + 1))
            elif store.letters.note_attempt(letter, "failed") and letter.ticket is not None:
                reason = f"A reply could not be delivered: {error}"
                bring_back(store, store.tickets.at(letter.ticket), "bounced", reason)
        raise
    with store.write():
        if store.letters.note_attempt(letter, "sent") and letter.ticket is not None:
            store.history.add(
                store.tickets.at(letter.ticket), "sent", "The mail server took the reply."
            )
