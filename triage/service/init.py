"""Gives a home its settings file and reply templates."""

import os
from pathlib import Path

from triage import settings
from triage.app import make_home
from triage.replies.wording import BUILT_IN, FOLDER
from triage.settings.file import FILE_NAME

STARTING_SETTINGS = Path(settings.__file__).with_name(FILE_NAME)


def write_starting_files(home: Path) -> tuple[list[str], list[str]]:
    """Returns the names of the files written, and of those that were there already."""
    make_home(home)
    (home / FOLDER).mkdir(mode=0o700, exist_ok=True)
    sources = {FILE_NAME: STARTING_SETTINGS}
    sources |= {f"{FOLDER}/{path.name}": path for path in sorted(BUILT_IN.glob("*.txt"))}
    kept = [name for name in sources if (home / name).exists()]
    written = [name for name in sources if name not in kept]
    for name in written:
        with os.fdopen(os.open(home / name, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(sources[name].read_bytes())
    return written, kept
