"""Rounding, powers, logarithms, angles and bits. Where Python would raise, these give infinity or NaN."""

import math
from collections.abc import Callable
from math import inf, nan

from headrace.bloblang.numbers import INT64_MAX, INT64_MIN, Unsigned
from headrace.bloblang.registry import function, method
from headrace.bloblang.values import Number, Numeric, as_number

_LOG10_OF_E = 0.4342944819032518


@method
def abs_(number: Numeric) -> int | float | Unsigned:
    """The number without its sign."""
    if isinstance(number, Unsigned):
        return Unsigned(number)
    plain = as_number(number)
    return INT64_MAX if type(plain) is int and plain == INT64_MIN else abs(plain)


@method
def round_(number: Numeric) -> int | float | Unsigned:
    """The nearest integer. A half goes away from zero."""
    if type(number) is float and INT64_MIN <= number <= INT64_MAX:
        return _nearest(number)
    return _to_integer(number, _nearest)


@method
def floor(number: Numeric) -> int | float | Unsigned:
    """The largest integer that is not above the number."""
    return _to_integer(number, math.floor)


@method
def ceil(number: Numeric) -> int | float | Unsigned:
    """The smallest integer that is not below the number."""
    return _to_integer(number, math.ceil)


def _nearest(number: float) -> int:
    # Adding a half would itself round. Twice the fraction is exact, and reaches one from a half on.
    whole = int(number)
    return whole + int(2 * (number - whole))


def _to_integer(number: Numeric, rounded: Callable[[float], int]) -> Number:
    """A float beyond int64 is whole already, and stays a float."""
    if isinstance(number, Unsigned):
        return Unsigned(number)
    plain = number if type(number) is float else as_number(number)
    return rounded(plain) if type(plain) is float and INT64_MIN <= plain <= INT64_MAX else plain


@method
def pow_(base: float, exponent: float) -> float:
    """The number raised to a power."""
    if exponent.is_integer() and (power := _by_squaring(base, abs(int(exponent)))) and 1e-290 < abs(power) < 1e290:
        return power if exponent >= 0 else 1 / power
    try:
        return math.pow(base, exponent)
    except ValueError, OverflowError:
        if base < 0 and not exponent.is_integer():
            return nan
        return math.copysign(inf, base) if exponent % 2 == 1 else inf


def _by_squaring(base: float, exponent: int) -> float:
    """Benthos rounds after each multiplication, which shows in the last digits."""
    power = 1.0
    while exponent:
        if exponent & 1:
            power *= base
        base *= base
        exponent >>= 1
    return power


@method
def log(number: float) -> float:
    """The natural logarithm."""
    if number > 0:
        return math.log(number)
    return -inf if number == 0 else nan


@method
def log10(number: float) -> float:
    """The logarithm to base ten."""
    return log(number) * _LOG10_OF_E


@method
def sin(radians: float) -> float:
    """The sine of an angle in radians."""
    return nan if math.isinf(radians) else math.sin(radians)


@method
def cos(radians: float) -> float:
    """The cosine of an angle in radians."""
    return nan if math.isinf(radians) else math.cos(radians)


@method
def tan(radians: float) -> float:
    """The tangent of an angle in radians."""
    return nan if math.isinf(radians) else math.tan(radians)


@function
def pi() -> float:
    """The ratio of a circle's circumference to its diameter."""
    return math.pi


@method
def bitwise_and(number: int, value: int) -> int:
    """The bits that are set in both integers."""
    return number & value


@method
def bitwise_or(number: int, value: int) -> int:
    """The bits that are set in either integer."""
    return number | value


@method
def bitwise_xor(number: int, value: int) -> int:
    """The bits that are set in only one of the integers."""
    return number ^ value
