"""Backs a home up, prunes it, and moves it to PostgreSQL."""

from contextlib import closing
from pathlib import Path

from triage import clock
from triage.app import DATABASE_FILE, App, open_postgres, open_sqlite
from triage.errors import BadInput, Refused, TriageError
from triage.service.export import replacing
from triage.settings.file import is_postgres_url
from triage.store.copying import copy_tables, is_empty
from triage.store.database import Database
from triage.store.sqlite import Sqlite, home_id_in
from triage.store.store import Store
from triage.store.tickets import Selection
from triage.text import digest

_THREADS_AT_ONCE = 500


def backup(app: App, path: Path) -> None:
    if not app.has_workers and not (app.home / DATABASE_FILE).exists():
        raise BadInput(
            f"{app.home} has no {DATABASE_FILE} to back up. Check --home or TRIAGE_HOME."
        )
    database = app.store.database
    if path.is_file() and path.stat().st_size and not _is_earlier_backup(app, path):
        raise BadInput(f"{path} exists, and is not a backup of this home. Name another file.")
    with replacing(app.store, path) as unfinished:
        if isinstance(database, Sqlite):
            database.copy_to(unfinished)
        else:
            with closing(Sqlite(unfinished, shared=False)) as copy:
                _copy(app.store, copy)


def _is_earlier_backup(app: App, path: Path) -> bool:
    in_use = Path(f"{path}-wal").exists() or path.resolve() == (app.home / DATABASE_FILE).resolve()
    return not in_use and home_id_in(path) == app.store.home_id


def _copy(source: Store, target: Database) -> None:
    from triage.graph.checkpoints import Checkpoints

    threads, copied_threads = Checkpoints(source.database), Checkpoints(target)
    with source.database.snapshot(), target.write():
        _refuse_filled(target)
        copy_tables(source.database, target)
        # Only paused threads are ever resumed; the history tells the story of the others.
        for ticket in source.tickets.each(source.tickets.select(Selection())):
            for turn in source.paused_turns(ticket):
                threads.copy_latest(ticket.thread(turn), copied_threads)


def move(app: App, url: str) -> int:
    """Returns how many tickets moved. Safe to run again after an interruption."""
    if not is_postgres_url(url):
        raise BadInput("The target should start with postgresql://.")
    if not (app.home / DATABASE_FILE).exists():
        raise BadInput(f"{app.home} has no {DATABASE_FILE} to move.")
    with (
        closing(open_sqlite(app.home / DATABASE_FILE)) as database,
        closing(open_postgres(url)) as target,
    ):
        source, moved = Store(database), Store(target)
        with database.claim("move", wait=0) as mine:
            if not mine:
                raise Refused("Another move of this home is under way.")
            if moved.home_id != source.home_id:
                _retire_and_copy(source, moved)
            elif not source.recall("retired"):
                raise Refused(
                    "The target already holds another copy of this home. Use an empty database."
                )
        return moved.tickets.count(Selection())


def _retire_and_copy(source: Store, target: Store) -> None:
    # The empty target's own id tells an interrupted move from a second one.
    mark = digest(target.home_id)
    if source.recall("retired") not in (None, mark):
        raise Refused("This home has already moved to another database.")
    _refuse_filled(target.database)
    # Retired first: if the copy is interrupted, neither side can pay until it is run again.
    with source.database.write():
        source.remember("retired", mark)
    try:
        _copy(source, target.database)
    except TriageError:
        with target.database.write(), source.database.write():
            if target.recall("home") != source.home_id:  # it surely did not arrive
                source.database.execute("DELETE FROM meta WHERE key = 'retired'")
        raise


def _refuse_filled(target: Database) -> None:
    if not is_empty(target):
        raise Refused("The target database already holds tickets or shop data. Use an empty one.")


def prune(app: App, days: float) -> int:
    """Returns how many tickets lost their checkpoints."""
    from triage.graph.checkpoints import Checkpoints

    store, pruned = app.store, 0
    checkpoints = Checkpoints(store.database)
    finished = store.tickets.finished_before(clock.from_now(days=-days))
    for start in range(0, len(finished), _THREADS_AT_ONCE):
        with store.write():
            for ticket in store.tickets.each(finished[start : start + _THREADS_AT_ONCE]):
                if ticket.status == "resolved" and not store.paused_turns(ticket):
                    threads = [ticket.thread(turn) for turn in range(1, ticket.turn + 1)]
                    kept = [thread for thread in threads if checkpoints.has(thread)]
                    for thread in kept:
                        checkpoints.delete_thread(thread)
                    pruned += bool(kept)
    return pruned
