"""Running one statement on SQLite, PostgreSQL or MySQL, over connections that are kept for the next."""

import atexit
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module

from headrace.connectors.pool import Pool
from headrace.connectors.sql.base import Connection, Database, Dialect, Reply, SqlError, Statement
from headrace.connectors.stopping import Stop

__all__ = ["Database", "Dialect", "Reply", "SqlError", "Statement", "execute"]

_INTERRUPTIONS = 10

_connections = Pool[Connection]()
_memory_lock = threading.Lock()


def execute(database: Database, statement: Callable[[Dialect], Statement], stop: Stop) -> Reply:
    """A stop ends the statement on the server too."""
    busy: list[Connection] = []
    finished = threading.Event()

    def work() -> Reply:
        with _connection(database) as connection:
            busy.append(connection)
            try:
                stop.check()
                return connection.run(statement(connection.dialect), stop)
            finally:
                finished.set()
                if stop.requested and database.kind != "sqlite":
                    # An interruption that is still on its way must not hit the next statement.
                    connection.close()

    try:
        return stop.abandoning(work)
    finally:
        # More than once, as the first may reach the server before the statement does.
        for _ in range(_INTERRUPTIONS):
            if not busy or finished.is_set() or not busy[0].interrupt() or finished.wait(0.2):
                break


@contextmanager
def _connection(database: Database) -> Iterator[Connection]:
    if database.kind == "sqlite" and not database.name:
        with _memory_lock:
            yield _memory()
    else:
        with _connections.lease(database, lambda: _connect(database)) as connection:
            yield connection


@cache
def _memory() -> Connection:
    """It is the database itself, so there is one and it lasts as long as the process."""
    connection = _connect(Database(kind="sqlite"))
    atexit.register(connection.close)
    return connection


def _connect(database: Database) -> Connection:
    try:
        module = import_module(f"{__name__}.{database.kind}")
    except ImportError:
        raise SqlError(f'the driver is not installed; run `pip install ".[{database.kind}]"`') from None
    connection: Connection = module.Session(database)
    return connection
