"""Exact money: an integer count of minor units, by ISO 4217, with its currency."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from triage.errors import BadInput

_COMMON = {"USD": 2, "EUR": 2, "GBP": 2}
_LARGEST = 10**15  # minor units; sums of these still fit a 64-bit column


@cache
def decimals(currency: str) -> int:
    """How many decimal places the currency has."""
    if currency in _COMMON:  # spares most commands the parsing of the whole ISO table
        return _COMMON[currency]
    from iso4217 import Currency

    try:
        places = Currency(currency).exponent
    except ValueError:
        places = None
    if places is None:
        raise BadInput(f"{currency!r} is not a currency code such as USD or EUR.")
    return places


@dataclass(frozen=True)
class Money:
    minor: int
    currency: str

    @classmethod
    def of(cls, amount: Decimal, currency: str) -> "Money":
        """Never rounds: an amount finer than the currency's smallest unit is an error."""
        places = decimals(currency)
        if not amount.is_finite() or amount.copy_abs() >= _LARGEST // 10**places:
            raise BadInput(f"{amount} is too large to be an amount of money.")
        minor = amount.scaleb(places)
        if minor != minor.to_integral_value():
            raise BadInput(f"{amount} has more decimal places than {currency} has ({places}).")
        return cls(int(minor), currency)

    @property
    def major(self) -> Decimal:
        return Decimal(self.minor).scaleb(-decimals(self.currency))

    @property
    def amount(self) -> str:
        return f"{self.major:f}"

    def __str__(self) -> str:
        return f"{self.amount} {self.currency}"
