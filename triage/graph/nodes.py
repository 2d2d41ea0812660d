"""The nodes and edges of the main graph. None has a side effect, so each is safe to run twice."""

from typing import Any, Literal

from langgraph.types import interrupt

from triage.errors import TriageError
from triage.graph.state import State, Tools
from triage.models import Judgement
from triage.policy import mentions
from triage.policy.assess import NEEDS_NO_ACCOUNT, assess
from triage.policy.case import Account, Case, Judged, Part

FETCH_TRIES = 3
_DECISIONS = {"properties": {"decision": {"enum": ["approve", "reject", "reply", "close"]}}}
_SIGNATURE_WORDS = 3

Update = dict[str, Any]


def judged_from(judgement: Judgement) -> Judged:
    return {
        "intent": judgement.intent,
        "confidence": round(judgement.confidence, 4),
        "model": judgement.model,
        "reasons": list(judgement.reasons),
        "risks": list(judgement.risks),
        "asks": [[ask.intent, ask.text] for ask in judgement.asks],
        "upset": judgement.upset,
    }


class Nodes:
    def __init__(self, tools: Tools) -> None:
        self._tools = tools

    def classify(self, state: State) -> Update:
        case = state["case"]
        if case["handover"]:
            unjudged = judged_from(Judgement(case["handover"], 0, ""))
            return {"judged": unjudged | {"confidence": None, "model": None}}
        request, *answers = case["texts"]
        text = "\n\n".join([request, *filter(self._says_more, answers)])
        return {"judged": judged_from(self._tools.judge().judge(text, case["subject"]))}

    def _says_more(self, answer: str) -> bool:
        """Whether an answer to "which order?" holds anything but the order."""
        words = mentions.words_beside_order(answer)
        if words is None or words > _SIGNATURE_WORDS:
            return True
        return bool(words and self._tools.judge().judge(answer).risks)

    def fetch(self, state: State) -> Update:
        case, judged = state["case"], state["judged"]
        intents = {intent for intent, _ in judged["asks"]}
        if judged["reasons"] or case["handover"]:
            intents.add(judged["intent"])
        intents -= set(NEEDS_NO_ACCOUNT)
        if case["sender"] is None or not intents:
            return {}
        try:
            account = self._account(case["sender"], sorted(intents), case, judged)
        except TriageError as error:
            return {"fetch_error": str(error), "fetch_tries": state.get("fetch_tries", 0) + 1}
        return {"account": account} | ({"fetch_error": None} if "fetch_error" in state else {})

    def _account(self, sender: str, intents: list[str], case: Case, judged: Judged) -> Account:
        about_orders = [intent for intent in intents if intent != "account_lookup"]
        orders = self._tools.orders(sender) if about_orders else []
        customer = self._tools.customer(sender) if "account_lookup" in intents else None
        names = [customer.name if customer else None, *(order["name"] for order in orders)]
        request, *answers = case["texts"]

        def texts(intent: str) -> list[str]:
            own_words = " ".join(text for asked, text in judged["asks"] if asked == intent)
            # With one kind of request, every order in the message is meant.
            specific = [own_words] if own_words and len(about_orders) > 1 else []
            return [*reversed(answers), *specific, request, case["subject"]]

        return {
            "name": next(filter(None, names), None),
            "balance": customer.balance if customer else None,
            "currency": customer.currency if customer else None,
            "picks": {
                intent: mentions.pick(intent, texts(intent), orders, case["earlier_order"])
                for intent in about_orders
            },
        }

    def after_fetch(self, state: State) -> Literal["fetch", "answer", "human_review", "respond"]:
        if state.get("fetch_error") and state["fetch_tries"] < FETCH_TRIES:
            return "fetch"
        if any(intent == "general_question" for intent, _ in state["judged"]["asks"]):
            return "answer"
        return self.by_risk(state)

    def by_risk(self, state: State) -> Literal["human_review", "respond"]:
        return "human_review" if assess(state, self._tools.policy)["reasons"] else "respond"

    def human_review(self, state: State) -> Update:
        return {"verdict": interrupt(assess(state, self._tools.policy), response_schema=_DECISIONS)}

    def respond(self, state: State) -> Update:
        verdict = state.get("verdict")
        parts: list[Part] = []
        if verdict is None or (verdict["decision"] == "approve" and verdict["action"] is None):
            parts = assess(state, self._tools.policy)["parts"]
        elif verdict["action"] is not None:
            parts = [
                {"kind": "approved", "action": verdict["action"], "confirmed": verdict["confirmed"]}
            ]
        elif verdict["decision"] == "reject":
            parts = [{"kind": "declined", "order_id": verdict["order"]}]
        return {"parts": parts}
