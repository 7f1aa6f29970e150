"""`codec:` on an output: what goes between records."""

from typing import Self

from msgspec import Raw, Struct

from headrace.bloblang.jsontext import dump, dump_lines
from headrace.bloblang.values import Value, encode_text
from headrace.diagnostics import did_you_mean
from headrace.document import Binder, Node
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
            return cls(encode_text(delimiter))
        message = "`codec` must be `lines`, `append`, `all-bytes`, or `delim:` and a delimiter"
        raise binder.error(node, "bad-value", message, did_you_mean(codec, ["lines", "append", "all-bytes"]))

    def emit(self, loop: Loop, parcel: str) -> None:
        """Write code that hands the record over: its document, or its bytes wrapped to pass through the encoder."""
        as_bytes = loop.code.call(Raw, "raw.removesuffix(b'\\n')" if self.delimiter == b"\n" else "raw")
        loop.deliver(parcel, f"doc if raw is None else {as_bytes}")

    def each(self, items: list[Value]) -> list[bytes]:
        records = (bytes(item) if type(item) is Raw else dump(item) for item in items)
        end = self.delimiter
        return [data if end != b"\n" and data.endswith(end) else data + end for data in records]

    def together(self, items: list[Value]) -> list[bytes]:
        """One call of the encoder for many records is a third faster than one for each."""
        return [(dump_lines(items) if self.delimiter == b"\n" else None) or b"".join(self.each(items))]
