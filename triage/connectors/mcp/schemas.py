"""Compares what the settings would send with what a server's tools say that they take."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import SchemaError, best_match
from jsonschema.validators import validator_for
from mcp.types import Tool
from referencing import Registry
from referencing.exceptions import Unresolvable

from triage.connectors.mcp import EMAIL, TICKET, Doing, Server, filled
from triage.settings.file import suggestion
from triage.settings.procedures import Argument, Procedure
from triage.text import digest

_SOMEBODY = {EMAIL: "nobody@example.invalid", TICKET: "ticket-1"}
_SAMPLES = {
    "integer": 1, "number": 1.5, "boolean": True, "date": "2027-01-31", "email": _SOMEBODY[EMAIL],
}  # fmt: skip
_ABOUT_WORDING = ("pattern", "minLength", "maxLength")  # which a made-up sample can't be held to


def no_such_tool(name: str, tools: Collection[str]) -> str:
    return f"it has no tool {name}. {suggestion(name, tools) if tools else ''}".strip()


def misfit(tool: Tool, args: Mapping[str, Any], ignored: Collection[str] = ()) -> str | None:
    schema = tool.input_schema
    # Servers drop an argument that they don't know, and it may be the address or the key.
    known = schema.get("properties", {})
    if (unknown := set(args) - set(known)) and (known or not schema.get("additionalProperties")):
        return f"{tool.name} has no argument {min(unknown)}. It has: {', '.join(known) or 'none'}"
    validator = validator_for(schema, Draft202012Validator)
    try:
        validator.check_schema(schema)
        errors = validator(schema, registry=Registry()).iter_errors(args)  # fetches no $ref
        error = best_match(one for one in errors if one.validator not in ignored)
    except (SchemaError, Unresolvable):
        return f"{tool.name} has a faulty schema"
    place = error and ".".join(map(str, [tool.name, *error.absolute_path]))
    return f"{place}: {error.message}" if error else None


def arguments(doing: Doing, values: Mapping[str, Any], key: str) -> dict[str, Any]:
    return {**filled(doing.args, values), **({doing.key: key} if doing.key else {})}


def mistakes(
    server: Server, procedures: Mapping[str, Procedure], tools: Mapping[str, Tool]
) -> Iterator[str]:
    """The first of each mapping."""
    calls = {
        place: (reading.tool, [filled(reading.args, _SOMEBODY)])
        for place, reading in server.readings().items()
    }
    for name, doing in server.procedures.items():
        samples = [arguments(doing, values, digest()) for values in _values(procedures[name])]
        calls[f"procedures.{name}"] = doing.tool, samples
    for place, (name, samples) in calls.items():
        if name not in tools:
            yield f"{place}: {no_such_tool(name, tools)}"
        elif place in server.readings() and _changes_things(tools[name]):
            yield f"{place}: {name} says that it changes things, and would run with no approval."
        elif found := [misfit(tools[name], args, _ABOUT_WORDING) for args in samples]:
            yield from [f"{place}: {problem}." for problem in found if problem][:1]


def _changes_things(tool: Tool) -> bool:
    hints = tool.annotations
    if hints is None or hints.read_only_hint:
        return False
    return hints.read_only_hint is False or bool(hints.destructive_hint)


def _values(procedure: Procedure) -> Iterator[dict[str, Any]]:
    """Each argument's default, bounds and choices in turn."""
    samples = {f"{{args.{name}}}": _samples(one) for name, one in procedure.args.items()}
    usual = _SOMEBODY | {placeholder: values[0] for placeholder, values in samples.items()}
    yield usual
    for placeholder, values in samples.items():
        yield from (usual | {placeholder: value} for value in values[1:])


def _samples(argument: Argument) -> list[Any]:
    bounds = [bound for bound in (argument.min, argument.max) if bound is not None]
    stated = [int(bound) if bound == int(bound) else bound for bound in bounds]
    default = [] if argument.default is None else [argument.parse(argument.default)]
    return [*default, *stated, *argument.choices] or [_SAMPLES.get(argument.type, "text")]
