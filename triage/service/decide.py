"""Records a reviewer's decision. The first one wins, and its amounts are reserved with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from triage import clock
from triage.catalog.actions import ON_ORDERS, action_named, describe, describe_all
from triage.connectors.demo import CUSTOMER
from triage.connectors.registry import Connectors
from triage.connectors.routing import channel_for
from triage.domain.orders import OrderFacts, order_key, order_named, overlap_note
from triage.domain.plans import Step, actions_of, steps_of
from triage.domain.tickets import PAST_TENSE, Decision, Request, Ticket
from triage.domain.transitions import accept_decision
from triage.errors import Refused
from triage.models import Action, Example, Order
from triage.policy.beside import as_of_now
from triage.policy.by_hand import by_hand
from triage.policy.case import Part
from triage.policy.editing import Steps
from triage.policy.mentions import is_name_of
from triage.service.approval import (
    Approval,
    named_order,
    refuse_outdated,
    sends_the_draft,
    work_out,
)
from triage.service.repeats import already, earlier_decision
from triage.settings import Settings
from triage.store.ledger import Booking
from triage.store.order_lookup import OrderLookup
from triage.store.store import Store
from triage.text import digest, one_line


@dataclass(frozen=True)
class Preview(Approval):
    parts: list[Part]  # of the reply, if every provider confirms its step


@dataclass(frozen=True)
class Recorded:
    """The stored decision, and what its reviewer should be told."""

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

    def decide(self, ticket_id: str, request: Request) -> Recorded:
        ticket = self.store.tickets.get(ticket_id)
        if repeated := self._repeated(ticket, request):
            return repeated
        # A live source is asked before the lock is taken, so that it can't hold others up.
        orders = self._reread(ticket, request)
        if request.kind == "approve" and not ticket.demo:
            self.connectors.providers()  # loaded now, for the same reason
        with self.store.write():
            current = self.store.tickets.get(ticket_id)
            if repeated := self._repeated(current, request):
                return repeated
            if (current.turn, current.refusals) != (ticket.turn, ticket.refusals):
                raise Refused(f"{ticket.id} has changed meanwhile. See `triage show {ticket.id}`.")
            return self._record(current, request, orders)

    def reply_and_keep_open(self, ticket_id: str, request: Request) -> tuple[Ticket, list[str]]:
        """The plan stays. The same words are sent once for each message. Also gives notices."""
        from triage.replies.mail import address_reply

        store, text = self.store, request.reply or ""
        with store.write():
            ticket = store.tickets.get(ticket_id)
            if ticket.status != "waiting":
                raise Refused(f"{ticket.id} is {ticket.status}. `triage reopen` makes it wait.")
            self._refuse_unseen(ticket, request)
            to = store.messages.latest(ticket)
            mark = digest(to.number, text)
            reply = address_reply(
                self.settings.shop, store.home_id, ticket, ticket.turn, to, text, mark
            )
            if store.outbox.find(reply.message_id):
                return ticket, [f"{ticket.id} already had this reply. Nothing was changed."]
            reply.channel = channel_for(self.settings, store, ticket)
            store.outbox.add(replace(reply, automatic=False))
            store.history.add(ticket, "replied", "It keeps waiting.", request.by)
            if request.intent:
                self._correct(ticket, request.intent, request.by)
            if request.note:
                store.history.add(ticket, "note", request.note, request.by)
            ticket.reply, ticket.seen = text, ticket.messages
            store.tickets.save(ticket)
            return ticket, []

    def preview(self, ticket: Ticket, request: Request) -> Preview:
        """What approving would carry out now, with the request's edits. Changes nothing.

        Raises as `decide` would, except over `changes`, which `decide` takes with `anyway`.
        """
        ticket = self.store.tickets.at(ticket.seq)
        facts = self.orders.facts(self._reread(ticket, request))
        approval = work_out(self.store, self.settings, ticket, request, facts)
        earlier = [booking.action for booking in self.store.ledger.of_turn(ticket.id, ticket.turn)]
        steps = [(one.as_step(), one.status == "done") for one in earlier if one.status != "failed"]
        steps += [(one, bool(self._provider_for(ticket, one))) for one in approval.steps.values()]
        told = [{**step, "outcome": "done" if done else "approved"} for step, done in steps]
        parts: list[Part] = [{"kind": "steps", "steps": told}] if told else []
        parts += cast(list[Part], as_of_now(ticket.beside, list(approval.steps.values()), facts))
        return Preview(**vars(approval), parts=parts)

    def order_for(self, ticket: Ticket, request: Request) -> OrderFacts | None:
        """The order that the request names."""
        return named_order(request.order, self.orders.facts(self._reread(ticket, request)))

    def _provider_for(self, ticket: Ticket, step: Step) -> str | None:
        """None: the step is only recorded in the ledger."""
        return None if ticket.demo else self.connectors.provider_for(step)

    def correct(self, shown: Ticket, intent: str, by: str) -> Ticket:
        """`shown` has the plan for that intent."""
        with self.store.write():
            if self.store.tickets.at(shown.seq).version != shown.version:
                raise Refused(f"{shown.id} has changed since it was shown.")
            self._correct(shown, intent, by)
            self.store.tickets.save(shown)
        return shown

    def _correct(self, ticket: Ticket, intent: str, by: str) -> None:
        request = self.store.messages.numbered(ticket, ticket.first)
        self.store.learning.correct(ticket.seq, ticket.turn, Example(request.text, intent))
        self.store.history.add(ticket, "corrected", f"The intent is {intent}.", by)
        ticket.corrected_intent = None if intent == ticket.intent else intent

    def _repeated(self, ticket: Ticket, request: Request) -> Recorded | None:
        """The earlier decision, if this is the same. Raises unless a decision may be made."""
        if decision := earlier_decision(self.store, ticket, request):
            return Recorded(ticket, decision, [already(ticket, decision)], is_repeat=True)
        self._refuse_unseen(ticket, request)
        return None

    def _refuse_unseen(self, ticket: Ticket, request: Request) -> None:
        if (ticket.seen if request.seen is None else request.seen) != ticket.messages:
            latest = one_line(self.store.messages.latest(ticket).text, 300)
            news = "The customer wrote again" if ticket.messages > 1 else "The only message is"
            raise Refused(
                f'{news}: "{latest}"\n'
                f"The plan may have changed with it. Read `triage show {ticket.id}`, "
                f"then decide with --seen {ticket.messages}."
            )
        if request.version not in (None, ticket.version):
            raise Refused(f"{ticket.id} has changed since it was shown.")

    def _reread(self, ticket: Ticket, request: Request) -> Sequence[Order]:
        """The sender's orders, if the decision depends on any."""
        if request.kind != "approve":
            return []
        if ticket.demo and not self.store.demo:
            again = "" if ticket.sender == CUSTOMER else ", or submit its message again"
            raise Refused(
                f"{ticket.id} was worked on the demo shop's data, so it can't be approved now. "
                f"Use --reply or --close{again}."
            )
        new_action = request.do or request.add
        about_orders = (
            request.amount
            or request.order
            or (new_action and action_named(new_action).needs_order)
            or (sends_the_draft(ticket, request) and ticket.order)
            or any("order" in part for part in ticket.beside)
            or any(step["order"] for step in [*steps_of(ticket.plan), *(request.plan or ())])
        )
        found = self.orders.accounts.orders(ticket.sender) if about_orders and ticket.sender else []
        names = [request.order, *(step["order"] for step in steps_of(ticket.plan))]
        names.append(ticket.order["id"] if ticket.order else None)
        return [self._with_providers_refunds(ticket, order, names) for order in found]

    def _with_providers_refunds(
        self, ticket: Ticket, order: Order, names: Sequence[str | None]
    ) -> Order:
        """Only for an order that is named, since each costs a request."""
        is_named = any(name and (name == order.id or is_name_of(name, order.id)) for name in names)
        if is_named and not ticket.demo:
            for provider in self.connectors.providers().values():
                order = provider.reread(order)
        return order

    def _approval(self, ticket: Ticket, request: Request, orders: Sequence[Order]) -> Approval:
        if request.kind != "approve":
            return Approval({}, None, [], [])
        approval = work_out(self.store, self.settings, ticket, request, self.orders.facts(orders))
        if request.shown not in (None, tuple(approval.steps.values())):
            raise Refused(f"The plan of {ticket.id} has changed since it was shown.")
        if not request.anyway:
            refuse_outdated(ticket, approval)
        return approval

    def _record(self, ticket: Ticket, request: Request, orders: Sequence[Order]) -> Recorded:
        approval = self._approval(ticket, request, orders)
        steps, facts = list(approval.steps.values()), approval.order
        shown = facts or (ticket.order if self.store.same_shop(ticket) else None)
        if request.kind == "reject" and not _is_about_an_order(ticket, request):
            shown = None  # the reply would name it
        decision = Decision(
            turn=ticket.turn,
            refusals=ticket.refusals,
            kind=request.kind,
            by=request.by,
            at=clock.now(),
            waited=int(clock.age(ticket.waiting_since or ticket.created_at).total_seconds()),
            interrupt=ticket.interrupt or "",
            answers=ticket.messages,
            steps=steps,
            edits=request.edits,
            order=shown["id"] if shown else None,
            amount_typed=request.amount is not None,
            reply=request.reply,
            draft=ticket.draft if request.kind == "approve" and not steps else None,
            beside=as_of_now(ticket.beside, steps, self.orders.facts(orders)),
        )
        if request.intent:
            self._correct(ticket, request.intent, request.by)
        _score(decision, ticket)
        history = self.store.history
        history.add(ticket, PAST_TENSE[request.kind], describe_all(steps), request.by)
        if approval.changes:
            history.add(ticket, "anyway", " ".join(approval.changes), request.by)
        if request.note:
            history.add(ticket, "note", request.note, request.by)
        notices = [overlap_note(facts)] if facts and facts["unclear"] else []
        notices += approval.changes + approval.doubts
        awaits_provider = self._book(ticket, decision, approval.steps, orders, notices)
        edited = bool(steps) and steps != steps_of(ticket.plan)
        self.store.decisions.add(ticket, decision, edited=edited)

        accept_decision(ticket, decision, awaits_provider=awaits_provider)
        self._note_what_is_known(ticket, approval, self.orders.facts(orders))
        self.store.tickets.save(ticket)
        return Recorded(ticket, decision, notices)

    def _note_what_is_known(
        self, ticket: Ticket, approval: Approval, orders: Sequence[OrderFacts]
    ) -> None:
        """If a provider refuses, only a change from here on stops the next approval."""
        if approval.order:
            ticket.order = order_named(approval.order["id"], orders)
        touched = {order_key(step["order"] or "") for step in approval.steps.values()}
        ticket.other_orders = [
            order for order in orders if order_key(order["id"]) in touched and order != ticket.order
        ]
        ticket.known_actions = [action.key for action in self.store.ledger.standing(ticket)]

    def _book(
        self,
        ticket: Ticket,
        decision: Decision,
        steps: Steps,
        orders: Sequence[Order],
        notices: list[str],
    ) -> bool:
        """Writes the steps into the ledger. True if a provider has to confirm one."""
        by_key = {order_key(order.id): order for order in orders}
        # The first message names the ticket, since a restored backup may number tickets anew.
        identity = self.store.messages.first_fingerprint(ticket)
        seed = (self.store.home_id, identity, ticket.turn, ticket.refusals)
        is_pending, facts = False, self.orders.facts(orders)
        intent = ticket.corrected_intent or ticket.intent
        for place, (number, step) in enumerate(steps.items(), 1):
            bound, order = (
                self._provider_for(ticket, step),
                by_key.get(order_key(step["order"] or "")),
            )
            # A step for a person also waits for those before it, which may yet be refused.
            is_pending |= bound is not None
            action = Action(
                key=digest(*seed) if number == 1 else digest(*seed, number),
                ticket=ticket.id,
                status="pending" if is_pending else "recorded",
                by=decision.by,
                customer=ticket.sender,
                payment_id=order.payment_id if order else None,
                step=place,
                order_details=order if bound else None,
                **step,
            )
            decision.keys.append(action.key)
            shop_refunded = (order.refunded or 0) if order else 0
            booking = Booking(action, ticket.turn, bound, ticket.demo, shop_refunded, decision.at)
            beside = by_hand(step, list(steps.values()), facts, intent)
            self.store.ledger.add(replace(booking, by_hand=beside))
            if beside:
                notices.append(f"A person must also {beside}. See `triage actions --todo`.")
            if not bound and not ticket.demo and (names := list(self.connectors.providers())):
                work = f"A person must {describe(step)}: the {' or '.join(names)} provider can't."
                notices.append(work)
                if not is_pending:
                    self.store.history.add(ticket, "to do", work)
        return is_pending


def _is_about_an_order(ticket: Ticket, request: Request) -> bool:
    if steps := actions_of(ticket.plan):
        return any(step["order"] for step in steps)
    intent = request.intent or ticket.corrected_intent or ticket.intent
    return intent in (*ON_ORDERS, "order_status", "refund_status")


def _score(decision: Decision, ticket: Ticket) -> None:
    """Notes whether the agent's own proposal held. A second try or an assistant's is none."""
    if ticket.handover or ticket.refusals or ticket.draft_by:
        return
    if ticket.plan or ticket.corrected_intent:
        steps = actions_of(ticket.plan)
        decision.proposed_for = ticket.intent
        decision.unchanged = (
            decision.kind == "approve"
            and decision.steps == steps
            and decision.reply in (None, ticket.draft)
            and not ticket.corrected_intent
        )
