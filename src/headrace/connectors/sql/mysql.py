"""MySQL and MariaDB, through PyMySQL."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, override

import pymysql
from pymysql.constants import CLIENT, FIELD_TYPE, SERVER_STATUS
from pymysql.converters import conversions

from headrace.connectors.sql.base import (
    CONNECT_TIMEOUT,
    INTERRUPT_TIMEOUT,
    Connection,
    Database,
    Dialect,
    Reply,
    SqlError,
    Statement,
)
from headrace.connectors.stopping import Stop

_OPTIONS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("charset", "collation", "unix_socket", "sql_mode", "ssl_ca", "ssl_cert", "ssl_key"), str),
    **dict.fromkeys(("connect_timeout", "read_timeout", "write_timeout"), float),
    **dict.fromkeys(
        ("ssl_disabled", "ssl_verify_cert", "ssl_verify_identity"),
        lambda text: text.lower() not in ("false", "0", "no", "off"),
    ),
}


class Session(Connection):
    def __init__(self, database: Database) -> None:
        try:
            self._settings = _settings(database)
            self._driver: Any = pymysql.connect(**self._settings)
            self._learn_dialect()
        except (pymysql.Error, OSError, ValueError) as error:
            raise SqlError(_reason(error)) from None

    def _learn_dialect(self) -> None:
        """PyMySQL quotes values into the text, so we must see quotes exactly where the server does."""
        with self._driver.cursor() as cursor:
            cursor.execute("select @@sql_mode")
            modes = cursor.fetchall()[0][0].split(",")
        self.dialect = Dialect("mysql", "NO_BACKSLASH_ESCAPES" not in modes, "ANSI_QUOTES" not in modes)

    @override
    def _execute(self, statement: Statement, stop: Stop) -> Reply:
        text = "%s".join(piece.replace("%", "%%") for piece in statement.pieces)
        try:
            with self._driver.cursor() as cursor:
                cursor.execute(text, tuple(statement.values))
                reply = Reply([column[0] for column in cursor.description or ()], cursor.fetchall(), cursor.rowcount)
            if "sql_mode" in text.lower():
                self._learn_dialect()
        except pymysql.Error as error:
            raise SqlError(_reason(error)) from None
        return reply

    @override
    def _in_transaction(self) -> bool:
        return bool(self._driver.server_status & SERVER_STATUS.SERVER_STATUS_IN_TRANS)

    @override
    def interrupt(self) -> bool:
        hurry: dict[str, Any] = dict.fromkeys(("connect_timeout", "read_timeout", "write_timeout"), INTERRUPT_TIMEOUT)
        with suppress(pymysql.Error, OSError), pymysql.connect(**self._settings | hurry) as other:
            other.query(f"kill query {self._driver.thread_id():d}")
            return True
        return False

    @override
    def is_usable(self) -> bool:
        try:
            if not self._was_used_lately():
                self._driver.ping(reconnect=False)
        except pymysql.Error:
            return False
        return bool(self._driver.open and self._driver.get_autocommit())

    @override
    def close(self) -> None:
        with suppress(pymysql.Error):
            self._driver.close()


def _settings(database: Database) -> dict[str, Any]:
    options = dict(database.options)
    if unknown := options.keys() - _OPTIONS.keys():
        raise SqlError(f"the URL has the option `{min(unknown)}`, but MySQL takes only {', '.join(_OPTIONS)}")
    return {
        "host": database.host,
        "port": database.port or 0,
        "user": database.user,
        # PyMySQL would take text to be Latin-1.
        "password": database.password.encode(),
        "database": database.name or None,
        "autocommit": True,
        "connect_timeout": CONNECT_TIMEOUT,
        # An update counts the rows that it matched, as in the other databases.
        "client_flag": CLIENT.FOUND_ROWS,
        # A TIME may be negative or longer than a day, so it stays text.
        "conv": {kind: convert for kind, convert in conversions.items() if kind != FIELD_TYPE.TIME},
        # PyMySQL verifies nothing unless told to, even if it is given the authority.
        "ssl_verify_cert": "ssl_ca" in options or None,
        "ssl_verify_identity": "ssl_ca" in options or None,
        **{name: _OPTIONS[name](value) for name, value in options.items()},
    }


def _reason(error: Exception) -> str:
    return str(error.args[-1] if error.args else "") or "the connection is closed"
