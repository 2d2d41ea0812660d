"""Gives the planner its models, and the shop's procedures."""

from functools import partial

from triage.domain.plans import Plan, steps_of
from triage.graph.state import Tools
from triage.policy import planning
from triage.policy.case import Findings, language_of, orders_in
from triage.policy.planning import filling
from triage.policy.planning.mail import Similarity
from triage.settings import Policy


def _similarity(tools: Tools, findings: Findings) -> Similarity | None:
    language = language_of(findings["case"], findings["understanding"])
    return partial(tools.similarity, language) if tools.similarity else None


def propose(tools: Tools, findings: Findings, policy: Policy) -> tuple[Plan | None, list[str]]:
    """The plan, and notes for the reviewer."""
    return planning.propose(findings, policy, _similarity(tools, findings), tools.procedures)


def can_fill(findings: Findings, plan: Plan | None) -> bool:
    """Whether the rules left a request about an order without a step, or in doubt."""
    has_orders = orders_in(findings)
    asks = planning.planned_intents(findings["understanding"])
    is_open = not plan or plan["doubts"]
    return bool(has_orders and asks and is_open and not planning.mail_of(findings).withdrawals)


def fill(tools: Tools, findings: Findings) -> tuple[Plan | None, list[str], int]:
    """The language model's plan if it passes the checks, else the rules'. Also the tokens used."""
    plan, notes = propose(tools, findings, tools.policy)
    if tools.writer is None:
        return plan, notes, 0
    mail = planning.mail_of(findings)
    answer = tools.writer.fill(
        filling.INSTRUCTIONS, mail.text, filling.shown_orders(mail), filling.schema(mail)
    )
    if answer.problem:
        return plan, [*notes, answer.problem], answer.tokens
    try:
        filled = filling.plan_from(answer.data, mail, tools.policy)
    except filling.Unfounded as cause:
        return plan, [*notes, f"The language model's plan was not used: {cause}."], answer.tokens
    steps = [step for step in steps_of(plan) if not step["order"]] + filled["steps"]
    if filled["steps"] and steps != steps_of(plan):
        doubts = [filling.BY_A_MODEL, *filled["doubts"], *(plan["doubts"] if plan else [])]
        plan = {"steps": steps, "doubts": list(dict.fromkeys(doubts))}
    return plan, notes, answer.tokens
