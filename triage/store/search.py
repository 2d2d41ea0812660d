"""Full-text search. Text is cut into words here, so no query syntax reaches a database."""

import re
import unicodedata

from triage.store.database import Database
from triage.text import storable

_WORD = re.compile(r"[^\W_]{1,40}")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Thai, Chinese, Japanese and Korean don't put spaces around the words that people look for.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]")
_MOST_QUERY_WORDS = 50


def _words(text: str) -> list[str]:
    plain = text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return list(dict.fromkeys(_WORD.findall(plain.casefold())))


def index(database: Database, ticket: int, number: int, *texts: str | None) -> None:
    database.index_words(ticket, number, _words(" ".join(filter(None, texts))))


def reindex(database: Database) -> None:
    database.clear_words()
    last = int(database.value("SELECT coalesce(max(seq), 0) FROM tickets"))
    for start in range(0, last + 1, 500):
        for row in database.rows(
            "SELECT ticket, number, sender, subject, text FROM messages "
            "JOIN tickets ON seq = ticket WHERE ticket >= ? AND ticket < ?",
            (start, start + 500),
        ):
            index(
                database, row["ticket"], row["number"], row["sender"], row["subject"], row["text"]
            )


def matching(database: Database, text: str) -> tuple[str, list[object]]:
    """A query for the tickets that have this id, or a message with all these words."""
    text = storable(text).strip()
    words = _words(text)[:_MOST_QUERY_WORDS]
    if words and not _UNSPACED.search(text):
        query, value = database.tickets_with(words)
    else:
        query = "SELECT ticket FROM messages WHERE subject || ' ' || text LIKE ? ESCAPE '!'"
        value = containing(text[:1000])
    return f"{query} UNION ALL SELECT seq FROM tickets WHERE id = ?", [value, text]


def containing(text: str) -> str:
    """A pattern for LIKE … ESCAPE '!'."""
    return "%" + re.sub(r"[!%_]", r"!\g<0>", text) + "%"
