"""The `stdout` output."""

import sys
from functools import partial

from headrace.bloblang.values import Value
from headrace.connectors.files import write_stream
from headrace.diagnostics import Diagnostic, RunFailed
from headrace.stream.loop import Loop
from headrace.stream.operations import Operation
from headrace.stream.outputs import Delivery, Output, Sink
from headrace.stream.outputs.framing import Framing


class Stdout(Output, kw_only=True):
    codec: Framing = Framing()

    def delivery(self) -> Operation:
        return _ToStdout(self.codec)


class _StdoutSink(Sink):
    def __init__(self, framing: Framing) -> None:
        self._framing = framing

    def pack(self, items: list[Value]) -> list[bytes]:
        return self._framing.together(items)

    def write(self, target: str, records: list[bytes]) -> None:
        try:
            write_stream(sys.stdout, b"".join(records))
        except BrokenPipeError:
            raise
        except OSError as error:
            raise RunFailed(Diagnostic("unwritable-output", f"cannot write to stdout: {error.strerror}")) from None


class _ToStdout(Delivery):
    file = "/dev/stdout"

    def __init__(self, framing: Framing) -> None:
        self._framing = framing
        self.sink_name = f"stdout {framing}"
        self.make_sink = partial(_StdoutSink, framing)

    def emit(self, loop: Loop) -> None:
        self._framing.emit(loop, loop.parcel((self.sink_name, "")))
