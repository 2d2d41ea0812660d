"""What people have not yet been reminded of. An alert holds none of a customer's words."""

from dataclasses import dataclass

from triage import clock
from triage.domain.tickets import PRIORITIES
from triage.store.database import Database

_EVENTS = {
    "refused": "Action failed",
    "to do": "Work for a person",
    "bounced": "Mail not delivered",
}


@dataclass(frozen=True)
class Alert:
    key: str
    heading: str
    ticket: str
    about: str


def unsaid(database: Database, channel: str, overdue_before: str) -> list[Alert]:
    """Most pressing first."""
    urgent = f"rank = {-PRIORITIES.index('urgent')}"
    is_unsaid = "NOT EXISTS (SELECT 1 FROM reminded WHERE channel = ? AND key = {})"

    def reviews(heading: str, test: str, *params: object) -> list[Alert]:
        key = f"'{heading} ' || seq || ' ' || waiting_since"
        rows = database.rows(
            f"SELECT {key} AS key, id, intent FROM tickets WHERE status = 'waiting' AND {test} "
            f"AND coalesce(snoozed_until, '') <= ? AND {is_unsaid.format(key)} "
            "ORDER BY rank, created_at, seq",
            (*params, clock.now(), channel),
        )
        return [Alert(row["key"], heading, row["id"], row["intent"]) for row in rows]

    key = "'event ' || history.seq"
    events = database.rows(
        f"SELECT {key} AS key, id, intent, event FROM history JOIN tickets ON tickets.seq = ticket "
        f"WHERE event IN ('refused', 'to do', 'bounced') AND {is_unsaid.format(key)} "
        "ORDER BY event DESC, history.seq",
        (channel,),
    )
    key = "'unsent ' || outbox.seq"
    unsent = database.rows(
        f"SELECT {key} AS key, id FROM outbox JOIN tickets ON tickets.seq = ticket "
        f"WHERE outbox.status = 'pending' AND attempts > 0 AND {is_unsaid.format(key)} "
        "ORDER BY outbox.seq",
        (channel,),
    )
    return [
        *reviews("Urgent", urgent),
        *stuck(database, channel),
        *(Alert(row["key"], "Reply not sent yet", row["id"], "") for row in unsent),
        *(
            Alert(row["key"], _EVENTS[row["event"]], row["id"], row["intent"] or "")
            for row in events
        ),
        *reviews("Overdue", "waiting_since < ?", overdue_before),
        *reviews("New", f"NOT {urgent}"),
    ]


def stuck(database: Database, channel: str) -> list[Alert]:
    """Actions that have been pending for a day."""
    rows = database.rows(
        "SELECT 'stuck ' || key AS name, ticket, action FROM actions WHERE status = 'pending' "
        "AND provider IS NOT NULL AND created_at NOT BETWEEN ? AND ? AND NOT EXISTS (SELECT 1 FROM "
        "reminded WHERE channel = ? AND reminded.key = 'stuck ' || actions.key) ORDER BY seq",
        (clock.from_now(days=-1), clock.from_now(days=1), channel),
    )
    return [Alert(row["name"], "Pending for a day", row["ticket"], row["action"]) for row in rows]


def mark_said(database: Database, channel: str, alerts: list[Alert]) -> None:
    for alert in alerts:
        database.insert(
            "reminded", {"channel": channel, "key": alert.key}, "ON CONFLICT DO NOTHING"
        )
