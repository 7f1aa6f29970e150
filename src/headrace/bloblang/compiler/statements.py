"""Code for statements, and for the named maps that `apply` calls."""

from collections.abc import Callable, Sequence
from functools import partial
from math import isfinite
from types import NoneType

from msgspec import structs

from headrace.bloblang import paths
from headrace.bloblang import syntax as s
from headrace.bloblang.compiler import calls
from headrace.bloblang.compiler.code import Branch, Code, Operand, merged, too_deep
from headrace.bloblang.compiler.expressions import Compiler, Unit
from headrace.bloblang.compiler.message_view import MessageView
from headrace.bloblang.depth import DEEPEST_RECURSION, make_room
from headrace.bloblang.errors import MappingError
from headrace.bloblang.numbers import NEEDS_NO_BOX, WHOLE_LIMIT, Extreme, Whole, boxed
from headrace.bloblang.paths import Path
from headrace.bloblang.values import DATA, MARKERS, Deleted, Nothing, Value

_OBJECT = frozenset({dict})


class BodyCompiler(Compiler):
    """Compiles statements, keeping track of what is known of `root` and of each variable."""

    # Nothing will read the result before it is encoded, so a whole float may as well be an integer.
    final = False
    sets_metadata = True

    def body(self, statements: Sequence[s.Node], *, in_place: bool = False) -> Operand:
        """Gives `root`. The metadata as the statements leave it is in the variable named by `self.metadata`."""
        code, nodes = self.code, list(s.walk(statements))
        self.root = code.let("NOTHING", Nothing)
        self.owned = {(): self.root.code}
        self.final = self.final and not in_place and not any(isinstance(node, s.Root) for node in nodes)
        for name in sorted({node.name for node in nodes if isinstance(node, s.SetVariable)}):
            self.variables[name] = code.let("NOTHING", Nothing)
        if self.sets_metadata and any(isinstance(node, s.SetMetadata) for node in nodes):
            self.metadata = self.metadata if in_place else code.name("meta")
            code.line(f"{self.metadata} = {self.message.meta}.copy()")
        if in_place:
            self._start_from_document()
        try:
            self._block(statements)
        except RecursionError:
            raise too_deep(code.site) from None
        return self.root

    def _start_from_document(self) -> None:
        code = self.code
        self.in_place = True
        self._linked = code.let("False").code
        with code.block("try"):
            code.line(f"{self.root} = {self.message.document()}")
            code.line(f"{self.message.raw} = None")
            code.line(f"{self._linked} = True")
        with code.block(f"except {code.bind(MappingError)}"):
            pass
        self.root, self.owned = Operand(self.root.code, DATA | {Nothing}), {}

    def _block(self, statements: Sequence[s.Node]) -> None:
        self.enter_branch(statements)
        for statement in statements:
            self.statement_line = line = self.source.line_number(statement.at)
            self.blame(statement)
            match statement:
                case s.IfStatement():
                    self._branches(
                        [
                            (partial(self._test, test, line) if test else None, partial(self._block, block))
                            for test, block in statement.arms
                        ]
                    )
                case s.SetRoot(path=()):
                    self._assign(statement, self._set_root, None)
                case s.SetRoot():
                    self._assign(
                        statement,
                        partial(self._set_field, statement.path),
                        partial(self._remove, statement.path),
                    )
                case s.SetVariable():
                    store = partial(self._set_variable, statement.name)
                    self._assign(statement, store, partial(store, Operand("NOTHING", frozenset({Nothing}))))
                case s.SetMetadata():
                    self._assign(
                        statement,
                        partial(self._set_metadata, statement),
                        partial(self._remove_metadata, statement),
                    )

    def _test(self, condition: s.Node, line: int) -> str:
        self.statement_line = line
        return self.condition(condition, null_is_false=False)

    def _branches(self, branches: Sequence[Branch]) -> None:
        """Afterwards, only what holds whichever branch ran is known."""
        outcomes = []

        def run(body: Callable[[], object]) -> None:
            before = self.root, dict(self.variables), dict(self.owned)
            body()
            outcomes.append((self.root, self.variables, self.owned))
            self.root, self.variables, self.owned = before

        self.code.first_of([(test, partial(run, body)) for test, body in branches])
        if all(test for test, _ in branches):
            outcomes.append((self.root, self.variables, self.owned))
        self.root, self.variables, self.owned = outcomes.pop()
        for root, variables, owned in outcomes:
            self.root = merged(self.root, root)
            self.variables = {
                name: known if known is variables[name] else merged(known, variables[name])
                for name, known in self.variables.items()
            }
            self.owned = {path: name for path, name in self.owned.items() if owned.get(path) == name}

    def _assign(
        self,
        statement: s.SetRoot | s.SetVariable | s.SetMetadata,
        store: Callable[[Operand], None],
        delete: Callable[[], None] | None,
    ) -> None:
        """Nothing skips the statement, and `deleted()` removes its target if there is a way to."""
        value = self.emit(statement.value)
        target = ".".join(["root", *statement.path]) if isinstance(statement, s.SetRoot) else "meta"
        self.blame(statement, f"in the assignment to `{target}`")
        kept = value.without(Nothing, Deleted) if delete else value.without(Nothing)
        branches: list[Branch] = []
        if delete and Deleted in value.types:
            branches.append((None if value.only(Deleted) else lambda: f"{value} is DELETED", delete))
        if kept.types:
            test = (lambda: f"{value} is not NOTHING") if Nothing in value.types else None
            branches.append((test, partial(store, kept)))
        if branches:
            self._branches(branches)
        if (
            isinstance(statement, s.SetRoot)
            and _is_new_object(statement.value, value)
            and all(map(paths.names_field, statement.path))
        ):
            self.owned[statement.path] = value.code if statement.path else self.root.code

    def _set_variable(self, name: str, value: Operand) -> None:
        variable = self.variables[name].code
        self.code.line(f"{variable} = {value}")
        self.variables[name] = structs.replace(value, code=variable, literal=False)

    def _set_root(self, value: Operand) -> None:
        value = self._finite(value, final=False)
        self._replace_root(value.code, value.types)
        if self.in_place:
            self.code.line(f"{self._linked} = False")

    def _finite(self, value: Operand, final: bool) -> Operand:
        """The value as it is stored in `root`. NaN and infinity fail here, where the place is known."""
        if not value.bare:
            return value
        box = f"{value} if {NEEDS_NO_BOX.format(value)} else {self.code.call(_box_finite, value)}"
        if final:
            box = f"int({value}) if {value}.is_integer() and 0.0 < {value} < {WHOLE_LIMIT} else {box}"
        if not value.only(float):
            box = f"({box}) if type({value}) is float else {value}"
        return self.code.let(box, *value.types, int, Whole, Extreme)

    def _set_field(self, path: Path, value: Operand) -> None:
        code = self.code
        value = self._finite(value, self.final)
        if all(map(paths.names_field, path)):
            code.line(f"{self._own(path[:-1])}[{code.bind(path[-1])}] = {value}")
            self.release(path)
        else:
            self._replace_root(code.call(paths.written, self.root, code.bind(path), value), {dict, list})
        self._write_through()

    def _remove(self, path: Path) -> None:
        code = self.code
        if parent := self._owned_object(path[:-1]):
            code.line(f"{parent}.pop({code.bind(path[-1])}, None)")
            self.release(path)
        else:
            removed = code.call(paths.removed, self.root, code.bind(path))
            self._replace_root(removed, self.root.types - {Nothing, NoneType} | _OBJECT)
        self._write_through()

    def _replace_root(self, expression: str, types: set[type] | frozenset[type]) -> None:
        self.code.line(f"{self.root} = {expression}")
        self.root, self.owned = Operand(self.root.code, frozenset(types)), {}

    def _owned_object(self, path: Path) -> str | None:
        return self.owned.get(path) if self.root.only(dict) else None

    def _own(self, path: Path) -> str:
        """The variable that holds the object at the path, which is made or copied if need be."""
        code = self.code
        if name := self._owned_object(path):
            return name
        if path:
            parent, key = self._own(path[:-1]), code.bind(path[-1])
            name = code.let(code.call(paths.writable, f"{parent}.get({key})")).code
            code.line(f"{parent}[{key}] = {name}")
        else:
            name = self.root.code
            if self.root.only(Nothing):
                code.line(f"{name} = {{}}")
            elif () in self.owned:
                code.line(f"{name} = {{}} if {name} is NOTHING else {name}")
            else:
                code.line(f"{name} = {name}.copy() if type({name}) is dict else {code.call(paths.writable, name)}")
            self.root = Operand(name, _OBJECT)
        self.owned[path] = name
        return name

    def _write_through(self) -> None:
        """In a mutation, `this` sees writes to `root` until `root` is replaced whole."""
        if self.in_place:
            with self.code.block(f"if {self._linked}"):
                self.message.set_document(self.root)

    def _set_metadata(self, statement: s.SetMetadata, value: Operand) -> None:
        code = self.code
        if not self.sets_metadata:
            code.line(code.call(_refuse_metadata))
        elif statement.key is None:
            code.line(f"{self.metadata} = {calls.converted(self, statement, value, dict, False)}.copy()")
        else:
            code.line(f"{self.metadata}[{code.bind(statement.key)}] = {code.stored(value)}")

    def _remove_metadata(self, statement: s.SetMetadata) -> None:
        code = self.code
        if not self.sets_metadata:
            code.line(code.call(_refuse_metadata))
        elif statement.key is None:
            code.line(f"{self.metadata} = {{}}")
        else:
            code.line(f"{self.metadata}.pop({code.bind(statement.key)}, None)")


def _is_new_object(node: s.Node, value: Operand) -> bool:
    """Nothing else refers to it yet, so fields can be set in it without a copy."""
    return not value.constant and (isinstance(node, s.ObjectLiteral) or s.is_call(node, "without"))


def compile_maps(maps: dict[str, s.Body], unit: Unit) -> None:
    """Each named map becomes a function of its own, in `unit.maps`."""
    if maps:
        make_room()
    for name, body in maps.items():
        code = Code()
        compiler = BodyCompiler(code, unit, body.source, MessageView(code))
        compiler.sets_metadata, compiler.metadata, compiler.map_depth = False, "new_meta", "depth"
        with code.block(f"def named_map(this, depth, {compiler.message.variables}, batch, index, new_meta)"):
            with code.block(f"if depth > {DEEPEST_RECURSION}"):
                code.line(code.call(_refuse_depth))
            with compiler.this_as(Operand("this", DATA | MARKERS), alone=True):
                code.line(f"return {compiler.body(body.statements)}")
        unit.maps[name] = code.build("named_map")


def _box_finite(number: float) -> Value:
    if isfinite(number):
        return boxed(number)
    raise MappingError("JSON cannot hold NaN or infinity")


def _refuse_metadata() -> None:
    raise MappingError("metadata cannot be set here")


def _refuse_depth() -> None:
    raise MappingError(f"maps are nested more than {DEEPEST_RECURSION} deep")
