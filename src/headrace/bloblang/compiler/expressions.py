"""Code for expressions. Each is written as statements, and gives the operand that holds its value."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import NoneType
from typing import Any

from msgspec import Struct, structs

from headrace.bloblang import operators, paths
from headrace.bloblang import syntax as s
from headrace.bloblang.compiler import arithmetic, calls
from headrace.bloblang.compiler.code import Code, Join, Operand
from headrace.bloblang.compiler.message_view import MessageView
from headrace.bloblang.errors import InvalidMapping, MappingError, Site
from headrace.bloblang.message import Environment
from headrace.bloblang.paths import Path
from headrace.bloblang.values import DATA, MARKERS, NOTHING, Marker, Nothing, Value, as_string, wrong_type
from headrace.diagnostics import Source

_ABSENT: dict[type, str] = {NoneType: "None"} | {marker: marker.__name__.upper() for marker in MARKERS}


class Unit(Struct):
    """What all code that is generated from one mapping shares."""

    environment: Environment
    # The results and blocks that a record reaches because it has failed.
    failure_branches: set[int] = set()
    uses_batch: bool = False
    maps: dict[str, Callable[..., Value]] = {}
    states: dict[s.Node, dict[str, Any]] = {}

    def dealing_with_nothing(self) -> Unit:
        """For a log's text or a check, where a branch on `errored()` does not decide the record's fate."""
        return structs.replace(self, failure_branches=set())


class Compiler:
    def __init__(self, code: Code, unit: Unit, source: Source, message: MessageView) -> None:
        self.code = code
        self.unit = unit
        self.source = source
        self.message = message
        self.metadata = message.meta
        self.root = code.constant(NOTHING)
        self.variables: dict[str, Operand] = {}
        # The objects under `root` that nothing else refers to, and so may be written in place.
        self.owned: dict[Path, str] = {}
        # A mutation's `root` is the document.
        self.in_place = False
        self.map_depth = "0"
        # The appends that extend a fold's own array in place, and the variable that holds it.
        self.growing: dict[s.Node, str] = {}
        self.statement_line = 1
        self._own_message = message
        # What `this` is, innermost last. None stands for the message's document.
        self._contexts: list[Operand | None] = [None]
        self._parameters: dict[str, Operand] = {}

    def blame(self, node: s.Node, subject: str = "") -> None:
        """Failures in the lines that follow are this node's."""
        self.code.site = Site(self.source, node.at, self.statement_line, subject)

    def invalid(self, node: s.Node, code: str, message: str) -> InvalidMapping:
        return InvalidMapping.at(self.source, node.at, code, message)

    def emit(self, node: s.Node) -> Operand:
        match node:
            case s.Literal():
                return self.code.constant(node.value, literal=True)
            case s.Field():
                return self._field(node)
            case s.Call() if node.definition.traits.get("form"):
                operands = [node.receiver, *node.arguments] if node.receiver else node.arguments
                result: Operand = node.definition.function(self, node, *operands)
                return result
            case s.Call():
                return calls.call(self, node)
            case s.Binary():
                return self._binary(node)
            case s.This() | s.Root():
                return self._base(node, ())
            case s.Variable():
                return self._variable(node)
            case s.Bound():
                return self._parameters[node.name]
            case s.MetadataKey(key=""):
                return self.code.let(f"{self.metadata}.copy()", dict)
            case s.MetadataKey():
                return self.code.let(f"{self.metadata}.get({self.code.bind(node.key)})")
            case s.ArrayLiteral():
                return self._array(node)
            case s.ObjectLiteral():
                return self._object(node)
            case s.If():
                return self._choice(
                    [(partial(self.condition, test, True) if test else None, r) for test, r in node.arms]
                )
            case s.Match():
                return self._match(node)
            case s.Lambda():
                return self._lambda(node)
        raise AssertionError(node)

    # What names mean

    @contextmanager
    def this_as(self, value: Operand | None, *, alone: bool = False) -> Iterator[None]:
        """With `alone`, a lambda finds nothing further out for `this` to go back to."""
        outer, inner = self._contexts, value and structs.replace(value, literal=False)
        self._contexts = [inner] if alone else [*outer, inner]
        yield
        self._contexts = outer

    def document(self, path: Path, message: MessageView | None = None) -> Operand:
        """The message's document, of which `path` is about to be read."""
        if self.in_place:
            self.release(path)
        return (message or self.message).document()

    def release(self, path: Path) -> None:
        """Something else is about to refer to this part of `root`, so a later write must copy it."""
        self.owned = {owned: name for owned, name in self.owned.items() if owned[: len(path)] != path}

    def _this(self, path: Path = ()) -> Operand:
        return self._contexts[-1] or self.document(path, self._own_message)

    def _base(self, node: s.Node, path: Path) -> Operand:
        if isinstance(node, s.This):
            self.blame(node, f"in `{'.'.join(['this', *path])}`")
            return self._this(path)
        if isinstance(node, s.Root):
            self.release(path)
            # The variable itself moves on to a copy when `root` is next written.
            return self.root if self.root.constant else self.code.let(self.root.code, *self.root.types)
        return self.emit(node)

    def _field(self, node: s.Field) -> Operand:
        code = self.code
        value = self._base(node.target, node.path)
        if value.constant:
            return code.constant(paths.read(value.value, node.path))
        for depth, key in enumerate(node.path):
            if key == "*":
                return code.let(code.call(paths.read, value, code.bind(node.path[depth:])))
            step = f"{value}.get({code.bind(key)})"
            if not value.only(dict):
                step = f"{step} if type({value}) is dict else None"
                if (index := paths.index_in(key)) is not None:
                    step = f"{value}[{index}] if type({value}) is list and len({value}) > {index} else {step}"
            value = code.let(step)
        return value

    def _variable(self, node: s.Variable) -> Operand:
        variable = self.variables.get(node.name) or self.code.constant(NOTHING)
        if Nothing not in variable.types:
            return variable
        self.blame(node)
        with self.code.block(f"if {variable} is NOTHING"):
            self.code.line(f"raise {self.code.call(unset_variable, self.code.bind(node.name))}")
        return Operand(variable.code, variable.types - MARKERS or DATA, variable.bare)

    def _lambda(self, node: s.Lambda) -> Operand:
        """The parameter takes over what `this` was bound to, and `this` goes back to what it was before."""
        contexts, parameters = self._contexts, self._parameters
        if node.parameter != "_":
            self._parameters = parameters | {node.parameter: self._this()}
        self._contexts = contexts[:-1] or contexts
        result = self.emit(node.body)
        self._contexts, self._parameters = contexts, parameters
        return structs.replace(result, literal=False)

    def closure(self, node: s.Node, takes_value: bool) -> Operand:
        """A Python function that evaluates the node, with the types that it may give."""
        name, parameter = self.code.name("query"), Operand(self.code.name())
        with self.code.block(f"def {name}({parameter if takes_value else ''})"):
            for message in dict.fromkeys([self.message, self._own_message]):
                self.code.line(f"nonlocal {message.variables}")
            if takes_value:
                with self.this_as(parameter):
                    result = self.emit(node)
            else:
                result = self.emit(node)
            self.code.line(f"return {self.code.stored(result)}")
        return Operand(name, result.types)

    # Literals

    def _array(self, node: s.ArrayLiteral) -> Operand:
        items = [self.code.stored(self.emit(item)) for item in node.items]
        if folded := calls.fold(self, node, _array_of, items, all(item.literal for item in items)):
            return folded
        if any(item.types & MARKERS for item in items):
            return self.code.let(self.code.call(_array_of, *items), list)
        return self.code.let(f"[{', '.join(map(str, items))}]", list)

    def _object(self, node: s.ObjectLiteral) -> Operand:
        entries = []
        for key, value in node.entries:
            name = self.emit(key)
            self.blame(key, f"in the key `{s.label(key)}`")
            entries.append((calls.converted(self, key, name, str, name.literal), self.code.stored(self.emit(value))))
        parts = [part for entry in entries for part in entry]
        if folded := calls.fold(self, node, _object_of, parts, all(part.literal for part in parts)):
            return folded
        if any(part.types & MARKERS for part in parts):
            return self.code.let(self.code.call(_object_of, *parts), dict)
        return self.code.let(f"{{{', '.join(f'{key}: {value}' for key, value in entries)}}}", dict)

    # Operators

    def _binary(self, node: s.Binary) -> Operand:
        if node.operator == "|":
            return self.first_present(node)
        if node.operator in ("&&", "||"):
            result = self.code.let(str(self._truth(node.left)), bool)
            with self.code.block(f"if {'' if node.operator == '&&' else 'not '}{result}"):
                self.code.line(f"{result} = {self._truth(node.right)}")
            return result
        left, right = self.emit(node.left), self.emit(node.right)
        self.blame(node, f"in `{s.label(node.left)} {node.operator} {s.label(node.right)}`")
        meaning = arithmetic.MEANINGS[node.operator]
        folded = calls.fold(self, node, meaning, [left, right], left.literal and right.literal)
        return folded or arithmetic.binary(self.code, node.operator, left, right)

    def _truth(self, node: s.Node) -> Operand:
        value = self.emit(node)
        self.blame(node, f"in `{s.label(node)}`")
        return calls.converted(self, node, value, bool, False)

    def first_present(self, node: s.Node) -> Operand:
        """A chain of `|` and `.or()`, which pass over errors, null and both markers."""
        code, fallbacks = self.code, []
        while (isinstance(node, s.Binary) and node.operator == "|") or s.is_call(node, "or"):
            node, fallback = s.children(node)
            fallbacks.append(fallback)
        join = Join(code)

        def attempt(candidate: s.Node) -> None:
            with code.block("try"):
                join.give(self.emit(candidate))
            with code.block("except Exception"):
                join.give(code.constant(None))

        attempt(node)
        while fallbacks:
            absent = [f"{join.result} is {name}" for kind, name in _ABSENT.items() if kind in join.result.types]
            join.result = join.result.without(*_ABSENT)
            with code.block(f"if {' or '.join(absent)}"):
                if len(fallbacks) > 1:
                    attempt(fallbacks.pop())
                else:
                    join.give(self.emit(fallbacks.pop()))
        return join.result

    # Branches

    def condition(self, node: s.Node, null_is_false: bool) -> str:
        value = self.emit(node)
        if value.only(bool):
            return value.code
        self.blame(node, f"in the condition `{s.label(node)}`")
        if value.constant:
            return self.code.call(_holds, value, null_is_false)
        return f"{value} is True or {value} is not False and {self.code.call(_holds, value, null_is_false)}"

    def enter_branch(self, branch: object) -> None:
        if id(branch) in self.unit.failure_branches:
            self.message.mark_dealt_with()

    def _choice(self, arms: Sequence[tuple[Callable[[], str] | None, s.Node]]) -> Operand:
        join = Join(self.code)

        def give(result: s.Node) -> None:
            self.enter_branch(result)
            join.give(self.emit(result))

        branches = [(test, partial(give, result)) for test, result in arms]
        if all(test for test, _ in arms):
            branches.append((None, partial(join.give, self.code.constant(NOTHING))))
        self.code.first_of(branches)
        return join.result

    def _match(self, node: s.Match) -> Operand:
        with self.this_as(self.emit(node.subject) if node.subject else self._contexts[-1]):
            # A case after `_` is never reached, but is still compiled so that its mistakes are refused.
            cases = [(partial(self._case, case) if case else lambda: "True", result) for case, result in node.arms]
            if node.arms and node.arms[-1][0] is None:
                return self._choice([*cases[:-1], (None, node.arms[-1][1])])
            return self._choice(cases)

    def _case(self, node: s.Node) -> str:
        case = self.emit(node)
        if not case.literal:
            return self.is_true(case)
        self.blame(node, "in the subject of `match`")
        subject = self._this()
        general = self.code.call(operators.alike, subject, case)
        if case.only(int) and abs(case.value) >= 2**53:
            return general
        return arithmetic.equality(subject, case, general)

    def is_true(self, operand: Operand) -> str:
        if operand.constant:
            return str(operand.value is True)
        return operand.code if operand.only(bool) else f"{operand} is True"


def unset_variable(name: str) -> MappingError:
    return MappingError(f"the variable `{name}` is not set")


def _holds(condition: Value, null_is_false: bool) -> bool:
    if type(condition) is bool or (condition is None and null_is_false):
        return bool(condition)
    raise wrong_type("bool", condition)


def _array_of(*items: Value) -> list[Value]:
    return [item for item in items if not isinstance(item, Marker)]


def _object_of(*parts: Value) -> dict[str, Value]:
    entries = zip(parts[::2], parts[1::2], strict=True)
    return {as_string(key): value for key, value in entries if not isinstance(value, Marker)}
