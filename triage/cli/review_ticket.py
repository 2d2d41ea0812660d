"""One ticket on the review screen, and what each key does to it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from triage.catalog.intents import intent_named
from triage.cli import keyboard, prompts, render, screen
from triage.cli.handling import parse_until
from triage.cli.resume import checked_intent
from triage.cli.review_plan import PlanEdits
from triage.cli.review_queue import Session
from triage.cli.story import full_view
from triage.domain.plans import Plan, steps_of
from triage.domain.tickets import PAST_TENSE, DecisionKind, Request, Ticket
from triage.errors import BadInput, Outdated, TriageError
from triage.service import answers
from triage.service.saved import saved_answers

_DECIDING = "ayrc!"
_APPROVING = "ay!x"
_LOOKING = "sqv?g"
_CHANGED = "Something has changed since the proposal. Press ! to approve anyway."


class Sitting:
    def __init__(self, session: Session, ticket: Ticket) -> None:
        self._session, self._service, self._app = session, session.service, session.service.app
        self._load(ticket)

    def _load(self, ticket: Ticket) -> None:
        self._ticket, self._is_over = ticket, ticket.status != "waiting"
        self._has_viewed, self._picked, by = False, "", self._session.by
        self._request = Request("approve", by, seen=ticket.messages, version=ticket.version)

    def _keys(self) -> dict[str, Callable[[], None]]:
        return {
            "a": self._approve,
            "!": self._approve_anyway,
            "y": self._send_draft,
            "r": partial(self._decide, "reject"),
            "c": partial(self._decide, "close"),
            "w": lambda: self._decide("reply", self._answer()),
            "k": self._keep_open,
            "l": self._remember,
            "f": self._find,
            "e": self._edit,
            "m": partial(self._edit_plan, PlanEdits.amount),
            "o": partial(self._edit_plan, PlanEdits.order),
            "d": partial(self._edit_plan, PlanEdits.drop),
            "p": partial(self._edit_plan, PlanEdits.change),
            "+": partial(self._edit_plan, PlanEdits.add),
            "u": lambda: self._load(self._ticket),
            "i": self._correct,
            "n": self._note,
            "z": self._snooze,
            "t": self._assign,
            "j": self._merge,
            "x": self._mark,
            "g": self._session.decide_group,
            "v": self._view,
            "?": partial(screen.show_keys, self._session.console),
            "s": self._skip,
            "q": self._quit,
        }

    def run(self) -> None:
        """Stays on the ticket until it is decided or skipped, or changes under the reviewer."""
        session, keys = self._session, self._keys()
        while not self._is_over:
            self._sheet = self._make_sheet()
            key = keyboard.key_after(self._draw)
            session.news = []
            try:
                if key in ("", keyboard.ESCAPE):
                    continue
                if key not in keys:
                    keyboard.let_typing_pass()
                    self._say("That is not one of the keys. To write an answer, press w.")
                elif key in _DECIDING and session.is_double_press():
                    self._say("That looked like a double press, so it did nothing.")
                elif key in _APPROVING and self._sheet.hides_much and not self._has_viewed:
                    self._view()
                    self._say(f"Not all of it fitted the screen. Press {key} again to go on.")
                elif key in _LOOKING or not self._has_changed():
                    keys[key]()
            except prompts.Cancelled:
                self._say("Cancelled.")
            except Outdated:
                self._say(_CHANGED)
            except TriageError as error:
                if not self._has_changed():
                    self._say(str(error))

    def _draw(self) -> None:
        screen.draw(self._session.console, self._sheet, self._app.settings.policy)
        self._session.finisher.start()

    def _say(self, *lines: str) -> None:
        self._session.news += lines

    def _has_changed(self) -> bool:
        shown = self._ticket
        now = self._app.store.tickets.at(shown.seq)
        if now.version == shown.version:
            if self._session.still_has(shown):
                return False
            what = "went to another reviewer"
        elif now.decision and now.status != "waiting":
            what = f"was {PAST_TENSE[now.decision]} by {now.decided_by}"
        else:
            what = "has a new message" if now.messages > shown.messages else "has changed"
        self._say(f"{now.id} {what} meanwhile. Your key did nothing.")
        self._is_over = True
        return True

    def _make_sheet(self) -> screen.Sheet:
        app, request, ticket = self._app, self._request, replace(self._ticket)
        planned = steps_of(ticket.plan) if request.plan is None else list(request.plan)
        was_sent = ticket.draft == ticket.reply and not planned  # and the ticket kept open
        sheet = screen.Sheet(
            ticket,
            self._service.story(ticket),
            steps=[step for step in planned if step["action"] != "reply"],
            doubts=[*ticket.plan["doubts"]] if ticket.plan else [],
            reply=request.reply or (None if was_sent else ticket.draft),
            is_edited=request.reply is not None,
            frame=self._framed(""),
            left=self._session.count_left(),
            marked=len(self._session.marked),
        )
        order = None
        try:
            if planned or request.amount or request.order or request.add:
                if request.order:
                    order = self._service.decider.order_for(ticket, request)
                preview = self._service.preview(ticket, request)
                order, sheet.steps = preview.order, list(preview.steps.values())
                sheet.doubts = list(dict.fromkeys(sheet.doubts + preview.doubts))
                sheet.changes, sheet.approval = preview.changes, "approve"
                if sheet.steps and not request.reply:
                    sheet.reply = app.replies.reply(ticket, preview.parts, automatic=False)
        except TriageError as error:
            sheet.problem = str(error) if sheet.steps or request.amount or ticket.demo else None
        if request.reply and not (sheet.approval or sheet.steps or sheet.problem):
            sheet.approval = "reply"
        if intent_named(ticket.corrected_intent or ticket.intent).needs_inquiry:
            sheet.keeps_open = bool(sheet.reply) and not sheet.approval
        ticket.order = order or app.orders.current_order(ticket)
        if request.order:
            ticket.candidates = []
        sheet.news = self._session.news = self._session.news + self._session.finisher.news()
        return sheet

    def _as_shown(self) -> Request:
        return replace(self._request, shown=tuple(self._sheet.steps))

    def _decide(self, kind: DecisionKind, reply: str | None = None, anyway: bool = False) -> None:
        request = replace(self._as_shown(), reply=reply or self._request.reply, anyway=anyway)
        self._say(*self._session.decide(self._ticket, request, kind))
        self._is_over = True

    def _approve(self) -> None:
        sheet = self._sheet
        if sheet.approval is None:
            other = "y sends the draft as it is" if sheet.reply else "Press w or f to answer"
            raise BadInput(sheet.problem or f"There is nothing to approve. {other}.")
        if sheet.changes:
            raise BadInput(_CHANGED)
        self._decide(sheet.approval)

    def _approve_anyway(self) -> None:
        if not self._sheet.changes:
            raise BadInput("Nothing has changed since the proposal. Press a to approve.")
        if self._service.preview(self._ticket, self._request).changes != self._sheet.changes:
            raise BadInput("It has changed again. Your key did nothing.")
        self._decide("approve", anyway=True)

    def _send_draft(self) -> None:
        if self._sheet.steps or not self._sheet.reply:
            raise BadInput("There is no draft to send alone. Press w or f to answer.")
        if self._sheet.approval:
            self._approve()
        elif self._sheet.keeps_open:
            self._send_and_wait(self._sheet.reply)
            self._session.tally["kept open"] += 1
            self._session.note_move()
            self._skip()
        else:
            self._decide("reply", self._sheet.reply)

    def _framed(self, body: str) -> str:
        return self._app.replies.framed(self._ticket, body, automatic=False)

    def _answer(self, draft: str | None = None) -> str:
        """It is held as the edited reply, so that nothing typed is lost to a refusal."""
        ready = self._request.reply or draft
        typed = prompts.ask("Answer (Enter alone sends the reply shown)" if ready else "Answer")
        if not (reply := self._framed(typed) if typed else ready):
            raise prompts.Cancelled
        self._request = replace(self._request, reply=reply)
        return reply

    def _keep_open(self) -> None:
        sheet = self._sheet
        is_offered = not (sheet.steps or sheet.approval or sheet.hides_much)
        self._send_and_wait(self._answer(sheet.reply if is_offered else None))

    def _send_and_wait(self, reply: str) -> None:
        request = replace(self._request, reply=reply)
        ticket, notices = self._service.reply_and_keep_open(self._ticket.id, request)
        self._session.finisher.add(ticket.seq)
        self._ticket = ticket
        self._request = replace(self._request, reply=None, version=ticket.version)
        self._say(*notices or [f"{ticket.id} is answered, and keeps waiting."])

    def _remember(self) -> None:
        reply = self._answer()
        kept = answers.would_keep(self._app, self._ticket, reply, self._session.by)
        while (
            key := keyboard.key_after(partial(screen.draw_kept, self._session.console, kept))
        ) != "y":
            if key != "e":
                raise prompts.Cancelled
            if not 0 < len(text := self._in_editor(kept.text)) <= answers.LONGEST:
                raise BadInput(f"An answer has 1 to {answers.LONGEST:,} characters.")
            kept = replace(kept, text=text)
        self._decide("reply", reply)
        self._say(f"Remembered as answer {answers.remember(self._app, kept).number}.")

    def _find(self) -> None:
        saved = saved_answers(self._app, self._sheet.ticket)
        draft = {"the draft": self._ticket.draft} if self._ticket.draft else {}
        title = prompts.choose(
            "Saved answer", draft | {name: one.text for name, one in saved.items()}
        )
        if title in draft:
            self._use_reply(draft[title])
            return
        earlier = self._picked if self._request.reply == self._framed(self._picked) else ""
        self._picked = f"{earlier}\n\n{saved[title].filled()}".strip()
        self._use_reply(self._framed(self._picked))

    def _in_editor(self, text: str) -> str:
        self._session.console.set_alt_screen(False)
        try:
            return keyboard.edit(text, self._app.home)
        finally:
            self._session.console.set_alt_screen(True)

    def _edit(self) -> None:
        blank = self._framed("")
        if (edited := self._in_editor(self._sheet.reply or blank)) not in ("", blank):
            self._use_reply(edited)

    def _use_reply(self, reply: str) -> None:
        self._request = replace(self._request, reply=reply)
        with_plan = "Press a to carry out the plan with this reply, or w to send it alone."
        self._say(with_plan if self._sheet.steps else "Press a to send this reply.")

    def _edit_plan(self, edit: Callable[[PlanEdits], Request]) -> None:
        sheet = self._sheet
        self._request = edit(PlanEdits(self._service, sheet.ticket, self._request, sheet.steps))
        self._has_viewed = False  # the new plan may have new doubts
        if self._request.reply:
            self._say("Your edited reply is kept: check that it still holds.")

    def _while_planning(self) -> None:
        self._sheet.news = ["Making a new plan…"]
        self._draw()

    def _correct(self) -> None:
        if not (typed := prompts.ask("Intent", hints=dict.fromkeys(self._service.intents(), ""))):
            raise prompts.Cancelled
        intent = checked_intent(self._service, typed, self._say)
        self._while_planning()
        self._ticket = self._session.finisher.correct(self._ticket, intent, self._session.by)
        self._request = replace(self._request, version=self._ticket.version)

    def _note(self) -> None:
        if typed := prompts.ask("Note"):
            self._service.note(self._ticket.id, typed, self._session.by)

    def _snooze(self) -> None:
        if typed := prompts.ask("Snooze until (YYYY-MM-DD, 4h, 3d or 2w)"):
            ticket, until = self._ticket, parse_until(typed)
            self._service.snooze(ticket.id, until, self._session.by, ticket.version)
            self._say(f"{ticket.id} is snoozed until {render.local_time(until)}.")
            self._session.tally["snoozed"] += 1
            self._is_over = True

    def _assign(self) -> None:
        if typed := prompts.ask("Assign to"):
            ticket = self._service.assign(self._ticket.id, typed, self._session.by)
            self._say(f"{ticket.id} is assigned to {ticket.assignee}.")
            if typed.casefold() != self._session.by.casefold():
                self._skip()
            elif ticket.messages != self._ticket.messages:
                self._load(ticket)
            else:
                self._ticket = ticket
                self._request = replace(self._request, version=ticket.version)

    def _merge(self) -> None:
        ticket, finisher = self._ticket, self._session.finisher
        open_ones = {
            one.id: self._service.latest_message(one).text
            for one in self._sheet.story.related
            if one.sender == ticket.sender and one.status in ("waiting", "needs_info")
        }
        if not open_ones:
            raise BadInput("The sender has no other open ticket.")
        if typed := prompts.ask("Ticket to merge into this one", hints=open_ones):
            self._service.merge(typed, ticket.id, self._session.by)
            self._while_planning()
            finisher.add(ticket.seq)
            finisher.wait()
            self._load(self._app.store.tickets.at(ticket.seq))

    def _mark(self) -> None:
        sheet = self._sheet
        approval = None if sheet.changes else sheet.approval
        self._session.marked[self._ticket.seq] = screen.Marked(
            self._ticket, self._as_shown(), approval, bool(sheet.doubts), sheet.story.latest.text
        )
        self._session.note_move()
        self._is_over = True

    def _view(self) -> None:
        sheet = self._sheet
        plan: Plan = {"steps": sheet.steps, "doubts": sheet.changes + sheet.doubts}
        reply = sheet.reply if sheet.reply != sheet.ticket.draft else None
        ticket = replace(sheet.ticket, plan=plan if sheet.steps else sheet.ticket.plan)
        view = full_view(ticket, sheet.story, self._app.settings.policy, reply)
        self._has_viewed = True
        screen.page_through(self._session.console, view)

    def _skip(self) -> None:
        self._session.skipped.add(self._ticket.seq)
        self._is_over = True

    def _quit(self) -> None:
        self._is_over = self._session.has_quit = True
