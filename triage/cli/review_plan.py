"""Asks for a change to the plan on the screen. Each gives the request that approving would make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from triage.catalog.actions import ACTIONS, action_named, describe
from triage.cli import prompts, render
from triage.domain.orders import OrderFacts, order_named
from triage.domain.plans import Step, new_step
from triage.domain.tickets import Request, Ticket
from triage.errors import BadInput
from triage.intake.amounts import typed_amount
from triage.service.api import Service
from triage.text import one_line


@dataclass(frozen=True)
class PlanEdits:
    service: Service
    ticket: Ticket
    request: Request  # so far
    steps: Sequence[Step]  # as shown

    def amount(self) -> Request:
        order = None if self.ticket.order or self.request.order else self._ask_order()
        refunds = [n for n, step in enumerate(self.steps, 1) if step["action"] == "refund"]
        step = self._ask_step("Which refund", refunds) if len(refunds) > 1 else None
        amount = typed_amount(_needed("Amount to refund"))
        order = order or (None if refunds else self.request.order)
        return self._checked(**amount, order=order, step=step)

    def order(self) -> Request:
        order = self._ask_order()
        spans = len({step["order"] for step in self.steps if step["order"]}) > 1
        request = self._next(order=order, step=self._ask_step("Step to move") if spans else None)
        self.service.decider.order_for(self.ticket, request)
        return request

    def drop(self) -> Request:
        number = self._ask_step("Step to drop")
        return self._next(plan=tuple(s for n, s in enumerate(self.steps, 1) if n != number))

    def change(self) -> Request:
        number = 1 if len(self.steps) == 1 else self._ask_step("Step to change")
        if not (details := self._ask_details(self.steps[number - 1])):
            raise BadInput("Nothing was changed.")
        return self._checked(step=number, **details)

    def add(self) -> Request:
        names = [name for name in (*ACTIONS, *self.service.settings.procedures) if name != "reply"]
        name, order = prompts.choose("Step to add", dict.fromkeys(names, "")), None
        if action_named(name).needs_order:
            order = self.ticket.order["id"] if self.ticket.order else self._ask_order()
        details = self._ask_details(new_step(name, order))
        return self._checked(plan=tuple(self.steps), add=name, order=order, **details)

    def _next(self, **edit: Any) -> Request:
        """Earlier edits are carried as the plan that they led to."""
        old = self.request
        plan = (
            tuple(self.steps) if old.edits or (self.steps and (old.amount or old.order)) else None
        )
        fresh = Request("approve", old.by, reply=old.reply, seen=old.seen, version=old.version)
        return replace(fresh, **{"plan": plan, **edit})

    def _checked(self, **edit: Any) -> Request:
        request = self._next(**edit)
        self.service.preview(self.ticket, request)
        return request

    def _orders(self) -> list[OrderFacts]:
        return self.service.app.orders.orders_of(self.ticket.sender) if self.ticket.sender else []

    def _ask_order(self) -> str:
        hints = {one["id"]: render.order_line(one).partition(" · ")[2] for one in self._orders()}
        return _needed("Order id", hints)

    def _ask_step(self, question: str, numbers: Sequence[int] = ()) -> int:
        if not self.steps:
            raise BadInput("The plan has no step. Press + to add one.")
        numbers = numbers or range(1, len(self.steps) + 1)
        hints = {str(n): describe(self.steps[n - 1]) for n in numbers}
        if (typed := _needed(question, hints)) not in hints:
            raise BadInput(f"There is no step {one_line(typed, 20)}. Give {' or '.join(hints)}.")
        return int(typed)

    def _ask_details(self, step: Step) -> dict[str, Any]:
        """Those that the reviewer changes."""
        action, details = action_named(step["action"]), dict[str, Any]()
        order = order_named(step["order"], self._orders()) if step["order"] else None
        if order and order.get("lines") and (action.needs_lines or action.moves_money):
            hints = {one["sku"] or one["name"]: one["name"] for one in order.get("lines", [])}
            now = "; ".join(f"{s['sku'] or s['name']}:{s['quantity']}" for s in step["lines"])
            typed = prompts.ask("Items, as SKU:QTY; SKU:QTY", now, hints)
            if typed != one_line(now):
                details["lines"] = tuple(filter(None, map(str.strip, typed.split(";"))))
        if action.moves_money:
            priced = "as it is" if step["amount"] else "all that is left"
            priced = "the items' price" if details.get("lines") else priced
            if typed := prompts.ask(f"Amount to refund (Enter: {priced})"):
                details |= typed_amount(typed)
        procedure = self.service.settings.procedures.get(action.name)
        for name in procedure.args if procedure else (*action.args, *action.optional_args):
            now = one_line(str(step["args"].get(name, "")))
            if (typed := one_line(prompts.ask(name.capitalize(), now))) not in ("", now):
                details["args"] = (*details.get("args", ()), (name, typed))
        return {name: value for name, value in details.items() if value != ()}


def _needed(question: str, hints: dict[str, str] | None = None) -> str:
    if not (typed := prompts.ask(question, hints=hints)):
        raise prompts.Cancelled
    return typed
