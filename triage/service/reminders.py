"""Tells people, once, of what needs them."""

from collections.abc import Callable, Iterator
from itertools import groupby

from triage.domain.tickets import Outgoing
from triage.errors import BadInput
from triage.service.views import overdue_before
from triage.settings import Reminders, Settings, secret
from triage.store.alerts import Alert, mark_said, unsaid
from triage.store.store import Store
from triage.text import counted, one_line

_MOST_LISTED = 100  # under one heading
_ADVICE = "Run `triage review`, or `triage show ID`."


def webhook_url(settings: Reminders) -> str | None:
    url = secret(settings.webhook_env, settings.webhook_file)
    if url is None and settings.email is None:
        raise BadInput(
            f"Reminders have nowhere to go: set {settings.webhook_env}, or reminders.email."
        )
    return url


def by_webhook(store: Store, settings: Settings, post: Callable[[str], None]) -> None:
    """Each post is noted by itself, so that a rate limit can't make the first ones repeat."""
    if alerts := _unsaid(store, settings, "webhook"):
        for text, said in _posts(alerts):
            post(text)
            with store.write():
                mark_said(store.database, "webhook", said)


def _posts(alerts: list[Alert]) -> Iterator[tuple[str, list[Alert]]]:
    from triage.connectors.webhook import fits

    text, said = "", list[Alert]()
    for line, about in _lines(alerts):
        if said and not fits(f"{text}{line}\n{_ADVICE}"):
            yield text + _ADVICE, said
            text, said = "" if line.startswith(about[0].heading) else f"{about[0].heading}:\n", []
        text += f"{line}\n"
        said += about
    yield text + _ADVICE, said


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
    return "\n".join([*(line for line, _ in _lines(alerts)), _ADVICE])


def _lines(alerts: list[Alert]) -> Iterator[tuple[str, list[Alert]]]:
    """Each with the alerts that it tells of. A heading goes with the line under it."""
    for heading, group in groupby(alerts, key=lambda alert: alert.heading):
        listed = list(group)
        for at, alert in enumerate(listed[:_MOST_LISTED]):
            line = one_line(f"- {alert.ticket} {alert.about}", 300)
            yield line if at else f"{heading}:\n{line}", [alert]
        if rest := listed[_MOST_LISTED:]:
            yield f"- and {len(rest):,} more", rest
