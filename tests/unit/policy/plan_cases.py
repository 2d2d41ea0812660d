"""Reads plan_cases.txt: model-written mails, marked as the reader should find them."""

import re
from dataclasses import dataclass
from pathlib import Path

from tests.unit.policy.test_assess import CASE, KIM
from triage.catalog.intents import ROUTINE
from triage.domain.orders import facts
from triage.domain.plans import money_of, steps_of
from triage.languages.sentences import sentence_spans
from triage.models import Line, Order
from triage.policy.order_choice import choose, clues_for
from triage.understand.training.corpus import unmark


def order(name, status, *lines, shipping=0, currency="USD", day="03-02", total=None, **more):
    """A line is "SKU|name|quantity|price of one"."""
    parsed = [
        Line(title, int(n), sku, int(n) * int(price), int(n) * (status != "unfulfilled"))
        for sku, title, n, price in (line.split("|") for line in lines)
    ]
    total = total or sum(line.paid for line in parsed) + shipping
    more = {"address": "4 Quay Street, Dover, CT16 1AA", "lines": tuple(parsed)} | more
    placed = f"2026-{day}T09:00:00Z"
    made = Order(name, KIM, total, currency, status, placed_at=placed, shipping=shipping, **more)
    return facts(made, [])


HOME = (
    "TWL-G|Bath Towel - Moss|4|1200", "TWL-W|Bath Towel - White|2|1200",
    "CAN|Cedar Candle|3|900", "VAS|Stoneware Vase - Large|1|4500", "BLK|Wool Blanket|1|8000",
)  # fmt: skip
WEAR = (
    "BOOT-42|Fellside Walking Boots - 42|1|11000", "JKT-M|Squall Rain Jacket - M / Red|1|9500",
    "SOX|Merino Socks - Grey|3|1100", "HAT|Ribbed Beanie - Navy|1|1800",
)  # fmt: skip
ORDERS = {
    "home": [order("#3101", "fulfilled", *HOME, shipping=650)],
    "wear": [order("#5208", "fulfilled", *WEAR, shipping=495, currency="EUR")],
    "open": [order("#5330", "unfulfilled", *WEAR, shipping=495, currency="EUR")],
    "one": [order("#7001", "fulfilled", "GRD|Burr Coffee Grinder|1|6400", shipping=500)],
    "six": [order("#7044", "fulfilled", "GLS|Wine Glass|6|800", shipping=500)],
    "old": [order("#2007", "fulfilled", *WEAR, day="01-02")],
    "cafe": [
        order(
            "#8100", "fulfilled", "GRD|Hand Coffee Grinder|1|4200", "COF|House Blend Coffee|1|1100",
            "POT|Glass Teapot|1|2900", "GLS|Latte Glass|6|500", "BNS|Coffee Beans 1kg|1|2400",
            shipping=590,
        )
    ],
    "moulin": [
        order(
            "#8200", "fulfilled", "MOU|Moulin à poivre|1|3200", "POI|Poivre de Kampot|1|900",
            "TAS|Tasse à thé|6|700", "THE|Thé vert|1|1200", shipping=590, currency="EUR",
        )
    ],
    "funda": [
        order(
            "#8300", "fulfilled", "FUN|Funda de cojín|1|1500", "COJ|Cojín|1|2200",
            "S140|Sábana 140|1|3000", "S180|Sábana 180|1|3800", shipping=590, currency="EUR",
        )
    ],
    "beds": [
        order(
            "#8400", "fulfilled", "S140|Fitted Sheet 140 cm|1|3000", "PIL|Down Pillow|1|4000",
            "S180|Fitted Sheet 180 cm|1|3800",
        )
    ],
    "muts": [order("#8500", "fulfilled", "MUT|Wollen muts|1|1900", "JAS|Winterjas|1|9900")],
    "bare": [order("A-900", "delivered", total=15000, items="Tent; Stove; Lantern")],
    "two": [
        order("#3101", "fulfilled", *HOME, shipping=650),
        order("#3188", "unfulfilled", "RUG-S|Jute Rug - Small|1|6000", "MIR|Round Mirror|1|7500"),
    ],
    "many": [
        order(
            "#K1002001", "delivered", "P1|Desk Fan - white / 3 speeds / USB|1|3150",
            "P2|Rice Cooker - 1.8L / steel|1|7420", "P3|Picnic Basket - wicker / large|1|5210",
            day="02-20",
        ),
        order(
            "#K1002002", "delivered", "P4|Camping Chair - green / folding|1|4100",
            "P5|Camping Chair - blue / reclining|1|5600", "P6|Hair Dryer - black / 1800W|1|3900",
            "P7|Telescope - 70mm / refractor|1|18900", day="02-25",
        ),
        order(
            "#K1002003", "unfulfilled", "P8|Desk Fan - black / 5 speeds / battery|1|3480",
            "P9|Guitar Stand - wood|1|2750", address="18 Alder Road, Suite 5, Tulsa, OK, 74103",
        ),
        order("#K1002004", "unfulfilled", "P10|Sleeping Bag - red / 3 season|1|8800"),
    ],
}  # fmt: skip


@dataclass
class Example:
    customer: str
    language: str
    expected: str
    marked: str

    @property
    def text(self):
        return unmark(self.marked)[0]

    def understanding(self):
        text, marks = unmark(self.marked)
        asks, details = [], []
        for name, start, end in sorted(marks, key=lambda mark: mark[1]):
            if name in ("item", "to", "sum", "shipping", "whole", "address"):
                details.append({"tag": name} | _words(text, start, end))
                continue
            intent, _, kind = name.replace("other_request", "unknown").partition(".")
            for first, last in sentence_spans(text):
                ask = {"intent": intent, "kind": kind or None} | _words(text, first, last)
                if first < end and start < last and ask not in asks:
                    asks.append(ask)
        risky = [ask["intent"] for ask in asks if ask["intent"] not in ROUTINE]
        return {
            "intent": risky[0], "confidence": 0.99, "model": "marks", "language": self.language,
            "asks": asks, "details": details, "reasons": ["It is risky."], "urgent": False,
            "upset": False, "spam": False,
        }  # fmt: skip

    def findings(self, understanding=None):
        understanding, orders = understanding or self.understanding(), ORDERS[self.customer]
        case = CASE | {"texts": [self.text]}
        intents = {understanding["intent"], *(ask["intent"] for ask in understanding["asks"])}
        picks = {one: choose(one, clues_for(one, case, understanding), orders) for one in intents}
        account = {"name": None, "balance": None, "currency": None, "has_orders": True}
        account |= {"picks": picks, "orders": orders}
        return {"case": case, "understanding": understanding, "account": account}

    def outcome(self, plan):
        """One of "right", "doubted", "left" and, for other steps with no doubt, "wrong"."""
        wanted = self.expected.removesuffix("?").split()
        found = [self._label(step) for step in steps_of(plan)]
        must_doubt, doubts = self.expected.endswith("?"), bool(plan and plan["doubts"])
        if must_doubt and not wanted:
            return "right" if doubts or not found else "wrong"
        if sorted(found) != sorted(wanted):
            return "left" if doubts or not found else "wrong"
        return "right" if doubts == must_doubt else "doubted" if doubts else "wrong"

    def _label(self, step):
        lines = [f"{one['sku']}*{one['quantity']}".removesuffix("*1") for one in step["lines"]]
        detail = ",".join(sorted(lines))
        if money := money_of(step):
            detail = str(money.amount)
        if address := step["args"].get("address"):
            detail = re.sub(r"[, ]+", "_", address)
        has_several = len(ORDERS[self.customer]) > 1 and step["order"]
        place = f"@{step['order'][-2:]}" if has_several else ""
        return f"{step['action']}:{detail}".removesuffix(":") + place


def _words(text, start, end):
    return {"text": text[start:end], "confidence": 0.99, "start": start, "end": end}


def examples(path=Path(__file__).with_suffix(".txt")):  # noqa: B008
    for line in path.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            head, expected, marked = line.split(" | ", 2)
            yield Example(*head.split(), expected, marked.replace(r"\n", "\n"))
