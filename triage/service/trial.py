"""Messages for a first dry run."""

from collections.abc import Iterator
from dataclasses import replace

from triage import clock
from triage.app import App
from triage.connectors.base import Context, Inbox
from triage.models import Incoming

DAYS = 7


def recent_mail(app: App) -> Iterator[Incoming]:
    """The place that `sync` has reached in the mailbox stays as it is."""
    section = replace(app.settings.connectors["imap"], since=clock.from_now(days=-DAYS))
    inbox: Inbox = section.connect(Context(app.home, app.settings, app.notify))
    return (one.message for one in inbox.poll(None) if isinstance(one.message, Incoming))
