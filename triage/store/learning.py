"""Users' labelled examples, and the models trained on them. The newest model is in use."""

from collections.abc import Sequence
from dataclasses import dataclass

from triage import clock
from triage.models import Example
from triage.store.database import Database

_MODELS_KEPT = 5


@dataclass(frozen=True)
class Trained:
    seq: int
    name: str
    replaces: bool  # its intents are the user's alone


class Learning:
    def __init__(self, database: Database) -> None:
        self._db = database

    def current(self) -> Trained | None:
        row = self._db.one("SELECT seq, name, replaces FROM models ORDER BY seq DESC LIMIT 1")
        return None if row is None else Trained(row["seq"], row["name"], bool(row["replaces"]))

    def model(self) -> bytes | None:
        model = self._db.value("SELECT model FROM models ORDER BY seq DESC LIMIT 1")
        return None if model is None else bytes(model)

    def examples(self) -> list[Example]:
        """All that was given since intents were last replaced. A text's latest label stands."""
        rows = self._db.rows(
            "SELECT text, label FROM examples WHERE run >= "
            "(SELECT coalesce(max(seq), 0) FROM models WHERE starts_afresh = 1) ORDER BY run, seq"
        )
        return list({row["text"]: Example(**row) for row in rows}.values())

    def corrections(self) -> list[Example]:
        rows = self._db.rows("SELECT text, label FROM corrections ORDER BY ticket, turn")
        return [Example(**row) for row in rows]

    def labels(self) -> list[str]:
        sql = "SELECT label FROM examples UNION SELECT label FROM corrections ORDER BY label"
        return [row["label"] for row in self._db.rows(sql)]

    def correct(self, ticket: int, turn: int, example: Example) -> None:
        self._db.insert(
            "corrections",
            {"ticket": ticket, "turn": turn} | vars(example),
            "ON CONFLICT (ticket, turn) DO UPDATE SET label = excluded.label",
        )

    def adopt(
        self,
        name: str,
        model: bytes,
        added: Sequence[tuple[Example, str | None]],
        *,
        replaces: bool,
        starts_afresh: bool,
    ) -> None:
        """Puts a model in use, with the examples that this run added and who wrote each."""
        row = {
            "name": name,
            "replaces": int(replaces),
            "starts_afresh": int(starts_afresh),
            "created_at": clock.now(),
            "model": model,
        }
        run = self._db.insert("models", row, "RETURNING seq")[0]["seq"]
        for example, sender in added:
            self._db.insert("examples", vars(example) | {"sender": sender, "run": run})
        self._db.execute(
            "UPDATE models SET model = NULL WHERE seq NOT IN "
            "(SELECT seq FROM models ORDER BY seq DESC LIMIT ?)",
            (_MODELS_KEPT + 1,),
        )

    def can_undo(self) -> bool:
        """Whether the model before the current one is still kept."""
        sql = "SELECT model IS NULL FROM models ORDER BY seq DESC LIMIT 1 OFFSET 1"
        return not self._db.value(sql)

    def drop_from(self, seq: int) -> None:
        self._db.execute("DELETE FROM examples WHERE run >= ?", (seq,))
        self._db.execute("DELETE FROM models WHERE seq >= ?", (seq,))
