"""What each operator means, for any pair of values."""

import operator
from collections.abc import Callable
from typing import Any

from msgspec import Raw

from headrace.bloblang.errors import MappingError
from headrace.bloblang.numbers import (
    NUMBERS,
    UINT64_MAX,
    Float32,
    Narrow,
    NarrowUnsigned,
    Unsigned,
    wrapped,
)
from headrace.bloblang.timestamp import Timestamp
from headrace.bloblang.values import (
    Number,
    Value,
    as_bool,
    as_bytes,
    as_float,
    as_int,
    as_number,
    as_string,
    check_size,
    type_name,
)

TEXTS: frozenset[type] = frozenset({str, bytes, Timestamp})
_ADDABLE = NUMBERS - {Narrow, NarrowUnsigned, Float32}
_PLAIN = (int, float)
# A decimal from the input meets one of these in most sums, and then both are plainly floats.
_EVERYDAY = (int, float, Raw)


def _mismatch(verb: str, left: Value, right: Value) -> MappingError:
    return MappingError(f"cannot {verb} {type_name(left)} and {type_name(right)}")


def _operands(verb: str, left: Value, right: Value) -> tuple[Number, Number]:
    """Two floats, two unsigned integers or two int64."""
    if type(left) not in NUMBERS or type(right) not in NUMBERS:
        raise _mismatch(verb, left, right)
    a, b = as_number(left), as_number(right)
    if type(a) is float:
        return a, float(right if isinstance(right, Unsigned) else b)
    if type(b) is float:
        return float(left if isinstance(left, Unsigned) else a), b
    return (left, right) if isinstance(left, Unsigned) and isinstance(right, Unsigned) else (a, b)


def _arithmetic(verb: str, apply: Callable[[Any, Any], Any]) -> Callable[[Value, Value], Value]:
    def compute(left: Value, right: Value) -> Value:
        if (
            type(left) is Raw
            and type(right) in _EVERYDAY
            and (x := float(left)) % 1 > 0
            and -1e15 < (y := float(right)) < 1e15
        ):
            return apply(x, y)
        a, b = _operands(verb, left, right)
        result = apply(a, b)
        if type(a) is float:
            return result
        return Unsigned(result & UINT64_MAX) if isinstance(a, Unsigned) else wrapped(result)

    return compute


subtract = _arithmetic("subtract", operator.sub)
multiply = _arithmetic("multiply", operator.mul)
_add_numbers = _arithmetic("add", operator.add)


def add(left: Value, right: Value) -> Value:
    if type(left) in (str, bytes) and type(right) in TEXTS:
        left, right = as_string(left), as_string(right)
        check_size(len(left) + len(right))
        return left + right
    if type(left) not in _ADDABLE:
        raise _mismatch("add", left, right)
    return _add_numbers(left, right)


def divide(left: Value, right: Value) -> float:
    if type(left) not in NUMBERS or type(right) not in NUMBERS:
        raise _mismatch("divide", left, right)
    if divisor := as_float(right):
        return as_float(left) / divisor
    raise MappingError("cannot divide by zero")


def remainder(left: Value, right: Value) -> int:
    """Both sides lose their fractions, and the result has the sign of the left."""
    if type(left) is not int or type(right) is not int:
        if type(left) not in NUMBERS or type(right) not in NUMBERS:
            raise _mismatch("take the remainder of", left, right)
        left, right = as_int(left), as_int(right)
    if not right:
        raise MappingError("cannot divide by zero")
    size: int = abs(left) % abs(right)
    return -size if left < 0 else size


def _ordering(holds: Callable[[Any, Any], bool]) -> Callable[[Value, Value], bool]:
    def compare(left: Value, right: Value) -> bool:
        if type(left) is Raw and type(right) in _PLAIN and -1e15 < (number := float(left)) < 1e15:
            return holds(number, right)
        if type(left) in TEXTS and type(right) in TEXTS:
            return holds(as_bytes(left), as_bytes(right))
        return holds(*_operands("compare", left, right))

    return compare


less = _ordering(operator.lt)
at_most = _ordering(operator.le)
greater = _ordering(operator.gt)
at_least = _ordering(operator.ge)


def equal(left: Value, right: Value) -> bool:
    """The `==` operator, which is `alike` except that two integers are compared exactly."""
    if type(left) in NUMBERS and type(right) in NUMBERS:
        try:
            a, b = _operands("compare", left, right)
        except MappingError:
            # An input number beyond the range of floats equals nothing.
            return False
        return a == b
    return alike(left, right)


def alike(left: Value, right: Value) -> bool:
    """Equality as `match`, `contains` and nested values have it. The left side's type decides."""
    kind = type(left)
    if kind is str and type(right) is str:
        return bool(left == right)
    if kind in NUMBERS:
        try:
            return type(right) in NUMBERS and as_float(left) == as_float(right)
        except MappingError:
            return False
    if kind in TEXTS:
        return type(right) in TEXTS and as_string(left) == as_string(right)
    if kind is bool:
        return (type(right) is bool or type(right) in NUMBERS) and left == as_bool(right)
    if kind is list:
        return type(right) is list and len(left) == len(right) and all(map(alike, left, right, strict=True))
    if kind is dict:
        if type(right) is not dict or left.keys() != right.keys():
            return False
        return all(alike(item, right[key]) for key, item in left.items())
    return left is None and right is None
