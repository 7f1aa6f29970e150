"""Finding the function or method that a call names, and matching its arguments to parameters."""

from msgspec import UNSET

from headrace.bloblang.parser.cursor import Cursor
from headrace.bloblang.registry import Definition, function, method
from headrace.bloblang.syntax import Node
from headrace.diagnostics import did_you_mean

# Names that people expect from elsewhere, and that no spelling distance would lead from.
_INSTEAD = {
    "count": "length",
    "encrypt_aes_gcm": "encrypt_aes",
    "ends_with": "has_suffix",
    "format_timestamp_iso8601": "ts_format",
    "json": "parse_json",
    "json_format": "format_json",
    "len": "length",
    "lower": "lowercase",
    "parse_timestamp_iso8601": "ts_parse",
    "re_find": "re_find_all",
    "size": "length",
    "starts_with": "has_prefix",
    "timestamp_unix": "ts_unix",
    "timestamp_unix_milli": "ts_unix_milli",
    "to_string": "string",
    "ts_add": "ts_add_iso8601",
    "ts_format_iso8601": "ts_format",
    "unix": "ts_unix",
    "upper": "uppercase",
}


def look_up(cursor: Cursor, at: int, name: str, is_method: bool) -> Definition:
    table, other = (method, function) if is_method else (function, method)
    if definition := table.definitions.get(name):
        return definition
    if is_method and name in _INSTEAD:
        hint: str | None = f"did you mean `{_INSTEAD[name]}`?"
    elif name in ("if", "match"):
        hint = f"put a space after `{name}`"
    elif name in other.definitions:
        hint = f"`{name}` is a {other.kind}: write `{'' if is_method else 'value.'}{name}(...)`"
    else:
        hint = did_you_mean(name, table.definitions)
    raise cursor.error(at, f"there is no {table.kind} `{name}`", hint, f"unknown-{table.kind}")


def bind(cursor: Cursor, at: int, definition: Definition, given: list[tuple[str | None, Node]]) -> list[Node | None]:
    """One argument for each parameter, in the order of the definition."""

    def error(offset: int, problem: str, hint: str | None = None) -> Exception:
        hint = hint or f"it is called as `{definition.usage()}`"
        return cursor.error(offset, f"`{definition.name}` {problem}", hint, "arguments")

    names = [parameter.name for parameter in definition.written_parameters]
    if len({name is None for name, _ in given}) > 1:
        raise error(at, "is given both named and positional arguments", "name all of them or none")
    bound: dict[str, Node] = {}
    extra: list[Node] = []
    for position, (name, argument) in enumerate(given):
        if name is None and position >= len(names):
            extra.append(argument)
        elif name is not None and name not in names:
            raise error(argument.at, f"has no parameter `{name}`", did_you_mean(name, names))
        elif name in bound:
            raise error(argument.at, f"is given `{name}` twice")
        else:
            bound[name or names[position]] = argument
    if extra and not definition.variadic:
        takes_query = any(name in ("query", "test") for name in names)
        hint = f"name the element with a lambda: `{definition.name}(x -> ...)`" if takes_query else None
        most = {0: "no arguments", 1: "one argument"}.get(len(names), f"{len(names)} arguments")
        raise error(extra[0].at, f"takes {most}, but is given {len(given)}", hint)
    for parameter in definition.written_parameters:
        if parameter.default is UNSET and parameter.name not in bound:
            raise error(at, f"needs the argument `{parameter.name}`")
    return [*(bound.get(name) for name in names), *extra]
