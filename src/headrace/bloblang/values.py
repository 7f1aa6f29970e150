"""Bloblang's values, and the conversions that methods apply to what they are given.

Values are plain Python objects (numbers are described in `numbers`) and are never changed once made, so
they are shared freely. A string may hold any bytes: those that are not UTF-8 are kept as surrogate escapes.
"""

from math import inf, isfinite
from types import NoneType
from typing import Any

from msgspec import Raw

from headrace.bloblang.errors import MappingError
from headrace.bloblang.numbers import FLOATS, INT64_MAX, INT64_MIN, INTEGERS, NUMBERS, boxed, wrapped
from headrace.bloblang.timestamp import Timestamp

type Value = Any
type Number = int | float
# A number of any kind, as it is.
type Numeric = Any

# No single step may make a string or array larger than this, so that a mapping cannot exhaust memory by a slip.
LARGEST_VALUE = 256 * 1024 * 1024
_ELEMENT_SIZE = 16


class Marker:
    __slots__ = ()

    def to_json(self) -> None:
        return None


class Deleted(Marker):
    __slots__ = ()


class Nothing(Marker):
    __slots__ = ()


DELETED = Deleted()
NOTHING = Nothing()

TYPE_NAMES: dict[type, str] = {
    str: "string",
    bytes: "bytes",
    list: "array",
    dict: "object",
    bool: "bool",
    NoneType: "null",
    Timestamp: "timestamp",
    Deleted: "delete",
    Nothing: "nothing",
    **dict.fromkeys(NUMBERS, "number"),
}
MARKERS: frozenset[type] = frozenset({Deleted, Nothing})
DATA: frozenset[type] = frozenset(TYPE_NAMES) - MARKERS


def type_name(value: Value) -> str:
    return TYPE_NAMES[type(value)]


def wrong_type(expected: str, value: Value) -> MappingError:
    return MappingError(f"expected {expected}, got {type_name(value)}")


def stored(value: Value) -> Value:
    """The form in which any value may be put into an array or object."""
    return boxed(value) if type(value) is float else value


def element(value: Value) -> Value:
    """Arrays and objects never hold a marker. One that is not dropped becomes null, as it would in the output."""
    return None if value is NOTHING or value is DELETED else value


def check_size(size: int) -> None:
    if size > LARGEST_VALUE:
        raise MappingError(f"the result would be larger than the limit of {LARGEST_VALUE >> 20} MiB")


def check_length(elements: int) -> None:
    check_size(elements * _ELEMENT_SIZE)


def encode_text(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def decode_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def as_string(value: Value) -> str:
    if type(value) is str:
        return value
    if type(value) is bytes:
        return value.decode("utf-8", "surrogateescape")
    if type(value) is Timestamp:
        return value.text()
    raise wrong_type("string", value)


def as_bytes(value: Value) -> bytes:
    if type(value) is str:
        return value.encode("utf-8", "surrogateescape")
    if type(value) is bytes:
        return value
    return as_string(value).encode()


def as_number(value: Value) -> Number:
    """A plain int64 or float64."""
    if type(value) is int and INT64_MIN <= value <= INT64_MAX:
        return value
    if type(value) is float:
        return value
    if type(value) is Raw and (number := float(value)) % 1 > 0:
        return number
    if type(value) in INTEGERS and type(value) is not int:
        return wrapped(value)
    number = as_float(value)
    if type(value) is Raw and number.is_integer() and bytes(value).lstrip(b"-").isdigit():
        return as_number(int(bytes(value)))
    return number


def as_float(value: Value) -> float:
    if type(value) in FLOATS:
        return float(value)
    if type(value) not in NUMBERS:
        raise wrong_type("number", value)
    try:
        number = float(value)
    except OverflowError:
        number = inf
    if -inf < number < inf:
        return number
    raise MappingError("the number is too large to compute with")


def as_int(value: Value) -> int:
    """An int64. A fraction is cut off."""
    number = as_number(value)
    if isinstance(number, int):
        return number
    if not (isfinite(number) and INT64_MIN <= number <= INT64_MAX):
        raise MappingError("the number does not fit a 64-bit integer")
    return int(number)


def as_bool(value: Value) -> bool:
    if type(value) is bool:
        return value
    if type(value) is Raw:
        # The spelling decides, so an input 0.0 is true.
        return bytes(value) != b"0"
    if type(value) in NUMBERS:
        return bool(value)
    raise wrong_type("bool", value)


def as_timestamp(value: Value) -> Timestamp:
    if type(value) is Timestamp:
        return value
    if type(value) is str:
        return Timestamp.parse(value)
    if type(value) in NUMBERS:
        return Timestamp.from_seconds(as_number(value))
    if type(value) is bytes:
        return Timestamp.parse(decode_text(value))
    raise wrong_type("timestamp", value)
