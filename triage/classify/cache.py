"""The user's cache folder, which all homes and processes share."""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile


def cache_folder() -> Path:
    if named := os.environ.get("TRIAGE_CACHE"):
        return Path(named).expanduser()
    import platformdirs

    return Path(platformdirs.user_cache_dir("triage"))


@contextmanager
def making(path: Path) -> Iterator[None]:
    """Lets one process at a time make `path`. Raises OSError if the cache can't be written."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f"{path.name}.lock")):
        yield


def kept(
    name: str,
    make: Callable[[], bytes],
    on_failure: Callable[[OSError], None] = lambda error: None,
) -> bytes:
    """An archive of arrays, made by the first process that needs it, and again if it is damaged."""
    file = cache_folder() / name
    if found := _whole(file):
        return found
    with ExitStack() as lock:
        with suppress(OSError):  # the write below fails too
            lock.enter_context(making(file))
        if found := _whole(file):
            return found
        made = make()
        try:
            partial = file.with_suffix(".partial")
            partial.write_bytes(made)
            partial.replace(file)
        except OSError as error:
            on_failure(error)
        return made


def _whole(file: Path) -> bytes | None:
    try:
        content = file.read_bytes()
        return None if ZipFile(BytesIO(content)).testzip() else content
    except (OSError, BadZipFile, zlib.error):
        return None
