"""How a training and an evaluation look on a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from triage.text import counted, one_line

if TYPE_CHECKING:
    from triage.domain.rates import Rate
    from triage.understand.evaluation import Evaluation
    from triage.understand.shop.training import Training

_MOST_INTENTS = 20
_BAR = 26
_EIGHTHS = " ▏▎▍▌▋▊▉"


def training_report(training: Training) -> RenderableType:
    beside = "alone" if training.replaced else "on top of the built-in reader"
    results = training.results
    count = counted(training.examples, "example")
    return Group(
        Text(f"Trained {training.name} on {count}, {beside}.", style="bold"),
        Text(f"Cross-validated in {training.folds} parts, on {results.examples:,} examples."),
        *_results(results),
        Text(_advice(training)),
    )


def evaluation_report(evaluation: Evaluation) -> RenderableType:
    title = Text(f"{evaluation.model} on {evaluation.examples:,} examples", style="bold")
    return Group(title, *_results(evaluation))


def _advice(training: Training) -> str:
    point, asked = training.results.current, f"{training.miss_rate * 100:g}%"
    if not point.automated.of:
        return "Train again after listing them, for a threshold that fits."
    if not point.missed.of:
        return f"No example has to wait, so the threshold stays at {training.threshold:.2f}."
    if training.meets_miss_rate:
        found = f"Suggested threshold for a miss rate of {asked}: {training.threshold:.2f}."
    else:
        found = (
            f"No threshold misses as little as {asked}; {training.threshold:.2f} comes nearest. "
            "Add examples of the intents that are confused."
        )
    if training.is_applied:
        return f"{found} It applies unless classifier.min_confidence is set."
    return f"{found} To use it, set classifier.min_confidence, or train with --miss-rate."


def _results(evaluation: Evaluation) -> list[RenderableType]:
    parts: list[RenderableType] = []
    if evaluation.accuracy.of:
        parts.append(Text(f"Accuracy {_estimate(evaluation.accuracy)}, before any threshold."))
    parts.append(Text("Ranges are 95% confidence intervals.", style="dim"))
    if unknown := evaluation.unknown_labels:
        names = one_line(", ".join(unknown), 60)
        parts.append(
            Text(
                f"Not among the model's intents: {names} ({sum(unknown.values()):,} examples). "
                "They must wait, and are left out of the accuracy."
            )
        )
    if evaluation.intents:
        parts.append(_intents(evaluation))
    if evaluation.confusions:
        parts.append(_confusions(evaluation))
    if evaluation.current.automated.of or evaluation.curve[0].missed.count:
        return [*parts, _thresholds(evaluation), _plot(evaluation), Text()]
    waits = "Every example waits. Labels listed in classifier.routine_intents need not."
    return [*parts, Text(), Text(waits)]


def _table(title: str, *columns: str, labels: int = 1) -> Table:
    table = Table(
        title=f"\n{title}",
        title_justify="left",
        title_style="bold",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        min_width=len(title),
    )
    for number, column in enumerate(columns):
        table.add_column(column, justify="left" if number < labels else "right", overflow="fold")
    return table


def _intents(evaluation: Evaluation) -> Table:
    worst = sorted(evaluation.intents, key=lambda result: result.recall.value or 0)
    title = "Intents, worst first"
    if len(worst) > _MOST_INTENTS:
        title = f"The worst {_MOST_INTENTS} of {len(worst)} intents (--json has all)"
    table = _table(title, "Intent", "Examples", "Recall", "Precision")
    for result in worst[:_MOST_INTENTS]:
        recall, precision = _estimate(result.recall), _percent(result.precision)
        table.add_row(_label(result.intent), f"{result.recall.of:,}", recall, precision)
    return table


def _confusions(evaluation: Evaluation) -> Table:
    table = _table("Worst confusions", "Label", "Taken for", "Times", labels=2)
    for confusion in evaluation.confusions:
        table.add_row(_label(confusion.label), _label(confusion.intent), f"{confusion.count:,}")
    return table


def _thresholds(evaluation: Evaluation) -> Table:
    now = evaluation.current
    table = _table(
        "Missed against automated (* in force)",
        "Threshold",
        f"Missed, of {now.missed.of:,}",
        f"Automated, of {now.automated.of:,}",
        "Wrong",
    )
    for point in evaluation.curve:
        table.add_row(
            f"{point.threshold:.2f}{' *' if point is now else ''}",
            _estimate(point.missed),
            _estimate(point.automated),
            _percent(point.wrong),
            style="bold" if point is now else None,
        )
    return table


def _plot(evaluation: Evaluation) -> Table:
    # Misses get a scale of their own: on that of the automated they would all look like none.
    most = max(0.01, *(point.missed.value or 0 for point in evaluation.curve))
    headings = ("Threshold", f"Missed, 0 to {most:.1%}", "Automated, 0 to 100%")
    table = _table("As the threshold rises", *headings, labels=3)
    for point in evaluation.curve:
        table.add_row(
            f"{point.threshold:.2f}{' *' if point is evaluation.current else ''}",
            _bar((point.missed.value or 0) / most, "red"),
            _bar(point.automated.value or 0, "green"),
        )
    return table


def _bar(share: float, colour: str) -> Text:
    whole, part = divmod(round(share * _BAR * 8), 8)
    return Text(("█" * whole + _EIGHTHS[part].strip()).ljust(_BAR, "·"), style=colour)


def _label(name: str) -> Text:
    return Text(one_line(name, 60))


def _percent(rate: Rate) -> str:
    return "-" if rate.value is None else f"{rate.value:.1%}"


def _estimate(rate: Rate) -> str:
    low, high = rate.interval
    return f"{_percent(rate)} ({low * 100:.1f}–{high * 100:.1f})" if rate.of else "-"
