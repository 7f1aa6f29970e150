"""What the databases have in common."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Literal
from urllib.parse import parse_qsl, unquote

from msgspec import Struct

from headrace.connectors.stopping import Stop

type Kind = Literal["sqlite", "postgres", "mysql"]

CONNECT_TIMEOUT = 30
INTERRUPT_TIMEOUT = 2
# A server may have dropped a connection that was idle for longer than this, so it is tested before it is used.
TRUSTED_IDLE_SECONDS = 1.0

_KINDS: dict[str, Kind] = {
    "sqlite": "sqlite",
    "postgresql": "postgres",
    "postgres": "postgres",
    "mysql": "mysql",
    "mariadb": "mysql",
}
# As in SQLAlchemy, a password may hold `/`, `?` and `#` as they are. The `+driver` is ignored.
_URL = re.compile(
    r"(?P<scheme>\w+)(?:\+\w+)?://(?:(?P<user>[^:/]*)(?::(?P<password>[^@]*(?:@[^@/?]*)*))?@)?"
    r"(?:\[(?P<address>[^\]/?]+)\]|(?P<host>[^:/?]*))(?::(?P<port>[0-9]{1,5}))?(?:/(?P<database>[^?]*))?(?:\?(?P<query>.*))?"
)


class SqlError(Exception):
    """The text holds no password."""


class Database(Struct, frozen=True, kw_only=True):
    kind: Kind
    # For SQLite, the path of the file, or nothing for the one in memory.
    name: str = ""
    host: str = ""
    port: int | None = None
    user: str = ""
    password: str = ""
    options: tuple[tuple[str, str], ...] = ()
    # The `PG...` variables, from which PostgreSQL takes what the URL leaves out.
    variables: tuple[tuple[str, str], ...] = ()

    @classmethod
    def at(cls, url: str, env: Mapping[str, str]) -> Database:
        found = _URL.fullmatch(url)
        if not found or found["scheme"].lower() not in _KINDS:
            raise SqlError("the URL must be like `sqlite:///file.db`, `postgresql://user@host/name` or `mysql://...`")
        kind, parts = _KINDS[found["scheme"].lower()], {key: unquote(text) for key, text in found.groupdict("").items()}
        if kind == "sqlite" and (parts["host"] or parts["user"]):
            raise SqlError("SQLite has no host; write `sqlite:///relative.db` or `sqlite:////absolute.db`")
        return cls(
            kind=kind,
            name="" if parts["database"] == ":memory:" else parts["database"],
            host=parts["address"] or parts["host"],
            port=int(parts["port"]) if parts["port"] else None,
            user=parts["user"],
            password=parts["password"],
            options=tuple(parse_qsl(found["query"] or "")),
            variables=tuple((name, env[name]) for name in env if name.startswith("PG")) if kind == "postgres" else (),
        )


class Dialect(Struct, frozen=True):
    """How a server reads quotes."""

    kind: Kind
    backslash_escapes: bool = False
    double_quoted_strings: bool = False


class Statement(Struct):
    """Text with a value between each two pieces. Each is None, bool, int, float, Decimal, str, bytes, or a time."""

    pieces: Sequence[str]
    values: Sequence[Any]


class Reply(Struct):
    columns: list[str]
    rows: Sequence[Sequence[Any]]
    rowcount: int


class Connection(ABC):
    """It commits each statement at once, and raises `SqlError` in place of its driver's errors."""

    dialect: Dialect
    _last_used = 0.0

    def run(self, statement: Statement, stop: Stop) -> Reply:
        try:
            reply = self._execute(statement, stop)
        finally:
            self._last_used = time.monotonic()
        if self._in_transaction():
            # The next step may get another connection, so a transaction would only seem to hold.
            self._execute(Statement(["rollback"], []), stop)
            raise SqlError("a transaction cannot span steps: each statement is committed at once")
        return reply

    def _was_used_lately(self) -> bool:
        return time.monotonic() - self._last_used < TRUSTED_IDLE_SECONDS

    @abstractmethod
    def _execute(self, statement: Statement, stop: Stop) -> Reply: ...

    @abstractmethod
    def _in_transaction(self) -> bool: ...

    @abstractmethod
    def interrupt(self) -> bool:
        """From another thread, after a stop. False if the server cannot be told."""

    @abstractmethod
    def is_usable(self) -> bool: ...

    @abstractmethod
    def close(self) -> None: ...
