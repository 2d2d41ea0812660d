"""Gives a home its settings file and reply templates, and changes settings that were checked."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import tomlkit

from triage import settings
from triage.app import App, make_home
from triage.connectors.registry import section_types
from triage.replies.wording import BUILT_IN, FOLDER
from triage.settings.file import FILE_NAME, load_settings, read_text, settings_from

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


class SettingsEdit:
    """Changes to triage.toml that keep its comments. Nothing is written before `save`."""

    def __init__(self, home: Path) -> None:
        self.settings = load_settings(home, section_types)
        self._home, self._path = home, (home / FILE_NAME).resolve()
        self._document = tomlkit.parse(read_text(self._path))

    def given(self, section: str) -> dict[str, Any]:
        return dict(self._document.unwrap().get(section, {}))

    def set(self, section: str, values: Mapping[str, Any]) -> None:
        """None removes a key. Raises BadInput, with nothing changed, if a value is wrong."""
        document = tomlkit.parse(self._document.as_string())
        table = document.setdefault(section, tomlkit.table())
        for key, value in values.items():
            if value is None:
                table.pop(key, None)
            else:
                table[key] = value
        self.settings = settings_from(document.as_string(), self._home, section_types)
        self._document = document

    def check(self, section: str, notify: Callable[[str], None]) -> str | None:
        """As `doctor` does. It opens no database, so the demo shop stays on."""
        with closing(App(self._home, notify, self.settings)) as app:
            return app.connectors.get(section).check()

    def save(self) -> None:
        """In one step, since cron may be reading the file."""
        draft = self._path.with_suffix(".new")
        draft.touch(mode=self._path.stat().st_mode)
        draft.write_bytes(self._document.as_string().encode())
        draft.replace(self._path)
