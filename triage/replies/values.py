"""What a template is told about each part of a reply, spelt for the customer's language."""

from collections.abc import Iterable, Mapping
from types import SimpleNamespace
from typing import Any

from triage.domain.orders import OrderFacts
from triage.languages.locales import LocalMoney, language_name, long_date
from triage.policy.case import Part
from triage.policy.progress import DELIVERED, SHIPPED, progress, shipment_time
from triage.replies.tracking import parcels
from triage.settings import Delivery
from triage.text import one_line


class Values:
    def __init__(self, language: str, delivery: Delivery) -> None:
        self._language, self._delivery = language, delivery

    def of_part(self, part: Part) -> dict[str, Any]:
        values: dict[str, Any] = {"order": None, "expected": None, "is_missing": False, **part}
        if "order" in part:
            values["order"] = self._order(part["order"])
        if expected := part.get("expected"):
            values["expected"] = SimpleNamespace(
                ships_by=self._date(expected["ships_by"]),
                earliest=self._date(expected["earliest"]),
                latest=self._date(expected["latest"]),
                by_carrier=expected["by_carrier"],
                has_passed=expected["has_passed"],
            )
        if "candidates" in part:
            values["candidates"] = [self._order(order) for order in part["candidates"]]
        if "balance" in part:
            values["balance"] = LocalMoney(part["balance"], part["currency"], self._language)
        if "sources" in part:
            sources = values["sources"] = [self._source(source) for source in part["sources"]]
            values["titles"] = list(dict.fromkeys(filter(None, (one["title"] for one in sources))))
            values["links"] = list(dict.fromkeys(filter(None, (one["url"] for one in sources))))
        return values

    def of_step(self, step: Mapping[str, Any]) -> dict[str, Any]:
        args = step.get("args") or {}
        return {
            "action": step["action"],
            "order_id": step["order"],
            "amount": self._money(step["amount"], step["currency"]),
            "confirmed": step["outcome"] == "done",
            "items": _listed((line["name"], line["quantity"]) for line in step.get("lines") or ()),
            "args": {name: _on_one_line(value) for name, value in args.items()},
            "ends_on": self._date(args.get("ends_at")),
        }

    def _date(self, stamp: str | None) -> str | None:
        return long_date(stamp, self._language) if stamp else None

    def _money(self, minor: int | None, currency: str) -> LocalMoney | None:
        return LocalMoney(minor, currency, self._language) if minor else None

    def _source(self, source: Mapping[str, Any]) -> dict[str, Any]:
        code = source.get("language") or self._language
        foreign = None if code == self._language else language_name(code, self._language)
        return {"url": None, **source, "foreign": foreign}

    def _order(self, order: OrderFacts) -> SimpleNamespace:
        status, currency, reached = order["status"], order["currency"], progress(order)
        # What the shop's figure already shows is not told a second time.
        approved = min(order["approved_here"], order["unshown"])
        lines = order.get("lines", [])
        sent = _listed((line["name"], line["shipped"] or 0) for line in lines)
        to_come = _listed(
            (line["name"], line["quantity"] - (line["shipped"] or 0) - (line["refunded"] or 0))
            for line in lines
        )
        return SimpleNamespace(
            id=order["id"],
            progress=reached,
            items=_listed((line["name"], line["quantity"]) for line in lines) or order["items"],
            sent_items=sent,
            items_to_come=to_come if sent and reached == "partly shipped" else None,
            placed=self._date(order["placed_at"]),
            shipped=self._date(shipment_time(order, "shipped_at")),
            delivered=self._date(shipment_time(order, "delivered_at")),
            parcels=[] if reached == "cancelled" else parcels(order, self._delivery),
            total=LocalMoney(order["total"], currency, self._language),
            cancellation=order["cancelled_here"],
            refunded=self._money(order["shop_refunded"], currency),
            sent=self._money(order["unshown"] - approved, currency),
            approved=self._money(approved, currency),
            refunded_on=self._date(order.get("refunded_at")),
            approved_on=self._date(order.get("refund_approved_at")),
            # Homes' copies of the first templates use these.
            status=status,
            stage="delivered" if status in DELIVERED else "shipped" if status in SHIPPED else None,
            tracking=order["tracking"],
            placed_on=order["placed_at"] and order["placed_at"][:10],
        )


def _listed(lines: Iterable[tuple[str, int]]) -> str:
    return "; ".join(
        one_line(name if count == 1 else f"{count} × {name}") for name, count in lines if count > 0
    )


def _on_one_line(value: object) -> object:
    return one_line(value) if isinstance(value, str) else value
