"""answers and gaps: what reviewers have taught, and what is still to be written."""

from typing import Annotated, Any

import typer

from triage.app import App
from triage.cli import common
from triage.cli.failures import guarded
from triage.cli.output import console, emit, notice, say
from triage.domain.answers import Answer
from triage.domain.tickets import Ticket
from triage.errors import BadInput, Refused
from triage.service import answers as job
from triage.text import counted

answers = typer.Typer()

_EXAMPLES = 3


@answers.callback(invoke_without_command=True)
@guarded
def list_answers(context: typer.Context, json: common.Json = False) -> None:
    """List the remembered answers.

    Example: triage answers edit 3 --answer "Gift wrapping costs $4."
    """
    if context.invoked_subcommand:
        return
    kept = job.remembered(common.open_app(context))
    for answer in kept:
        common.tell(_as_json(answer), f"{_shown(answer)}\n", json=json)
    if not kept and not json:
        say("No answer is remembered. `triage resume ID --reply TEXT --remember` keeps one.")


@answers.command()
@guarded
def edit(
    context: typer.Context,
    number: Annotated[int, typer.Argument(metavar="N", help="From `triage answers`.")],
    answer: Annotated[str | None, typer.Option(metavar="TEXT", help="The new answer.")] = None,
    question: Annotated[str | None, typer.Option(metavar="TEXT", help="The new question.")] = None,
    by: common.By = None,
    json: common.Json = False,
) -> None:
    """Change a remembered answer, or its question.

    Example: triage answers edit 3 --question "Do you gift wrap?"
    """
    if answer is None and question is None:
        raise BadInput("Give --answer TEXT, --question TEXT or both.")
    new = job.edit(common.open_app(context), number, common.reviewer(by), question, answer)
    common.tell(_as_json(new), _shown(new), json=json)


@answers.command()
@guarded
def remove(
    context: typer.Context,
    numbers: Annotated[list[int], typer.Argument(metavar="N...", help="From `triage answers`.")],
    json: common.Json = False,
) -> None:
    """Remove remembered answers.

    Example: triage answers remove 3 4
    """
    job.remove(common.open_app(context), numbers)
    count = len(set(numbers))
    common.tell({"removed": count}, f"Removed {counted(count, 'answer')}.", json=json)


def gaps(context: typer.Context, limit: common.Limit = None, json: common.Json = False) -> None:
    """List the questions that no article answers, grouped, commonest first.

    Example: triage gaps --limit 10
    """
    from triage.service.gaps import gaps as find

    found = find(common.open_app(context))[: 50 if limit is None and not json else limit]
    if json:
        for gap in found:
            emit({"question": gap.questions[0], "count": len(gap.tickets), **vars(gap)})
    elif not found:
        say("No question is unanswered.")
    else:
        from triage.cli.render import table, text

        grid = table("Asked", "Question", "Latest", right=["Asked"])
        for gap in found:
            questions = "\n  ".join(gap.questions[:_EXAMPLES])
            grid.add_row(*map(text, (str(len(gap.tickets)), questions, gap.tickets[0])))
        console().print(grid)
        notice("Write an article, or answer one with `triage resume ID --reply TEXT --remember`.")


def remember_reply(app: App, ticket: Ticket, reply: str, by: str) -> None:
    """The reply is already decided, so one that can't be kept is no error."""
    try:
        kept = job.remember(app, job.would_keep(app, ticket, reply, by))
    except Refused as refusal:
        notice(f"Not remembered. {refusal}", style="yellow")
    else:
        notice(f"Remembered. `triage answers edit {kept.number}` changes it.\n{_shown(kept)}")


def _shown(answer: Answer) -> str:
    return f"{answer.number}. {answer.question}\n{answer.text}"


def _as_json(answer: Answer) -> dict[str, Any]:
    return {
        "id": answer.number,
        "question": answer.question,
        "answer": answer.text,
        "language": answer.language,
        "ticket": answer.ticket,
        "by": answer.by,
        "at": answer.at,
    }
