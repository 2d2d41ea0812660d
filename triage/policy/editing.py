"""Applies a reviewer's changes to a plan. Whether the result may be approved is `check`'s job."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from triage.catalog.actions import ACTIONS, ActionType, action_named
from triage.domain.money import Money, decimals
from triage.domain.orders import LineFacts, OrderFacts, order_named
from triage.domain.plans import Step, StepLine, new_step
from triage.domain.tickets import Request
from triage.errors import BadInput, Refused
from triage.models import Action
from triage.policy.lines import price_of, units_bought, units_refunded
from triage.settings.procedures import Procedure
from triage.text import one_line

Steps = dict[int, Step]  # by their number in the proposal


@dataclass(frozen=True)
class Editor:
    request: Request
    orders: Sequence[OrderFacts]  # the sender's, as they are now
    ledger: Sequence[Action]
    named: OrderFacts | None  # by the reviewer
    usual: OrderFacts | None  # the ticket's
    procedures: Mapping[str, Procedure]
    from_the_mail: Callable[[ActionType, OrderFacts], tuple[Step | None, str | None]]

    def edit(self, proposed: Sequence[Step], implied: ActionType | None) -> Steps:
        """`implied` is what the intent calls for, on a ticket with no plan."""
        request = self.request
        steps = {n: step.copy() for n, step in enumerate(proposed, 1) if step["action"] != "reply"}
        for number in request.skip:
            if not 0 < number <= len(proposed):
                raise BadInput(f"There is no step {number}: the plan has {len(proposed)}.")
            steps.pop(number, None)
        is_plain = not (request.skip or request.do or request.add)
        if request.do:
            steps = {1: self._new(self._action(request.do), proposed)}
        elif is_plain and request.amount is not None and not any(map(_pays, steps.values())):
            steps = {1: self._new(ACTIONS["refund"], ())}
        elif is_plain and not steps and implied and self.named:
            steps = {1: self._new(implied, ())}
        targets = steps
        if request.add:
            targets = {max([len(proposed), *steps]) + 1: self._new(self._action(request.add), ())}
            steps = steps | targets
        if request.step is not None:
            if request.step not in steps:
                raise BadInput(f"--step {request.step} names no step that is to be carried out.")
            targets = {request.step: steps[request.step]}
        if steps:
            self._set_details(self._on_named_order(targets))
        for step in steps.values():
            if procedure := self.procedures.get(step["action"]):
                step["args"] = procedure.checked(step["args"])
            self._require_details(step, is_new=step not in proposed)
        return steps

    def _action(self, name: str) -> ActionType:
        known = [one for one in (*ACTIONS, *self.procedures) if one != "reply"]
        if name not in known:
            raise BadInput(f"{one_line(name, 80)} is not an action. Use: {', '.join(known)}.")
        return action_named(name)

    def _arg_names(self, step: Step) -> set[str]:
        action, procedure = action_named(step["action"]), self.procedures.get(step["action"])
        return set(procedure.args if procedure else (*action.args, *action.optional_args))

    def _new(self, action: ActionType, replaced: Sequence[Step]) -> Step:
        """It keeps the items and details of the step that it replaces, else reads the mail's."""
        if not action.needs_order:
            return new_step(action.name)
        order = self.named or self.usual or (self.orders[0] if len(self.orders) == 1 else None)
        if order is None:
            raise Refused(f"There is no known order for the {action.name}. Name it with --order.")
        request, step = self.request, new_step(action.name, order["id"])
        if action.moves_money and (request.amount is not None or request.lines):
            return step
        like = next((one for one in replaced if one["lines"] and one["order"] == order["id"]), None)
        if like and _takes_lines(step):
            args = {name: value for name, value in like["args"].items() if name in action.args}
            price = price_of(like["lines"], order, self.ledger) if action.moves_money else None
            return new_step(action.name, order["id"], price, like["lines"], args)
        if action.cue is None:  # the planner has no words for it
            return step
        read, note = self.from_the_mail(action, order)
        if read is None and not (action.needs_lines or action.args):
            note = note or f"The mail does not tell what to {action.name.replace('_', ' ')}."
            raise Refused(f"{note} It keeps waiting: use --amount, --reply, --reject or --close.")
        return read or step

    def _on_named_order(self, steps: Steps) -> Steps:
        """--order picks the steps on that order, or else moves the steps to it."""
        if (order := self.named) is None:
            return steps
        if on_it := {n: step for n, step in steps.items() if step["order"] == order["id"]}:
            return on_it
        movable = {n: step for n, step in steps.items() if step["order"]}
        if len({step["order"] for step in movable.values()}) > 1:
            raise BadInput("The plan spans several orders. Say which step moves, with --step N.")
        for step in movable.values():
            moved = self._new(action_named(step["action"]), ())
            if step["lines"] and not moved["lines"]:  # a part never becomes the whole order
                moved["amount"] = None
            moved["args"] |= step["args"]
            step.update(moved)
        return movable or steps

    def _set_details(self, steps: Steps) -> None:
        request = self.request
        if request.lines:
            step = _only(steps, _takes_lines, "--line")
            step["lines"] = [self._line(typed, step) for typed in request.lines]
            if _pays(step):
                _set_money(step, price_of(step["lines"], self._order(step), self.ledger))
        if request.amount is not None:
            step = _only(steps, _pays, "--amount")
            currency = self._order(step)["currency"]
            if not request.may_be_in(currency):
                raise BadInput(
                    f"{step['order']} is in {currency}, and the amount has another currency's "
                    f"sign. Give it in {currency}."
                )
            money = Money.of(request.amount, currency)
            if request.amount.as_tuple().exponent == -3 and decimals(money.currency) < 3:
                raise BadInput(
                    f"{request.amount} could mean thousands. Write it without that mark."
                )
            _set_money(step, money)
        for name, value in request.args:
            self._set_arg(steps, name, value)

    def _set_arg(self, steps: Steps, name: str, value: str) -> None:
        step = _only(steps, lambda one: name in self._arg_names(one), f"--arg {name}")
        is_when = (step["action"], name) == ("cancel_subscription", "when")
        if is_when and value not in ("now", "period_end"):
            raise BadInput("--arg when is now or period_end.")
        step["args"] = step["args"] | {name: value}

    def _order(self, step: Step) -> OrderFacts:
        if order := order_named(step["order"], self.orders):
            return order
        raise Refused(f"The sender has no order {step['order']}. Name another with --order.")

    def _line(self, typed: str, step: Step) -> StepLine:
        order = self._order(step)
        name, _, count = typed.rpartition(":")
        if not count.strip().isdecimal() or _matching(typed, order):  # a SKU may hold a colon
            name, count = typed, ""
        found = _matching(name, order)
        if not found or len({(line["sku"], line["name"]) for line in found}) > 1:
            items = ", ".join(line["sku"] or line["name"] for line in order.get("lines", []))
            raise BadInput(
                f"{order['id']} has {'more than one' if found else 'no'} item "
                f"{one_line(name, 80)}. Its items: {one_line(items, 400) or 'not known'}."
            )
        if count and not 0 < int(count[:9]) < 10**6:
            raise BadInput(f"--line {one_line(typed, 80)}: give a quantity of 1 or more.")
        line = found[0]
        bought = units_bought(line, order)
        left = max(bought - units_refunded(line, order, self.ledger), 0)
        return {"sku": line["sku"], "name": line["name"], "quantity": int(count or left or bought)}

    def _require_details(self, step: Step, *, is_new: bool) -> None:
        """A proposed step may lack a detail that the reviewer was warned of, but never its sum."""
        action = action_named(step["action"])
        if action.moves_money and not step["amount"]:
            raise Refused(f"The sum to refund on {step['order']} is not known. Give --amount.")
        if is_new and action.needs_lines and not step["lines"] and self._order(step).get("lines"):
            raise BadInput(f"Say which items the {action.name} is for, with --line SKU[:QTY].")
        for name in action.args if is_new else ():
            if not step["args"].get(name):
                raise BadInput(f"The {action.name} needs --arg {name}=VALUE.")


def _pays(step: Step) -> bool:
    return action_named(step["action"]).moves_money


def _takes_lines(step: Step) -> bool:
    return _pays(step) or action_named(step["action"]).needs_lines


def _set_money(step: Step, money: Money | None) -> None:
    step["amount"], step["currency"] = (money.minor, money.currency) if money else (None, None)


def _only(steps: Steps, fits: Callable[[Step], bool], option: str) -> Step:
    numbers = [number for number, step in steps.items() if fits(step)]
    if len(numbers) > 1:
        several = " and ".join(map(str, numbers))
        raise BadInput(f"{option} fits steps {several}. Say which, with --step N.")
    if not numbers:
        actions = " or ".join(dict.fromkeys(step["action"] for step in steps.values()))
        raise BadInput(f"{one_line(option, 80)} does not go with {actions}.")
    return steps[numbers[0]]


def _matching(typed: str, order: OrderFacts) -> list[LineFacts]:
    lines, wanted = order.get("lines", []), typed.strip().casefold()
    by_sku = [line for line in lines if line["sku"] and line["sku"].casefold() == wanted]
    return by_sku or [line for line in lines if line["name"].casefold() == wanted]
