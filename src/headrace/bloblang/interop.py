"""Values to and from the ordinary Python objects that callers and `python` processors deal in."""

from collections.abc import Mapping
from datetime import date, datetime
from math import isfinite

from msgspec import Raw

from headrace.bloblang.errors import MappingError
from headrace.bloblang.numbers import FLOATS, INTEGERS, boxed
from headrace.bloblang.timestamp import Timestamp
from headrace.bloblang.values import Marker, Value


class SpelledFloat(float):
    """A float from the input that goes back out with every digit, unless it is computed with."""

    __slots__ = ("spelling",)
    spelling: Raw


def to_python(value: Value) -> object:
    kind = type(value)
    if kind is str or kind is int:
        return value
    if kind is dict:
        return {key: to_python(item) for key, item in value.items()}
    if kind is list:
        return [to_python(item) for item in value]
    if kind is Raw:
        number = SpelledFloat(value)
        number.spelling = value
        return number
    if kind in FLOATS:
        return float(value)
    if kind in INTEGERS:
        return int(value)
    if kind is Timestamp:
        return value.to_datetime()
    return None if isinstance(value, Marker) else value


def from_python(thing: object) -> Value:
    if thing is None or type(thing) in (str, int, bool, bytes):
        return thing
    if isinstance(thing, dict | Mapping):
        return {_key(key): from_python(item) for key, item in thing.items()}
    if isinstance(thing, list | tuple):
        return [from_python(item) for item in thing]
    if isinstance(thing, float):
        return getattr(thing, "spelling", None) or boxed(float(thing))
    return _from_rarer(thing)


def _from_rarer(thing: object) -> Value:
    from decimal import Decimal

    if isinstance(thing, int):
        return int(thing)
    if isinstance(thing, str):
        return str.__str__(thing)
    if isinstance(thing, datetime):
        return Timestamp.from_datetime(thing)
    if isinstance(thing, date):
        return thing.isoformat()
    if isinstance(thing, Decimal):
        return Raw(str(thing)) if isfinite(thing) else boxed(float(thing))
    raise MappingError(f"a record cannot hold a Python {type(thing).__name__}")


def _key(key: object) -> str:
    if not isinstance(key, str):
        raise MappingError(f"expected string keys, got a Python {type(key).__name__}")
    return str.__str__(key)
