"""The shop that answers until a real one is imported or connected."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from triage import clock
from triage.connectors.base import Accounts
from triage.domain import ports
from triage.models import Customer, Line, Order, Shipment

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
    "nuria@example.com": ("Nuria Soler", 0),
    "jonas@example.com": ("Jonas Brandt", 0),
    "sanne@example.com": ("Sanne de Wit", 0),
    "paolo@example.com": ("Paolo Ferri", 0),
    "ines@example.com": ("Inês Rocha", 0),
    "sue@example.com": ("Sue Whitlock", 0),
}
# number, customer, days ago, status, refunded, tracking
_ORDERS = (
    (4471, "ada", 9, "delivered", 0, "FH204471930"),
    (4502, "ben", 3, "shipped", 0, "FH204502117"),
    (4519, "carla", 1, "processing", 0, None),
    (4388, "dmitri", 21, "delivered", 6400, "FH204388562"),
    (4490, "elif", 6, "delivered", 0, "FH204490348"),
    (4507, "farah", 3, "shipped", 0, "FH204507705"),
    (4521, "farah", 1, "processing", 0, None),
    (4210, "goro", 52, "delivered", 0, "FH204210881"),
    (4511, "nuria", 3, "shipped", 0, "FH204511264"),
    (4484, "jonas", 5, "delivered", 0, "FH204484019"),
    (4533, "sanne", 1, "processing", 0, None),
    (4466, "paolo", 8, "delivered", 0, "FH204466753"),
    (4498, "ines", 4, "shipped", 0, "FH204498420"),
    (4515, "sue", 2, "shipped", 0, "FH204515396"),
)
_LINES = {
    4471: [Line("Fire pit", 1, "PIT", 24900)],
    4502: [Line("Wool blanket", 1, "BLANKET", 7900)],
    4519: [Line("Camping stove", 1, "STOVE", 10400), Line("Enamel mug", 2, "MUG", 2800)],
    4388: [Line("Rain jacket", 1, "JACKET", 6400)],
    4490: [Line("Glass teapot", 1, "TEAPOT", 5800)],
    4507: [Line("Storm lantern", 1, "LANTERN", 3900)],
    4521: [Line("Hiking boots", 1, "BOOTS", 17900)],
    4210: [Line("Canvas tent", 1, "TENT", 61500)],
    4511: [Line("Cotton hammock", 1, "HAMMOCK", 8900)],
    4484: [Line("Vacuum flask", 1, "FLASK", 3400)],
    4533: [Line("Wool socks", 2, "SOCKS", 3600), Line("Headlamp", 1, "HEADLAMP", 4200)],
    4466: [Line("Cast iron skillet", 1, "SKILLET", 6900), Line("Water bottle", 2, "BOTTLE", 4400)],
    4498: [Line("Sleeping bag", 1, "BAG", 15900)],
    4515: [Line("Chest waders", 1, "WADERS", 13900)],
}
_SHIPPING = {4502: 750}


def _order(
    number: int, email: str, days: int, status: str, refunded: int, tracking: str | None
) -> Order:
    def day(after: int) -> str:
        return clock.from_now(days=after - days)[:10] + "T00:00:00Z"

    lines = [replace(line, shipped=line.quantity if tracking else 0) for line in _LINES[number]]
    shipping = _SHIPPING.get(number, 0)
    delivered_at = day(4) if status == "delivered" else None
    shipment = Shipment(tracking, shipped_at=day(1), delivered_at=delivered_at)
    return Order(
        id=f"ORD-{number}",
        email=email,
        total=sum(line.paid or 0 for line in lines) + shipping,
        currency="USD",
        status=status,
        refunded=refunded,
        name=_CUSTOMERS[email][0],
        placed_at=day(0),
        tracking=tracking,
        items="; ".join(line.name for line in lines),
        lines=tuple(lines),
        shipping=shipping,
        address=f"{number % 90 + 1} Alder Road, Springfield, 97477, US",
        shipments=(shipment,) if tracking else (),
    )


class DemoShop(Accounts):
    """On while no other source is. Customers who were imported come before its own."""

    def __init__(self, imported: ports.Accounts) -> None:
        self._imported = imported

    def orders(self, email: str) -> Sequence[Order]:
        return [
            _order(number, email, days, status, refunded, tracking)
            for number, owner, days, status, refunded, tracking in _ORDERS
            if email == f"{owner}@example.com"
        ]

    def customer(self, email: str) -> Customer | None:
        own = Customer(email, *_CUSTOMERS[email]) if email in _CUSTOMERS else None
        return self._imported.customer(email) or own

    def check(self) -> str:
        return "The demo shop. Load yours with `triage import`."
