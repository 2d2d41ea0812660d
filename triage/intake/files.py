"""Finds the files under the paths that the user gave. An idle cron run gets no further."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from triage.errors import BadInput

STDIN = Path("-")

_NOT_INPUT = re.compile(
    r"""[.~].* | .*~ | \#.*\#
    | .*\.(lock|lck|tmp|temp|part|partial|filepart|crdownload|download|swp|bak|msf)
    | (readme|license|licence|changelog)(\.(md|txt|rst))? | thumbs\.db | desktop\.ini | __macosx""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def find_files(paths: Sequence[Path]) -> list[Path]:
    """Each file once: in the order given, and within a folder by name."""
    found: list[Path] = []
    visited: set[str] = set()
    for path in paths:
        try:
            if path != STDIN:
                path.stat()
        except (FileNotFoundError, NotADirectoryError):
            raise BadInput(f"There is no file or folder {path}. Check the path.") from None
        except OSError as error:
            raise BadInput(f"{path} can't be read: {error.strerror}.") from None
        found.extend(_walk(path, visited) if path != STDIN and path.is_dir() else [path])
    return list(dict.fromkeys(found))


def in_maildir(path: Path) -> bool:
    return path.parent.name in ("cur", "new") and _is_maildir(path.parent.parent)


def _is_maildir(folder: Path) -> bool:
    # Copies and archives often lose one of the three, because it was empty.
    return sum((folder / name).is_dir() for name in ("cur", "new", "tmp")) >= 2


def _walk(folder: Path, visited: set[str]) -> Iterator[Path]:
    real = os.path.realpath(folder)
    if real in visited:  # a link that leads back
        return
    visited.add(real)
    try:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not _NOT_INPUT.fullmatch(entry.name)]
        entries.sort(key=lambda entry: _natural(entry.name))
        folders = {entry.name for entry in entries if entry.is_dir()}
        files = {entry.name for entry in entries if entry.is_file() or entry.is_symlink()}
        maildir = bool(folders) and _is_maildir(folder)
    except OSError:
        yield folder  # reading it reports the cause, and the other files go on
        return
    if maildir:
        boxes = [folder / name for name in ("cur", "new") if name in folders]
        mails = [path for box in boxes for path in _walk(box, visited)]
        yield from sorted(mails, key=lambda path: _natural(path.name))
        folders -= {"cur", "new", "tmp"}
    for entry in entries:
        if entry.name in folders:
            yield from _walk(folder / entry.name, visited)
        # A mail server keeps its indexes beside cur and new, under names with no usual ending.
        elif entry.name in files and not entry.is_dir() and not (maildir and _is_index(entry.name)):
            yield folder / entry.name


def _is_index(name: str) -> bool:
    return name.startswith(("dovecot", "courier", "maildir", "subscriptions"))


def _natural(name: str) -> tuple[str, str]:
    """Puts 2.eml before 10.eml, so that a follow-up comes after what it follows."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name), name
