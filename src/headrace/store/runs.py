"""The history of runs."""

import os
import sqlite3
import time
from typing import Literal

import msgspec
from msgspec import Struct

from headrace.diagnostics import Diagnostic, Refused
from headrace.store.database import transaction

type State = Literal["running", "completed", "failed", "interrupted"]

KEPT_DAYS = 30
_COLUMNS = "number, id, file, name, state, process, started, ended, counts, error, reject_bytes"


class Run(Struct):
    number: int
    id: str
    file: str
    name: str
    state: State
    started: float
    ended: float | None
    counts: dict[str, int] | None
    error: str | None
    reject_bytes: int


def storable(text: str) -> str:
    """SQLite takes only UTF-8, which a file's name or a thrown message need not be."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


class Runs:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def begin(self, file: str, name: str) -> Run:
        run_id = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}"
        self._database.execute(
            "INSERT INTO runs (id, file, name, state, process, started) VALUES (?, ?, ?, 'running', ?, ?)",
            (run_id, storable(os.path.abspath(file)), storable(name), os.getpid(), time.time()),
        )
        return self.find(run_id)

    def end(self, run: Run, state: State, counts: Struct, error: str | None) -> None:
        self._database.execute(
            "UPDATE runs SET state = ?, ended = ?, counts = ?, error = ? WHERE number = ?",
            (state, time.time(), msgspec.json.encode(counts).decode(), error and storable(error), run.number),
        )

    def recent(self, limit: int = -1) -> list[Run]:
        return self._select("ORDER BY number DESC LIMIT ?", limit)

    def find(self, name: str) -> Run:
        """By its id, by the start or end of its id, or as `last`."""
        if name == "last":
            found = self.recent(1)
        else:
            found = self._select("WHERE id = ?", name) or self._select(
                "WHERE substr(id, 1, length(?1)) = ?1 OR substr(id, -length(?1)) = ?1 LIMIT 2", storable(name)
            )
        if len(found) == 1:
            return found[0]
        message = f"`{name}` fits more than one run" if found else f"there is no run `{name}`"
        raise Refused(Diagnostic("unknown-run", message, help="`headrace runs` lists them"))

    def stale(self) -> list[Run]:
        """Old runs that hold no rejects. Rejects may be the only copy of a record, so they never expire."""
        return self._select("WHERE reject_bytes = 0 AND ended < ?", time.time() - KEPT_DAYS * 86400)

    def delete(self, runs: list[Run]) -> None:
        """A run that is still going loses only its rejects."""
        with transaction(self._database):
            for run in runs:
                self._database.execute("DELETE FROM rejects WHERE run = ?", (run.number,))
                change = "UPDATE runs SET reject_bytes = 0" if run.state == "running" else "DELETE FROM runs"
                self._database.execute(f"{change} WHERE number = ?", (run.number,))

    def _select(self, clause: str, *values: object) -> list[Run]:
        runs = []
        for row in self._database.execute(f"SELECT {_COLUMNS} FROM runs {clause}", values):
            number, run_id, file, name, state, process, started, ended, counts, error, reject_bytes = row
            if state == "running" and not _is_alive(process):
                state = "interrupted"
            counts = counts and msgspec.json.decode(counts)
            runs.append(Run(number, run_id, file, name, state, started, ended, counts, error, reject_bytes))
        return runs


def _is_alive(process: int) -> bool:
    if os.name != "posix":
        return True
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
