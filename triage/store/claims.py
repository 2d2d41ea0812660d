"""Which review screen has which ticket, so that no two show the same one.

A claim only spares double work: what keeps a decision single is the ticket's version.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from triage import clock
from triage.store.store import Store

LAPSE_MINUTES = 10


@contextmanager
def claims_of_a_screen(store: Store) -> Iterator["Claims"]:
    """A screen holds a numbered seat, which is a lock that ends with its process."""
    for seat in count():
        with store.database.claim(f"seat-{seat}", wait=0) as mine:
            if mine:
                yield Claims(store, seat)
                return


class Claims:
    def __init__(self, store: Store, seat: int) -> None:
        self._store, self._db, self._seat = store, store.database, seat

    def take_first(self, wanted: Sequence[int], kept: Sequence[int]) -> int | None:
        """Claims the first of `wanted` that is free, renews `kept`, and gives up the rest."""
        with self._store.write():
            self._db.execute(
                "DELETE FROM claims WHERE seat = ? OR until <= ?", (self._seat, clock.now())
            )
            for row in self._db.rows("SELECT DISTINCT seat FROM claims"):
                with self._db.claim(f"seat-{row['seat']}", wait=0) as is_empty:
                    if is_empty:
                        self._db.execute("DELETE FROM claims WHERE seat = ?", (row["seat"],))
            taken = {row["ticket"] for row in self._db.rows("SELECT ticket FROM claims")}
            first = next((seq for seq in wanted if seq not in taken), None)
            until = clock.from_now(minutes=LAPSE_MINUTES)
            for seq in {*kept, first} - {*taken, None}:
                self._db.insert("claims", {"ticket": seq, "seat": self._seat, "until": until})
            return first

    def count_of_others(self) -> int:
        return int(self._db.value("SELECT count(*) FROM claims WHERE seat <> ?", (self._seat,)))
