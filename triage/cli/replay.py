"""replay: how the stored tickets would go today."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from triage.catalog.actions import describe_all
from triage.cli import common
from triage.cli.output import console, emit, fail_on, notice, progress
from triage.cli.render import fields, text
from triage.cli.stats import moment
from triage.domain.tickets import PAST_TENSE
from triage.service.views import step_json
from triage.text import counted, one_line

if TYPE_CHECKING:
    from triage.service.past import Course
    from triage.service.replay import Difference

_ROUTES = {
    "answered": "answered alone", "asked": "asked which order", "waiting": "to a person",
    "ignored": "ignored as spam",
}  # fmt: skip
_MOST_PROBLEMS = 5


def replay(
    context: typer.Context,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="Only tickets from a date, or a span such as 4w."),
    ] = None,
    json: common.Json = False,
) -> None:
    """Judge the stored tickets again, and list those that would go otherwise. Changes nothing.

    Exits 1 if one on which a person carried out a step would be answered alone.
    Example: triage replay --since 12w
    """
    app = common.open_app(context)
    seqs = app.store.tickets.opened_since(moment(since))
    common.say_if_demo(app)
    if not seqs:
        notice("There are no tickets to replay.")
        return
    from triage.service.replay import Replay

    job, differing, unsafe = Replay(app), set[str](), dict[str, None]()
    with progress() as bars:
        for ticket in bars.track(app.store.tickets.each(seqs), len(seqs), description="Judging"):
            for one in job.of(ticket):
                differing.add(ticket.id)
                unsafe |= {ticket.id: None} if one.is_unsafe else {}
                if json:
                    emit(_as_json(one))
                else:
                    _show(one)
    summary = [f"{counted(job.judged, 'ticket')} judged: {len(differing):,} would go otherwise."]
    if job.demo:
        summary.append(f"Left out: {counted(job.demo, 'demo ticket')}.")
    if job.pruned:
        summary.append(f"Pruned, and so less exact: {job.pruned:,}.")
    notice(" ".join([*summary, "Nothing was changed."]), style="bold")
    problems = job.problems[:_MOST_PROBLEMS]
    if more := job.problems[_MOST_PROBLEMS:]:
        problems.append(f"Nor could {len(more):,} more.")
    if unsafe:
        names = one_line(", ".join(unsafe), 300)
        problems.append(f"A person carried out a step, and would no longer see: {names}.")
    fail_on(problems)


def _course_json(course: "Course") -> dict[str, Any]:
    sources = (source for part in course.parts or () for source in part.get("sources", []))
    return {
        "route": course.route,
        "intent": course.intent,
        "reasons": list(course.reasons),
        "plan": None if course.steps is None else list(map(step_json, course.steps)),
        "sources": list(dict.fromkeys(source["article"] for source in sources)),
    }


def _as_json(one: "Difference") -> dict[str, Any]:
    return {
        "id": one.ticket.id,
        "from": one.ticket.sender,
        "message": one.turn.message.number,
        "text": one.turn.message.text,
        "then": _course_json(one.turn.course),
        "now": _course_json(one.now) | {"reply": one.reply},
        "decisions": [
            {"decision": made.kind, "by": made.by, "plan": list(map(step_json, made.steps))}
            for made in one.turn.decisions
        ],
        "unsafe": one.is_unsafe,
    }


def _course_line(course: "Course") -> str:
    about = describe_all(course.steps or ()) or ", ".join(_course_json(course)["sources"])
    about = about or next(iter(course.reasons), "")
    return one_line(" · ".join(filter(None, [_ROUTES[course.route], course.intent, about])), 200)


def _show(one: "Difference") -> None:
    decided = (
        f"{made.by} {PAST_TENSE[made.kind]} {describe_all(made.steps)}".strip()
        for made in one.turn.decisions
    )
    title = text(one.ticket.id, "bold") + text(" · UNSAFE" if one.is_unsafe else "", "bold red")
    rows = [
        ("Message", one_line(one.turn.message.text, 200)),
        ("Then", _course_line(one.turn.course)),
        ("Decided", "; ".join(decided)),
        ("Now", _course_line(one.now)),
        ("Reply", one.reply and one_line(one.reply, 200)),
    ]
    console().print(title, fields(rows), "")
