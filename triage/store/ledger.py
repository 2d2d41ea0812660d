"""The ledger of approved actions. Rows are never deleted."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from triage import clock
from triage.domain.orders import Entry, order_key
from triage.domain.tickets import Ticket
from triage.models import Action, Outcome
from triage.store.database import Database, Row, marks, to_json
from triage.store.shop import order_as_row, order_from_row


@dataclass(frozen=True)
class Booking:
    """An action, with how it stands."""

    action: Action
    turn: int
    provider: str | None  # bound at approval; None: the ledger alone
    demo: bool
    shop_refunded: int  # the shop's own figure for the order at approval
    created_at: str
    attempts: int = 0
    detail: str = ""
    next_try: str = ""
    by_hand: str | None = None  # what a person must still do beside it, whoever carries it out

    @property
    def is_to_do(self) -> bool:
        status = self.action.status
        return status == "recorded" or (status == "done" and self.by_hand is not None)


class Ledger:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, booking: Booking) -> None:
        row = vars(booking.action) | vars(booking)
        row |= {"action": booking.action.action, "demo": int(booking.demo)}
        row["order_id"], row["actor"] = row.pop("order"), row.pop("by")
        row["order_key"] = booking.action.order and order_key(booking.action.order)
        row |= {name: to_json(row[name]) for name in ("lines", "args")}
        order = booking.action.order_details
        row["order_details"] = to_json(order_as_row(order)) if order else None
        self._db.insert("actions", row)

    def get(self, key: str) -> Booking:
        return self._select("key = ?", key)[0]

    def all(self) -> list[Booking]:
        return self._select("TRUE")

    def of(self, ticket: str) -> list[Booking]:
        return self._select("ticket = ?", ticket)

    def of_turn(self, ticket: str, turn: int) -> list[Booking]:
        return self._select("ticket = ? AND turn = ?", ticket, turn)

    def standing(self, ticket: Ticket) -> list[Action]:
        """What was approved for the ticket's sender, and has not failed."""
        whose = "customer = ?" if ticket.sender else "ticket = ?"
        where = f"{whose} AND demo = ? AND status != 'failed'"
        return [b.action for b in self._select(where, ticket.sender or ticket.id, int(ticket.demo))]

    def recorded(self) -> list[Booking]:
        return self._select("status = 'recorded'")

    def starting_with(self, key: str) -> list[Booking]:
        return self._select("substr(key, 1, ?) = ?", len(key), key)

    def due_keys(self) -> list[str]:
        """The least tried plans first, so that a few stuck ones can't starve the rest."""
        plans: dict[tuple[str, int], list[Booking]] = {}
        for booking in self._select("status = 'pending'"):
            plans.setdefault((booking.action.ticket, booking.turn), []).append(booking)
        due = [plan for plan in plans.values() if clock.is_due(plan[0].next_try)]
        due.sort(key=lambda plan: plan[0].attempts)
        return [booking.action.key for plan in due for booking in plan]

    def pending_keys(self, ticket: str) -> list[str]:
        return [b.action.key for b in self.of(ticket) if b.action.status == "pending"]

    def _select(self, where: str, *params: object) -> list[Booking]:
        rows = self._db.rows(f"SELECT * FROM actions WHERE {where} ORDER BY seq", params)
        return [_booking(row) for row in rows]

    def entries(self, order_ids: Sequence[str], *, demo: bool) -> dict[str, list[Entry]]:
        """What stands against each order, by its key."""
        found: dict[str, list[Entry]] = {}
        for start in range(0, len(order_ids), 500):
            keys = [order_key(order_id) for order_id in order_ids[start : start + 500]]
            for row in self._db.rows(
                f"SELECT * FROM actions WHERE order_key IN ({marks(keys)}) "
                "AND demo = ? AND status != 'failed' ORDER BY seq",
                (*keys, int(demo)),
            ):
                entry = Entry(
                    row["action"],
                    row["amount"] or 0,
                    row["status"],
                    row["shop_refunded"],
                    row["currency"],
                    at=row["created_at"],
                    key=row["key"],
                )
                found.setdefault(row["order_key"], []).append(entry)
        return found

    def refunded_since(self, moment: str, currency: str, *, demo: bool) -> int:
        return int(
            self._db.value(
                "SELECT coalesce(sum(amount), 0) FROM actions WHERE created_at >= ? "
                "AND created_at < ? AND action = 'refund' AND currency = ? "
                "AND demo = ? AND status != 'failed'",
                (moment, clock.from_now(days=1), currency, int(demo)),
            )
        )

    def mark_in_doubt(self, key: str, in_doubt: bool) -> bool:
        """In doubt: a run that is not safe to repeat has begun. False if already so marked."""
        sql = "UPDATE actions SET in_doubt = ? WHERE key = ? AND in_doubt != ?"
        return bool(self._db.execute(sql, (int(in_doubt), key, int(in_doubt))))

    def end(self, key: str, status: str, detail: str) -> None:
        """With no provider's word."""
        sql = "UPDATE actions SET status = ?, detail = ?, order_details = NULL WHERE key = ?"
        self._db.execute(sql, (status, detail, key))

    def clear_by_hand(self, key: str) -> None:
        self._db.execute("UPDATE actions SET by_hand = NULL WHERE key = ?", (key,))

    def rebind(self, key: str, provider: str) -> None:
        self._db.execute(
            "UPDATE actions SET provider = ?, in_doubt = 0, next_try = '' WHERE key = ?",
            (provider, key),
        )

    def note_attempt(self, action: Action, outcome: Outcome, next_try: str) -> bool:
        """False if the action had already come to its end."""
        is_left = outcome.status in ("not_mine", "unknown")  # to a person, its amount reserved
        status, args = "recorded" if is_left else outcome.status, {**action.args, **outcome.args}
        erased = "" if status == "pending" else ", order_details = NULL"
        return bool(
            self._db.execute(
                "UPDATE actions SET status = ?, detail = ?, reference = coalesce(?, reference), "
                "amount = coalesce(?, amount), args = ?, attempts = attempts + 1, next_try = ?"
                f"{erased} WHERE key = ? AND status = 'pending'",
                (status, outcome.detail, outcome.reference, outcome.paid, to_json(args), next_try,
                 action.key),
            )
        )  # fmt: skip


def _booking(row: Row) -> Booking:
    same = ("key", "ticket", "action", "amount", "currency", "status", "customer", "payment_id")
    action = Action(
        **{name: row[name] for name in same},
        order=row["order_id"],
        by=row["actor"],
        reference=row["reference"],
        step=row["step"],
        lines=json.loads(row["lines"]),
        args=json.loads(row["args"]),
        order_details=row["order_details"] and order_from_row(json.loads(row["order_details"])),
    )
    rest = ("turn", "provider", "shop_refunded", "created_at", "attempts", "detail", "next_try")
    given = {name: row[name] for name in (*rest, "by_hand")}
    return Booking(action, demo=bool(row["demo"]), **given)
