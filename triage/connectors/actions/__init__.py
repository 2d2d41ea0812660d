"""[actions]: approved steps go to the shop's own endpoint, or to Stripe."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from triage.connectors.base import Connector, Context, Role, Section
from triage.domain.addresses import check_url
from triage.settings import Settings
from triage.settings.fields import HomePath, Number, WebSecurity


@dataclass(frozen=True)
class Actions(Section):
    kind: Literal["http", "stripe"]
    url: str | None = field(default=None, repr=False)  # for Stripe, another API base
    secret_env: str = "TRIAGE_ACTIONS_SECRET"  # Stripe's API key, or the secret that signs posts
    secret_file: HomePath | None = None
    security: WebSecurity = "tls"
    ca_file: HomePath | None = None
    timeout: Number = 20
    accepts: tuple[str, ...] = ()  # further actions that the endpoint knows

    def roles(self) -> Sequence[Role]:
        return ["provider"]

    def connect(self, context: Context) -> Connector:
        if self.kind == "stripe":
            from triage.connectors.stripe.api import Api
            from triage.connectors.stripe.refunds import StripeRefunds

            return StripeRefunds(Api(self, context.home))
        from triage.connectors.actions.http import HttpActions

        return HttpActions(self)

    def stored_name(self, section: str) -> str:
        return self.kind

    def check_against(self, settings: Settings) -> None:
        if self.kind == "http" or self.url:
            check_url("actions.url", self.url)
