"""The shop that answers until a real one is imported or connected."""

from collections.abc import Sequence
from pathlib import Path

from triage import clock
from triage.connectors.base import Accounts
from triage.domain import ports
from triage.models import Customer, Order

CUSTOMER = "ada@example.com"
ARTICLES = Path(__file__).with_name("articles")

_CUSTOMERS = {
    "ada@example.com": ("Ada Byrne", 120050),
    "ben@example.com": ("Ben Okafor", 0),
    "carla@example.com": ("Carla Mendes", 2500),
    "dmitri@example.com": ("Dmitri Volkov", 0),
    "elif@example.com": ("Elif Demir", 4000),
    "farah@example.com": ("Farah Haddad", 0),
    "goro@example.com": ("Goro Tanaka", 1275),
}
# number, customer, days ago, status, total, refunded, tracking, items
_ORDERS = (
    (4471, "ada", 9, "delivered", 24900, 0, "FH204471930", "Fire pit"),
    (4502, "ben", 3, "shipped", 8650, 0, "FH204502117", "Wool blanket"),
    (4519, "carla", 1, "processing", 13200, 0, None, "Camping stove; Enamel mug"),
    (4388, "dmitri", 21, "delivered", 6400, 6400, "FH204388562", "Rain jacket"),
    (4490, "elif", 6, "delivered", 5800, 0, "FH204490348", "Glass teapot"),
    (4507, "farah", 3, "shipped", 3900, 0, "FH204507705", "Storm lantern"),
    (4521, "farah", 1, "processing", 17900, 0, None, "Hiking boots"),
    (4210, "goro", 52, "delivered", 61500, 0, "FH204210881", "Canvas tent"),
)


class DemoShop(Accounts):
    """On while no other source is. Customers who were imported come before its own."""

    def __init__(self, imported: ports.Accounts) -> None:
        self._imported = imported

    def orders(self, email: str) -> Sequence[Order]:
        return [
            Order(
                id=f"ORD-{number}",
                email=email,
                total=total,
                currency="USD",
                status=status,
                refunded=refunded,
                name=_CUSTOMERS[email][0],
                placed_at=clock.from_now(days=-days)[:10] + "T00:00:00Z",
                tracking=tracking,
                items=items,
            )
            for number, owner, days, status, total, refunded, tracking, items in _ORDERS
            if email == f"{owner}@example.com"
        ]

    def customer(self, email: str) -> Customer | None:
        own = Customer(email, *_CUSTOMERS[email]) if email in _CUSTOMERS else None
        return self._imported.customer(email) or own

    def check(self) -> str:
        return "The demo shop. Load yours with `triage import`."
