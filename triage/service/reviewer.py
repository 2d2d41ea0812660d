"""Whose name goes on a decision."""

import getpass

from triage.errors import BadInput
from triage.text import storable


def reviewer(name: str | None) -> str:
    if name is not None and not name.strip():
        raise BadInput("--by is empty. Give a name.")
    try:
        return storable((name or getpass.getuser()).strip())
    except (KeyError, OSError):  # a container's user may have no name
        return "reviewer"
