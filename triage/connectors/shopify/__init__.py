"""[shopify]: orders come from the shop, and approved steps are carried out in it."""

from collections.abc import Sequence
from dataclasses import dataclass

from triage.connectors.base import Connector, Context, Role, Section
from triage.settings import Settings
from triage.settings.fields import HomePath, Number, Url


@dataclass(frozen=True)
class Shopify(Section):
    url: Url
    client_id: str | None = None  # without it, the secret is a fixed access token
    secret_env: str = "TRIAGE_SHOPIFY_SECRET"
    secret_file: HomePath | None = None
    ca_file: HomePath | None = None
    timeout: Number = 20

    def roles(self) -> Sequence[Role]:
        return ["accounts", "provider"]

    def connect(self, context: Context) -> Connector:
        from triage.connectors.shopify.client import Client
        from triage.connectors.shopify.connector import ShopifyShop

        return ShopifyShop(Client(self, context.home))

    def check_against(self, settings: Settings) -> None:
        from triage.connectors.web import require_https

        require_https("shopify.url", self.url)
