"""Writing a Python function, line by line.

Lines are made only of the compiler's own words, generated names and integers. Everything that a user wrote
reaches the function as an object in its globals, so no text of theirs is ever read as Python.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from types import NoneType
from typing import Any

from msgspec import UNSET, Struct, structs

from headrace.bloblang.errors import InvalidMapping, Site
from headrace.bloblang.message import UNPARSED
from headrace.bloblang.numbers import NEEDS_NO_BOX, Extreme, Whole, boxed
from headrace.bloblang.values import DATA, DELETED, MARKERS, NOTHING, Value, element
from headrace.diagnostics import Diagnostic

# A test writes what it needs and gives a condition; None stands for `else`. A body writes the branch.
type Branch = tuple[Callable[[], str] | None, Callable[[], object]]


class Operand(Struct, frozen=True):
    """A value in the generated code, and what is known of it before any record is seen."""

    code: str
    types: frozenset[type] = DATA
    # It may be a float that has not been boxed.
    bare: bool = False
    value: Value = UNSET
    # Benthos would know the value at load too, which decides what is refused and how `match` treats it.
    literal: bool = False

    def __str__(self) -> str:
        return self.code

    @property
    def constant(self) -> bool:
        return self.value is not UNSET

    def only(self, *types: type) -> bool:
        return self.types.issubset(types)

    def without(self, *types: type) -> Operand:
        return structs.replace(self, types=self.types.difference(types))


class Code:
    def __init__(self) -> None:
        self.site: Site | None = None
        # What is certain at this point of the code. Facts learnt in a block end with it.
        self.facts: set[str] = set()
        self._lines: list[str] = []
        self._sites: list[Site | None] = []
        self._indent = 0
        self._numbers = count()
        self._globals: dict[str, object] = {"DELETED": DELETED, "NOTHING": NOTHING, "UNPARSED": UNPARSED}
        self._names = {id(thing): name for name, thing in self._globals.items()}

    def name(self, prefix: str = "t") -> str:
        return f"{prefix}{next(self._numbers)}"

    def bind(self, thing: object) -> str:
        """The words by which the code refers to an object."""
        if thing is None or type(thing) is bool or (type(thing) is int and 0 <= thing < 2**64):
            return repr(thing)
        if id(thing) not in self._names:
            self._names[id(thing)] = name = self.name("c")
            self._globals[name] = thing
        return self._names[id(thing)]

    def call(self, function: Callable[..., object], *arguments: object) -> str:
        """The arguments are code already."""
        return f"{self.bind(function)}({', '.join(map(str, arguments))})"

    def line(self, text: str) -> None:
        self._lines.append(" " * self._indent + text)
        self._sites.append(self.site)

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.line(f"{header}:")
        facts, length = set(self.facts), len(self._lines)
        self._indent += 1
        yield
        if len(self._lines) == length:
            self.line("pass")
        self._indent -= 1
        self.facts &= facts

    def first_of(self, branches: Sequence[Branch]) -> None:
        """An if/else chain whose tests may need statements. It stays flat, as Python limits nesting."""
        (test, body), rest = branches[0], branches[1:]
        if test is None:
            body()
        elif len(rest) > 1:
            undecided = self.name("undecided")
            self.line(f"{undecided} = True")
            self._try_branch(branches[0], undecided)
            for branch in rest:
                with self.block(f"if {undecided}"):
                    self._try_branch(branch, undecided)
        else:
            with self.block(f"if {test()}"):
                body()
            if rest:
                with self.block("else"):
                    self.first_of(rest)

    def _try_branch(self, branch: Branch, undecided: str) -> None:
        test, body = branch
        with self.block(f"if {test() if test else True}"):
            self.line(f"{undecided} = False")
            body()

    def constant(self, value: Value, literal: bool = False) -> Operand:
        return Operand(self.bind(value), frozenset({type(value)}), type(value) is float, value, literal)

    def let(self, expression: str, *types: type, bare: bool = False) -> Operand:
        name = self.name()
        self.line(f"{name} = {expression}")
        return Operand(name, frozenset(types) or DATA, bare)

    def stored(self, operand: Operand) -> Operand:
        """The operand as it may be put into an array or object."""
        if not operand.bare:
            return operand
        if operand.constant:
            return self.constant(boxed(operand.value), operand.literal)
        box = f"({operand} if {NEEDS_NO_BOX.format(operand)} else {self.call(boxed, operand)})"
        if not operand.only(float):
            box = f"{box} if type({operand}) is float else {operand}"
        return self.let(box, *operand.types, Whole, Extreme)

    def element(self, operand: Operand) -> Operand:
        """Like `stored`, for the places where a marker becomes null."""
        operand = self.stored(operand)
        if not operand.types & MARKERS:
            return operand
        return self.let(self.call(element, operand), *operand.types - MARKERS, NoneType)

    def build(self, name: str) -> Any:
        """The function of that name."""
        try:
            compiled = compile("\n".join(self._lines), "<headrace>", "exec")
        except SyntaxError as error:
            if not error.msg.startswith("too many"):
                raise
            site = self._sites[(error.lineno or 1) - 1]
            raise too_deep(site) from None
        namespace = self._globals | {"__sites__": self._sites}
        exec(compiled, namespace)
        return namespace[name]

    def __str__(self) -> str:
        return "\n".join(self._lines)


class Join:
    """One result that several branches give."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self.result = Operand(code.name(), frozenset())

    def give(self, operand: Operand) -> None:
        self._code.line(f"{self.result} = {operand}")
        self.result = merged(self.result, operand)


def merged(one: Operand, other: Operand) -> Operand:
    """What is known of the first operand's variable if it may hold either."""
    return Operand(one.code, one.types | other.types, one.bare or other.bare)


def too_deep(site: Site | None) -> InvalidMapping:
    place = site.source.place(site.offset) if site else None
    hint = "name a part of it with `let`, or move it to a processor of its own"
    return InvalidMapping(Diagnostic("too-deep", "this is nested too deeply to compile", place, hint))
