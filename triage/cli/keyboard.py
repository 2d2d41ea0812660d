"""Single keys and the editor, for the review screen."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from select import select

import typer

from triage.errors import BadInput
from triage.text import storable

ESCAPE = "\x1b"
_TYPING_PAUSE = 0.8  # seconds


@contextmanager
def _unbuffered(*, drop_earlier: bool) -> Iterator[int]:
    import termios
    import tty

    descriptor = sys.stdin.fileno()
    earlier = termios.tcgetattr(descriptor)
    tty.setcbreak(descriptor, termios.TCSAFLUSH if drop_earlier else termios.TCSANOW)
    try:
        yield descriptor
    finally:
        termios.tcsetattr(descriptor, termios.TCSADRAIN, earlier)


def key_after(draw: Callable[[], None]) -> str:
    """Draws, then reads one key. Earlier keys are dropped: they can't be about this screen."""
    if sys.platform == "win32":
        draw()
        return typer.getchar()
    with _unbuffered(drop_earlier=True) as descriptor:
        draw()
        pressed = os.read(descriptor, 64).decode(errors="replace")
    # A paste, or an arrow key's sequence, must not pass for one of its letters.
    return "q" if pressed in ("", "\x04") else pressed.strip() if len(pressed.strip()) <= 1 else ""


def until_quiet(seconds: float) -> str:
    """All that is typed before the next pause of this length."""
    if sys.platform == "win32":
        return ""
    typed = b""
    with _unbuffered(drop_earlier=False) as descriptor:
        while select([descriptor], [], [], seconds)[0] and (more := os.read(descriptor, 4096)):
            typed += more
    return typed.decode(errors="replace")


def let_typing_pass() -> None:
    """After a key that means nothing, or an `a` in the reviewer's words would approve."""
    until_quiet(_TYPING_PAUSE)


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
