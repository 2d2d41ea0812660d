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


@dataclass(frozen=True)
class _Check:
    """Like Pydantic's AfterValidator, whose import would slow a home that has no settings."""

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


def _in_home(path: str, home: Path) -> str:
    """Paths start at the home, since the working directory differs under cron."""
    return str(home / Path(path).expanduser())


def _in_home_if_there(name: str, home: Path) -> str:
    return _in_home(name, home) if os.path.exists(home / name) else name  # noqa: PTH110


def _language(code: str, home: Path) -> str:
    from triage.languages import supported

    if code.lower() not in supported():
        raise ValueError(f"should be one of {', '.join(supported())}")
    return code.lower()


Language = Annotated[str, _Check(_language)]
Count = Annotated[int, _up_to(100_000)]
Number = Annotated[float, _up_to(100_000)]
Probability = Annotated[float, _up_to(1)]
Port = Annotated[int, _up_to(65535)]
Amount = Annotated[Decimal, _up_to(10**12)]
Currency = Annotated[str, _Check(_currency)]
Address = Annotated[str, _Check(lambda text, home: bare_address(text))]
Url = Annotated[str, _Check(lambda text, home: check_url("it", text))]
HomePath = Annotated[str, _Check(_in_home)]
NameOrPath = Annotated[str, _Check(_in_home_if_there)]
WebSecurity = Literal["tls", "none"]  # "none" lets a secret leave the machine in clear
