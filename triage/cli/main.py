"""Gathers the commands."""

import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from triage import __version__
from triage.cli.failures import INTERRUPTED, explain_usage, guarded

# By help panel: each command, and the module that has a function or a Typer of that name.
COMMANDS = {
    "Work": {"run": "work", "batch": "work", "sync": "work", "worker": "work", "mcp": "mcp"},
    "Review": {
        "pending": "reading", "review": "review", "resume": "resume", "show": "reading",
        "list": "reading", "reopen": "resume", "note": "handling", "assign": "handling",
        "snooze": "handling", "merge": "handling", "actions": "actions",
        "quarantine": "quarantine",
        "reconcile": "reconcile",
    },
    "Teach": {
        "import": "imports", "answers": "answers", "gaps": "answers", "download": "learning",
        "train": "learning", "eval": "learning", "replay": "replay",
    },
    "Look after": {
        name: "stats" if name == "stats" else "maintenance"
        for name in (
            "init", "doctor", "stats", "export", "backup", "prune", "forget", "move", "graph",
        )
    },
}  # fmt: skip


def _without_types(params: list[Any]) -> list[Any]:
    """Typer would show `<bool>` after each flag, as if it took a value."""
    for param in params:
        if getattr(param, "is_flag", False):
            param.metavar = ""
    return params


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))


def _version(asked: bool) -> None:
    if asked:
        print(f"triage {__version__}")
        raise typer.Exit


def _root(
    context: typer.Context,
    home: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Where the data is kept. Default: TRIAGE_HOME, else your user data folder.",
        ),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Answers routine support mail, and pauses what is risky until you decide.

    Example: triage run "refund please"
    """
    context.obj = home


def build(only: str | None = None) -> typer.Typer:
    cli = typer.Typer(
        name="triage",
        cls=_Group,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
    )
    cli.callback()(_root)
    for panel, commands in COMMANDS.items():
        for name, module in commands.items():
            if only in (None, name):
                found = import_module(f"triage.cli.{module}")
                command = getattr(found, f"{name}_", None) or getattr(found, name)
                if isinstance(command, typer.Typer):
                    for inner in command.registered_commands:
                        inner.cls = _Command
                    cli.add_typer(command, name=name, cls=_Group, rich_help_panel=panel)
                else:
                    cli.command(name, cls=_Command, rich_help_panel=panel)(guarded(command))
    return cli


def run_command(arguments: Sequence[str]) -> None:
    # Typer takes milliseconds over each command that it is given, so it gets just the one in use.
    words = arguments[2:] if arguments[:1] == ["--home"] else arguments
    named = next(iter(words), None)
    is_known = any(named in commands for commands in COMMANDS.values())
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # cron's locale may be plain ASCII
    cli = build(named if is_known else None)
    try:
        sys.exit(cli(list(arguments), prog_name="triage", standalone_mode=False))
    except typer.Abort:
        sys.exit(INTERRUPTED)
    except typer.TyperException as error:
        sys.exit(explain_usage(error, f"triage {named}" if is_known else "triage"))
