"""The user's cache folder, which all homes and processes share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
