"""The history of runs."""

import os
import sqlite3
import time
from typing import Literal

import msgspec
from msgspec import Struct

from headrace.diagnostics import Diagnostic, Refused
from headrace.store.database import home, transaction

type State = Literal["running", "completed", "failed", "interrupted", "paused", "cancelled"]
type Kind = Literal["stream", "workflow"]

KEPT_DAYS = 30
_COLUMNS = "number, id, file, name, kind, state, process, started, ended, counts, error, reject_bytes"


class Run(Struct):
    number: int
    id: str
    file: str
    name: str
    kind: Kind
    state: State
    started: float
    ended: float | None
    counts: dict[str, int] | None
    error: str | None
    reject_bytes: int

    @property
    def folder(self) -> str:
        """For outputs that are too large for the database."""
        return os.path.join(home(), "runs", self.id)


def storable(text: str) -> str:
    """SQLite takes only UTF-8, which a file's name or a thrown message need not be."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


class Runs:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def begin(self, file: str, name: str, kind: Kind) -> Run:
        run_id = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}"
        self._database.execute(
            "INSERT INTO runs (id, file, name, kind, nested, state, process, started)"
            " VALUES (?, ?, ?, ?, ?, 'running', ?, ?)",
            (run_id, storable(file), storable(name), kind, _within_a_step(), os.getpid(), time.time()),
        )
        return self.find(run_id)

    def end(self, run: Run, state: State, counts: Struct | None, error: str | None) -> None:
        self._database.execute(
            "UPDATE runs SET state = ?, ended = ?, counts = ?, error = ? WHERE number = ?",
            (
                state,
                time.time(),
                counts and msgspec.json.encode(counts).decode(),
                error and storable(error),
                run.number,
            ),
        )

    def reopen(self, run: Run) -> None:
        self._database.execute(
            "UPDATE runs SET state = 'running', process = ?, ended = NULL, error = NULL WHERE number = ?",
            (os.getpid(), run.number),
        )

    def numbered(self, number: int) -> Run:
        return self._select("WHERE number = ?", number)[0]

    def recent(self, limit: int = -1) -> list[Run]:
        return self._select("ORDER BY number DESC LIMIT ?", limit)

    def find(self, name: str) -> Run:
        """By its id, by the start or end of its id, or as `last`."""
        if name == "last":
            # Not the stream that a workflow's step ran, unless a step is asking.
            found = self._select("WHERE nested <= ? ORDER BY number DESC LIMIT 1", _within_a_step())
        else:
            found = self._select("WHERE id = ?", name) or self._select(
                "WHERE substr(id, 1, length(?1)) = ?1 OR substr(id, -length(?1)) = ?1 LIMIT 2", storable(name)
            )
        if len(found) == 1:
            return found[0]
        message = f"`{name}` fits more than one run" if found else f"there is no run `{name}`"
        raise Refused(Diagnostic("unknown-run", message, help="`headrace runs` lists them"))

    def stale(self) -> list[Run]:
        """Old runs, but for those that wait at a gate or hold rejects, which may be the only copy of a record."""
        old = "WHERE reject_bytes = 0 AND state != 'paused' AND coalesce(ended, started) < ?"
        return [run for run in self._select(old, time.time() - KEPT_DAYS * 86400) if run.state != "running"]

    def prune(self) -> None:
        if stale := self.stale():
            self.delete(stale)

    def delete(self, runs: list[Run]) -> None:
        """A run that is still going loses only its rejects."""
        with transaction(self._database):
            for run in runs:
                self._database.execute("DELETE FROM rejects WHERE run = ?", (run.number,))
                change = "UPDATE runs SET reject_bytes = 0" if run.state == "running" else "DELETE FROM runs"
                self._database.execute(f"{change} WHERE number = ?", (run.number,))
        for run in runs:
            if run.state != "running" and os.path.isdir(run.folder):
                from shutil import rmtree

                rmtree(run.folder, ignore_errors=True)

    def _select(self, clause: str, *values: object) -> list[Run]:
        runs = []
        for row in self._database.execute(f"SELECT {_COLUMNS} FROM runs {clause}", values):
            number, run_id, file, name, kind, state, process, started, ended, counts, error, reject_bytes = row
            if state == "running" and not _is_alive(process):
                state = "interrupted"
            counts = counts and msgspec.json.decode(counts)
            runs.append(Run(number, run_id, file, name, kind, state, started, ended, counts, error, reject_bytes))
        return runs


def _within_a_step() -> bool:
    return "HEADRACE_STEP" in os.environ


def _is_alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
