"""Methods for values of several types: converting, checking, measuring and cutting."""

from headrace.bloblang import paths
from headrace.bloblang.errors import MappingError
from headrace.bloblang.jsontext import to_bytes, to_text
from headrace.bloblang.registry import method
from headrace.bloblang.values import (
    NOTHING,
    TYPE_NAMES,
    Value,
    as_bool,
    as_string,
    decode_text,
    element,
    encode_text,
)

_TRUTH = dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True)
_TRUTH |= dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False)


@method
def type_(value: Value) -> str:
    """The name of the value's type: string, bytes, number, bool, timestamp, array, object or null."""
    return TYPE_NAMES[type(value)]


@method
def string(value: Value) -> str:
    """The value as text. Arrays and objects become JSON."""
    return value if type(value) is str else to_text(value)


@method
def bytes_(value: Value) -> bytes:
    """The bytes of the value's text. Arrays and objects become JSON."""
    return to_bytes(value)


@method
def array(value: Value) -> list[Value]:
    """An array as it is, and any other value as an array of one."""
    return value if type(value) is list else [element(value)]


@method
def bool_(value: Value, default: bool | None = None) -> bool:
    """A bool, a number or a word such as `true` or `F` as a bool; `default` stands in for anything else."""
    try:
        return _truth_of(as_string(value)) if type(value) in (str, bytes) else as_bool(value)
    except MappingError:
        if default is None:
            raise
        return default


def _truth_of(word: str) -> bool:
    if word in _TRUTH:
        return _TRUTH[word]
    raise MappingError("expected bool, got text that spells neither true nor false")


@method
def not_null(value: Value) -> Value:
    """The value, or an error if it is null."""
    if value is None:
        raise MappingError("the value is null")
    return value


@method
def not_empty(value: str | list[Value] | dict[str, Value]) -> str | list[Value] | dict[str, Value]:
    """The string, array or object, or an error if it is empty."""
    if value:
        return value
    raise MappingError(f"the {TYPE_NAMES[type(value)]} is empty")


@method
def length(value: str | bytes | list[Value] | dict[str, Value]) -> int:
    """The number of bytes in a string, elements in an array or fields in an object."""
    return len(encode_text(value) if type(value) is str and not value.isascii() else value)


@method
def get(value: Value, path: str) -> Value:
    """The value at a dotted path, or null. In a key, `~1` stands for a dot and `~0` for a tilde."""
    if type(value) is dict and "." not in path and "~" not in path:
        return value.get(path)
    return paths.read(value, paths.split_path(path))


@method
def exists(value: Value, path: str) -> bool:
    """Whether there is anything, even null, at a dotted path."""
    if type(value) is dict and "." not in path and "~" not in path:
        return path in value
    return paths.find(value, paths.split_path(path)) is not NOTHING


@method
def index(items: list[Value] | bytes, index: int) -> Value:
    """The element or byte at a position. A negative position counts from the end."""
    try:
        return items[index]
    except IndexError:
        raise MappingError(f"the index is out of bounds for {len(items)} elements") from None


def _check_bounds(low: int, high: int | None) -> None:
    if high is not None and 0 < high <= low:
        raise MappingError("expected the low bound to be less than the high bound")


@method(precheck=_check_bounds)
def slice_(value: str | bytes | list[Value], low: int, high: int | None = None) -> str | bytes | list[Value]:
    """The bytes or elements from `low` up to, and without, `high`. Negative bounds count from the end."""
    if type(value) is str and not value.isascii():
        data = encode_text(value)
        return decode_text(data[_span(len(data), low, high)])
    if high is not None and 0 <= low < high and low <= len(value):
        return value[low:high]
    return value[_span(len(value), low, high)]


def _span(size: int, low: int, high: int | None) -> slice:
    _check_bounds(low, high)
    start, stop, _ = slice(low, high).indices(size)
    if max(low, start) > stop:
        raise MappingError("the low bound is past the high bound or the end")
    return slice(start, stop)
