"""Times are stored as UTC text that sorts as it reads: 2026-12-14T09:00:00Z."""

from datetime import UTC, datetime, timedelta

LONGEST_WAIT = 6 * 3600  # seconds before a retry


def stamp(moment: datetime) -> str:
    utc = moment.astimezone(UTC).replace(tzinfo=None)
    return utc.isoformat(timespec="seconds") + "Z"


def now() -> str:
    return stamp(datetime.now(UTC))


def from_now(**delta: float) -> str:
    return stamp(datetime.now(UTC) + timedelta(**delta))


def before(stamped: str, **delta: float) -> str:
    return stamp(datetime.fromisoformat(max(stamped, "1000-01-01T00:00:00Z")) - timedelta(**delta))


def is_due(next_try: str) -> bool:
    """A retry that is too far off was set by a clock that ran ahead."""
    return not now() < next_try <= from_now(seconds=LONGEST_WAIT)


def age(stamped: str) -> timedelta:
    return datetime.now(UTC) - datetime.fromisoformat(stamped)
