"""Reading and writing by path. Writing copies the containers along the path and nothing else."""

import re
from collections.abc import Sequence
from functools import lru_cache

from headrace.bloblang.errors import MappingError
from headrace.bloblang.values import DELETED, NOTHING, Value, type_name

type Path = tuple[str, ...]

_INDEX = re.compile(r"\+?0*([0-9]{1,18})|-0+")


@lru_cache(1024)
def split_path(text: str) -> Path:
    """A dotted path as methods take it, where `~1` stands for a dot and `~0` for a tilde."""
    return tuple(key.replace("~1", ".").replace("~0", "~") for key in text.split("."))


def names_field(key: str) -> bool:
    """Whether the key can only mean a field of an object, never a place in an array."""
    return key not in ("*", "-") and index_in(key) is None


@lru_cache(1024)
def index_in(key: str) -> int | None:
    """The place in an array that the key stands for, if any."""
    found = _INDEX.fullmatch(key)
    return int(found[1] or 0) if found else None


def find(value: Value, path: Sequence[str]) -> Value:
    """The value at the path, or NOTHING."""
    for depth, key in enumerate(path):
        if type(value) is dict:
            value = value.get(key, NOTHING)
        elif type(value) is not list:
            return NOTHING
        elif key == "*":
            if not (rest := path[depth + 1 :]):
                return value
            return [found for item in value if (found := find(item, rest)) is not NOTHING] or NOTHING
        elif (index := index_in(key)) is not None and index < len(value):
            value = value[index]
        else:
            return NOTHING
    return value


def read(value: Value, path: Sequence[str]) -> Value:
    """The value at the path, or null."""
    found = find(value, path)
    return None if found is NOTHING else found


def writable(parent: Value) -> dict[str, Value]:
    """A new object in which a field of `parent` can be set."""
    if type(parent) is dict:
        return parent.copy()
    if parent is None or parent is NOTHING:
        return {}
    if parent is DELETED:
        raise MappingError("cannot set a field, as the record was deleted by an earlier statement")
    raise MappingError(f"expected an object to set the field in, got {type_name(parent)}")


def written(parent: Value, path: Sequence[str], value: Value) -> Value:
    if not path:
        return value
    key, rest = path[0], path[1:]
    if type(parent) is not list or names_field(key):
        fields = writable(parent)
        fields[key] = written(fields.get(key), rest, value)
        return fields
    if key == "-":
        return [*parent, written(None, rest, value)]
    index = index_in(key)
    if index is None or index >= len(parent) or (rest and parent[index] is None):
        raise MappingError("the array has no such element to set")
    items = parent.copy()
    items[index] = written(items[index], rest, value)
    return items


def removed(root: Value, path: Sequence[str]) -> Value:
    """`root` without what is at the path, which need not exist. As with any write, an empty root becomes an object."""
    return {} if root is NOTHING or root is None else _removed(root, path)


def _removed(parent: Value, path: Sequence[str]) -> Value:
    key, rest = path[0], path[1:]
    place: Value
    if type(parent) is dict and key in parent:
        place = key
    elif type(parent) is list and (index := index_in(key)) is not None and index < len(parent):
        place = index
    else:
        return parent
    copy = parent.copy()
    if rest:
        copy[place] = _removed(copy[place], rest)
    else:
        del copy[place]
    return copy
