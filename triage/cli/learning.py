"""download, train and eval."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from triage.cli import common
from triage.cli.output import console, emit, fail_on, notice, say
from triage.errors import BadInput
from triage.service import learning
from triage.text import counted


def download(context: typer.Context, json: common.Json = False) -> None:
    """Fetch every model that the settings may need, and mend damaged ones.

    Example: triage download
    """
    from triage.service.models import download_models

    folder = download_models(common.open_app(context))
    common.tell({"cache": str(folder)}, f"The models are ready in {folder}.", json=json)


def train(
    context: typer.Context,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="Tables of text and label.")
    ] = None,
    replace: Annotated[
        bool,
        typer.Option("--replace", help="Use your intents alone. The built-in risk check stays."),
    ] = False,
    miss_rate: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            metavar="SHARE",
            help="Use the threshold that misses this share, as in 0.005.",
        ),
    ] = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="Go back to the model before the last training.")
    ] = False,
    reset: Annotated[
        bool, typer.Option("--reset", help="Drop every training, and use the built-in model.")
    ] = False,
    mapping: common.Map = None,
    encoding: common.Encoding = None,
    sheet: common.Sheet = None,
    json: common.Json = False,
) -> None:
    """Learn from labelled tickets and from reviewers' corrections.

    Example: triage train history.csv
    """
    app = common.open_app(context)
    if undo or reset:
        if files or replace or (undo and reset):
            raise BadInput("--undo and --reset each go alone.")
        name = learning.undo(app, entirely=reset)
        common.tell({"model": name}, f"Now using {name or 'the built-in model'}.", json=json)
        return
    given = learning.read_rows(
        app, files or [], common.reading_from(mapping, encoding=encoding, sheet=sheet)
    )
    progress = notice if sys.stderr.isatty() else lambda step: None
    training = learning.train(app, given, replace=replace, miss_rate=miss_rate, progress=progress)
    if json:
        emit(training.as_json())
    else:
        from triage.cli.reports import training_report

        console().print(training_report(training))
        if training.is_kept:
            say(f"Now using {training.name}. `triage train --undo` goes back.")
        else:
            say("Not kept: in cross-validation the built-in reader alone did better.")
    _fail_if_unreadable(given)


def eval_(
    context: typer.Context,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A table of text, and label or article.")
    ],
    mapping: common.Map = None,
    encoding: common.Encoding = None,
    sheet: common.Sheet = None,
    json: common.Json = False,
) -> None:
    """Measure the model against known answers: accuracy, and missed against automated.

    Example: triage eval last-month.csv
    """
    app = common.open_app(context)
    given = learning.read_rows(
        app, [file], common.reading_from(mapping, encoding=encoding, sheet=sheet)
    )
    intents, answers = learning.evaluate(app, given)
    if json:
        emit((intents.as_json() if intents else {"accuracy": None}) | answers)
    else:
        from triage.cli.reports import evaluation_report

        if intents:
            console().print(evaluation_report(intents))
        _print_answers(answers["search"], answers["llm"])
    _fail_if_unreadable(given)


def _print_answers(search: dict[str, Any] | None, llm: dict[str, Any] | None) -> None:
    from triage.cli.render import table

    if search:
        say(f"\nArticle search, on {counted(search['questions'], 'question')}")
        grid = table("Search", "First", "In top 3", right=["First", "In top 3"])
        for method in ("keyword", "vector", "combined", "reranked"):
            if found := search[method]:
                grid.add_row(method, f"{found['top1']:.1%}", f"{found['top3']:.1%}")
        console().print(grid)
        if search["rerank_ms"] is not None:
            say(f"Reranking adds about {search['rerank_ms']} ms to a question.")
        say(f"After the check: {search['answered']:.1%} answered, {search['wrong']:.1%} wrong.")
    if llm and llm["answers"]:
        say(
            f"Language model: {llm['passed_check']} of {counted(llm['answers'], 'draft')} passed "
            f"the check, at {llm['tokens_per_answer']:.0f} tokens each."
        )


def _fail_if_unreadable(given: learning.Rows) -> None:
    if given.unreadable:
        fail_on([f"{counted(given.unreadable, 'row')} could not be read, and did not count."])
