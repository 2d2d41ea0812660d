"""The languages that are read and answered. Each is one folder here, named by its ISO 639-1 code.

`language.toml` holds its locale and cue words, and `replies.po` its translation of the replies.
"""

from functools import cache
from pathlib import Path

ENGLISH = "en"
FOLDER = Path(__file__).parent


@cache
def supported() -> tuple[str, ...]:
    """English, then the others in alphabetical order."""
    codes = (path.parent.name for path in FOLDER.glob("*/language.toml"))
    return tuple(sorted(codes, key=lambda code: (code != ENGLISH, code)))


def reply_language(customers: str | None, shops: str) -> str:
    """The customer's language, if replies can be written in it."""
    return customers if customers and customers in supported() else shops
