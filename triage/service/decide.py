"""Records a reviewer's decision. The first one wins, and its amount is reserved with it."""

from dataclasses import dataclass
from datetime import datetime

from triage import clock
from triage.catalog.actions import ACTIONS, ActionType, action_for, describe
from triage.connectors.demo import CUSTOMER
from triage.connectors.registry import Connectors
from triage.domain.money import Money, decimals
from triage.domain.orders import OrderFacts, order_key, overlap_note
from triage.domain.plans import Step, money_of, new_step
from triage.domain.tickets import PAST_TENSE, Decision, Request, Ticket
from triage.domain.transitions import accept_decision
from triage.errors import BadInput, Refused
from triage.models import Action, Example, Order
from triage.policy.mentions import is_name_of
from triage.policy.planning import step_for
from triage.service.repeats import already, earlier_decision
from triage.settings import Settings
from triage.store.ledger import Booking
from triage.store.order_lookup import OrderLookup
from triage.store.store import Store
from triage.text import digest, one_line


@dataclass(frozen=True)
class Decided:
    ticket: Ticket
    decision: Decision
    notices: list[str]
    is_repeat: bool = False


@dataclass(frozen=True)
class Decider:
    store: Store
    orders: OrderLookup
    settings: Settings
    connectors: Connectors

    def decide(self, ticket_id: str, request: Request) -> Decided:
        ticket = self.store.tickets.get(ticket_id)
        if repeated := self._repeated(ticket, request):
            return repeated
        # A live source is asked before the lock is taken, so that it can't hold others up.
        order = self._reread(ticket, request)
        if request.kind == "approve" and not ticket.demo:
            self.connectors.providers()  # loaded now, for the same reason
        with self.store.write():
            current = self.store.tickets.get(ticket_id)
            if repeated := self._repeated(current, request):
                return repeated
            if (current.turn, current.refusals) != (ticket.turn, ticket.refusals):
                raise Refused(f"{ticket.id} has changed meanwhile. See `triage show {ticket.id}`.")
            return self._record(current, request, order)

    def preview(self, ticket: Ticket, request: Request) -> tuple[Step | None, OrderFacts | None]:
        """What approving would carry out now. Raises as `decide` would."""
        facts = self.order_for(ticket, request)
        return self._action(ticket, request, facts), facts

    def provider_for(self, ticket: Ticket, step: Step) -> str | None:
        """None: the step is only recorded in the ledger."""
        return None if ticket.demo else self.connectors.provider_for(step)

    def order_for(self, ticket: Ticket, request: Request) -> OrderFacts | None:
        order = self._reread(ticket, request)
        return self.orders.facts([order])[0] if order else None

    def correct(self, shown: Ticket, intent: str, by: str) -> Ticket:
        with self.store.write():
            ticket = self.store.tickets.at(shown.seq)
            if ticket.version != shown.version:
                raise Refused(f"{ticket.id} has changed since it was shown.")
            self._correct(ticket, intent, by)
            self.store.tickets.save(ticket)
        return ticket

    def _correct(self, ticket: Ticket, intent: str, by: str) -> None:
        request = self.store.messages.numbered(ticket, ticket.first)
        self.store.learning.correct(ticket.seq, ticket.turn, Example(request.text, intent))
        self.store.history.add(ticket, "corrected", f"The intent is {intent}.", by)
        ticket.corrected_intent = None if intent == ticket.intent else intent

    def _repeated(self, ticket: Ticket, request: Request) -> Decided | None:
        """The earlier decision, if this is the same. Raises unless a decision may be made."""
        if decision := earlier_decision(self.store, ticket, request):
            return Decided(ticket, decision, [already(ticket, decision)], is_repeat=True)
        if (ticket.seen if request.seen is None else request.seen) != ticket.messages:
            latest = one_line(self.store.messages.latest(ticket).text, 300)
            news = "The customer wrote again" if ticket.messages > 1 else "The only message is"
            raise Refused(
                f'{news}: "{latest}"\n'
                f"The proposal does not follow new messages. Read `triage show {ticket.id}`, "
                f"then decide with --seen {ticket.messages}."
            )
        if request.version not in (None, ticket.version):
            raise Refused(f"{ticket.id} has changed since it was shown.")
        return None

    def _reread(self, ticket: Ticket, request: Request) -> Order | None:
        if request.kind != "approve":
            return None
        if ticket.demo and not self.orders.demo:
            again = "" if ticket.sender == CUSTOMER else ", or submit its message again"
            raise Refused(
                f"{ticket.id} was worked on the demo shop's data, so it can't be approved now. "
                f"Use --reply or --close{again}."
            )
        about_order = (
            request.amount
            or _sends_the_draft(ticket, request)
            or (ticket.proposal and ticket.proposal["order"])
        )
        wanted = request.order or (about_order and ticket.order and ticket.order["id"])
        if not wanted:
            return None
        orders = self.orders.accounts.orders(ticket.sender) if ticket.sender else []
        matches = [order for order in orders if order_key(order.id) == order_key(wanted)]
        if not matches and request.order:
            matches = [order for order in orders if is_name_of(wanted, order.id)]
        if len(matches) != 1:
            theirs = ", ".join(order.id for order in orders[:10]) or "none"
            kind = BadInput if request.order else Refused
            raise kind(f"The sender has no order {one_line(wanted, 80)}. Their orders: {theirs}.")
        return matches[0]

    def _action(self, ticket: Ticket, request: Request, order: OrderFacts | None) -> Step | None:
        """None means that the draft is to be sent, and nothing else done."""
        proposal, note = ticket.proposal, None
        if _sends_the_draft(ticket, request):
            # A format-1 thread knows fewer facts of its order.
            if order and not (ticket.order and ticket.order.items() <= order.items()):
                raise Refused(
                    f"{order['id']} has changed since the draft was written. "
                    f"See `triage show {ticket.id}`, and answer with --reply."
                )
            return None
        if request.amount is not None:
            if order is None:
                raise Refused(f"{ticket.id} has no known order to refund. Name it with --order.")
            amount = Money.of(request.amount, order["currency"])
            if request.amount.as_tuple().exponent == -3 and decimals(amount.currency) < 3:
                raise BadInput(
                    f"{request.amount} could mean thousands. Write it without that mark."
                )
            proposal = new_step("refund", order["id"], amount)
        elif order and (not proposal or proposal["order"] != order["id"] or not proposal["amount"]):
            action = _action_to_take(ticket, request)
            text = "\n".join(m.text for m in self.store.messages.of(ticket, ticket.first))
            proposal, note = step_for(action, order, text) if action else (None, None)
        if proposal is None:
            hint = "--amount" if order or ticket.order else "--order and --amount"
            raise Refused(
                f"{note or f'{ticket.id} has nothing to carry out.'} It keeps waiting: "
                f"use --reply, --reject or --close{'' if note else f', or refund with {hint}'}."
            )
        if order and (amount_due := money_of(proposal)):
            self._check_refund(ticket, amount_due, order)
        return None if proposal["action"] == "reply" else proposal

    def _check_refund(self, ticket: Ticket, amount: Money, order: OrderFacts) -> None:
        left = Money(order["left"], order["currency"])
        if amount.currency != left.currency:
            raise Refused(
                f"{order['id']} is now in {left.currency}. Give the refund with --amount."
            )
        if amount.minor > left.minor:
            remedy = (
                f"use --amount {left.amount} or less" if left.minor else "use --reply or --close"
            )
            raise Refused(
                f"{amount} is more than the {left} left to refund on {order['id']}. "
                f"{ticket.id} keeps waiting: {remedy}."
                + (f"\n{overlap_note(order)}" if order["unclear"] else "")
            )
        policy = self.settings.policy
        cap = policy.daily_refund_caps.get(amount.currency, policy.daily_refund_cap)
        if cap is None:
            return
        midnight = datetime.now().astimezone().replace(hour=0, minute=0, second=0)
        today = self.store.ledger.refunded_since(
            clock.stamp(midnight), amount.currency, demo=ticket.demo
        )
        if Money(today + amount.minor, amount.currency).major > cap:
            raise Refused(
                f"{amount} would pass the daily refund cap of {cap}: "
                f"{Money(today, amount.currency)} "
                f"was approved today. {ticket.id} keeps waiting."
            )

    def _record(self, ticket: Ticket, request: Request, order: Order | None) -> Decided:
        facts = self.orders.facts([order])[0] if order else None
        action = self._action(ticket, request, facts) if request.kind == "approve" else None
        shown = facts or (ticket.order if ticket.demo == self.orders.demo else None)
        decision = Decision(
            turn=ticket.turn,
            refusals=ticket.refusals,
            kind=request.kind,
            by=request.by,
            at=clock.now(),
            waited=int(clock.age(ticket.waiting_since or ticket.created_at).total_seconds()),
            interrupt=ticket.interrupt or "",
            answers=ticket.messages,
            carried_out=action,
            order=shown["id"] if shown else None,
            amount_typed=request.amount is not None,
            reply=request.reply,
            draft=ticket.draft if request.kind == "approve" and action is None else None,
        )
        if request.intent:
            self._correct(ticket, request.intent, request.by)
        detail = describe(action) if action else ""
        self.store.history.add(ticket, PAST_TENSE[request.kind], detail, request.by)
        if request.note:
            self.store.history.add(ticket, "note", request.note, request.by)
        notices = [overlap_note(facts)] if facts and facts["unclear"] else []
        is_final = action is None or self._book(ticket, decision, action, order, notices)
        edited = request.kind == "approve" and (action or ticket.proposal) != ticket.proposal
        self.store.decisions.add(ticket, decision, edited=edited)

        accept_decision(ticket, decision, awaits_provider=not is_final)
        ticket.order = self.orders.facts([order])[0] if order else ticket.order
        self.store.tickets.save(ticket)
        return Decided(ticket, decision, notices)

    def _book(
        self,
        ticket: Ticket,
        decision: Decision,
        proposal: Step,
        order: Order | None,
        notices: list[str],
    ) -> bool:
        """Writes the action into the ledger. True if no provider has to confirm it."""
        bound = self.provider_for(ticket, proposal)
        # The first message names the ticket, since a restored backup may number tickets anew.
        identity = self.store.messages.first_fingerprint(ticket)
        decision.key = digest(self.store.home_id, identity, ticket.turn, ticket.refusals)
        action = Action(
            key=decision.key,
            ticket=ticket.id,
            status="pending" if bound else "recorded",
            by=decision.by,
            customer=ticket.sender,
            payment_id=order.payment_id if order else None,
            order_details=order if bound else None,
            **proposal,
        )
        shop_refunded = (order.refunded or 0) if order else 0
        self.store.ledger.add(
            Booking(action, ticket.turn, bound, ticket.demo, shop_refunded, decision.at)
        )
        if not bound and not ticket.demo and (names := list(self.connectors.providers())):
            work = f"A person must {describe(proposal)}: the {' or '.join(names)} provider can't."
            self.store.history.add(ticket, "to do", work)
            notices.append(work)
        return bound is None


def _sends_the_draft(ticket: Ticket, request: Request) -> bool:
    is_draft = ticket.proposal is not None and ticket.proposal["action"] == "reply"
    return is_draft and not (request.amount or request.order or request.reply)


def _action_to_take(ticket: Ticket, request: Request) -> ActionType | None:
    """On an order that the reviewer named: what was proposed, or else what the intent calls for."""
    proposed = ACTIONS[ticket.proposal["action"]] if ticket.proposal else None
    if proposed and proposed.needs_order:
        return proposed
    return action_for(request.intent or ticket.corrected_intent or ticket.intent)
