"""Gives the planner its mail and its models."""

from functools import partial

from triage.domain.plans import Plan
from triage.graph.state import Tools
from triage.policy import planning
from triage.policy.case import Findings, language_of
from triage.settings import Policy


def propose(tools: Tools, findings: Findings, policy: Policy) -> tuple[Plan | None, list[str]]:
    """The plan, and notes for the reviewer."""
    case = findings["case"]
    language = language_of(case, findings["understanding"])
    similarity = partial(tools.similarity, language) if tools.similarity else None
    return planning.propose(findings, policy, similarity)
