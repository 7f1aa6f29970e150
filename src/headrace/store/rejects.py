"""Records that were withheld, kept whole with the reason."""

import os
import sqlite3
from collections.abc import Iterator

from msgspec import Struct

from headrace.diagnostics import Diagnostic, Place, Refused, RunFailed
from headrace.store.database import transaction
from headrace.store.runs import Run, storable

_DEFAULT_LIMIT = 1024**3
# What a row takes besides its texts, roughly.
_ROW_OVERHEAD = 100


class Reject(Struct, gc=False):
    reason: str
    # The path of the component that failed, such as `pipeline.processors.2`.
    component: str | None
    # In the pipeline's file. It is shown during the run, and not stored.
    place: Place | None
    content: bytes
    # As JSON.
    metadata: bytes
    # The component that made this content, after which a replay must take it up. None for the input.
    made_by: str | None = None
    # In the source, or 0 if it has no lines.
    line: int = 0
    source: str = ""
    # False if the record was past the limit of size, and only its start is kept.
    whole: bool = True

    @property
    def whereabouts(self) -> str:
        return f"{self.source}, line {self.line}" if self.line else self.source


class StoreFull(RunFailed):
    pass


class RejectStore:
    def __init__(self, database: sqlite3.Connection, run: Run) -> None:
        self._database = database
        self._run = run.number

    def add(self, rejects: list[Reject]) -> None:
        """All of them are on disk when this returns, or none is."""
        size = sum(len(r.content) + len(r.metadata) + len(r.reason) + _ROW_OVERHEAD for r in rejects)
        rows = [
            (
                self._run,
                os.fsencode(r.source),
                r.line,
                storable(r.reason),
                r.component,
                r.made_by,
                r.whole,
                r.metadata,
                r.content,
            )
            for r in rejects
        ]
        database, hint = self._database, "make room with `headrace runs prune RUN`, or raise HEADRACE_REJECT_LIMIT"
        try:
            database.execute("PRAGMA synchronous = FULL")
            with transaction(database):
                (used,) = database.execute("SELECT sum(reject_bytes) FROM runs").fetchone()
                if used + size > (limit := reject_limit()):
                    raise StoreFull(Diagnostic("store-full", f"the reject store is full ({limit:,} bytes)", help=hint))
                database.executemany("INSERT INTO rejects VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
                database.execute("UPDATE runs SET reject_bytes = reject_bytes + ? WHERE number = ?", (size, self._run))
        except sqlite3.Error as error:
            raise StoreFull(Diagnostic("store-full", f"cannot store rejects: {error}", help=hint)) from None

    def __iter__(self) -> Iterator[Reject]:
        rows = self._database.execute(
            "SELECT reason, component, content, metadata, made_by, line, source, whole FROM rejects"
            " WHERE run = ? ORDER BY number",
            (self._run,),
        )
        for reason, component, content, metadata, made_by, line, source, whole in rows:
            yield Reject(reason, component, None, content, metadata, made_by, line, os.fsdecode(source), bool(whole))


def reject_limit() -> int:
    """In bytes, for all runs together."""
    text = os.environ.get("HEADRACE_REJECT_LIMIT") or str(_DEFAULT_LIMIT)
    if not text.isdecimal():
        raise Refused(Diagnostic("bad-value", "HEADRACE_REJECT_LIMIT must be a number of bytes"))
    return int(text)
