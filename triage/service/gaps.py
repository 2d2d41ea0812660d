"""The questions that the help articles leave unanswered, grouped by meaning."""

from dataclasses import dataclass
from functools import cache

from triage.app import App
from triage.domain.questions import Question
from triage.knowledge.evaluation import answer
from triage.knowledge.grouping import grouped
from triage.languages import ENGLISH

LATEST = 1000  # tickets


@dataclass(frozen=True)
class Gap:
    questions: list[str]  # each wording once, the most typical first
    tickets: list[str]  # newest first


def gaps(app: App) -> list[Gap]:
    """Commonest first. What an article or a remembered answer has since answered is left out."""
    tickets = app.store.tickets
    asked = [
        (ticket.id, Question(one["text"], one["context"], one["language"]))
        for ticket in tickets.each(tickets.with_unanswered(LATEST))
        for one in ticket.unanswered
        if app.store.same_shop(ticket)
    ]
    if asked and (library := app.library):
        found = cache(lambda question: answer(library, question))
        asked = [(ticket, question) for ticket, question in asked if not found(question)]
    if not asked:
        return []
    models, texts = app.article_models, [question.standalone for _, question in asked]
    is_english = all(question.language == ENGLISH for _, question in asked)
    encoder = models.english if is_english else models.multilingual() or models.english
    groups = [
        Gap(
            list(dict.fromkeys(texts[number] for number in group)),
            list(dict.fromkeys(asked[number][0] for number in sorted(group))),
        )
        for group in grouped(texts, encoder)
    ]
    return sorted(groups, key=lambda gap: -len(gap.tickets))
