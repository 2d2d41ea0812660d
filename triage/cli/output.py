"""Data goes to stdout and everything else to stderr. Rich is loaded only to draw."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from triage.text import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress


def console(*, stderr: bool = False) -> "Console":
    """No markup, emoji code or highlighting acts, whatever a customer wrote."""
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    is_terminal = None if stream.isatty() else False
    return Console(
        stderr=stderr, markup=False, emoji=False, highlight=False, force_terminal=is_terminal
    )


def emit(data: Any) -> None:
    print(json.dumps(data))


def say(text: str) -> None:
    """A plain line of output, never wrapped, so that a command in it can be copied."""
    print(printable(text))


def notice(text: str, style: str = "dim") -> None:
    if sys.stderr.isatty():
        console(stderr=True).print(printable(text), style=style, soft_wrap=True)
    else:
        print(printable(text), file=sys.stderr, flush=True)


def fail_on(problems: Iterable[str]) -> None:
    """Exit code 1, if anything went wrong."""
    listed = list(problems)
    for problem in listed:
        notice(problem, style="red")
    if listed:
        raise SystemExit(1)


@contextmanager
def progress() -> Iterator["Progress"]:
    """Draws nothing off a terminal."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(
        *columns,
        console=console(stderr=True),
        transient=True,
        disable=not sys.stderr.isatty(),
        redirect_stdout=sys.stdout.isatty(),
    ) as bars:
        yield bars
