"""Compiled mappings and interpolated strings: each can be run alone, or written into the engine's loops."""

from collections.abc import Callable, Sequence
from collections.abc import Mapping as AnyMapping
from functools import cached_property
from itertools import takewhile
from typing import NoReturn

from msgspec import Struct

from headrace.bloblang import jsontext
from headrace.bloblang.analysis import analyse
from headrace.bloblang.compiler import BodyCompiler, Code, Compiler, MessageView, Operand, Unit, compile_maps
from headrace.bloblang.compiler.code import too_deep
from headrace.bloblang.errors import MappingError, Site, locate
from headrace.bloblang.failure_branches import FailureBranches
from headrace.bloblang.interop import from_python, to_python
from headrace.bloblang.message import UNPARSED, Environment, Message
from headrace.bloblang.parser import parse_interpolation, parse_program
from headrace.bloblang.values import DATA, MARKERS, Deleted, Nothing, Value, wrong_type
from headrace.diagnostics import Source


class Record(Struct, frozen=True):
    content: bytes
    metadata: AnyMapping[str, object]


class Mapping:
    def __init__(self, source: Source, environment: Environment, *, may_import: bool = True) -> None:
        try:
            self.program = parse_program(source, environment.folder if may_import else None)
            statements = self.program.body.statements
            self.analysis = analyse(statements, self.program.maps.values())
            self.branches = FailureBranches(statements)
            self._unit = Unit(environment, self.branches.within(), self.analysis.uses_batch)
        except RecursionError:
            raise too_deep(Site(source, 0, 1)) from None
        compile_maps(self.program.maps, self._unit)
        # Compiling is what finds bad literals and works out types, so it is not left for the first record.
        code = Code()
        message = MessageView(code)
        if self.analysis.sees_input_integers:
            message.parser = jsontext.parse_keeping_integers
        with code.block(f"def run({message.variables}, batch, index)"):
            self.result_types = self.emit(message, lambda: code.line("return None")).types
            code.line(f"return {code.call(Message, message.variables)}")
        self._run: Callable[..., Message | None] = code.build("run")

    @property
    def may_keep_content(self) -> bool:
        return Nothing in self.result_types

    def emit(
        self,
        message: MessageView,
        on_deleted: Callable[[], None],
        *,
        in_place: bool = False,
        final: bool = False,
    ) -> Operand:
        """Write code that replaces the message with the result. `on_deleted` must write a jump away."""
        code, compiler = message.code, self._compiler(message)
        compiler.final = final
        root = compiler.body(self.program.body.statements, in_place=in_place)
        if Deleted in root.types:
            with code.block(f"if {root} is DELETED"):
                on_deleted()
        if compiler.metadata != message.meta:
            code.line(f"{message.meta} = {compiler.metadata}")
        message.commit(root)
        if not in_place and self.branches.reports_failure():
            message.mark_dealt_with()
        return root

    def emit_query(self, message: MessageView) -> Operand:
        """Write code that gives the result and leaves the message alone."""
        compiler = self._compiler(message, self._unit.dealing_with_nothing())
        compiler.sets_metadata = False
        return compiler.body(self.program.body.statements)

    def emit_condition(self, message: MessageView) -> str:
        """Write code for a mapping that must give true or false, and give the code for that."""
        code, result = message.code, self.emit_query(message)
        code.site = Site(self.program.body.source, 0, 1, "as the result of the check")
        if result.only(bool):
            return result.code
        return f"{result} if type({result}) is bool else {code.call(_not_a_condition, result)}"

    def _compiler(self, message: MessageView, unit: Unit | None = None) -> BodyCompiler:
        return BodyCompiler(message.code, unit or self._unit, self.program.body.source, message)

    def run(self, batch: Sequence[Message], index: int = 0) -> Message | None:
        """Map one message of a batch. `errors.locate` explains whatever this raises."""
        message = batch[index]
        return self._run(message.raw, message.doc, message.meta, message.failure, batch, index)

    @cached_property
    def of_value(self) -> Callable[[Value], Value]:
        """The mapping as a function of `this`, with no message behind it."""
        code = Code()
        compiler = self._compiler(MessageView(code))
        compiler.sets_metadata = False
        header = "def of_value(this, raw=b'', doc=UNPARSED, meta={}, failure=None, batch=(), index=0)"
        with code.block(header), compiler.this_as(Operand("this", DATA | MARKERS), alone=True):
            code.line(f"return {compiler.body(self.program.body.statements)}")
        function: Callable[[Value], Value] = code.build("of_value")
        return function

    def apply(self, content: bytes, metadata: AnyMapping[str, object] | None = None) -> Record | None:
        """Map one record. Gives None if the mapping deleted it, and raises `MappingError` if it failed."""
        try:
            result = self.run([Message(content, UNPARSED, from_python(metadata) if metadata else {})])
            if result is None:
                return None
            return Record(result.content(), {key: to_python(value) for key, value in result.meta.items()})
        except Exception as error:
            raise MappingError(locate(error)[0]) from None


def _not_a_condition(result: Value) -> NoReturn:
    raise wrong_type("bool", result)


class Interpolation:
    """Text with `${! query }` in it."""

    def __init__(self, source: Source, environment: Environment) -> None:
        self.source = source
        try:
            self._pieces = parse_interpolation(source)
            self.analysis = analyse(self._pieces)
            self._unit = Unit(environment, FailureBranches(self._pieces).within(), self.analysis.uses_batch)
            values = self._values(MessageView(Code()), self._unit)
        except RecursionError:
            raise too_deep(Site(source, 0, 1)) from None
        known = list(takewhile(lambda value: value.constant, values))
        # The text up to the first query that depends on the record.
        self.prefix = "".join(jsontext.to_text(value.value) for value in known)
        self.is_constant = len(known) == len(values)
        self.is_one_query = len(values) == 1

    def _values(self, message: MessageView, unit: Unit) -> list[Operand]:
        return list(map(Compiler(message.code, unit, self.source, message).emit, self._pieces))

    def emit(self, message: MessageView, *, routes: bool = False) -> Operand:
        """With `routes`, the text decides where the record goes, so a failure branch in it deals with the failure."""
        code = message.code
        values = self._values(message, self._unit if routes else self._unit.dealing_with_nothing())
        texts = (value.code if value.only(str) else code.call(jsontext.to_text, value) for value in values)
        return code.let(f"''.join([{', '.join(texts)}])", str)
