"""LangGraph's own savers, made to write inside the transaction that commits a ticket."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from triage.store.database import Database

PAUSE = "__interrupt__"

Saver = BaseCheckpointSaver[str]
Write = Callable[[Saver], object]

_STRICT = JsonPlusSerializer(allowed_msgpack_modules=None)


def thread_config(thread: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread, "checkpoint_ns": ""}}


class _UncommittedSqliteSaver(SqliteSaver):
    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        with closing(self.conn.cursor()) as cursor:
            yield cursor


class Checkpoints(Saver):
    """Reads from the database, and holds writes back until `take` hands them to a commit."""

    def __init__(self, database: Database) -> None:
        super().__init__(serde=_STRICT)
        self._db = database
        self._held: list[Write] = []
        self._saver: Any = None
        self.starts_afresh = False  # spares the read of a thread that is known to be new
        with database.setting_up(), database.reporting():
            self._stored().setup()

    def _stored(self) -> Any:
        connection = self._db.connection
        if self._saver is None or self._saver.conn is not connection:
            if isinstance(connection, sqlite3.Connection):
                self._saver = _UncommittedSqliteSaver(connection, serde=_STRICT)
            else:
                from langgraph.checkpoint.postgres import PostgresSaver

                self._saver = PostgresSaver(connection, serde=_STRICT)
        return self._saver

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        if self.starts_afresh:
            return None
        with self._db.reporting():
            found: CheckpointTuple | None = self._stored().get_tuple(config)
        return found

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        self._held.append(lambda saver: saver.put(config, checkpoint, metadata, new_versions))
        place = {key: config["configurable"][key] for key in ("thread_id", "checkpoint_ns")}
        return {"configurable": place | {"checkpoint_id": checkpoint["id"]}}

    def put_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        self._held.append(lambda saver: saver.put_writes(config, writes, task_id, task_path))

    def get_next_version(self, current: str | None, channel: None) -> str:
        # The savers add 45 characters to tell forks apart, and a thread here never forks.
        return f"{int(current or 0) + 1:03}"

    def take(self) -> Sequence[Write]:
        held, self._held = self._held, []
        return held

    def commit(self, writes: Sequence[Write]) -> None:
        """Call inside a transaction."""
        with self._db.reporting():
            for write in writes:
                write(self._stored())

    def paused_on(self, thread: str) -> Any:
        """The value that the thread's interrupt showed the reviewer."""
        self.starts_afresh = False
        latest = self.get_tuple(thread_config(thread))
        writes = latest.pending_writes or () if latest else ()
        return next(value[0].value for _, channel, value in writes if channel == PAUSE)

    def state_of(self, thread: str) -> dict[str, Any] | None:
        """As the thread paused or ended. None if it never ran, or was pruned."""
        self.starts_afresh = False
        latest = self.get_tuple(thread_config(thread))
        return None if latest is None else latest.checkpoint["channel_values"]

    def has(self, thread: str) -> bool:
        return bool(
            self._db.one("SELECT 1 FROM checkpoints WHERE thread_id = ? LIMIT 1", (thread,))
        )

    def delete_thread(self, thread_id: str) -> None:
        self.commit([lambda saver: saver.delete_thread(thread_id)])

    def copy_latest(
        self,
        thread: str,
        target: "Checkpoints",
        change: Callable[[Any], Any] = lambda value: value,
        new_name: str | None = None,
    ) -> None:
        """Replaces the target's thread with all that resuming this one needs."""
        latest = self.get_tuple(thread_config(thread))
        if latest is None:
            return
        checkpoint = latest.checkpoint
        checkpoint["channel_values"] = change(checkpoint["channel_values"])
        target.delete_thread(thread)
        versions = checkpoint["channel_versions"]
        config = target.put(
            thread_config(new_name or thread), checkpoint, latest.metadata, versions
        )
        for task, channel, value in latest.pending_writes or ():
            if channel == PAUSE:
                value = [replace(pause, value=change(pause.value)) for pause in value]
            target.put_writes(config, [(channel, value)], task)
        target.commit(target.take())
