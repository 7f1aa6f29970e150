"""SQLite."""

import datetime
import os
import sqlite3
import time
from decimal import Decimal
from typing import Any, override
from urllib.parse import quote, urlencode

from headrace.connectors.sql.base import Connection, Database, Dialect, Reply, SqlError, Statement
from headrace.connectors.stopping import Stop

LOCK_TIMEOUT = 30.0

# SQLite's own wait for a lock cannot be interrupted, so it is made in short turns.
_LOCK_TURN = 0.1
_INSTRUCTIONS_BETWEEN_CHECKS = 100_000


class Session(Connection):
    dialect = Dialect("sqlite")

    def __init__(self, database: Database) -> None:
        self._path, options = database.name, dict(database.options)
        uri = f"file://{quote(os.fsencode(self._path))}?{urlencode(options)}" if self._path else ":memory:"
        try:
            self._lock_timeout = float(options.get("timeout", LOCK_TIMEOUT))
            self._driver = sqlite3.connect(uri, uri=True, timeout=_LOCK_TURN, autocommit=True, check_same_thread=False)
        except (sqlite3.Error, ValueError) as error:
            raise SqlError(f"`{self._path}`: {error}") from None
        self._file = self._identity()

    @override
    def _execute(self, statement: Statement, stop: Stop) -> Reply:
        self._driver.set_progress_handler(lambda: stop.requested, _INSTRUCTIONS_BETWEEN_CHECKS)
        deadline = time.monotonic() + self._lock_timeout
        while True:
            try:
                cursor = self._driver.execute("?".join(statement.pieces), list(map(_storable, statement.values)))
                rows = cursor.fetchall()
                return Reply([column[0] for column in cursor.description or ()], rows, cursor.rowcount)
            except sqlite3.Error as error:
                stop.check()
                if getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise SqlError(str(error)) from None

    @override
    def _in_transaction(self) -> bool:
        return self._driver.in_transaction

    @override
    def interrupt(self) -> bool:
        """The statement watches for the stop itself."""
        return True

    @override
    def is_usable(self) -> bool:
        """Another step may have removed the file, or put a new one in its place."""
        return self._identity() == self._file

    def _identity(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self._path)
        except OSError:
            return None
        return status.st_dev, status.st_ino

    @override
    def close(self) -> None:
        self._driver.close()


def _storable(value: Any) -> Any:
    """What SQLite has no type for goes as text, and so keeps its digits."""
    is_huge = isinstance(value, int) and not -(2**63) <= value < 2**63
    return str(value) if is_huge or isinstance(value, Decimal | datetime.date | datetime.time) else value
