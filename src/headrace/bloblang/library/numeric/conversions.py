"""From text or any number to a number of a given type. Text is read as Go reads it."""

import re
from math import isfinite, isinf

from msgspec import Raw

from headrace.bloblang.errors import MappingError
from headrace.bloblang.numbers import (
    FLOATS,
    INT64_MAX,
    INT64_MIN,
    INTEGERS,
    UINT64_MAX,
    Float32,
    Narrow,
    NarrowUnsigned,
    Unsigned,
    to_float32,
)
from headrace.bloblang.registry import method
from headrace.bloblang.values import Value, as_float, as_string, wrong_type

_HEX_FLOAT = r"(?ai)[-+]?0x(?:_?[0-9a-f])*(?:\.(?:[0-9a-f](?:_?[0-9a-f])*)?)?p[-+]?[0-9](?:_?[0-9])*"
_NOT_FINITE = r"(?ai)[-+]?inf(?:inity)?|nan"


@method
def number(value: Value, default: float | None = None) -> float:
    """Text or a number as a float; `default` stands in for what cannot be read."""
    if (
        type(value) is str
        and (value.isdigit() or value.replace(".", "", 1).isdigit())
        and value.isascii()
        and len(value) < 300
    ):
        return float(value)
    try:
        return float64(value)
    except MappingError:
        if default is None:
            raise
        return default


@method
def float64(value: Value) -> float:
    """Text or a number as a 64-bit float."""
    if type(value) is str:
        return _parse_float(value)
    return _parse_float(as_string(value)) if type(value) is bytes else as_float(value)


@method
def float32(value: Value) -> Float32:
    """Text or a number as a 32-bit float."""
    wide = float64(value)
    narrow = to_float32(wide)
    if isinf(narrow) and isfinite(wide) and type(value) not in FLOATS:
        raise MappingError("the number does not fit a 32-bit float")
    return narrow


def _parse_float(text: str) -> float:
    try:
        result = float(text)
    except ValueError:
        return _parse_hex_float(text)
    # Python also takes spaces, the digits of other scripts, and a number too large as infinity.
    if text.isascii() and text == text.strip() and (isfinite(result) or re.fullmatch(_NOT_FINITE, text)):
        return result
    raise _unreadable()


def _parse_hex_float(text: str) -> float:
    try:
        if re.fullmatch(_HEX_FLOAT, text):
            return float.fromhex(text.replace("_", ""))
    except ValueError, OverflowError:
        pass
    raise _unreadable()


def _unreadable() -> MappingError:
    return MappingError("expected number, got text that does not spell one")


def _integer(value: Value, low: int, high: int) -> int:
    if type(value) in (str, bytes):
        whole = _parse_integer(as_string(value), signed=low < 0)
    elif type(value) is int or type(value) is Raw:
        whole = _from_input(value)
    elif type(value) in INTEGERS or (type(value) in FLOATS and value.is_integer()):
        whole = int(value)
    elif type(value) in FLOATS:
        raise MappingError("expected a whole number; use `round()`, `floor()` or `ceil()` first")
    else:
        raise wrong_type("number", value)
    if low <= whole <= high:
        return whole
    raise MappingError(f"expected an integer from {low} to {high}")


def _from_input(value: int | Raw) -> int:
    """A number from the input must be spelled as an int64, whatever it is to become."""
    if isinstance(value, Raw):
        if not bytes(value).removeprefix(b"-").isdigit():
            raise MappingError("expected an integer with no point or exponent; use `round()` first")
        value = _parse_integer(bytes(value).decode(), signed=True)
    if INT64_MIN <= value <= INT64_MAX:
        return value
    raise MappingError("the number does not fit a signed 64-bit integer; read larger ones from their `string()`")


def _parse_integer(text: str, signed: bool) -> int:
    """The base follows from the prefix: `0x`, `0b`, and `0o` or a bare `0`."""
    digits = text[1:] if signed and text.startswith(("+", "-")) else text
    if digits.isascii() and digits[:1].isdigit() and digits[-1].isalnum():
        try:
            size = int(digits, 8 if digits[0] == "0" and not digits[1:2].isalpha() else 0)
            return -size if text[0] == "-" else size
        except ValueError:
            pass
    raise MappingError("expected integer, got text that does not spell one")


@method
def int64(value: Value) -> int:
    """Text or a whole number as a 64-bit integer. `0x`, `0b` and `0` begin other bases."""
    if type(value) is int and INT64_MIN <= value <= INT64_MAX:
        return value
    if type(value) is str and value.isdigit() and value.isascii() and len(value) < 19 and value[0] != "0":
        return int(value)
    return _integer(value, INT64_MIN, INT64_MAX)


@method
def uint64(value: Value) -> Unsigned:
    """Text or a whole number as an unsigned 64-bit integer."""
    return Unsigned(_integer(value, 0, UINT64_MAX))


@method
def int32(value: Value) -> Narrow:
    """Text or a whole number as a signed 32-bit integer."""
    return Narrow(_integer(value, -(2**31), 2**31 - 1))


@method
def uint32(value: Value) -> NarrowUnsigned:
    """Text or a whole number as an unsigned 32-bit integer."""
    return NarrowUnsigned(_integer(value, 0, 2**32 - 1))


@method
def int16(value: Value) -> Narrow:
    """Text or a whole number as a signed 16-bit integer."""
    return Narrow(_integer(value, -(2**15), 2**15 - 1))


@method
def uint16(value: Value) -> NarrowUnsigned:
    """Text or a whole number as an unsigned 16-bit integer."""
    return NarrowUnsigned(_integer(value, 0, 2**16 - 1))


@method
def int8(value: Value) -> Narrow:
    """Text or a whole number as a signed 8-bit integer."""
    return Narrow(_integer(value, -(2**7), 2**7 - 1))


@method
def uint8(value: Value) -> NarrowUnsigned:
    """Text or a whole number as an unsigned 8-bit integer."""
    return NarrowUnsigned(_integer(value, 0, 2**8 - 1))
