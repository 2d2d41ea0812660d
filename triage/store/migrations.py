"""The parts of migrations that SQL can't do. They use no record class, since those change."""

import json
from typing import Any

from triage.store.database import Database, to_json


def proposals_to_plans(database: Database) -> None:
    """Format 2: a proposal becomes a plan of one step."""
    rows = database.rows("SELECT seq, details FROM tickets WHERE details LIKE '%\"proposal\"%'")
    for row in rows:
        details = json.loads(row["details"])
        if proposal := details.pop("proposal", None):
            details["plan"] = {"steps": [_as_step(proposal)], "doubts": []}
        database.execute(
            "UPDATE tickets SET details = ? WHERE seq = ?", (to_json(details), row["seq"])
        )
    for row in database.rows("SELECT ticket, turn, refusals, details FROM decisions"):
        details = json.loads(row["details"])
        step, key = details.pop("carried_out", None), details.pop("key", None)
        details |= {"steps": [_as_step(step)] if step else [], "keys": [key] if key else []}
        database.execute(
            "UPDATE decisions SET details = ? WHERE ticket = ? AND turn = ? AND refusals = ?",
            (to_json(details), row["ticket"], row["turn"], row["refusals"]),
        )


def score_decisions(database: Database) -> None:
    """Format 2: whether each proposal held. Only that of a ticket's latest turn was kept."""
    rows = database.rows(
        "SELECT ticket, turn, edited, intent, corrected_intent, decisions.details AS decision, "
        "tickets.details AS now FROM decisions JOIN tickets ON seq = ticket WHERE refusals = 0"
    )
    for row in rows:
        decision, now = json.loads(row["decision"]), json.loads(row["now"])
        if now.get("plan") and now.get("turn", 1) == row["turn"] and not now.get("handover"):
            is_changed = row["edited"] or row["corrected_intent"] or decision.get("reply")
            decision["proposed_for"] = row["intent"]
            decision["unchanged"] = decision["kind"] == "approve" and not is_changed
            database.execute(
                "UPDATE decisions SET details = ? WHERE ticket = ? AND turn = ? AND refusals = 0",
                (to_json(decision), row["ticket"], row["turn"]),
            )


def _as_step(proposal: dict[str, Any]) -> dict[str, Any]:
    return proposal | {"lines": [], "args": {}}
