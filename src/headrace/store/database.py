"""Opening the store, and its format."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager

from headrace.diagnostics import Diagnostic, Refused

# Each entry takes the store from one format version to the next. Entries that have been released never change.
_MIGRATIONS = (
    (
        """CREATE TABLE runs (
            number INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            file TEXT NOT NULL,
            name TEXT NOT NULL,
            kind TEXT NOT NULL,
            nested INTEGER NOT NULL,
            state TEXT NOT NULL,
            process INTEGER NOT NULL,
            started REAL NOT NULL,
            ended REAL,
            counts TEXT,
            error TEXT,
            reject_bytes INTEGER NOT NULL DEFAULT 0
        ) STRICT""",
        """CREATE TABLE rejects (
            number INTEGER PRIMARY KEY,
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            source BLOB NOT NULL,
            line INTEGER NOT NULL,
            reason TEXT NOT NULL,
            component TEXT,
            made_by TEXT,
            whole INTEGER NOT NULL,
            metadata BLOB NOT NULL,
            content BLOB NOT NULL
        ) STRICT""",
        "CREATE INDEX rejects_by_run ON rejects (run)",
        """CREATE TABLE steps (
            number INTEGER PRIMARY KEY,
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            key TEXT NOT NULL,
            state TEXT NOT NULL,
            provisional INTEGER NOT NULL,
            started REAL NOT NULL,
            seconds REAL,
            error TEXT,
            output BLOB,
            UNIQUE (run, key)
        ) STRICT""",
        """CREATE TABLE gates (
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            key TEXT NOT NULL,
            id TEXT NOT NULL UNIQUE,
            token TEXT NOT NULL UNIQUE,
            state TEXT NOT NULL,
            asked REAL NOT NULL,
            question BLOB NOT NULL,
            answer BLOB,
            UNIQUE (run, key)
        ) STRICT""",
        """CREATE TABLE notes (
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            kind TEXT NOT NULL,
            key TEXT NOT NULL,
            value BLOB NOT NULL
        ) STRICT""",
        "CREATE INDEX notes_by_run ON notes (run, kind, key)",
    ),
)
FORMAT_VERSION = len(_MIGRATIONS)
_PATIENCE = 30


def home() -> str:
    if folder := os.environ.get("HEADRACE_HOME"):
        return folder
    from platformdirs import user_state_dir

    return user_state_dir("headrace")


def connect() -> sqlite3.Connection:
    path = os.path.join(home(), "store.sqlite")
    try:
        os.makedirs(home(), mode=0o700, exist_ok=True)
        # Made here so that it is never readable by others. SQLite gives its side files the same mode.
        if not os.path.exists(path):
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        database = sqlite3.connect(path, timeout=_PATIENCE, autocommit=True, check_same_thread=False)
        try:
            _prepare(database, path)
        except BaseException:
            database.close()
            raise
    except (OSError, sqlite3.Error) as error:
        message = f"cannot open the store `{path}`: {getattr(error, 'strerror', None) or error}"
        raise Refused(Diagnostic("store", message, help="set HEADRACE_HOME to a folder that you can write")) from None
    return database


def _prepare(database: sqlite3.Connection, path: str) -> None:
    # A deleted reject must not linger in the file, as it may hold what a pipeline was meant to redact.
    database.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
    if _version(database) < FORMAT_VERSION:
        _use_write_ahead_log(database)
        with transaction(database):
            for migration in _MIGRATIONS[(found := _version(database)) :]:
                for statement in migration:
                    database.execute(statement)
            database.execute(f"PRAGMA user_version = {max(found, FORMAT_VERSION)}")
    if _version(database) > FORMAT_VERSION:
        message = f"the store `{path}` was written by a later version of Headrace"
        raise Refused(Diagnostic("store", message, help="upgrade, or set HEADRACE_HOME to another folder"))


def _use_write_ahead_log(database: sqlite3.Connection) -> None:
    """This is the one statement for which SQLite does not wait its turn, when two first runs start together."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    database.execute("BEGIN IMMEDIATE")
    try:
        yield
        database.execute("COMMIT")
    finally:
        if database.in_transaction:
            database.execute("ROLLBACK")
