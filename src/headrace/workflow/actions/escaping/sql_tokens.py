"""Cutting a statement into words, strings, names and comments, as each database does."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct

from headrace.connectors.sql import Dialect, SqlError

# Stands for a value in the text. No database takes it in a statement.
HOLE = "\0"

_POSTGRES_ESCAPE = r"(?s)\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)?"
_POSTGRES_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_MYSQL_ESCAPES = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": "\\%", "_": "\\_"}


class Token(Struct):
    # blank, comment, string, name (in quotes), parameter, word or sign.
    kind: str
    text: str


def tokens(text: str, dialect: Dialect) -> Iterator[Token]:
    position, pattern = 0, _pattern(dialect)
    while found := pattern.match(text, position):
        kind, end = found.lastgroup or "", found.end()
        if kind == "unclosed":
            raise SqlError(f"a {found[0]} is not closed")
        if found[0] == "/*":
            end = _end_of_comment(text, end, nests=dialect.kind == "postgres")
        yield Token(kind, text[position:end])
        position = end


@cache
def _pattern(dialect: Dialect) -> re.Pattern[str]:
    def quoted(mark: str, backslashes: bool = False) -> str:
        inside = rf"[^{mark}\\]++|\\." if backslashes else f"[^{mark}]++"
        return f"{mark}(?:{inside}|{mark}{mark})*+{mark}"

    strings, names = [quoted("'", dialect.backslash_escapes)], []
    if dialect.double_quoted_strings:
        strings.append(quoted('"', dialect.backslash_escapes))
    else:
        names.append(quoted('"'))
    string = rf"(?:[nNxXbB]|[uU]&|_\w+)?(?:{'|'.join(strings)})"
    match dialect.kind:
        case "postgres":
            comment = r"--[^\n\r]*"
            string += rf"|[eE]{quoted("'", True)}|(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)"
        case "mysql":
            comment = r"(?:#|--(?![^\x00- ]))[^\n]*"
            names.append(quoted("`"))
        case "sqlite":
            comment = r"--[^\n]*"
            names += [quoted("`"), r"\[[^\]]*\]"]
    return re.compile(
        rf"(?P<blank>\s+)|(?P<comment>{comment}|/\*)|(?P<string>{string})|(?P<name>{'|'.join(names)})"
        r"|(?P<parameter>(?<![\w\])\x00]):[^\W\d]\w*)|(?P<word>[\w$\x00]+)"
        r"""|(?P<unclosed>['"`])|(?P<sign>::|<>|[<>]=|.)""",
        re.DOTALL,
    )


def _end_of_comment(text: str, start: int, nests: bool) -> int:
    depth = 1
    for mark in re.compile(r"\*/|/\*" if nests else r"\*/").finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(text)


def unquoted(token: Token, dialect: Dialect) -> tuple[str, list[str]]:
    """The prefix of a string, such as the `x` of `x'ff'`, and what its text between the values means."""
    text = token.text
    if text.startswith("$"):
        tag = text.index("$", 1) + 1
        return "", text[tag:-tag].split(HOLE)
    if text.startswith("["):
        return "", text[1:-1].split(HOLE)
    mark = text[-1]
    prefix, _, inside = text[:-1].partition(mark)
    if token.kind == "name" or not (dialect.backslash_escapes or prefix in ("e", "E")):
        return prefix.lower(), inside.replace(mark * 2, mark).split(HOLE)
    escape = r"(?s)\\.?" if dialect.kind == "mysql" else _POSTGRES_ESCAPE
    return prefix.lower(), [
        re.sub(f"{escape}|{mark * 2}", lambda found: _meaning(found[0], dialect), piece) for piece in inside.split(HOLE)
    ]


def _meaning(escape: str, dialect: Dialect) -> str:
    code = escape[1:]
    if not code:
        raise SqlError("a value cannot follow a lone backslash")
    if dialect.kind == "mysql":
        return _MYSQL_ESCAPES.get(code, code)
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)) if len(code) > 1 else _POSTGRES_ESCAPES.get(code, code)
