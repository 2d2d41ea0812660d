"""Single keys, typed lines and the editor, for the review screen."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import typer

from triage.errors import BadInput
from triage.text import storable


def key_after(draw: Callable[[], None]) -> str:
    """Draws, then reads one key. Earlier keys are dropped: they can't be about this screen."""
    if sys.platform == "win32":
        draw()
        return typer.getchar()
    import termios
    import tty

    descriptor = sys.stdin.fileno()
    earlier = termios.tcgetattr(descriptor)
    tty.setcbreak(descriptor, termios.TCSAFLUSH)
    try:
        draw()
        pressed = os.read(descriptor, 64).decode(errors="replace")
    finally:
        termios.tcsetattr(descriptor, termios.TCSADRAIN, earlier)
    # An arrow key is a sequence that ends in a letter, and must not pass for that letter.
    return "q" if pressed in ("", "\x04") else "" if pressed.startswith("\x1b") else pressed[0]


def ask(question: str) -> str:
    try:
        return storable(input(f"{question}: ")).strip()
    except EOFError:
        return ""


def edit(text: str, folder: Path) -> str:
    default = "notepad" if sys.platform == "win32" else "vi"
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or default
    with tempfile.TemporaryDirectory(prefix=".edit-", dir=folder) as private:
        path = Path(private, "reply.txt")
        path.write_text(text + "\n", encoding="utf-8")
        try:
            subprocess.run([*shlex.split(editor, posix=os.name == "posix"), str(path)], check=True)
        except (OSError, ValueError, subprocess.CalledProcessError):
            raise BadInput(
                f"The editor {editor} failed, so nothing was changed. Check $EDITOR."
            ) from None
        return storable(path.read_text(encoding="utf-8-sig", errors="replace")).strip()
