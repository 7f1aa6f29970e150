"""Values in SQL. Each is bound, unless it stands where only a name can, and then it is quoted as one."""

import datetime
import re
from collections.abc import Mapping
from decimal import Decimal

from msgspec import Struct

from headrace.connectors.sql import Dialect, SqlError, Statement
from headrace.workflow.actions.escaping.sql_tokens import HOLE, Token, tokens, unquoted
from headrace.workflow.values import MISSING, Hole, Number, Value, parts_of, to_text

_BEFORE_A_NAME = {
    *("from", "into", "join", "update", "table", "by", "as", "exists", "references", "truncate"),
    *("column", "index", "view", "schema", "database", "."),
}
_CLAUSES = {
    *("select", "from", "where", "by", "having", "limit", "offset", "fetch", "values", "set", "into", "table"),
    *("returning", "update", "window", "union", "conflict"),
}
_CLAUSES_OF_NAMES = {"from", "by", "set", "table", "update", "columns"}
# Their FROM is followed by a value.
_FUNCTIONS_WITH_FROM = {"extract", "substring", "substr", "trim", "overlay"}
# PostgreSQL's `date '...'` takes only a literal.
_TYPES_OF_LITERALS = {"date", "time", "timestamp", "timestamptz", "interval", "uuid", "json", "jsonb", "numeric"}
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(\.[0-9]*[1-9])?")


class _Bound(Struct):
    value: Value


class _Level(Struct):
    """The statement, or the inside of one pair of brackets."""

    opened_by: str = ""
    clause: str = ""


def bound_statement(text: str, parameters: Mapping[str, Value], dialect: Dialect) -> Statement:
    """Raises SqlError."""
    parts = parts_of(text)
    marked = "".join(HOLE if isinstance(part, Hole) else part for part in parts)
    holes = [part for part in parts if isinstance(part, Hole)]
    if marked.count(HOLE) != len(holes):
        raise SqlError("a statement cannot hold a NUL character")
    return _Writer(list(tokens(marked, dialect)), holes, parameters, dialect).statement()


class _Writer:
    def __init__(
        self, source: list[Token], holes: list[Hole], parameters: Mapping[str, Value], dialect: Dialect
    ) -> None:
        self._source, self._holes, self._parameters, self._dialect = source, iter(holes), parameters, dialect
        # What each token of the source has become.
        self._written: list[list[str | _Bound]] = []
        # The positions of the tokens so far that are neither blanks nor comments.
        self._seen: list[int] = []
        self._levels = [_Level()]

    def statement(self) -> Statement:
        for position, token in enumerate(self._source):
            holes = [next(self._holes) for _ in range(token.text.count(HOLE))]
            if token.kind in ("blank", "comment"):
                self._written.append([token.text.replace(HOLE, " ")])
                continue
            # The blanks keep a value from joining what is next to it.
            is_value = holes or token.kind == "parameter"
            self._written.append([" ", *self._filled(token, holes), " "] if is_value else [token.text])
            self._follow(token)
            self._seen.append(position)
        pieces, values = [""], []
        for part in (part for parts in self._written for part in parts):
            if isinstance(part, _Bound):
                values.append(_bindable(part.value, self._dialect))
                pieces.append("")
            else:
                pieces[-1] += part
        return Statement(pieces, values)

    def _before(self, distance: int = 1) -> str:
        return self._source[self._seen[-distance]].text.lower() if distance <= len(self._seen) else ""

    def _after(self) -> str:
        later = range(len(self._written) + 1, len(self._source))
        return next((self._source[n].text for n in later if self._source[n].kind not in ("blank", "comment")), "")

    def _follow(self, token: Token) -> None:
        word, level = token.text.lower(), self._levels[-1]
        if word in ("(", "["):
            # MySQL also spells VALUES as VALUE, which is too common a name to count as a clause.
            lists_columns = level.clause in ("into", "table", "conflict") and self._before() != "value"
            self._levels.append(_Level(self._before(), "columns" if lists_columns else ""))
        elif word in (")", "]") and len(self._levels) > 1:
            self._levels.pop()
        elif word in _CLAUSES and self._before() != "." and not self._takes_a_value(word, self._before()):
            level.clause = word

    def _takes_a_value(self, word: str, before: str) -> bool:
        return word == "from" and (before == "distinct" or self._levels[-1].opened_by in _FUNCTIONS_WITH_FROM)

    def _is_place_of_a_name(self) -> bool:
        before, clause = self._before(), self._levels[-1].clause
        if before in _BEFORE_A_NAME:
            is_password = (before, self._before(2)) == ("by", "identified")
            return not is_password and not self._takes_a_value(before, self._before(2))
        begins_an_item = before in (",", "(", "set") and clause in _CLAUSES_OF_NAMES
        return begins_an_item or self._after() == "."

    def _filled(self, token: Token, holes: list[Hole]) -> list[str | _Bound]:
        if token.kind == "parameter":
            if token.text[1:] not in self._parameters:
                raise SqlError(f"`parameters` has no `{token.text[1:]}`")
            return self._value(self._parameters[token.text[1:]])
        if token.text == HOLE:
            return self._bare(holes[0].value)
        prefix, pieces = ("", token.text.split(HOLE)) if token.kind == "word" else unquoted(token, self._dialect)
        text = pieces[0] + "".join(hole.text + piece for hole, piece in zip(holes, pieces[1:], strict=True))
        return self._string(prefix, text) if token.kind == "string" else [self._name(text)]

    def _bare(self, value: Value) -> list[str | _Bound]:
        is_ordering = self._levels[-1].clause == "by"
        if self._is_place_of_a_name():
            names = value if isinstance(value, list) else [value]
            # In ORDER BY, a number is the position of a column.
            return [", ".join(str(n) if is_ordering and type(n) is int else self._name(to_text(n)) for n in names)]
        if is_ordering and isinstance(value, str) and value.lower() in ("asc", "desc") and self._ends_an_operand():
            return [value.lower()]
        return self._value(value)

    def _ends_an_operand(self) -> bool:
        before = self._source[self._seen[-1]]
        if before.kind == "sign":
            return before.text == ")"
        return self._before() not in ("case", "when", "then", "else", "like", "ilike", "is", "not", "and", "or")

    def _name(self, text: str) -> str:
        if not text or "\0" in text:
            raise SqlError("a name cannot be empty or hold a NUL character")
        # In double quotes, SQLite would take an unknown name for a string.
        mark = '"' if self._dialect.kind == "postgres" else "`"
        return mark + text.replace(mark, mark * 2) + mark

    def _string(self, prefix: str, text: str) -> list[str | _Bound]:
        is_postgres = self._dialect.kind == "postgres"
        if prefix == "x" and not is_postgres:
            if not re.fullmatch(r"(?:[0-9a-fA-F]{2})*", text):
                raise SqlError("a value in `x'...'` must be hexadecimal")
            return [_Bound(bytes.fromhex(text))]
        if prefix not in ("", "e", "n"):
            raise SqlError(f"a value cannot stand in `{prefix}'...'`")
        if is_postgres and self._before() in _TYPES_OF_LITERALS and self._before(2) not in ("::", "as"):
            self._written[self._seen[-1]] = []
            return ["cast(", _Bound(text), f" as {self._before()})"]
        return [_Bound(text)]

    def _value(self, value: Value) -> list[str | _Bound]:
        if not isinstance(value, list):
            return [_Bound(self._as_number(value) if isinstance(value, str) else value)]
        if self._before() == "in":
            return ["(", *(_listed(value) or self._no_items(1)), ")"]
        return _listed(value) or (self._no_items(2) if (self._before(2), self._before()) == ("in", "(") else [])

    def _as_number(self, text: str) -> Value:
        """A command line gives only text. The databases convert it where they need a number, but for two places."""
        is_count = self._levels[-1].clause in ("limit", "offset", "fetch")
        # To SQLite, any text is greater than any number: `count(*) > '5'` is never true.
        is_bound = self._dialect.kind == "sqlite" and self._before() in ("<", ">", "<=", ">=")
        if (is_count or is_bound) and (number := _PLAIN_NUMBER.fullmatch(text.strip())):
            return float(text) if number[1] else int(text)
        return text

    def _no_items(self, distance_to_in: int) -> list[str | _Bound]:
        """Only SQLite takes `IN ()`, and `IN (NULL)` would turn NOT IN false."""
        if self._dialect.kind != "postgres":
            return ["select null from dual where false"] if self._dialect.kind == "mysql" else []
        negated = self._before(distance_to_in + 1) == "not"
        self._written[self._seen[-distance_to_in]] = ["<> all" if negated else "= any"]
        if negated:
            self._written[self._seen[-distance_to_in - 1]] = []
        return ["'{}'"]


def _listed(items: list[Value]) -> list[str | _Bound]:
    """A list in a list is a row, as after VALUES."""
    parts: list[str | _Bound] = []
    for item in items:
        parts += [", ", "(", *_listed(item), ")"] if isinstance(item, list) else [", ", _Bound(item)]
    return parts[1:]


def _bindable(value: Value, dialect: Dialect) -> Value:
    if value is None or value is MISSING:
        return None
    if isinstance(value, Number):
        return float(value) if dialect.kind == "sqlite" else Decimal(value.spelling)
    if isinstance(value, int | float | bytes | Decimal | datetime.date | datetime.time):
        return value
    return str.__str__(to_text(value))
