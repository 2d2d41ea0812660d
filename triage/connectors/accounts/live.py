"""Live account data: checks what a source returns, and keeps only the asked customer's."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from decimal import Decimal
from pkgutil import resolve_name
from typing import TypeVar

from triage.connectors.accounts import AccountSource
from triage.connectors.accounts.source import MOST_ROWS, SERVICE, Lookup, RowSource
from triage.connectors.base import Accounts
from triage.connectors.credentials import Credentials
from triage.domain.addresses import bare_address
from triage.domain.money import Money
from triage.errors import BadInput, ServiceError
from triage.intake.shop import customer_from, orders_from
from triage.models import Customer, Order

Row = Mapping[str, object]
Record = TypeVar("Record", Order, Customer)

# With nothing that a server might read as a path or a wildcard.
_PLAIN_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w.-]+", re.ASCII)
_SOURCES = {
    "sql": "triage.connectors.accounts.sql:SqlSource",
    "rest": "triage.connectors.accounts.rest:RestSource",
    "custom": "triage.connectors.accounts.custom:CustomSource",
}
_NOBODY = "nobody@example.invalid"


class LiveAccounts(Accounts):
    def __init__(self, source: RowSource, credentials: Credentials, currency: str) -> None:
        self._source = source
        self._credentials = credentials
        self._currency = currency

    def orders(self, email: str) -> Sequence[Order]:
        return self._records("orders", email, lambda rows: orders_from(rows, self._currency))

    def customer(self, email: str) -> Customer | None:
        customers = self._records(
            "customer", email, lambda rows: [customer_from(row, self._currency) for row in rows]
        )
        if len(customers) > 1:
            raise ServiceError(f"{SERVICE}: several customers have this address.")
        return customers[0] if customers else None

    def check(self) -> None:
        self.orders(_NOBODY)
        self.customer(_NOBODY)

    def close(self) -> None:
        self._source.close()

    def _records(
        self, lookup: Lookup, email: str, convert: Callable[[Sequence[Row]], list[Record]]
    ) -> list[Record]:
        found = self._source.rows(lookup, email)
        if len(found) > MOST_ROWS:
            raise ServiceError(f"{SERVICE}: over {MOST_ROWS} rows came back for one address.")
        try:
            rows = self._own_rows(lookup, email, [_as_row(each) for each in found])
            records = convert(rows)
        except (BadInput, ArithmeticError, AttributeError, TypeError, ValueError) as error:
            why = self._credentials.clean(error)
            raise ServiceError(f"{SERVICE}: a row of the {lookup} is invalid: {why}.") from None
        return list(dict.fromkeys(record for record in records if record.email == email))

    def _own_rows(self, lookup: Lookup, email: str, rows: list[Row]) -> list[Row]:
        """A row whose email is empty is nobody's. One without that column needs other proof."""
        if all("email" in row for row in rows):
            return [row for row in rows if _address(row["email"]) == email]
        if not (
            self._source.selects_by_address(lookup)
            and _PLAIN_ADDRESS.fullmatch(email)
            and not any("email" in row or _names_another(row, email) for row in rows)
        ):
            raise BadInput("it has no email column, so it may be another customer's")
        if lookup == "customer" and not all(row.keys() & {"name", "balance"} for row in rows):
            raise BadInput("it has no email, name or balance")
        return [{**row, "email": email} for row in rows]


def open_accounts(settings: AccountSource, currency: str) -> LiveAccounts:
    credentials = Credentials(SERVICE)
    source = resolve_name(_SOURCES[settings.kind])(settings, credentials)
    return LiveAccounts(source, credentials, currency)


def _as_row(found: object) -> Row:
    if isinstance(found, Mapping):
        return {str(name).strip().lower(): value for name, value in found.items()}
    if not isinstance(found, Order | Customer):
        raise BadInput(f"it is a {type(found).__name__}, not named columns")
    row = {"order_id" if name == "id" else name: value for name, value in asdict(found).items()}
    for record in (row, *row.get("lines", ())):
        for name in ("total", "refunded", "balance", "shipping") if record is row else ("paid",):
            if record.get(name) is not None:
                if type(record[name]) is not int:
                    raise BadInput(f"its {name} is not a whole number of minor units")
                record[name] = Decimal(Money(record[name], found.currency).amount)
    return {**row.pop("extra", {}), **row}


def _address(value: object) -> str | None:
    try:
        return bare_address(str(value))
    except BadInput:
        return None


def _names_another(row: Row, email: str) -> bool:
    text = str(row).lower()
    return text.count("@") > _PLAIN_ADDRESS.findall(text).count(email)
