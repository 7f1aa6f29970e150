"""The `stdout` output."""

import sys
from typing import Any

from headrace.connectors.files import write_all
from headrace.diagnostics import Diagnostic, RunFailed
from headrace.stream.loop import Loop
from headrace.stream.operations import Operation
from headrace.stream.outputs import Delivery, Output, Sink
from headrace.stream.outputs.framing import Framing


class Stdout(Output, kw_only=True):
    codec: Framing = Framing()

    def delivery(self) -> Operation:
        return _ToStdout(self)


class _StdoutSink(Sink):
    def write(self, target: str, records: list[bytes]) -> None:
        try:
            sys.stdout.flush()
            unbuffered: Any = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
            write_all(unbuffered, b"".join(records))
        except BrokenPipeError:
            raise
        except OSError as error:
            raise RunFailed(Diagnostic("unwritable-output", f"cannot write to stdout: {error.strerror}")) from None


class _ToStdout(Delivery):
    sink_name = "stdout"
    make_sink = _StdoutSink

    def __init__(self, output: Stdout) -> None:
        self._output = output

    def emit_setup(self, loop: Loop) -> None:
        loop.code.line(f"to_stdout = parcels.setdefault({loop.code.bind((self.sink_name, ''))}, [])")

    def emit(self, loop: Loop) -> None:
        self._output.codec.emit(loop, self._output.identity, "to_stdout")
