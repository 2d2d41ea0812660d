"""Types for settings, with their checks. Pydantic runs those, but need not be imported here."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from triage.domain.addresses import bare_address, check_url
from triage.domain.money import decimals
from triage.errors import BadInput
from triage.languages import supported

WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


@dataclass(frozen=True)
class _Check:
    """Like Pydantic's AfterValidator, whose import would slow `import triage.desk`."""

    check: Callable[[Any, Path], Any]  # takes the value and the home

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        def validate(given: Any, parse: Any, info: Any) -> Any:
            if isinstance(given, bool):  # Pydantic would take `true` for 1
                raise ValueError("should not be true or false")
            try:
                return self.check(parse(given), (info.context or {}).get("home", Path()))
            except BadInput as error:
                raise ValueError(f"is wrong: {error}") from None

        return core_schema.with_info_wrap_validator_function(validate, handler(source))


def _up_to(largest: int) -> _Check:
    def check(number: Any, home: Path) -> Any:
        if not 0 <= number <= largest:
            raise ValueError(f"should be a number from 0 to {largest}")
        return number

    return _Check(check)


def _currency(code: str, home: Path) -> str:
    decimals(code.upper())
    return code.upper()


def _day_range(given: Any, home: Path) -> tuple[int, int]:
    days = given if isinstance(given, list | tuple) else [given]
    if len(days) not in (1, 2) or not all(type(day) is int and 0 <= day <= 365 for day in days):
        raise ValueError("should be a number of days, or the least and the most, as in [3, 5]")
    return min(days), max(days)


def _language(code: str, home: Path) -> str:
    language = code.lower().replace("_", "-").partition("-")[0]
    if language not in supported():
        raise ValueError(f"should be one of: {', '.join(supported())}")
    return language


def _country(code: str, home: Path) -> str:
    if not (len(code) == 2 and code.isalpha()):
        raise ValueError("should be a country's two-letter code, such as US")
    return "GB" if code.upper() == "UK" else code.upper()


def _working_days(names: tuple[str, ...], home: Path) -> tuple[str, ...]:
    days = tuple(name.lower()[:3] for name in names)
    if not days or not set(days) <= set(WEEK):
        raise ValueError(f"should list some of: {', '.join(WEEK)}")
    return days


def _tracking_url(url: str, home: Path) -> str:
    if "{tracking}" not in url or not url.startswith(("https://", "http://")):
        raise ValueError("should be a web address with {tracking} in place of the number")
    return url


def _in_home(path: str, home: Path) -> str:
    """Paths start at the home, since the working directory differs under cron."""
    return str(home / Path(path).expanduser())


def _in_home_if_there(name: str, home: Path) -> str:
    return _in_home(name, home) if os.path.exists(home / name) else name  # noqa: PTH110


Count = Annotated[int, _up_to(100_000)]
Number = Annotated[float, _up_to(100_000)]
Probability = Annotated[float, _up_to(1)]
Port = Annotated[int, _up_to(65535)]
Amount = Annotated[Decimal, _up_to(10**12)]
Currency = Annotated[str, _Check(_currency)]
Days = Annotated[int, _up_to(365)]
DayRange = Annotated[Any, _Check(_day_range)]  # the least and the most
Language = Annotated[str, _Check(_language)]
Country = Annotated[str, _Check(_country)]
WorkingDays = Annotated[tuple[str, ...], _Check(_working_days)]
TrackingUrl = Annotated[str, _Check(_tracking_url)]
Address = Annotated[str, _Check(lambda text, home: bare_address(text))]
Url = Annotated[str, _Check(lambda text, home: check_url("it", text))]
HomePath = Annotated[str, _Check(_in_home)]
NameOrPath = Annotated[str, _Check(_in_home_if_there)]
WebSecurity = Literal["tls", "none"]  # "none" lets a secret leave the machine in clear
