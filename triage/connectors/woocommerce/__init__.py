"""[woocommerce]: orders come from the shop, and approved steps are carried out in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from triage.connectors.base import Connector, Context, Role, Section
from triage.settings import Settings
from triage.settings.fields import HomePath, Number, Url


@dataclass(frozen=True)
class WooCommerce(Section):
    url: Url
    key: str = field(repr=False)  # the consumer key
    secret_env: str = "TRIAGE_WOOCOMMERCE_SECRET"
    secret_file: HomePath | None = None
    ca_file: HomePath | None = None
    timeout: Number = 30  # a refund waits for the payment gateway

    def roles(self) -> Sequence[Role]:
        return ["accounts", "provider"]

    def connect(self, context: Context) -> Connector:
        from triage.connectors.woocommerce.client import Client
        from triage.connectors.woocommerce.connector import WooShop

        return WooShop(Client(self, context.home))

    def check_against(self, settings: Settings) -> None:
        from triage.connectors.web import require_https

        require_https("woocommerce.url", self.url)
