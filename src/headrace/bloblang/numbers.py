"""How Bloblang's numbers are held in Python.

`int` and `float` are int64 and float64. A decimal from the input is `Raw`, which keeps its spelling until
it is computed with; an input integer too large for int64 is a plain `int` that computes as a float.

The JSON encoder would write `6.0` for six and `null` for NaN. So a float is *boxed* before it goes into
an array or object, which hands the few floats that need care to the encoder's hook and costs the rest nothing.
"""

import struct
from math import copysign, inf, isfinite

from msgspec import Raw

from headrace.bloblang.errors import MappingError

INT64_MIN = -(2**63)
INT64_MAX = 2**63 - 1
UINT64_MAX = 2**64 - 1
# Up to here every whole float has the digits of the integer that it equals.
WHOLE_LIMIT = 1e15


class Narrow(int):
    """An int8, int16 or int32."""

    __slots__ = ()
    to_json = int.__int__


class Unsigned(int):
    """A uint64."""

    __slots__ = ()
    to_json = int.__int__


class NarrowUnsigned(Unsigned):
    """A uint8, uint16 or uint32."""

    __slots__ = ()


class Whole(float):
    """A boxed float64 with no fraction."""

    __slots__ = ()
    to_json = float.__trunc__


class Extreme(float):
    """A boxed float64 that is very large, very small, negative zero or not finite."""

    __slots__ = ()

    def to_json(self) -> Raw:
        if not isfinite(self):
            raise MappingError("JSON cannot hold NaN or infinity")
        digits, point = _shortest_digits(self)
        if -5 <= point <= 21:
            return Raw(_positional(self, digits, point))
        return Raw(f"{_mantissa(self, digits)}e{point - 1:+d}")


class Float32(Extreme):
    __slots__ = ()


FLOATS = frozenset({float, Whole, Extreme, Float32})
INTEGERS = frozenset({int, Narrow, Unsigned, NarrowUnsigned})
NUMBERS = FLOATS | INTEGERS | {Raw}


# Code for "boxing this float would leave it as it is", which holds for nearly all that have a fraction.
NEEDS_NO_BOX = "1e-5 <= {} % 1.0 <= 0.99999"


def boxed(number: float) -> float:
    """The form in which a float64 may be put into an array or object."""
    if not number.is_integer():
        return number if 1e-5 <= abs(number) < inf else Extreme(number)
    if -WHOLE_LIMIT < number < WHOLE_LIMIT and (number or copysign(1, number) > 0):
        return Whole(number)
    return Extreme(number)


def wrapped(number: int) -> int:
    """The low 64 bits, read as a signed integer."""
    return (number - INT64_MIN & UINT64_MAX) + INT64_MIN


def to_float32(number: float) -> Float32:
    try:
        return Float32(struct.unpack("f", struct.pack("f", number))[0])
    except OverflowError:
        return Float32(copysign(inf, number))


def float_text(number: float) -> str:
    """The shortest text that reads back the same, with an exponent from a million up, as Go prints it."""
    if type(number) is not Float32 and 1e-4 <= abs(number) < 1e6:
        return float.__repr__(number).removesuffix(".0")
    if not isfinite(number):
        return "NaN" if number != number else "+Inf" if number > 0 else "-Inf"
    digits, point = _shortest_digits(number)
    if -3 <= point <= 6:
        return _positional(number, digits, point)
    return f"{_mantissa(number, digits)}e{point - 1:+03d}"


def _shortest_digits(number: float) -> tuple[str, int]:
    """Significant digits, and how many of them stand before the decimal point."""
    if not number:
        return "0", 1
    size = abs(number)
    text = repr(size)
    if type(number) is Float32:
        candidates = (f"{size:.{places}e}" for places in range(9))
        text = next(short for short in candidates if to_float32(float(short)) == size)
    mantissa, _, exponent = text.partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits = (whole + fraction).lstrip("0")
    return digits.rstrip("0"), len(digits) - len(fraction) + int(exponent or 0)


def _sign(number: float) -> str:
    return "-" if copysign(1, number) < 0 else ""


def _mantissa(number: float, digits: str) -> str:
    return f"{_sign(number)}{digits[0]}.{digits[1:]}".removesuffix(".")


def _positional(number: float, digits: str, point: int) -> str:
    if point <= 0:
        return f"{_sign(number)}0.{'0' * -point}{digits}"
    return f"{_sign(number)}{digits[:point].ljust(point, '0')}.{digits[point:]}".removesuffix(".")
