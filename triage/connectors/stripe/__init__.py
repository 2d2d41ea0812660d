"""[stripe]: charges and subscriptions as the account data, with refunds and cancellations."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from triage.connectors.base import Connector, Context, Role, Section
from triage.errors import BadInput
from triage.settings import Settings
from triage.settings.fields import HomePath, Number, Url, WebSecurity


@dataclass(frozen=True)
class Stripe(Section):
    cancel: Literal["period_end", "now"] = "period_end"  # unless the reviewer says when
    url: Url | None = field(default=None, repr=False)  # another API base
    secret_env: str = "TRIAGE_STRIPE_SECRET"
    secret_file: HomePath | None = None
    security: WebSecurity = "tls"
    ca_file: HomePath | None = None
    timeout: Number = 20

    def roles(self) -> Sequence[Role]:
        return ["accounts", "provider"]

    def connect(self, context: Context) -> Connector:
        from triage.connectors.stripe.api import Api
        from triage.connectors.stripe.billing import StripeBilling

        return StripeBilling(Api(self, context.home), self.cancel)

    def check_against(self, settings: Settings) -> None:
        actions = settings.connectors.get("actions")
        if actions and actions.stored_name("actions") == "stripe":
            raise BadInput('[stripe] refunds too, so remove [actions] with kind = "stripe".')
