"""Turns an expected failure into a line and an exit code."""

import errno
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from triage.cli.output import notice
from triage.errors import BadInput, TriageError

INTERRUPTED = 130


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(*args: Any, **kwargs: Any) -> None:
        try:
            try:
                command(*args, **kwargs)
            finally:
                sys.stdout.flush()
        except TriageError as error:
            notice(str(error), style="red")
            raise typer.Exit(error.exit_code) from None
        except KeyboardInterrupt:
            notice(
                "Interrupted. Nothing is lost: run the command again, or `triage sync`, to finish."
            )
            raise typer.Exit(INTERRUPTED) from None
        except OSError as error:
            raise typer.Exit(_explain(error)) from None

    return run


def explain_usage(error: typer.TyperException, command: str) -> int:
    if problem := error.format_message():  # empty when the help was shown in its place
        remedy = f"See `{command} --help`."
        if "--home" in problem and command != "triage":
            remedy = "It goes first: `triage --home DIR COMMAND`."
        elif "extra argument" in problem:
            remedy = f"Put quotes around text with spaces. {remedy}"
        notice(f"{problem}\n{remedy}", style="red")
    return error.exit_code


def _explain(error: OSError) -> int:
    # Whatever could not be printed is dropped, or Python would complain of it again on exit.
    if error.filename is None and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    if isinstance(error, BrokenPipeError):
        return 1
    cause = (
        f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
    )
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    remedy = (
        "Free some disk space and run the command again."
        if is_full
        else "Check the path and its permissions."
    )
    notice(f"{cause}. {remedy}", style="red")
    return 1 if is_full or not error.filename else BadInput.exit_code
