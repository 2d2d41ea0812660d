"""Says what each node did, for the ticket's history and for whoever is watching."""

from collections.abc import Mapping
from typing import Any

from triage.domain.understanding import Understanding
from triage.graph.checkpoints import PAUSE
from triage.policy.answers import asks_customer
from triage.policy.case import Account, Answers
from triage.text import counted

_SAID = {"steps": "approved"}


def describe_step(node: str, update: Any) -> tuple[str, str] | None:
    if node == PAUSE:
        return "human_review", " ".join(update[0].value["reasons"])
    if node == "classify":
        return node, _understood(update["understanding"])
    if node == "fetch":
        return node, _fetched(update or {})
    if node == "answer":
        return node, _answered(update["answers"])
    if node == "respond":
        parts = update["parts"]
        said = ", ".join(_SAID.get(part["kind"], part["kind"]).replace("_", " ") for part in parts)
        return node, "Asked which order." if asks_customer(parts) else said
    return None


def _understood(understanding: Understanding) -> str:
    if understanding["confidence"] is None:
        return "Handed straight to a person."
    return f"{understanding['intent']} ({understanding['confidence']:.0%})"


def _fetched(update: Mapping[str, Any]) -> str:
    if update.get("fetch_error"):
        return f"Try {update['fetch_tries']} failed: {update['fetch_error']}"
    account: Account | None = update.get("account")
    if account is None:
        return "Nothing to look up."
    picks = account["picks"].values()
    found = [order["id"] for pick in picks for order in pick["orders"]]
    found += ["the balance"] if account["balance"] is not None else []
    candidates = max((len(pick["candidates"]) for pick in picks), default=0)
    if found:
        return ", ".join(dict.fromkeys(found))
    return counted(candidates, "possible order") if candidates else "Nothing on record."


def _answered(answers: Answers) -> str:
    articles = ", ".join(dict.fromkeys(source["article"] for source in answers["sources"]))
    missed = len(answers["unanswered"])
    unanswered = f"{counted(missed, 'question')} unanswered" if missed else ""
    return "; ".join(filter(None, [articles, unanswered]))
