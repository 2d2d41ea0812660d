"""One reviewer's way through the queue: what comes next, what is marked, and what was decided."""

import time
from collections import Counter
from dataclasses import replace
from functools import partial

from triage.catalog.actions import describe_all
from triage.cli import keyboard, screen
from triage.cli.output import console
from triage.domain.tickets import PAST_TENSE, DecisionKind, Request, Ticket
from triage.errors import BadInput, Refused, TriageError
from triage.service.api import Service
from triage.service.finisher import Finisher
from triage.store.claims import Claims
from triage.store.tickets import Selection
from triage.text import counted

_DOUBLE_PRESS = 0.35  # seconds
_RENEW_AFTER = 60


class Session:
    def __init__(
        self, service: Service, queue: Selection, by: str, finisher: Finisher, claims: Claims
    ) -> None:
        self.service, self.by, self.finisher = service, by, finisher
        self._tickets, self._queue, self._claims = service.app.store.tickets, queue, claims
        self._moved_at = self._claimed_at = 0.0
        self.skipped: set[int] = set()
        self.marked: dict[int, screen.Marked] = {}
        self.has_quit = False
        self.console = console()
        self.tally: Counter[str] = Counter()
        self.news: list[str] = []

    def next_ticket(self) -> Ticket | None:
        if self.has_quit:
            if self.marked:
                self.news.append(f"{counted(len(self.marked), 'marked ticket')} left undecided.")
            return None
        if seq := self._claim_next():
            return self._tickets.at(seq)
        if self.marked:
            self.decide_group()
            self.marked.clear()  # those left come round again
        self.finisher.wait()  # a provider's refusal can bring one back
        return self._tickets.at(seq) if (seq := self._claim_next()) else None

    def _claim_next(self) -> int | None:
        passed = {*self.skipped, *self.marked}
        enough = len(passed) + self._claims.count_of_others() + 20  # others may claim meanwhile
        wanted = [seq for seq in self._tickets.select(self._queue, enough) if seq not in passed]
        self._claimed_at = time.monotonic()
        return self._claims.take_first(wanted, list(self.marked))

    def still_has(self, ticket: Ticket) -> bool:
        """Renews the claim. False if it lapsed, and another reviewer took the ticket."""
        if time.monotonic() - self._claimed_at < _RENEW_AFTER:
            return True
        self._claimed_at = time.monotonic()
        return self._claims.take_first([ticket.seq], list(self.marked)) is not None

    def count_left(self) -> int:
        return max(self._tickets.count(self._queue) - len(self.skipped) - len(self.marked), 1)

    def note_move(self) -> None:
        self._moved_at = time.monotonic()

    def is_double_press(self) -> bool:
        return time.monotonic() - self._moved_at < _DOUBLE_PRESS

    def decide(self, ticket: Ticket, request: Request, kind: DecisionKind) -> list[str]:
        """Returns what to tell the reviewer: what was done, then any notices."""
        if kind != "approve":
            reply = request.reply if kind == "reply" else None
            request = Request(
                kind, self.by, reply=reply, seen=request.seen, version=request.version
            )
        decided = self.service.decider.decide(ticket.id, replace(request, kind=kind))
        if decided.is_repeat:
            raise Refused(decided.notices[0])
        self.finisher.add(ticket.seq)
        self.note_move()
        self.tally[PAST_TENSE[kind]] += 1
        steps = describe_all(decided.decision.steps)
        return [f"{ticket.id} {PAST_TENSE[kind]}{f': {steps}' if steps else ''}.", *decided.notices]

    def decide_group(self) -> None:
        if not self.marked:
            raise BadInput("No ticket is marked. Press x to mark one.")
        self.finisher.start()
        group, start, key = list(self.marked.values()), 0, " "
        size = screen.group_size(self.console)
        while key not in ("a", "c", "u", "q", keyboard.ESCAPE):
            key = keyboard.key_after(partial(screen.draw_group, self.console, group, start))
            if key == "n":
                start = start + size if start + size < len(group) else 0
            elif key in ("a", "c") and self.is_double_press():
                key = ""
            elif key not in ("a", "c", "u", "q", keyboard.ESCAPE):
                keyboard.let_typing_pass()
        if key in ("a", "c"):
            self._decide_each(group, "approve" if key == "a" else "close")
        if key in ("a", "c", "u"):
            self.marked.clear()

    def _decide_each(self, group: list[screen.Marked], kind: DecisionKind) -> None:
        """Each as it was shown. One that has changed stays in the queue, and stops no other."""
        done, notices = 0, []
        for one in group:
            try:
                if kind == "approve" and one.approval is None:
                    raise Refused("It has nothing to approve.")
                as_kind = one.approval if kind == "approve" and one.approval else kind
                notices += self.decide(one.ticket, one.request, as_kind)[1:]
                done += 1
            except TriageError as error:
                notices.append(f"{one.ticket.id} was not decided. {error}")
        self.news += [f"{done} of {len(group)} {PAST_TENSE[kind]}.", *notices]
