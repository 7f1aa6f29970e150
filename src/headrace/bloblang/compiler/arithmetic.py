"""Code for operators: Python's own operator where the types make it mean the same, and a call otherwise."""

from collections.abc import Callable
from types import NoneType

from headrace.bloblang import operators
from headrace.bloblang.compiler.code import Code, Operand
from headrace.bloblang.numbers import FLOATS, INT64_MAX, INT64_MIN, NUMBERS, Unsigned
from headrace.bloblang.values import Value


def _unequal(left: Value, right: Value) -> bool:
    return not operators.equal(left, right)


MEANINGS: dict[str, Callable[[Value, Value], Value]] = {
    "+": operators.add,
    "-": operators.subtract,
    "*": operators.multiply,
    "/": operators.divide,
    "%": operators.remainder,
    "<": operators.less,
    "<=": operators.at_most,
    ">": operators.greater,
    ">=": operators.at_least,
    "==": operators.equal,
    "!=": _unequal,
}


def binary(code: Code, operator: str, left: Operand, right: Operand) -> Operand:
    general = code.call(MEANINGS[operator], left, right)
    if operator in ("==", "!="):
        return code.let(equality(left, right, general, negated=operator == "!="), bool)
    if operator in ("<", "<=", ">", ">="):
        return code.let(_guarded(f"{left} {operator} {right}", _as_numbers(left, right), general), bool)
    if operator == "/":
        return code.let(_by_constant(f"{left} / {right}", float, left, right, general), float, bare=True)
    if operator == "%":
        return code.let(_by_constant(f"{left} % {right}", int, left, right, general), int)
    if operator == "+" and not (left.types & NUMBERS and right.types & NUMBERS):
        return code.let(_guarded(f"{left} + {right}", _guards(str, left, right), general), str)
    return _sum_or_product(code, operator, left, right, general)


def equality(left: Operand, right: Operand, general: str, negated: bool = False) -> str:
    for one, other in ((left, right), (right, left)):
        if one.only(NoneType):
            return f"{other} is {'not ' * negated}None" if not other.constant else general
    kind = next((kind for kind in (str, bool, int) if left.only(kind) or right.only(kind)), str)
    return _guarded(f"{left} {'!=' if negated else '=='} {right}", _guards(kind, left, right), general)


def _sum_or_product(code: Code, operator: str, left: Operand, right: Operand, general: str) -> Operand:
    direct = f"{left} {operator} {right}"
    if left.only(*FLOATS) or right.only(*FLOATS):
        return code.let(_guarded(direct, _as_numbers(left, right), general), float, bare=True)
    types = {int, float, Unsigned}
    if operator == "+" and left.types & operators.TEXTS and right.types & operators.TEXTS:
        types.add(str)
    result = code.name()
    if (guards := _guards(int, left, right)) is None:
        code.line(f"{result} = {general}")
    else:
        fits = f"{INT64_MIN} <= ({result} := {direct}) <= {INT64_MAX}"
        with code.block(f"if not ({' and '.join([*guards, fits])})"):
            code.line(f"{result} = {general}")
    return Operand(result, frozenset(types), bare=True)


def _by_constant(direct: str, kind: type, left: Operand, right: Operand, general: str) -> str:
    """Python agrees on dividing by a small positive constant, as long as the left is an exact float's worth."""
    if not (right.constant and right.only(int, kind) and 0 < right.value < 2**53):
        return general
    if kind is float and left.only(float):
        return direct
    return _guarded(direct, [f"type({left}) is int", f"0 <= {left} < {2**53}"], general)


def _as_numbers(left: Operand, right: Operand) -> list[str] | None:
    """Tests under which Python's arithmetic and ordering are Bloblang's."""
    if not (left.only(float) or right.only(float)):
        return _guards(int, left, right)
    other = right if left.only(float) else left
    if other.only(float) or (other.constant and other.only(int) and abs(other.value) < 2**53):
        return []
    return [f"(type({other}) is float or type({other}) is int and {-(2**53)} < {other} < {2**53})"]


def _guards(kind: type, *operands: Operand) -> list[str] | None:
    """Tests that all operands have this type, or None if one cannot."""
    if any(kind not in operand.types for operand in operands):
        return None
    return [f"type({operand}) is {kind.__name__}" for operand in operands if not operand.only(kind)]


def _guarded(direct: str, guards: list[str] | None, general: str) -> str:
    if guards is None:
        return general
    return f"{direct} if {' and '.join(guards)} else {general}" if guards else direct
