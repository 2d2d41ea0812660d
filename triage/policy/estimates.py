"""When an order should arrive: the carrier's word, else the shop's usual times, else nothing."""

from datetime import date, timedelta

from triage.domain.orders import OrderFacts
from triage.languages import supported
from triage.languages.locales import locale_of
from triage.policy.case import Estimate
from triage.policy.progress import progress, shipment_time
from triage.settings import Delivery
from triage.settings.fields import WEEK


def estimate(order: OrderFacts, at: str, delivery: Delivery) -> Estimate | None:
    """As it stood when the customer wrote, at `at`."""
    today, reached = _day(at), progress(order)
    if order["cancelled_here"]:
        return None
    if reached in ("shipped", "partly shipped"):
        return _in_transit(order, today, delivery)
    if reached != "processing" or delivery.handling_days is None or not order["placed_at"]:
        return None
    ships_by = _after(_day(order["placed_at"]), delivery.handling_days, delivery)
    if _is_late(ships_by, today, delivery):
        return _estimate(None, None, today, delivery) | {"late_since": ships_by.isoformat()}
    # An order that is a little behind can leave no sooner than the next working day.
    leaves = ships_by if ships_by >= today else _after(today, 1, delivery)
    days = _transit_days(order, delivery)
    first, last = (_after(leaves, count, delivery) for count in days) if days else (None, None)
    return _estimate(first, last, today, delivery) | {"ships_by": leaves.isoformat()}


def _in_transit(order: OrderFacts, today: date, delivery: Delivery) -> Estimate | None:
    under_way = [one for one in order.get("shipments", []) if not one["delivered_at"]]
    if stated := max(filter(None, (one["expected_at"] for one in under_way)), default=None):
        return _estimate(_day(stated), _day(stated), today, delivery) | {"by_carrier": True}
    shipped, days = shipment_time(order, "shipped_at"), _transit_days(order, delivery)
    if not (under_way and shipped and days):
        return None
    first, last = (_after(_day(shipped), count, delivery) for count in days)
    return _estimate(first, last, today, delivery)


def _estimate(first: date | None, last: date | None, today: date, delivery: Delivery) -> Estimate:
    return {
        "ships_by": None,
        "earliest": (first if first > today else last).isoformat() if first and last else None,
        "latest": last.isoformat() if last else None,
        "by_carrier": False,
        "has_passed": bool(last and last < today),
        "late_since": last.isoformat() if last and _is_late(last, today, delivery) else None,
    }


def _is_late(due: date, today: date, delivery: Delivery) -> bool:
    return due < today and _after(due, delivery.late_after_days, delivery) < today


def _day(stamp: str) -> date:
    return date.fromisoformat(stamp[:10])


def _after(day: date, working_days: int, delivery: Delivery) -> date:
    while working_days:
        day += timedelta(days=1)
        working_days -= (
            WEEK[day.weekday()] in delivery.working_days and day not in delivery.holidays
        )
    return day


def _transit_days(order: OrderFacts, delivery: Delivery) -> tuple[int, int] | None:
    """The least and the most. For an unknown destination, the span of all the shop's times."""
    days: tuple[int, int] | None = delivery.transit_days
    if delivery.countries:
        country = country_named((order.get("address") or "").rpartition(",")[2].strip())
        if country is None and days:
            spans = [days, *delivery.countries.values()]
            return min(span[0] for span in spans), max(span[1] for span in spans)
        days = delivery.countries.get(country or "", days)
    return days


def country_named(written: str) -> str | None:
    from babel import Locale

    written = {"uk": "gb", "usa": "us"}.get(written.casefold(), written.casefold())
    for language in supported() if written else ():
        for code, name in Locale.parse(locale_of(language)).territories.items():
            if code.isalpha() and written in (code.casefold(), name.casefold()):
                return str(code)
    return None
