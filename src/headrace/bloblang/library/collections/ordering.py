"""Sorting arrays and dropping their repeats. Sorts are stable."""

from collections.abc import Sequence
from functools import cmp_to_key

from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.collections.searching import verdict
from headrace.bloblang.numbers import NUMBERS
from headrace.bloblang.operators import TEXTS
from headrace.bloblang.registry import Query, method
from headrace.bloblang.values import TYPE_NAMES, Value, as_bytes, as_float, as_string, wrong_type


@method
def sort(items: list[Value], compare: Query | None = None) -> list[Value]:
    """Numbers or strings in rising order, or any elements by a query that says if `left` goes before `right`."""
    if len(items) < 2:
        return items
    if compare:
        return sorted(items, key=cmp_to_key(lambda left, right: -verdict(compare({"left": left, "right": right}))))
    return sorted(items) if _are_ascii(items) else _sorted_by(items, items)


@method
def sort_by(items: list[Value], query: Query) -> list[Value]:
    """The elements in rising order of the number or string that the query gives for each."""
    return items if len(items) < 2 else _sorted_by(items, [query(item) for item in items])


def _are_ascii(items: list[Value]) -> bool:
    try:
        return type(items[0]) is str and "".join(items).isascii()
    except TypeError:
        return False


def _sorted_by(items: list[Value], keys: list[Value]) -> list[Value]:
    kinds = set(map(type, keys))
    comparable: Sequence[float] | Sequence[bytes]
    if kinds <= NUMBERS:
        comparable = [as_float(key) for key in keys]
    elif kinds <= {str, bytes}:
        comparable = [as_bytes(key) for key in keys]
    else:
        found = " and ".join(sorted({TYPE_NAMES[kind] for kind in kinds}))
        raise MappingError(f"expected only numbers or only strings to sort by, got {found}")
    return [items[index] for index in sorted(range(len(items)), key=comparable.__getitem__)]


@method
def unique(items: list[Value], emit: Query | None = None) -> list[Value]:
    """The first of each number or string, or of the elements for which the query gives the same one."""
    firsts: dict[str | float, Value] = {}
    for item in items:
        key = emit(item) if emit else item
        firsts.setdefault(key if type(key) is str else _identity(key), item)
    return list(firsts.values())


def _identity(key: Value) -> str | float:
    if type(key) in NUMBERS:
        return as_float(key)
    if type(key) in TEXTS:
        return as_string(key)
    raise wrong_type("string or number", key)
