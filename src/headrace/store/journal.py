"""A workflow run's steps, gates and notes. Each write is committed before it returns."""

import fcntl
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from msgspec import Struct

from headrace.diagnostics import Diagnostic, Refused, RunFailed
from headrace.store.database import home
from headrace.store.runs import Run, storable

# A step that is `waiting` has run, and its gate has not been answered.
type StepState = Literal["running", "stopped", "waiting", "passed", "failed", "skipped"]
type GateState = Literal["open", "answered", "refused"]
type NoteKind = Literal["launch", "file", "secret", "log"]

# A step and those inside it. `0` is the character after `/`.
_WITHIN = "run = ?1 AND key >= ?2 AND key < ?2 || '0' AND (key = ?2 OR key > ?2 || '/')"
_STEP = "SELECT number, key, state, started, seconds, error, output FROM steps"
_GATE = "SELECT run, key, id, token, state, asked, question, answer FROM gates"


class Entry(Struct):
    number: int
    key: str
    state: StepState
    started: float
    seconds: float | None
    error: str | None
    output: bytes | None


class GateEntry(Struct):
    run: int
    key: str
    id: str
    token: str
    state: GateState
    asked: float
    question: bytes
    answer: bytes | None


def gate_known_by(database: sqlite3.Connection, column: Literal["id", "token"], value: str) -> GateEntry | None:
    row = database.execute(f"{_GATE} WHERE {column} = ?", (storable(value),)).fetchone()
    return GateEntry(*row) if row else None


@contextmanager
def sole_use(run: Run) -> Iterator[None]:
    """The system drops the lock with the process, however that ends."""
    os.makedirs(folder := os.path.join(home(), "locks"), mode=0o700, exist_ok=True)
    path = os.path.join(folder, run.id)
    while True:
        with open(path, "a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Refused(Diagnostic("run-in-use", f"the run {run.id} is going on in another process")) from None
            # Its last holder may have removed the file between our opening it and locking it.
            if os.fstat(file.fileno()).st_nlink:
                try:
                    yield
                finally:
                    os.remove(path)
                return


class Journal:
    def __init__(self, database: sqlite3.Connection, run: Run) -> None:
        self.run = run
        self._database = database
        self._lock = threading.Lock()

    def _execute(self, statement: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._database.execute(statement, (self.run.number, *values)).fetchall()
        except sqlite3.Error as error:
            hint = f"mend that, and then: headrace resume {self.run.id}"
            raise RunFailed(Diagnostic("store", f"cannot write the journal: {error}", help=hint)) from None

    def entry(self, key: str) -> Entry | None:
        return next((Entry(*row) for row in self._execute(f"{_STEP} WHERE run = ? AND key = ?", key)), None)

    def holds(self, key: str) -> bool:
        """Whether this step, or one within it, has begun."""
        return bool(self._execute(f"SELECT 1 FROM steps WHERE {_WITHIN} LIMIT 1", key))

    def entries(self) -> Iterator[Entry]:
        rows = self._database.execute(f"{_STEP} WHERE run = ? ORDER BY number", (self.run.number,))
        return (Entry(*row) for row in rows)

    def begin(self, key: str) -> int:
        """Gives the entry's number."""
        rows = self._execute(
            "INSERT INTO steps (run, key, state, provisional, started) VALUES (?, ?, 'running', 0, ?)"
            " ON CONFLICT DO UPDATE SET state = 'running' RETURNING number",
            key,
            time.time(),
        )
        return int(rows[0][0])

    def record(
        self, key: str, state: StepState, seconds: float, error: str, output: bytes | None, provisional: bool
    ) -> None:
        """A provisional entry is a failure or a response to one, which is dropped when a failed run is resumed."""
        self._execute(
            "INSERT INTO steps VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE"
            " SET state = ?3, provisional = ?4, seconds = ?6, error = ?7, output = ?8",
            *(key, state, provisional, time.time() - seconds, seconds, storable(error) or None, output),
        )

    def mark(self, key: str, state: StepState) -> None:
        self._execute("UPDATE steps SET state = ?3 WHERE run = ?1 AND key = ?2 AND state = 'running'", key, state)

    def unfinished(self) -> list[int]:
        return [number for (number,) in self._execute("SELECT number FROM steps WHERE run = ? AND state = 'running'")]

    def settle(self, key: str) -> None:
        """The failures within this step were tolerated, and so are final."""
        self._execute(f"UPDATE steps SET provisional = 0 WHERE {_WITHIN}", key)

    def forget(self, key: str) -> None:
        """The step, and all that is within it."""
        for table in ("steps", "gates"):
            self._execute(f"DELETE FROM {table} WHERE {_WITHIN}", key)

    def forget_inside(self, key: str, *, only_failures: bool) -> None:
        inside = f"{_WITHIN} AND key != ?2"
        self._execute(f"DELETE FROM steps WHERE {inside} AND (provisional OR NOT ?3)", key, only_failures)
        self._execute(f"DELETE FROM gates WHERE {inside} AND (state = 'open' OR NOT ?3)", key, only_failures)

    def reopen(self, key: str) -> None:
        """The step is no longer finished, though those within it may be."""
        self._execute("UPDATE steps SET state = 'stopped' WHERE run = ? AND key = ?", key)

    def forget_failures(self) -> None:
        self._execute("DELETE FROM steps WHERE run = ? AND provisional")
        self._execute("DELETE FROM gates WHERE run = ? AND state = 'open'")

    def gate(self, key: str) -> GateEntry | None:
        return next((GateEntry(*row) for row in self._execute(f"{_GATE} WHERE run = ? AND key = ?", key)), None)

    def open_gates(self) -> list[GateEntry]:
        return [GateEntry(*row) for row in self._execute(f"{_GATE} WHERE run = ? AND state = 'open' ORDER BY rowid")]

    def open_gate(self, key: str, token: str, question: bytes) -> GateEntry:
        while not (gate := self.gate(key)):
            # An id is short enough to type, so one may be taken.
            statement = "INSERT OR IGNORE INTO gates VALUES (?, ?, ?, ?, 'open', ?, ?, NULL)"
            self._execute(statement, key, os.urandom(4).hex(), token, time.time(), question)
        return gate

    def close_gate(self, key: str, state: GateState, answer: bytes | None) -> None:
        self._execute("UPDATE gates SET state = ?3, answer = ?4 WHERE run = ?1 AND key = ?2", key, state, answer)

    def forget_gates(self) -> None:
        self._execute("DELETE FROM gates WHERE run = ?")

    def add_note(self, kind: NoteKind, key: str, value: bytes) -> None:
        self._execute("INSERT INTO notes VALUES (?, ?, ?, ?)", kind, storable(key), value)

    def notes(self, kind: NoteKind) -> list[tuple[str, bytes]]:
        return self._execute("SELECT key, value FROM notes WHERE run = ? AND kind = ? ORDER BY rowid", kind)
