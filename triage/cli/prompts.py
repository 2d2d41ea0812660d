"""Typed lines and lists to search, for the review screen. Esc cancels each."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.input.typeahead import get_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output
from rapidfuzz import fuzz, utils

from triage.cli.keyboard import until_quiet
from triage.errors import BadInput
from triage.text import one_line, printable, storable

_ALIKE = 65  # of 100
_SEARCHED = 1000  # characters of an option's detail


class Cancelled(Exception):
    pass


def ask(question: str, default: str = "", hints: Mapping[str, str] | None = None) -> str:
    """One typed line, or all the lines of a paste. `hints` are offered, and can be passed over."""
    bindings = KeyBindings()

    @bindings.add("escape", eager=True)
    def cancel(event: KeyPressEvent) -> None:
        event.app.exit(exception=Cancelled)

    output: Any = create_output(sys.stdout)
    output.enable_cpr = False  # a terminal that never reports its cursor would hold the prompt up
    session: PromptSession[str] = PromptSession(
        f"{printable(question)}: ",
        key_bindings=bindings,
        completer=_Search(hints) if hints else None,
        output=output,
    )
    session.app.ttimeoutlen = 0.05  # after which Esc is not the start of an arrow key
    try:
        typed = session.prompt(
            default=printable(default),
            pre_run=session.default_buffer.start_completion if hints else None,
        )
    except (EOFError, KeyboardInterrupt):
        raise Cancelled from None
    finally:
        rest = "".join(press.data for press in get_typeahead(session.app.input))
    rest = (rest + until_quiet(0.02)).replace("\r\n", "\n").replace("\r", "\n")
    return storable(f"{typed}\n{rest}").strip()


def choose(question: str, options: Mapping[str, str]) -> str:
    """The option that is picked, or that fits the typed words best. Each has a detail to search."""
    typed = ask(question, hints=options)
    if not typed:
        raise Cancelled
    if not (found := _ranked(typed, options)):
        raise BadInput(f'Nothing is like "{one_line(typed, 40)}".')
    return found[0]


def _ranked(typed: str, options: Mapping[str, str]) -> list[str]:
    words = utils.default_process(typed).split()

    def likeness(name: str) -> float:
        if one_line(name) == typed:
            return 200
        title, detail = map(utils.default_process, (name, options[name][:_SEARCHED]))
        scores = [
            max(fuzz.partial_ratio(w, title), 0.9 * fuzz.partial_ratio(w, detail)) for w in words
        ]
        return sum(scores) / len(scores) if scores else _ALIKE

    scores = {name: likeness(name) for name in options}
    return sorted((name for name in scores if scores[name] >= _ALIKE), key=lambda one: -scores[one])


class _Search(Completer):
    def __init__(self, options: Mapping[str, str]) -> None:
        self._options = options

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        for name in _ranked(document.text, self._options):
            yield Completion(
                one_line(name),
                -len(document.text_before_cursor),
                display=one_line(name, 34),
                display_meta=one_line(self._options[name], 80),
            )
