"""`when`: Lobster's little language of conditions."""

import operator
import re
from collections.abc import Callable
from typing import Any, SupportsFloat

from headrace.document import Node, Reported
from headrace.formats.lobster.references import ARGUMENT, REFERENCE, References
from headrace.workflow.plan import Of, Scope
from headrace.workflow.values import MISSING, Value

_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<sign>\|\||&&|[=!<>]=|[<>!()])|{ARGUMENT}|{REFERENCE}|(?P<number>{_NUMBER})"""
    r"""|(?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?P<word>[A-Za-z_][A-Za-z0-9_-]*)|(?P<end>\Z))""",
    re.DOTALL,
)
_KEYWORDS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False, "null": None}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DEEPEST = 50


class _Printed(str):
    """A step's stdout, which equals a string also without its last line break."""

    __slots__ = ()


def compile_condition(node: Node, references: References) -> Of[bool]:
    parser = _Parser(node, references)
    test = parser.either()
    if parser.token["end"] is None:
        raise parser.unexpected("`&&`, `||` or the end")
    return lambda scope: _holds(test(scope))


class _Parser:
    def __init__(self, node: Node, references: References) -> None:
        self._references = references
        self._source = references.binder.source(node)
        self._depth = 0
        self._advance(0)

    def _advance(self, position: int) -> None:
        text = self._source.text
        self._at = len(text) - len(text[position:].lstrip())
        if not (token := _TOKEN.match(text, position)):
            hints = {"=": "to compare, write `==`", "$": "a reference is `$step.field`, an argument `${name}`"}
            raise self._error("this is not part of a condition", hints.get(text[self._at]))
        self.token = token

    def _error(self, message: str, hint: str | None = None) -> Reported:
        return self._references.error(self._source, self._at, "syntax", message, hint)

    def unexpected(self, wanted: str, hint: str | None = None) -> Reported:
        return self._error(f"expected {wanted} in the condition", hint)

    def _take(self, *signs: str) -> str | None:
        if (sign := self.token["sign"]) not in signs:
            return None
        self._advance(self.token.end())
        return sign

    def either(self) -> Of[Value]:
        return self._joined("||", any, lambda: self._joined("&&", all, self._comparison))

    def _joined(self, sign: str, combine: Callable[[Any], bool], part: Callable[[], Of[Value]]) -> Of[Value]:
        parts = [part()]
        while self._take(sign):
            parts.append(part())
        return parts[0] if len(parts) == 1 else lambda scope: combine(_holds(each(scope)) for each in parts)

    def _comparison(self) -> Of[Value]:
        left = self._unary(words=False)
        if not (sign := self._take("==", "!=", *_ORDERINGS)):
            return left
        right = self._unary(words=True)
        if sign in _ORDERINGS:
            return lambda scope: _ordered(_ORDERINGS[sign], left(scope), right(scope))
        return lambda scope: _equal(left(scope), right(scope)) == (sign == "==")

    def _unary(self, words: bool) -> Of[Value]:
        if sign := self._take("!", "("):
            self._depth += 1
            if self._depth > _DEEPEST:
                raise self._error(f"the condition nests more than {_DEEPEST} levels deep")
            inner = self._unary(words) if sign == "!" else self.either()
            if sign == "(" and not self._take(")"):
                raise self.unexpected("`)`")
            self._depth -= 1
            return inner if sign == "(" else lambda scope: not _holds(inner(scope))
        operand = self._operand(words)
        self._advance(self.token.end())
        return operand

    def _operand(self, words: bool) -> Of[Value]:
        token, references = self.token, self._references
        if token["id"]:
            resolved = references.resolve(token, self._source, certain=True, strict=references.typed)
            if not resolved or resolved[1]:
                raise self._error("this field of a result has nothing within it")
            reference = resolved[0]
            if reference.field in ("stdout", "stderr") and not reference.path:
                return lambda scope: _Printed(text) if isinstance(text := reference.value(scope), str) else text
            return reference.value
        if name := token["argument"]:
            references.arguments.used.add(name)
            return lambda scope: _named(scope, name)
        constant: Value
        if token["number"]:
            constant = float(token["number"]) if "." in token["number"] else int(token["number"][:300])
        elif token["string"]:
            constant = re.sub(r"(?s)\\(.)", r"\1", token["string"][1:-1])
        elif token["word"] and (words or token["word"] in _KEYWORDS):
            constant = _KEYWORDS.get(token["word"], token["word"])
        else:
            raise self.unexpected("a value", "a reference begins with `$`" if token["word"] else None)
        return lambda scope: constant


def _named(scope: Scope, name: str) -> Value:
    return scope.arguments[name] if name in scope.arguments else scope.env.get(name, MISSING)


def _holds(value: Value) -> bool:
    """Unlike in Python, an empty list or map is true."""
    return isinstance(value, list | dict) or bool(value)


def _equal(left: Value, right: Value) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        return not _spellings(left).isdisjoint(_spellings(right))
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_equal, left, right, strict=True))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_equal(value, right[key]) for key, value in left.items())
    if left is MISSING or right is MISSING:
        return left in (None, MISSING) and right in (None, MISSING)
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def _spellings(text: str) -> set[str]:
    return {text, text.removesuffix("\n").removesuffix("\r")} if isinstance(text, _Printed) else {text}


def _ordered(holds: Callable[[Any, Any], bool], left: Value, right: Value) -> bool:
    numbers = [_as_number(left), _as_number(right)]
    return None not in numbers and holds(*numbers)


def _as_number(value: Value) -> Value:
    if isinstance(value, str):
        if not re.fullmatch(r"\s*[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\s*", value):
            return None
        return int(value) if value.strip().lstrip("+-").isdecimal() and len(value) < 300 else float(value)
    # A query's `Decimal` counts too.
    return value if isinstance(value, SupportsFloat) and not isinstance(value, bool) else None
