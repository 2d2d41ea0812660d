"""[accounts]: live orders and customers from the shop's database, REST endpoint or own code."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from triage.connectors.base import Connector, Context, Role, Section
from triage.settings.fields import HomePath, NameOrPath, Number, WebSecurity


@dataclass(frozen=True)
class AccountSource(Section):
    kind: Literal["sql", "rest", "custom"]
    url: NameOrPath | None = field(default=None, repr=False)  # a SQLite file, or postgresql://
    orders_query: str | None = None  # takes :email
    customer_query: str | None = None
    orders_url: str | None = field(default=None, repr=False)  # holds {email}
    customer_url: str | None = field(default=None, repr=False)
    factory: str | None = None  # module:factory
    options: dict[str, str] = field(default_factory=dict, repr=False)  # passed to the factory
    secret_env: str = "TRIAGE_ACCOUNTS_SECRET"  # a bearer token, or the database's password
    secret_file: HomePath | None = None
    security: WebSecurity = "tls"
    ca_file: HomePath | None = None
    timeout: Number = 5

    def roles(self) -> Sequence[Role]:
        return ["accounts"]

    def connect(self, context: Context) -> Connector:
        from triage.connectors.accounts.live import open_accounts

        return open_accounts(self, context.settings.shop.currency)
