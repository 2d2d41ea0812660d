"""Delivers the outbox: as files, or through a channel's connector."""

import os
from collections.abc import Sequence
from contextlib import closing
from datetime import timedelta
from functools import partial
from pathlib import Path

from triage import clock
from triage.connectors.base import Sender, Superseded
from triage.connectors.registry import Connectors
from triage.domain.tickets import Outgoing
from triage.errors import PermanentFailure, ServiceDown, ServiceError, TriageError
from triage.service.colleagues import give_way
from triage.service.retries import next_try, try_each
from triage.store.store import Store

FOLDER = "outbox"
UNFINISHED = "reply{}.part"
_GIVE_UP_AFTER = timedelta(days=4)
_FILES_AT_ONCE = 100
_SENT_IN_ONE_RUN = 10_000


def write_files(store: Store, home: Path, tickets: Sequence[int] | None = None) -> None:
    """A mail has one file name, so writing it again after a crash repeats nothing."""
    while store.outbox.due(tickets, 1, files=True):
        # The claim only spares double work, so a frozen process that holds it is not waited for.
        with store.database.claim("files", wait=0.5) as mine:
            batch = store.outbox.due(tickets, _FILES_AT_ONCE, files=True)
            write_mails(home / FOLDER, batch, home / UNFINISHED.format("" if mine else os.getpid()))
            with store.write():
                for outgoing in batch:
                    store.outbox.note_attempt(outgoing, "sent")


def write_mails(folder: Path, batch: Sequence[Outgoing], unfinished: Path) -> None:
    from triage.replies.mail import as_mail

    folder.mkdir(mode=0o700, exist_ok=True)
    for outgoing in batch:
        with open(unfinished, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(as_mail(outgoing))
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(folder / outgoing.file_name)
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def send_due(
    store: Store, connectors: Connectors, tickets: Sequence[int] | None = None
) -> list[str]:
    return send(store, connectors, store.outbox.due(tickets, _SENT_IN_ONE_RUN, files=False))


def send(store: Store, connectors: Connectors, batch: Sequence[Outgoing]) -> list[str]:
    """Returns the problems. Each channel fails alone."""

    def attempt(sender: Sender, outgoing: Outgoing) -> None:
        with store.database.claim(f"mail:{outgoing.message_id}", wait=1) as mine:
            if mine and store.outbox.find(outgoing.message_id) == outgoing:
                _attempt(store, outgoing, sender)

    problems = []
    for channel in dict.fromkeys(outgoing.channel for outgoing in batch):
        try:
            sender = connectors.sender(channel)
        except TriageError as error:
            problems.append(str(error))
            continue
        with closing(sender):
            own = [outgoing for outgoing in batch if outgoing.channel == channel]
            problems += try_each(own, partial(attempt, sender))
    return problems


def _attempt(store: Store, outgoing: Outgoing, sender: Sender) -> None:
    ticket = None if outgoing.is_note else outgoing.ticket
    try:
        sender.send(outgoing, outgoing.message_id)
    except Superseded as error:
        with store.write():
            if store.outbox.note_attempt(outgoing, "failed") and ticket is not None:
                give_way(store, store.tickets.at(ticket), outgoing, error.handled)
        if outgoing.automatic:
            return  # the customer has an answer, so nothing went wrong
        raise PermanentFailure(
            f"A reply was not sent, and its ticket waits again. {error}"
        ) from None
    except ServiceError as error:
        # An outage of our own server is no fault of the mail, however long it lasts.
        is_old = clock.age(outgoing.created_at) > _GIVE_UP_AFTER and not isinstance(
            error, ServiceDown
        )
        with store.write():
            if not (is_old or isinstance(error, PermanentFailure)):
                store.outbox.note_attempt(outgoing, "pending", next_try(outgoing.attempts + 1))
                if ticket is not None and not outgoing.attempts:
                    detail = f"The reply is kept, and `triage sync` tries again. {error}"
                    store.history.add(store.tickets.at(ticket), "not sent", detail)
            elif store.outbox.note_attempt(outgoing, "failed") and ticket is not None:
                reason = f"A reply could not be delivered: {error}"
                store.note_bounce(store.tickets.at(ticket), outgoing, reason)
        raise
    with store.write():
        if store.outbox.note_attempt(outgoing, "sent") and ticket is not None:
            taker = "The mail server" if outgoing.channel == "smtp" else outgoing.channel.title()
            store.history.add(store.tickets.at(ticket), "sent", f"{taker} took the reply.")
