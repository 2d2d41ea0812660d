"""The replies that a shop's settings give to its own procedures and lookups."""

from collections.abc import Iterator

from jinja2 import Environment, Template, TemplateSyntaxError, meta, nodes

from triage.errors import BadInput
from triage.settings import Settings
from triage.settings.file import FILE_NAME, suggestion
from triage.settings.procedures import Lookup, Procedure

Key = tuple[str, str | None]  # the name, and the language unless it is for any


def own_replies(settings: Settings, jinja: Environment, shared: set[str]) -> dict[Key, Template]:
    """Raises BadInput that names the place of a mistake."""
    templates = {}
    for name, entry in (settings.procedures | settings.lookups).items():
        section = "lookups" if isinstance(entry, Lookup) else "procedures"
        for language, source in [(None, entry.reply), *entry.replies.items()]:
            if source is not None:
                key = f"replies.{language}" if language else "reply"
                try:
                    mistake = next(_mistakes(entry, source, jinja, shared), None)
                    templates[name, language] = jinja.from_string(source)
                except TemplateSyntaxError as error:
                    mistake = f"is no template: {error.message}"
                if mistake:
                    raise BadInput(f"{FILE_NAME}: {section}.{name}.{key} {mistake}")
    return templates


def _mistakes(
    entry: Procedure | Lookup, source: str, jinja: Environment, shared: set[str]
) -> Iterator[str]:
    tree = jinja.parse(source)
    known = shared | ({"customer"} if isinstance(entry, Lookup) else {"args", "confirmed"})
    if not source.strip():
        yield "is empty."
    for name in sorted(meta.find_undeclared_variables(tree) - known):
        yield f"uses {name}, and has only: {', '.join(sorted(known))}."
    for node in tree.find_all(nodes.Getattr):
        is_arg = isinstance(node.node, nodes.Name) and node.node.name == "args"
        if is_arg and isinstance(entry, Procedure) and node.attr not in entry.args:
            hint = suggestion(node.attr, entry.args) if entry.args else "It has no arguments."
            yield f"uses args.{node.attr}, which is not an argument. {hint}"


def tells_outcome(entry: Procedure, language: str) -> bool:
    """Whether the reply itself tells "done" from "approved"."""
    return "confirmed" in (entry.replies.get(language, entry.reply) or "")
