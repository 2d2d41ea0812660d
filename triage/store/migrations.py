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


def _as_step(proposal: dict[str, Any]) -> dict[str, Any]:
    return proposal | {"lines": [], "args": {}}
