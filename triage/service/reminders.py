"""Tells people, once, of what needs them."""

from collections.abc import Callable
from itertools import groupby

from triage.domain.tickets import Outgoing
from triage.errors import BadInput
from triage.service.views import overdue_before
from triage.settings import Reminders, Settings, secret
from triage.store.alerts import Alert, mark_said, unsaid
from triage.store.store import Store
from triage.text import counted

_MOST_LISTED = 100  # under one heading


def webhook_url(settings: Reminders) -> str | None:
    url = secret(settings.webhook_env, settings.webhook_file)
    if url is None and settings.email is None:
        raise BadInput(
            f"Reminders have nowhere to go: set {settings.webhook_env}, or reminders.email."
        )
    return url


def by_webhook(store: Store, settings: Settings, post: Callable[[str], None]) -> None:
    if alerts := _unsaid(store, settings, "webhook"):
        post(_digest(alerts))
        with store.write():
            mark_said(store.database, "webhook", alerts)


def by_mail(store: Store, settings: Settings, address: str) -> Outgoing | None:
    """Puts a digest in the outbox."""
    alerts = _unsaid(store, settings, "mail")
    if not alerts:
        return None
    from triage.replies.mail import new_mail

    subject = f"{counted(len({alert.ticket for alert in alerts}), 'ticket')} for a person"
    key = f"{store.home_id} reminder {alerts[0].key}"
    outgoing = new_mail(settings.shop, key, address, subject, _digest(alerts))
    with store.write():
        store.outbox.add(outgoing)
        mark_said(store.database, "mail", alerts)
    return outgoing


def _unsaid(store: Store, settings: Settings, channel: str) -> list[Alert]:
    return unsaid(store.database, channel, overdue_before(settings.policy))


def _digest(alerts: list[Alert]) -> str:
    lines = []
    for heading, group in groupby(alerts, key=lambda alert: alert.heading):
        listed = list(group)
        lines.append(f"{heading}:")
        lines += [f"- {a.ticket} {a.about}".rstrip() for a in listed[:_MOST_LISTED]]
        if len(listed) > _MOST_LISTED:
            lines.append(f"- and {len(listed) - _MOST_LISTED:,} more")
    return "\n".join([*lines, "Run `triage review`, or `triage show ID`."])
