"""The nodes and edges of the main graph. None has a side effect, so each is safe to run twice."""

from functools import partial
from typing import Any, Literal

from langgraph.types import interrupt

from triage.catalog.intents import intent_named
from triage.domain.tickets import Ticket
from triage.domain.understanding import Understanding, corrected, passage
from triage.errors import TriageError
from triage.graph.planning import can_fill, fill, propose
from triage.graph.state import FollowUp, State, Tools
from triage.policy import mentions
from triage.policy.assess import assess
from triage.policy.case import (
    Account,
    Case,
    Part,
    language_of,
    name_in,
    risky_intents,
    routine_asks,
)
from triage.policy.estimates import estimate
from triage.policy.order_choice import choose, clues_for
from triage.policy.planning import for_planning, planned_intents
from triage.policy.priority import priority

FETCH_TRIES = 3
_DECISIONS = {"properties": {"decision": {"enum": ["approve", "reject", "reply", "close"]}}}
_SIGNATURE_WORDS = 3
_LONGEST_PROMPT = 4000  # characters

Update = dict[str, Any]


def _unread(intent: str) -> Understanding:
    return {
        "intent": intent, "confidence": None, "model": None, "language": None, "asks": [],
        "details": [], "reasons": [], "urgent": False, "upset": False, "spam": False,
    }  # fmt: skip


class Nodes:
    def __init__(self, tools: Tools) -> None:
        self._tools = tools

    def classify(self, state: State) -> Update:
        case = state["case"]
        if case["handover"]:
            return {"understanding": _unread(case["handover"])}
        request, *answers = case["texts"]
        text = "\n\n".join([request, *filter(self._says_more, answers)])
        read = {} if text == request else {"read": text}
        understanding = self._tools.reader().read(text, case["subject"])
        if "corrected" in case:
            understanding = corrected(
                understanding, passage(case["subject"], text), *case["corrected"]
            )
        return {"understanding": understanding, **read}

    def _says_more(self, answer: str) -> bool:
        """Whether an answer to "which order?" holds anything but the order."""
        words = mentions.words_beside_order(answer)
        if words is None or words > _SIGNATURE_WORDS:
            return True
        if not words:
            return False
        alone = self._tools.reader().read(answer)
        return bool(risky_intents(alone) or alone.get("unread"))

    def fetch(self, state: State) -> Update:
        case, understanding = state["case"], state["understanding"]
        intents = {ask["intent"] for ask in routine_asks(understanding)}
        if understanding["reasons"] or case["handover"]:
            intents |= {understanding["intent"], *planned_intents(understanding)}
        intents = {intent for intent in intents if intent_named(intent).needs_account}
        if case["sender"] is None or not intents:
            return {}
        try:
            account = self._account(case["sender"], sorted(intents), case, understanding)
        except TriageError as error:
            return {"fetch_error": str(error), "fetch_tries": state.get("fetch_tries", 0) + 1}
        return {"account": account} | ({"fetch_error": None} if "fetch_error" in state else {})

    def _account(
        self, sender: str, intents: list[str], case: Case, understanding: Understanding
    ) -> Account:
        about_orders = [intent for intent in intents if intent != "account_lookup"]
        orders = self._tools.orders(sender) if about_orders else []
        customer = self._tools.customer(sender) if "account_lookup" in intents else None
        facts = [ask["kind"] for ask in understanding["asks"] if ask["intent"] == "account_lookup"]
        language = language_of(case, understanding)
        names = [customer.name if customer else None, *(order["name"] for order in orders)]
        picks = {
            intent: choose(intent, clues_for(intent, case, understanding), orders)
            for intent in about_orders
        }
        is_lost = picks and (not orders or any(pick["missing"] for pick in picks.values()))
        return {
            "name": next(filter(None, names), None),
            "balance": customer.balance if customer else None,
            "currency": customer.currency if customer else None,
            "has_orders": bool(orders),
            "blind_spot": self._tools.blind_spot() if is_lost else None,
            "orders": for_planning(orders, case),
            "picks": picks,
            "lookups": {
                name: self._tools.look_up(name, sender, language)
                for name in dict.fromkeys(facts)
                if name and name != "other"
            },
            "expected": {
                order["id"]: estimate(order, case["at"], self._tools.delivery)
                for pick in picks.values()
                for order in pick["orders"]
            },
        }

    def after_fetch(self, state: State) -> Literal["fetch", "answer", "assess"]:
        if state.get("fetch_error") and state["fetch_tries"] < FETCH_TRIES:
            return "fetch"
        asked = {ask["intent"] for ask in state["understanding"]["asks"]}
        return "answer" if "general_question" in asked else "assess"

    def assess(self, state: State) -> Update:
        tools = self._tools
        return {"assessment": assess(state, tools.policy, partial(propose, tools))}

    def after_assess(self, state: State) -> Literal["draft", "human_review", "respond"]:
        assessment = state["assessment"]
        if not assessment["reasons"]:
            return "respond"
        is_open = not assessment["plan"] or can_fill(state, assessment["plan"])
        can_draft = self._tools.writer and is_open and not state["case"]["handover"]
        return "draft" if can_draft else "human_review"

    def draft(self, state: State) -> Update:
        """The language model's turn. Its only edge leads to a person, whatever it answers."""
        if not can_fill(state, state["assessment"]["plan"]):
            return self._suggest(state, 0)
        plan, notes, tokens = fill(self._tools, state)
        # The reasons, the draft and the priority all depend on the plan.
        assessment = assess(state, self._tools.policy, lambda *_: (plan, notes))
        update = {"assessment": assessment, "suggestion": {"text": None, "tokens": tokens}}
        return update if assessment["plan"] else update | self._suggest(state, tokens)

    def _suggest(self, state: State, tokens: int) -> Update:
        """Has the language model suggest a reply, from what is known and the nearest articles."""
        case, assessment, tools = state["case"], state["assessment"], self._tools
        if assessment.get("is_guess"):
            return {}  # reworded, a guess would read as an answer
        text, library = case["texts"][0][:_LONGEST_PROMPT], tools.library()
        name = name_in(state) or case["name"]
        addressee = Ticket(case["ticket"], case["sender"], case["at"], name=name)
        addressee.language = language_of(case, state["understanding"])
        sources = [tools.body(addressee, assessment["parts"])]
        sources += [passage.text for passage in library.search(text)[:2]] if library else []
        if order := assessment["order"]:
            sources.append(tools.body(addressee, [{"kind": "order_status", "order": order}]))
        if not tools.writer or not any(sources):
            return {}
        wording = tools.writer.word(text, list(filter(None, sources)), addressee.language)
        return {"suggestion": {"text": wording.text, "tokens": tokens + wording.tokens}}

    def human_review(self, state: State) -> Update:
        # A thread paused in format 1 has no assessment. Resuming it needs none.
        return {"verdict": interrupt(state.get("assessment"), response_schema=_DECISIONS)}

    def respond(self, state: State) -> Update:
        verdict = state.get("verdict")
        parts: list[Part] = []
        if verdict is None:
            parts = state["assessment"]["parts"]
        elif verdict["steps"] and verdict["decision"] in ("approve", "reject"):
            parts = [{"kind": "steps", "steps": verdict["steps"]}, *verdict["draft"]]
        elif verdict["decision"] == "approve":
            parts = verdict["draft"]
        elif verdict["decision"] == "reject":
            parts = [{"kind": "declined", "order_id": verdict["order"]}]
        return {"parts": parts}

    def replan(self, state: State) -> Update:
        plan, notes = propose(self._tools, state, self._tools.policy)
        return {"plan": plan, "notes": notes}

    def read_follow_up(self, state: FollowUp) -> Update:
        return {"understanding": self._tools.reader().read(state["text"])}

    def rank_follow_up(self, state: FollowUp) -> Update:
        understanding, policy = state["understanding"], self._tools.policy
        return {"priority": priority(understanding, state["plan"], state["contacts"], policy)}
