"""Dates as people, programs and spreadsheets write them. A time with no zone is UTC."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from triage.clock import stamp
from triage.intake.options import DateOrder

_SHORT = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)(.*)", re.DOTALL)
_NUMBER = re.compile(r"[0-9]+([.,][0-9]+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ZONE_HOURS = {
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
    "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9,
    "AEST": 10, "AEDT": 11,
}  # fmt: skip


def _unsettled() -> DateOrder:
    raise ValueError("day and month can't be told apart")


def parse_date(value: object, settle: Callable[[], DateOrder] = _unsettled) -> str | None:
    """The time as `clock` writes it, or None. `settle` is asked only about such as 01/02/2026."""
    try:
        moment = _moment(value, settle)
        if moment is None or not 1900 < moment.year < 2200:
            return None
        return stamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, ArithmeticError):
        return None


def order_shown(value: object) -> DateOrder | None:
    """The order of day and month that a value proves its column to use, if it proves one."""
    if not isinstance(value, str) or not (short := _SHORT.match(value.strip())):
        return None
    first, second = int(short[1]), int(short[3])
    return "dmy" if first > 12 >= second else "mdy" if second > 12 >= first else None


def _moment(value: object, settle: Callable[[], DateOrder]) -> datetime | None:
    if isinstance(value, datetime):
        return value
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    if len(text) > 100:
        return None
    text = unicodedata.normalize("NFKC", text)
    if _NUMBER.fullmatch(text) and len(text.partition(".")[0]) != 8:
        return _from_number(float(text.replace(",", ".")))
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if short := _SHORT.match(text):
        first, second, year = int(short[1]), int(short[3]), int(short[4])
        order = order_shown(text)
        if order is None and first != second and 0 < first <= 12 and 0 < second <= 12:
            order = "dmy" if short[2] == "." else settle()  # nobody writes month.day.year
        day, month = (second, first) if order == "mdy" else (first, second)
        year += 0 if year > 99 else 2000 if year < 70 else 1900
        text = f"{date(year, month, day)} {short[5].lstrip(' ,T')}".strip()
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    return _from_words(text)


def _from_number(number: float) -> datetime | None:
    if 20_000 <= number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 1000):
        if 5e8 <= number / per_second < 5e9:
            return _UNIX_EPOCH + timedelta(seconds=number // per_second)
    return None


def _from_words(text: str) -> datetime | None:
    from dateutil import parser

    def zone(name: str | None, offset: int | None) -> int:
        return offset if offset is not None else _ZONE_HOURS.get(name or "", 0) * 3600

    text = re.sub(r"(\d+)[年년] ?(\d+)[月월] ?(\d+)[日일]", r"\1-\2-\3 ", text)
    text = re.sub(r"(?:GMT|UTC)(?=[-+]\d)", " ", text)  # dateutil reads GMT+1 as an hour behind
    # dateutil fills in what is missing, so two different fillings show whether anything is.
    one, other = (
        parser.parse(text, default=datetime(year, month, month, tzinfo=UTC), tzinfos=zone)
        for year, month in ((2000, 1), (2004, 3))
    )
    return one if one == other else None
