"""review: the queue, one screen and one key at a time."""

import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

import typer

from triage.catalog.actions import describe_all
from triage.cli import common, keyboard, render, screen
from triage.cli.output import console, notice, say
from triage.cli.reading import IntentFilter, PriorityFilter, queue_of
from triage.cli.resume import checked_intent
from triage.cli.story import full_view
from triage.domain.money import parse_amount
from triage.domain.plans import Step
from triage.domain.tickets import PAST_TENSE, DecisionKind, Request, Ticket
from triage.errors import BadInput, Refused, TriageError
from triage.service.api import Service
from triage.service.finisher import Finisher
from triage.store.tickets import Selection
from triage.text import counted

_TYPING_PAUSE = 0.8  # seconds
_DOUBLE_PRESS = 0.35


def review(
    context: typer.Context,
    intent: IntentFilter = None,
    priority: PriorityFilter = None,
    by: common.By = None,
) -> None:
    """Work through the waiting tickets, most urgent first, with one key for each decision.

    Example: triage review --priority urgent
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput(
            "review needs a terminal. In scripts, use `triage pending` and `triage resume ID`."
        )
    service = common.open_service(context)
    app = service.app
    queue, name = queue_of(service, intent, priority, None), common.reviewer(by)
    common.say_if_demo(app)
    if not app.store.tickets.select(queue, 1):
        say("No ticket is waiting.")
        return
    app.replies  # noqa: B018  (a faulty template stops the review before it starts)
    with closing(Finisher(app)) as finisher:
        session = _Session(service, queue, name, finisher)
        with session.console.screen(hide_cursor=False):
            session.run()
    for line in [*session.news, *finisher.news()]:
        notice(line, style="yellow")
    done = (
        ", ".join(f"{count} {what}" for what, count in session.tally.items()) or "Nothing decided"
    )
    say(f"{done}. {counted(app.store.tickets.count(queue), 'ticket')} waiting.")
    if finisher.had_problems:
        raise typer.Exit(1)


class _Session:
    def __init__(self, service: Service, queue: Selection, by: str, finisher: Finisher) -> None:
        self._service, self._app = service, service.app
        self._queue, self._by, self._finisher = queue, by, finisher
        self._skipped: set[int] = set()
        self._has_quit = False
        self._decided_at = 0.0
        self.console = console()
        self.tally: Counter[str] = Counter()
        self.news: list[str] = []

    def run(self) -> None:
        while not self._has_quit and (seq := self._next()):
            self._review(self._app.store.tickets.at(seq))

    def _next(self) -> int | None:
        for _ in range(2):
            seqs = self._app.store.tickets.select(self._queue, len(self._skipped) + 1)
            if seq := next((seq for seq in seqs if seq not in self._skipped), None):
                return seq
            self._finisher.wait()  # a provider's refusal can bring one back
        return None

    def _review(self, ticket: Ticket) -> None:
        """Stays on the ticket until it is decided or skipped, or changes under the reviewer."""
        self._ticket = ticket
        self._request = Request("approve", self._by, seen=ticket.messages, version=ticket.version)
        self._is_over = ticket.status != "waiting"
        keys: dict[str, Callable[[], None]] = {
            "a": self._approve,
            "m": self._change_amount,
            "o": self._change_order,
            "e": self._edit,
            "w": self._write,
            "r": partial(self._decide, "reject"),
            "c": partial(self._decide, "close"),
            "i": self._correct,
            "v": self._view,
            "s": self._skip,
            "q": self._quit,
        }
        while not self._is_over:
            sheet = self._sheet()
            key = keyboard.key_after(
                partial(screen.draw, self.console, sheet, self._app.settings.policy)
            )
            self.news = []
            try:
                if key and key not in keys:
                    keyboard.until_quiet(_TYPING_PAUSE)  # or an `a` in their words would approve
                    self.news.append("That is not one of the keys. To write an answer, press w.")
                elif key in ("a", "r", "c") and time.monotonic() - self._decided_at < _DOUBLE_PRESS:
                    self.news.append("That looked like a double press, so it did nothing.")
                elif key and (key in "sq" or not self._has_changed()):
                    keys[key]()
            except TriageError as error:
                if not self._has_changed():
                    self.news.append(str(error))

    def _has_changed(self) -> bool:
        shown = self._ticket
        now = self._app.store.tickets.at(shown.seq)
        if now.version == shown.version:
            return False
        if now.decision and now.status != "waiting":
            what = f"was {PAST_TENSE[now.decision]} by {now.decided_by}"
        else:
            what = "has a new message" if now.messages > shown.messages else "has changed"
        self.news.append(f"{now.id} {what} meanwhile. Your key did nothing.")
        self._is_over = True
        return True

    def _sheet(self) -> screen.Sheet:
        app, request = self._app, self._request
        ticket = replace(self._ticket)
        self._can_carry_out = bool(ticket.proposal or request.amount or request.order)
        self._shown: tuple[Step, ...] | None = None
        reply, proposal = ticket.draft, "none: answer with e or w, or refund with m"
        try:
            if self._can_carry_out:
                preview = self._service.decider.preview(ticket, request)
                ticket.order, self._shown = preview.order, tuple(preview.steps.values())
                proposal = describe_all(self._shown) or "send the reply"
                if preview.parts:
                    reply = app.replies.reply(ticket, preview.parts, automatic=False)
            else:
                ticket.order = app.orders.current_order(ticket)
                proposal = "send the reply" if request.reply else proposal
        except TriageError as error:
            ticket.order, proposal = app.orders.current_order(ticket), f"can't be approved: {error}"
        if request.order:
            ticket.candidates = []
        self._reply = request.reply or reply
        self.news += self._finisher.news()
        place = f"{app.store.tickets.count(self._queue) - len(self._skipped):,} left"
        return screen.Sheet(
            ticket, self._service.story(ticket), proposal, self._reply, place, self.news
        )

    def _approve(self) -> None:
        if self._can_carry_out:
            self._request = replace(self._request, shown=self._shown)
            self._decide("approve", self._request.reply)
        elif self._request.reply:
            self._decide("reply", self._request.reply)
        else:
            raise BadInput("There is nothing to approve. Press e or w to answer, or m to refund.")

    def _decide(self, kind: DecisionKind, reply: str | None = None) -> None:
        request = replace(self._request, kind=kind, reply=reply)
        if kind != "approve":
            request = replace(request, amount=None, order=None)
        decided = self._service.decider.decide(self._ticket.id, request)
        if decided.is_repeat:
            raise Refused(decided.notices[0])
        self._finisher.finish(self._ticket.seq)
        self._decided_at = time.monotonic()
        self.tally[PAST_TENSE[kind]] += 1
        steps = describe_all(decided.decision.steps)
        done = f"{self._ticket.id} {PAST_TENSE[kind]}{f': {steps}' if steps else ''}."
        self.news += [done, *decided.notices]
        self._is_over = True

    def _warn_of_edit(self) -> None:
        if self._request.reply:
            self.news.append("Your edited reply is kept: check that it still holds.")

    def _change_amount(self) -> None:
        if self._ticket.order is None and self._request.order is None:
            self._change_order()
        if (self._ticket.order or self._request.order) and (
            typed := keyboard.ask("Amount to refund")
        ):
            request = replace(self._request, amount=parse_amount(typed))
            self._service.decider.preview(self._ticket, request)
            self._request = request
            self._warn_of_edit()

    def _change_order(self) -> None:
        if typed := keyboard.ask("Order id"):
            request = replace(self._request, order=typed, amount=None)
            self._ticket.order = self._service.decider.order_for(self._ticket, request)
            self._request = request
            self._warn_of_edit()

    def _edit(self) -> None:
        blank = self._app.replies.framed(self._ticket, "", automatic=False)
        self.console.set_alt_screen(False)
        try:
            edited = keyboard.edit(self._reply or blank, self._app.home)
        finally:
            self.console.set_alt_screen(True)
        if edited and edited != blank:
            self._request = replace(self._request, reply=edited)
            self.news.append("Press a to approve with this reply, or w to send it alone.")

    def _write(self) -> None:
        edited = self._request.reply
        typed = keyboard.ask("Answer (Enter alone sends your edited reply)" if edited else "Answer")
        if (
            reply := self._app.replies.framed(self._ticket, typed, automatic=False)
            if typed
            else edited
        ):
            self._decide("reply", reply)

    def _correct(self) -> None:
        self.console.print(render.text(", ".join(sorted(self._service.intents())), "dim"))
        if typed := keyboard.ask("Intent"):
            intent = checked_intent(self._service, typed, self.news.append)
            self._ticket = self._service.correct(self._ticket, intent, self._by)
            self._request = replace(self._request, version=self._ticket.version)

    def _view(self) -> None:
        ticket = replace(self._ticket, draft=self._reply)
        view = full_view(ticket, self._service.story(ticket), self._app.settings.policy)
        screen.page_through(self.console, view)

    def _skip(self) -> None:
        self._skipped.add(self._ticket.seq)
        self._is_over = True

    def _quit(self) -> None:
        self._is_over = self._has_quit = True
