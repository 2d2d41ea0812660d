"""Prints docs/commands.md from the commands themselves. `make docs` runs it."""

from typing import get_args

from typer.main import get_command

from triage.cli.main import COMMANDS, build

INTRODUCTION = """\
# Commands

`make docs` writes this page from the commands' own help. [Scripting](scripting.md) has the JSON
keys and exit codes.
"""


def commands(command=None, name="triage"):
    command = command or get_command(build())
    yield name, command
    inner = getattr(command, "commands", {})
    order = [word for panel in COMMANDS.values() for word in panel] if name == "triage" else inner
    for word in order:
        yield from commands(inner[word], f"{name} {word}")


def _choices(annotation):
    inner = [choice for part in get_args(annotation) for choice in _choices(part)]
    return [annotation] if isinstance(annotation, str) else inner


def _row(parameter):
    is_option = parameter.param_type_name == "option"
    value = parameter.metavar or "|".join(map(str, _choices(parameter.type_descriptor.annotation)))
    name = " ".join(filter(None, [parameter.opts[0] if is_option else "", value]))
    shown = parameter.default not in (None, False, "")
    default = f" Default: {parameter.default}." if shown else ""
    return f"| `{name}` | {parameter.help}{default} |".replace(value, value.replace("|", "\\|"), 1)


def reference():
    sections = [INTRODUCTION]
    for name, command in commands():
        about, _, example = " ".join(command.help.split()).partition("Example")
        example = example.partition(": ")[2].strip("`")
        section = [f"## {name}\n\n{about.strip()}\n\n    {example}\n"]
        if command.params:
            section += ["| Argument | Meaning |\n|---|---|", *map(_row, command.params), ""]
        sections.append("\n".join(section))
    return "\n".join(sections)


if __name__ == "__main__":
    print(reference(), end="")
