"""The `to_the_end` scanner: all of a file as one record."""

from collections.abc import Iterator

from headrace.bloblang.values import LARGEST_VALUE
from headrace.stream.blocks import Block, Ready, TooLong
from headrace.stream.scanners import Scanner
from headrace.stream.scanners.stream import ByteStream


class ToTheEnd(Scanner, kw_only=True):
    def scan(self, stream: ByteStream) -> Iterator[Block]:
        stream, parts, size = stream.without_utf8_mark(), [], 0
        while part := stream.read(stream.context.block_size):
            parts.append(part)
            if (size := size + len(part)) > LARGEST_VALUE:
                yield TooLong(parts[0], stream.meta, LARGEST_VALUE)
                return
        yield Ready.of(b"".join(parts), stream.meta)
