"""What an import made of a file's columns, so that a misread one is seen at once."""

from dataclasses import dataclass, field

from triage.intake.columns import column_key
from triage.intake.order_lines import is_item_column
from triage.intake.rows import Row
from triage.intake.statuses import normal_status
from triage.text import one_line

_WIDTH = 600


@dataclass
class Survey:
    used: dict[str, str] = field(default_factory=dict)  # column → field
    others: dict[str, None] = field(default_factory=dict)
    has_tracking: bool = False
    has_shopify_payments: bool = False
    status_code: str | None = None  # one that can't be put into words

    def add(self, row: Row) -> None:
        for name, column in row.columns.items():
            self.used.setdefault(column, name.lstrip("_"))
        if len(self.others) < _WIDTH:
            self.others.update(dict.fromkeys(row.cells))
        self.has_tracking |= bool(row.get("tracking") or row.get("_shipments"))
        self.has_shopify_payments |= "_shopify" in row.columns and bool(row.get("payment_id"))
        if (status := row.get("status")) is not None and not normal_status(str(status)):
            self.status_code = str(status)

    def notices(self, kind: str) -> list[str]:
        used = dict(self.used)
        used |= {column: column for column in self.others if is_item_column(column)}
        others = [column for column in self.others if column not in used]
        named = (
            column if column_key(name) in column_key(column) else f"{column} as {name}"
            for column, name in used.items()
        )
        said = [f"Columns used: {one_line(', '.join(named), _WIDTH)}."]
        if others:
            fate = "ignored" if kind == "orders" else "kept for lookups"
            said.append(f"Columns {fate}: {one_line(', '.join(others), _WIDTH)}.")
        return said + self._warnings(others) if kind == "orders" else said

    def _warnings(self, others: list[str]) -> list[str]:
        said = []
        refunds = [column for column in others if "refund" in column.lower()]
        if refunds and "refunded" not in self.used.values():
            said.append(
                f"{one_line(refunds[0], 80)!r} was not read as the refunded sum, so that money "
                "may be offered again. If it is that sum, use --map refunded=COLUMN."
            )
        if not self.has_tracking:
            said.append(
                "There are no tracking numbers, so replies will give none. "
                "If a column has them, use --map tracking=COLUMN."
            )
        if self.has_shopify_payments:
            said.append(
                "Shopify's Payment ID is not a Stripe id, so Stripe can't refund by it. "
                "Connect [shopify], or name Stripe's column with --map payment_id=COLUMN."
            )
        if self.status_code:
            said.append(
                f"Statuses such as {one_line(self.status_code, 40)!r} are codes, and are left out."
            )
        return said
