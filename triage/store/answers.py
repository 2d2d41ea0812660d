"""Remembered answers. They have a table of their own, so an import of articles leaves them."""

from triage.domain.answers import Answer
from triage.store.database import Database

_COLUMNS = "question, text, language, ticket, author, at, seq"


class Answers:
    """Change them inside a transaction."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self, *, demo: bool) -> list[Answer]:
        """What was said for the demo shop is never said for a real one."""
        sql = f"SELECT {_COLUMNS} FROM answers WHERE demo = ? ORDER BY seq"
        return [Answer(*dict(row).values()) for row in self._db.rows(sql, (int(demo),))]

    def add(self, answer: Answer, *, demo: bool) -> int:
        row = {name: getattr(answer, name) for name in ("question", "text", "language", "ticket")}
        row |= {"author": answer.by, "at": answer.at, "demo": int(demo)}
        return int(self._db.insert("answers", row, "RETURNING seq")[0]["seq"])

    def update(self, answer: Answer) -> None:
        self._db.execute(
            "UPDATE answers SET question = ?, text = ?, language = ?, ticket = ?, author = ?, "
            "at = ? WHERE seq = ?",
            tuple(vars(answer).values()),
        )

    def remove(self, number: int) -> None:
        self._db.execute("DELETE FROM answers WHERE seq = ?", (number,))

    def forget(self, ticket_id: str) -> None:
        """Their questions are the customer's words."""
        self._db.execute("DELETE FROM answers WHERE ticket = ?", (ticket_id,))
