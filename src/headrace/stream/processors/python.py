"""`python`: the user's own function as a processor."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal

from headrace.bloblang.analysis import Analysis
from headrace.bloblang.compiler import Operand
from headrace.bloblang.errors import MappingError, Thrown
from headrace.bloblang.interop import from_python, to_python
from headrace.bloblang.values import DELETED, Value, decode_text
from headrace.connectors import user_code
from headrace.diagnostics import Diagnostic
from headrace.document import BadField
from headrace.stream.loop import Loop
from headrace.stream.operations import Operation, Step
from headrace.stream.processors import Processor


class Python(Processor, kw_only=True, dict=True):
    function: str
    content: Literal["json", "text", "bytes"] = "json"
    # The function keeps nothing between records, so it may run in several processes.
    stateless: bool = False

    def __post_init__(self) -> None:
        if not user_code.names_a_function(self.function):
            raise BadField("function", "`function` must be `module:name`", user_code.NAMING_HINT)

    @cached_property
    def _function(self) -> tuple[Callable[..., Any], bool]:
        """The function, and whether it takes metadata. Importing runs the user's code, so loading a file does not."""
        from inspect import signature

        function = user_code.load_function(self.function, [self.identity.environment.folder, os.getcwd()])
        try:
            return function, "metadata" in signature(function).parameters
        except ValueError:
            return function, False

    def preflight(self) -> list[Diagnostic]:
        try:
            _ = self._function
        except (Exception, SystemExit) as error:
            message = f"cannot load `{self.function}`: {type(error).__name__}: {error}"
            return [Diagnostic("python-function", message, self.identity.place("function"), user_code.SEARCH_HINT)]
        return []

    def call(self, content: Value, meta: dict[str, Value]) -> tuple[Value, dict[str, Value]]:
        function, takes_metadata = self._function
        argument = decode_text(content) if self.content == "text" else to_python(content)
        metadata = to_python(meta) if takes_metadata else None
        try:
            result = function(argument, metadata=metadata) if takes_metadata else function(argument)
        except MappingError as error:
            raise Thrown(str(error)) from None
        except (Exception, SystemExit) as error:
            # Python's messages often quote the value that was at fault, so this one is left out.
            raise Thrown(user_code.blame(self.function, function, error)) from None
        return DELETED if result is None else from_python(result), from_python(metadata) if takes_metadata else meta

    def operations(self) -> list[Operation]:
        return [_Call(self)]


class _Call(Step):
    def __init__(self, processor: Python) -> None:
        self._processor = processor
        reads = {()} if processor.content == "json" else set[tuple[()]]()
        self.analysis = Analysis(reads={*reads}, metadata_reads={""}, stateful=not processor.stateless)

    def emit(self, loop: Loop) -> None:
        code, message, processor = loop.code, loop.message, self._processor
        # The function could send the record anywhere, so it sees no failure that nothing has dealt with.
        healthy = "failure is None or failure.dealt_with" if loop.settings.strict else "True"
        with code.block(f"if {healthy}"), loop.attempt(processor.identity):
            content = message.document() if processor.content == "json" else message.content()
            result = Operand(code.name())
            code.line(f"{result}, meta = {code.call(processor.call, content, 'meta')}")
            with code.block(f"if {result} is DELETED"):
                loop.filter()
            message.commit(result)
        loop.content_is_plain = False
