"""How soon a person should look at a ticket."""

from triage.catalog.intents import intent_named
from triage.domain.plans import Plan, money_of
from triage.domain.tickets import PRIORITIES, Priority
from triage.domain.understanding import Understanding
from triage.policy.case import risky_intents
from triage.settings import Policy

REPEAT_CONTACTS = 2  # earlier ones, within REPEAT_DAYS
REPEAT_DAYS = 7


def priority(
    understanding: Understanding, plan: Plan | None, contacts: int, policy: Policy
) -> Priority:
    """Only safety, legal and security matters are urgent, so nothing else gets ahead of them."""
    if understanding["urgent"]:
        return "urgent"
    amounts = filter(None, map(money_of, plan["steps"] if plan else ()))
    if understanding["upset"] or any(amount.major >= policy.large_amount for amount in amounts):
        return "high"
    intents = [understanding["intent"], *risky_intents(understanding)]
    rank = max(PRIORITIES.index(intent_named(intent).priority) for intent in intents)
    return PRIORITIES[min(rank + (contacts >= REPEAT_CONTACTS), PRIORITIES.index("high"))]
