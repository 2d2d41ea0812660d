"""Joins the IMAP and SMTP clients to the channel interface. An idle poll loads no mail parser."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from triage.connectors.base import Context, Inbox, Polled, Sender
from triage.connectors.mail import Imap, Smtp
from triage.connectors.mail.imap import Fetched, Mailbox, Place
from triage.connectors.mail.smtp import Mailer
from triage.domain.tickets import Outgoing
from triage.errors import BadInput
from triage.intake.limits import MAIL_BYTES
from triage.models import Incoming, Unreadable

_NOT_FOR_US = {
    rb"\deleted": "Someone deleted it in the mailbox.",
    rb"\draft": "It is a draft in the mailbox.",
}


class MailInbox(Inbox):
    def __init__(self, settings: Imap, context: Context) -> None:
        self._token = _token_source(settings, context)
        self._mailbox = Mailbox(settings, self._token)
        self._context = context

    @property
    def cursor_key(self) -> str:
        return f"imap {self._mailbox.name}"

    def poll(self, cursor: str | None) -> Iterator[Polled]:
        for fetched in self._mailbox.fetch(Place.load(cursor) if cursor else None, MAIL_BYTES):
            origin = f"IMAP message {fetched.uid}"
            yield Polled(fetched.place.dump(), self._read(fetched, origin), origin)

    def _read(self, fetched: Fetched, origin: str) -> Incoming | Unreadable | None:
        if fetched.raw is None:
            return Unreadable(origin, None, fetched.problem) if fetched.problem else None
        from triage.intake.mail import read_mail
        from triage.intake.options import ReadOptions

        settings, notify = self._context.settings, self._context.notify
        options = ReadOptions(shop_address=settings.shop.address, mail=settings.mail, notify=notify)
        try:
            mail = read_mail(fetched.raw, options)
        except BadInput as error:
            return Unreadable(origin, None, str(error), fetched.raw, "mail")
        reason = next((why for flag, why in _NOT_FOR_US.items() if flag in fetched.flags), None)
        answered = rb"\answered" in fetched.flags
        return replace(mail, automatic=mail.automatic or reason, answered=answered)

    def check(self) -> None:
        _renew(self._token)
        self._mailbox.check()


class MailSender(Sender):
    def __init__(self, settings: Smtp, context: Context) -> None:
        self._token = _token_source(settings, context)
        self._mailer = Mailer(settings, self._token)

    def send(self, reply: Outgoing, key: str) -> None:
        from triage.replies.mail import as_mail

        self._mailer.send(as_mail(reply), reply.sender, reply.recipient or "")

    def check(self) -> None:
        _renew(self._token)
        self._mailer.check()

    def close(self) -> None:
        self._mailer.close()


def _token_source(settings: Imap | Smtp, context: Context) -> Callable[..., str] | None:
    if not settings.client_id:
        return None
    from triage.connectors.mail.microsoft import Microsoft

    return Microsoft(settings, context.home).token


def _renew(token: Callable[..., str] | None) -> None:
    """A kept token lacks the permissions that were granted since."""
    if token:
        token(renew=True)
