"""Trains on users' labelled tickets, and measures against them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from triage.app import App
from triage.domain.questions import Question
from triage.errors import BadInput, Refused
from triage.intake.files import find_files
from triage.intake.labelled import Labelled, read_examples
from triage.models import Example, Unreadable
from triage.service.ingest import Reading, where

if TYPE_CHECKING:
    from triage.understand.evaluation import Evaluation
    from triage.understand.shop.training import Training

_MOST_WORDED = 50  # answers that `eval` pays a language model for


@dataclass(frozen=True)
class Rows:
    rows: list[Labelled]
    unreadable: int

    @property
    def examples(self) -> list[Example]:
        return [Example(row.text, row.label) for row in self.rows if row.label]


def read_rows(app: App, paths: Sequence[Path], reading: Reading) -> Rows:
    options = reading.for_home(app)
    records = [record for path in find_files(paths) for record in read_examples(path, options)]
    for record in records:
        if isinstance(record, Unreadable):
            app.notify(where(record))
    rows = [record for record in records if isinstance(record, Labelled)]
    if paths and not rows:
        raise BadInput(f"{', '.join(map(str, paths))} holds no labelled text.")
    return Rows(rows, len(records) - len(rows))


def train(
    app: App,
    given: Rows,
    *,
    replace: bool,
    miss_rate: float | None,
    progress: Callable[[str], None],
) -> "Training":
    """The model in use changes in one transaction, at the end."""
    from triage.understand.shop import training
    from triage.understand.shop.lessons import routine_labels

    learning = app.store.learning
    if given.rows and not given.examples:
        raise BadInput("The file has no labels. Name their column with --map label=COLUMN.")
    starts_afresh = replace and bool(given.rows)
    before = learning.current()
    replace = replace or bool(before and before.replaces)
    earlier = [] if starts_afresh else learning.examples()
    corrections = learning.corrections()
    if starts_afresh:  # the intents are to be the file's alone
        labels = {example.label for example in given.examples}
        corrections = [example for example in corrections if example.label in labels]
    examples = _newest_labels(earlier, given.examples, corrections)
    if not examples:
        raise BadInput(
            "There is nothing to learn from. Give a text,label file, or correct tickets with "
            "`resume --intent`."
        )
    trained = training.train(
        examples,
        replace=replace,
        encoder=app.encoder,
        miss_rate=miss_rate,
        reader=app.reader,
        routine=routine_labels(app.settings.classifier.routine_intents),
        progress=progress,
    )
    if not trained.is_kept:
        return trained
    known = set(earlier)
    added = [
        (example, row.sender)
        for row in given.rows
        if row.label and (example := Example(row.text, row.label)) not in known
    ]
    with app.store.write():
        if learning.current() != before:
            raise Refused("Another training finished meanwhile. Run this one again.")
        learning.adopt(
            trained.name, trained.model, added, replaces=replace, starts_afresh=starts_afresh
        )
    return trained


def _newest_labels(*sources: Sequence[Example]) -> list[Example]:
    """Where sources label one text differently, the later one stands."""
    examples: list[Example] = []
    for source in sources:
        relabelled = {example.text for example in source}
        examples = [example for example in examples if example.text not in relabelled] + list(
            source
        )
    return examples


def undo(app: App, *, entirely: bool) -> str | None:
    """Returns the name of the model now in use; None for the built-in one."""
    learning = app.store.learning
    with app.store.write():
        current = learning.current()
        if current is None:
            raise Refused("There is no training to undo: the built-in model is in use.")
        if not entirely and not learning.can_undo():
            raise Refused(
                "No earlier model is kept. `train --reset` goes back to the built-in one."
            )
        learning.drop_from(0 if entirely else current.seq)
        restored = learning.current()
    return restored.name if restored else None


def evaluate(app: App, given: Rows) -> tuple["Evaluation | None", dict[str, Any]]:
    """The results for intents, and those for article search and the language model."""
    from triage.understand import evaluation
    from triage.understand.shop.lessons import routine_labels

    routine = routine_labels(app.settings.classifier.routine_intents)
    intents = evaluation.evaluate(app.reader, given.examples, routine) if given.examples else None
    questions = [(row.text, row.articles) for row in given.rows if row.articles]
    if not questions:
        return intents, {"search": None, "llm": None}
    library = app.library
    if library is None:
        app.notify("No articles are imported, so search is not measured.")
        return intents, {"search": None, "llm": None}
    from triage.knowledge.evaluation import compare_searches
    from triage.knowledge.questions import question_from
    from triage.understand.article_models import fetch_reranker

    if library.has_vectors:
        fetch_reranker(app.hub)
    shop = app.settings.shop.language
    cases = [
        (question_from(text, app.reader.read(text)["language"] or shop), articles)
        for text, articles in questions
    ]
    return intents, {
        "search": compare_searches(library, cases),
        "llm": _wording(app, [asked[0] for asked, _ in cases]),
    }


def _wording(app: App, questions: Sequence[Question]) -> dict[str, Any] | None:
    from triage.knowledge.evaluation import answer

    if app.writer is None or app.library is None:
        return None
    answered = [(one, passage) for one in questions if (passage := answer(app.library, one))]
    wordings = [
        app.writer.word(one.text, [passage.text], one.language)
        for one, passage in answered[:_MOST_WORDED]
    ]
    tokens = sum(wording.tokens for wording in wordings)
    return {
        "answers": len(wordings),
        "passed_check": sum(wording.text is not None for wording in wordings),
        "tokens": tokens,
        "tokens_per_answer": tokens / len(wordings) if wordings else None,
    }
