"""Looking for a value, or for the elements that pass a test."""

from collections.abc import Iterator

from headrace.bloblang.jsontext import to_bytes
from headrace.bloblang.operators import TEXTS, alike
from headrace.bloblang.registry import Query, method
from headrace.bloblang.values import Value, as_bytes, wrong_type

_ALIKE_TO_A_STRING = TEXTS - {str}


@method
def contains(within: str | bytes | list[Value] | dict[str, Value], value: Value) -> bool:
    """Whether a string holds the text, or an array or object holds the value. An object's keys do not count."""
    if type(within) is str and type(value) is str and value.isascii():
        return value in within
    if isinstance(within, str | bytes):
        return to_bytes(value) in as_bytes(within)
    items = within.values() if isinstance(within, dict) else within
    if type(value) is str:
        if value in items:
            return True
        if _ALIKE_TO_A_STRING.isdisjoint(map(type, items)):
            return False
    return any(alike(value, item) for item in items)


@method
def find(items: list[Value], value: Value) -> int:
    """The index of the first element that equals the value, or -1."""
    return next(_equal(items, value), -1)


@method
def find_all(items: list[Value], value: Value) -> list[Value]:
    """The indexes of the elements that equal the value."""
    return list(_equal(items, value))


def _equal(items: list[Value], value: Value) -> Iterator[int]:
    return (index for index, item in enumerate(items) if alike(value, item))


@method
def find_by(items: list[Value], query: Query) -> int:
    """The index of the first element for which the query is true, or -1."""
    return _first(items, query, True)


@method
def find_all_by(items: list[Value], query: Query) -> list[Value]:
    """The indexes of the elements for which the query is true."""
    return [index for index, item in enumerate(items) if verdict(query(item))]


@method
def any_(items: list[Value], test: Query) -> bool:
    """Whether the test is true for some element."""
    return _first(items, test, True) >= 0


@method
def all_(items: list[Value], test: Query) -> bool:
    """Whether the array has elements, and the test is true for each."""
    return bool(items) and _first(items, test, False) < 0


def _first(items: list[Value], test: Query, wanted: bool) -> int:
    for index, item in enumerate(items):
        if verdict(test(item)) is wanted:
            return index
    return -1


def verdict(result: Value) -> bool:
    if type(result) is bool:
        return result
    raise wrong_type("bool from the query", result)
