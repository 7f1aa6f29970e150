"""The `sql` action."""

import datetime
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import partial

from msgspec import field, structs

from headrace.connectors.sql import Database, SqlError, execute
from headrace.document import BadField
from headrace.workflow.actions import Action
from headrace.workflow.actions.escaping.paths import confined_path
from headrace.workflow.actions.escaping.sql import bound_statement
from headrace.workflow.actions.escaping.urls import escaped_url
from headrace.workflow.context import StepContext
from headrace.workflow.results import Output, StepFailed
from headrace.workflow.values import Row, Rows, Spliced, Value, parts_of

_SQLITE_FILE = re.compile(r"(?i)\s*sqlite(?:\+\w+)?:///")
_PLAIN_TYPES = {type(None), bool, int, float, str, bytes, datetime.date, datetime.time, datetime.datetime}


class Sql(Action, kw_only=True):
    """Runs one statement and commits it. It gives the rows, each of which answers to names and to positions.

    The URL is `sqlite:///file.db`, `sqlite://` for memory, `postgresql://user:password@host/name` or `mysql://...`.
    A value in the statement is bound, in a string literal too, and a list gives one for each item. In the place of a
    name, such as after FROM or ORDER BY, it is quoted as a name.
    """

    url: str
    statement: str
    # For each `:name` in the statement.
    parameters_by_name: dict[str, Value] = field(name="parameters", default_factory=dict)

    @classmethod
    def check(cls, literals: Mapping[str, Value]) -> None:
        if isinstance(url := literals.get("url"), str):
            try:
                Database.at(url.strip(), {})
            except SqlError as error:
                raise BadField("url", str(error)) from None

    def run(self, context: StepContext) -> Output:
        statement = partial(bound_statement, self.statement, self.parameters_by_name)
        try:
            reply = execute(self._database(context), statement, context.cancellation)
        except SqlError as error:
            raise StepFailed(str(error)) from None
        except UnicodeError:
            raise StepFailed("the statement or its result holds text that is not UTF-8", repeatable=False) from None
        columns = _distinct(reply.columns)
        rows = (Row(zip(columns, map(_plain, row), strict=True)) for row in reply.rows)
        return Output(data=Rows(rows, columns, len(reply.rows) if columns else reply.rowcount))

    def _database(self, context: StepContext) -> Database:
        first, *rest = parts_of(self.url) or ("",)
        if rest and isinstance(first, str) and (scheme := _SQLITE_FILE.match(first)):
            # What follows is a path, and its values go by the rule for paths.
            database = Database.at(Spliced([first, *(part for part in rest if isinstance(part, str))]).strip(), {})
            path = [first[scheme.end() :], *rest]
            if database.options:
                path[-1] = str(path[-1]).partition("?")[0]
            return structs.replace(database, name=_file(Spliced(path), context))
        database = Database.at(escaped_url(self.url), context.env)
        for secret in (database.password, *(value for name, value in database.options if "password" in name)):
            if secret:
                context.conceal(secret)
        return structs.replace(database, name=_file(database.name, context)) if database.kind == "sqlite" else database


def _file(path: str, context: StepContext) -> str:
    return "" if path in ("", ":memory:") else confined_path(path, context.cwd)


def _distinct(columns: list[str]) -> list[str]:
    """A second `id` becomes `id_2`."""
    names: dict[str, None] = {}
    for column in columns:
        name, number = column, 1
        while name in names or (number > 1 and name in columns):
            number += 1
            name = f"{column}_{number}"
        names[name] = None
    return list(names)


def _plain(value: object) -> Value:
    """Only what the journal can store."""
    if type(value) in _PLAIN_TYPES:
        return value
    match value:
        case Decimal() if value.is_finite():
            return value
        case list() | tuple():
            return [_plain(item) for item in value]
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case bytearray() | memoryview():
            return bytes(value)
    return str(value)
