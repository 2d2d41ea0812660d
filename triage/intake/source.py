"""An input file as it stood when it was opened, and whether it is still being written."""

import io
import os
import shutil
import signal
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from triage.errors import BadInput
from triage.intake import limits
from triage.intake.files import STDIN
from triage.intake.options import ReadOptions
from triage.text import charset_of, storable

HEAD_BYTES = 64_000


@dataclass(frozen=True)
class Broken:
    """A stretch of a file that is not a record."""

    line: int | None
    cause: str
    text: str
    cut: bool = False  # it ends the file, and more writing could make it whole


@dataclass
class InputFile:
    path: Path
    options: ReadOptions
    file: IO[bytes]
    size: int
    writing: bool = False  # it changed while we watched, or a program has it open to write
    fresh: bool = False  # it changed so lately that a cut-off end may yet be completed
    _said: set[str] = field(default_factory=set)

    @cached_property
    def name(self) -> str:
        return _name(self.path)

    def open(self) -> io.BufferedReader:
        """A reader with a position of its own, so that one pass can run inside another."""
        return io.BufferedReader(_Window(self.file, self.size))

    def lines(self, longest: int) -> Iterator[str]:
        """The text, with \\n line ends. A line longer than `longest` comes in pieces."""
        with io.TextIOWrapper(self.open(), self._codec, "replace") as text:
            while line := text.readline(longest):
                if line := line.removeprefix("\ufeff"):  # also where two files were joined
                    yield line

    @cached_property
    def head(self) -> bytes:
        return self.open().read(HEAD_BYTES)

    @cached_property
    def head_text(self) -> str:
        """The start of the text, good enough to tell the format by."""
        text = self.head.decode(self._codec, "replace").removeprefix("\ufeff")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def notify(self, notice: str) -> None:
        if notice not in self._said:
            self._said.add(notice)
            self.options.notify(f"{self.name}: {notice}")

    def defer(self) -> None:
        self.options.deferred.add(str(self.path))
        self.notify("it seems to be still being written, so its end is left for the next run.")

    def error(self, cause: str) -> BadInput:
        return BadInput(f"{self.name}: {cause}")

    @cached_property
    def _codec(self) -> str:
        if label := self.options.encoding:
            try:
                b"a".decode(label, "replace")
            except (LookupError, ValueError):
                raise BadInput(f"--encoding {label} is not known. Try utf-8 or cp1252.") from None
            return label
        # Plain ASCII says nothing, so the sample is the first stretch that is more than that.
        reader = self.open()
        blocks = iter(lambda: reader.read(HEAD_BYTES) + reader.readline(HEAD_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), None)
        codec = charset_of(sample) if sample else "utf-8"
        if not codec.lower().startswith("utf"):
            self.notify(
                f"it is not UTF-8, and was read as {codec}. If that is wrong, use --encoding."
            )
        return codec


class _Window(io.RawIOBase):
    """The first `size` bytes of a file."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._size, self._at = file, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = max(0, offset + (0, self._at, self._size)[whence])
        return self._at

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._at)
        data = self._file.read(max(0, min(len(buffer), self._size - self._at)))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


@contextmanager
def open_source(path: Path, options: ReadOptions) -> Iterator[InputFile]:
    try:
        with ExitStack() as stack:
            file = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
            if path != STDIN and stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                yield _settled(path, options, file)
            else:  # a pipe can be read only once
                copy = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(file, copy)
                yield InputFile(path, options, copy, copy.tell())
    except OSError as error:
        raise BadInput(f"{_name(path)} can't be read: {error.strerror or error}.") from None


def _name(path: Path) -> str:
    return storable(str(path))


def _settled(path: Path, options: ReadOptions, file: IO[bytes]) -> InputFile:
    before = os.fstat(file.fileno())
    age = time.time() - before.st_mtime
    # The wait counts from the file's last change, so one wait serves all files finished by then.
    if abs(age) < limits.SETTLE_SECONDS:
        time.sleep(limits.SETTLE_SECONDS - max(age, 0))
    fresh = abs(age) < limits.QUIET_SECONDS
    held_open = fresh and _has_writer(file)
    after = os.fstat(file.fileno())  # last, in case the writer finished just now
    changed = (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns)
    return InputFile(path, options, file, after.st_size, changed or held_open, changed or fresh)


def _has_writer(file: IO[bytes]) -> bool:
    """Linux refuses a read lease on a file that some program has open for writing.

    Size and time can't show a stalled writer, whose "Do not cancel" would be read as "Do".
    """
    if sys.platform != "linux":
        return False
    import fcntl

    try:
        # A writer that comes while we hold the lease signals us, by default fatally.
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:  # any other refusal: not our file, or no leases here
        return isinstance(error, BlockingIOError)
    return False
