"""The user's cache folder, which all homes and processes share."""

import hashlib
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path


def cache_folder() -> Path:
    if named := os.environ.get("TRIAGE_CACHE"):
        return Path(named).expanduser()
    import platformdirs

    return Path(platformdirs.user_cache_dir("triage"))


def checksum(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def kept(
    name: str, make: Callable[[], bytes], notify: Callable[[str], None] | None = None
) -> bytes:
    """A file made by the first process that needs it, and again if it is damaged.

    Where the cache can't be written, it is made every time.
    """
    from filelock import FileLock

    file = cache_folder() / name
    if found := _whole(file):
        return found
    with ExitStack() as lock:
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            lock.enter_context(FileLock(f"{file}.lock"))
        if found := _whole(file):
            return found
        if notify and _checksum_file(file).exists() and file.exists():
            notify(f"{file} is damaged, and is made again.")
        made = make()
        with suppress(OSError):
            file.write_bytes(made)
            _checksum_file(file).write_text(hashlib.sha256(made).hexdigest())
        return made


def damaged_files() -> list[Path]:
    """The files made by `kept` that no longer match their checksums."""
    files = (file.with_suffix("") for file in sorted(cache_folder().glob("*/*.sha256")))
    return [file for file in files if file.exists() and not _whole(file)]


def _checksum_file(file: Path) -> Path:
    return file.with_name(f"{file.name}.sha256")


def _whole(file: Path) -> bytes | None:
    with suppress(OSError):
        content = file.read_bytes()
        if hashlib.sha256(content).hexdigest().encode() == _checksum_file(file).read_bytes():
            return content
    return None
