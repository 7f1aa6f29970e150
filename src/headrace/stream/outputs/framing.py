"""`codec:` on an output: what goes between records."""

from typing import Self

from msgspec import Struct

from headrace.bloblang.jsontext import dump
from headrace.diagnostics import did_you_mean
from headrace.document import Binder, Node
from headrace.stream.component import Identity
from headrace.stream.loop import Loop


class Framing(Struct, frozen=True):
    delimiter: bytes = b"\n"
    # Each record takes the place of what the file held.
    replaces: bool = False

    @classmethod
    def from_node(cls, node: Node, binder: Binder) -> Self:
        codec = binder.source(node).text
        if codec == "json_object":
            binder.warn(node, "not-portable", "Benthos and Expanso have no codec `json_object`", "write `lines`")
        if codec in ("lines", "json_object"):
            return cls()
        if codec in ("append", "all-bytes"):
            return cls(b"", replaces=codec == "all-bytes")
        if codec.startswith("delim:") and (delimiter := codec.removeprefix("delim:")):
            return cls(delimiter.encode())
        message = "`codec` must be `lines`, `append`, `all-bytes`, or `delim:` and a delimiter"
        raise binder.error(node, "bad-value", message, did_you_mean(codec, ["lines", "append", "all-bytes"]))

    def emit(self, loop: Loop, component: Identity, parcel: str) -> None:
        """Write code that adds the record to a parcel, and so ends its way through the loop."""
        code, delimiter = loop.code, loop.code.bind(self.delimiter)
        loop.withhold_if_failed()
        with loop.attempt(component, *loop.rejection):
            if self.delimiter == b"\n":
                # JSON never ends in a line break, which saves looking.
                with code.block("if raw is None"):
                    code.line(f"{parcel}.append({code.call(dump, 'doc')} + {delimiter})")
                    code.line("written += 1")
                    code.line("continue")
            raw = loop.message.content()
            code.line(f"{parcel}.append({raw} if {raw}.endswith({delimiter}) else {raw} + {delimiter})")
        code.line("written += 1")
        code.line("continue")
