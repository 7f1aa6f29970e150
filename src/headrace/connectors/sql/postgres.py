"""PostgreSQL, through psycopg."""

import json
import re
from contextlib import nullcontext, suppress
from decimal import Decimal
from typing import Any, override

import psycopg
from psycopg import pq
from psycopg.types.json import set_json_loads
from psycopg.types.numeric import Int4
from psycopg.types.string import StrDumper, TextLoader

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

# The server's own spelling says more than Python's: a timedelta has no months.
_READ_AS_TEXT = [
    "interval",
    *(f"{of}{many}range" for of in ("int4", "int8", "num", "date", "ts", "tstz") for many in ("", "multi")),
]


class _Text(str):
    """Bound as `text`. Other strings have no type, and so take that of their place, as literals do."""

    __slots__ = ()


class Session(Connection):
    def __init__(self, database: Database) -> None:
        try:
            conninfo = psycopg.conninfo.make_conninfo(**_settings(database))
            self._driver = psycopg.connect(conninfo, autocommit=True, prepare_threshold=None)
        except psycopg.Error as error:
            raise SqlError(_reason(error)) from None
        self._driver.adapters.register_dumper(_Text, StrDumper)
        for name in _READ_AS_TEXT:
            self._driver.adapters.register_loader(name, TextLoader)
        set_json_loads(_load_json, self._driver)
        standard = self._driver.info.parameter_status("standard_conforming_strings")
        self.dialect = Dialect("postgres", backslash_escapes=standard == "off")

    @override
    def _execute(self, statement: Statement, stop: Stop) -> Reply:
        first, *rest = statement.pieces
        text = first + "".join(f"${number}{piece}" for number, piece in enumerate(rest, 1))
        # psycopg would make a small number a smallint, and the product of two would overflow.
        values = [Int4(value) if type(value) is int and abs(value) < 2**31 else value for value in statement.values]
        while True:
            try:
                return self._send(text, values)
            except psycopg.Error as error:
                # Nothing has run yet if a place gives no hint of a type, as in `concat($1)`.
                untyped = isinstance(error, psycopg.errors.IndeterminateDatatype) and not error.diag.context
                number = re.search(r"\$(\d+)", error.diag.message_primary or "") if untyped else None
                position = int(number[1]) - 1 if number else len(values)
                if position >= len(values) or type(values[position]) is not str:
                    raise SqlError(_reason(error)) from None
                values[position] = _Text(values[position])

    def _send(self, text: str, values: list[Any]) -> Reply:
        with psycopg.RawCursor(self._driver) as cursor:
            # With neither values nor a pipeline, the server would take several statements.
            with self._driver.pipeline() if ";" in text and not values else nullcontext():
                cursor.execute(text.encode(), values)
            columns = cursor.description
            return Reply(
                [column.name for column in columns or ()], cursor.fetchall() if columns else [], cursor.rowcount
            )

    @override
    def _in_transaction(self) -> bool:
        return self._driver.info.transaction_status != pq.TransactionStatus.IDLE

    @override
    def interrupt(self) -> bool:
        with suppress(psycopg.Error):
            self._driver.cancel_safe(timeout=INTERRUPT_TIMEOUT)
            return True
        return False

    @override
    def is_usable(self) -> bool:
        if not self._was_used_lately():
            with suppress(psycopg.Error):
                self._driver.execute("")
        return not self._driver.closed and not self._in_transaction()

    @override
    def close(self) -> None:
        self._driver.close()


def _load_json(text: str | bytes) -> Any:
    return json.loads(text, parse_float=Decimal)


def _settings(database: Database) -> dict[str, Any]:
    variables = dict(database.variables)
    from_variables = {
        option.keyword.decode(): variables[option.envvar.decode()]
        for option in pq.Conninfo.get_defaults()
        if option.envvar and option.envvar.decode() in variables
    }
    from_url = {
        "host": database.host,
        "port": database.port,
        "user": database.user,
        "password": database.password,
        "dbname": database.name,
    }
    return {
        "connect_timeout": CONNECT_TIMEOUT,
        "application_name": "headrace",
        **from_variables,
        **{name: value for name, value in from_url.items() if value},
        **dict(database.options),
        "client_encoding": "utf8",
    }


def _reason(error: psycopg.Error) -> str:
    """Without the server's detail, which quotes rows."""
    message = error.diag.message_primary or str(error).strip().partition("\n")[0]
    return f"{message}; {hint}" if (hint := error.diag.message_hint) else message
