"""The bytes of one file or pipe, and cutting them at the ends of records."""

import codecs
import io
from collections.abc import Buffer, Callable, Iterator
from contextlib import suppress
from typing import BinaryIO, cast

from msgspec import Struct, structs

from headrace.bloblang.values import Value
from headrace.connectors.compression import CompressionError, open_decompressed
from headrace.stream.blocks import Source, Span
from headrace.stream.context import Context

LONGEST_RECORD = 64 * 1024 * 1024
_GZIP = b"\x1f\x8b"
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Frame(Struct):
    data: bytes
    span: Span | None = None
    # The data is only the start of one record, whose rest was skipped.
    too_long: bool = False


class ByteStream(Struct):
    reader: io.BufferedIOBase
    source: Source
    meta: dict[str, Value]
    context: Context
    # More may come later, so what has come is passed on at once.
    live: bool = False
    # Where the next byte is in a plain file. None once the bytes are no longer the file's own.
    span: Span | None = None
    # Read already, and given back.
    pending: bytes = b""

    def read(self, size: int) -> bytes:
        data, self.pending = self.pending, b""
        if not data:
            data = self.reader.read1(size) if self.live else self._fill(size)
        elif len(data) < size and not self.live:
            with suppress(CompressionError):
                data += self._fill(size)
        self._move(len(data))
        return data

    def _fill(self, size: int) -> bytes:
        """What comes before damage is given first. A decompressor reports the damage again at the next read."""
        parts: list[bytes] = []
        try:
            while size > 0 and (part := self.reader.read1(size)):
                parts.append(part)
                size -= len(part)
        except CompressionError:
            if not parts:
                raise
        return b"".join(parts)

    def unread(self, data: bytes) -> None:
        self.pending = data + self.pending
        self._move(-len(data))

    def _move(self, distance: int) -> None:
        if self.span:
            self.span = structs.replace(self.span, offset=self.span.offset + distance)

    def _take_prefix(self, *prefixes: bytes) -> bytes:
        """Never waits for more than it takes to tell, as a live stream's first record may be one byte."""
        start = b""
        while any(prefix.startswith(start) and prefix != start for prefix in prefixes) and (more := self.read(4)):
            start += more
        found = next((prefix for prefix in prefixes if start.startswith(prefix)), b"")
        self.unread(start[len(found) :])
        return found

    def decompressed(self, algorithm: str) -> ByteStream:
        reader = open_decompressed(algorithm, cast("BinaryIO", self._through(lambda data: data)))
        return structs.replace(self, reader=reader, span=None, pending=b"")

    def _through(self, convert: Callable[[bytes], bytes]) -> io.BufferedReader:
        return io.BufferedReader(_Converted(self, convert))

    def without_utf8_mark(self) -> ByteStream:
        self._take_prefix(codecs.BOM_UTF8)
        return self

    def as_text(self, encoding: str | None = None) -> ByteStream:
        """UTF-8, from a stream whose first bytes may declare gzip or, by a byte order mark, its encoding."""
        mark = self._take_prefix(_GZIP, *_MARKS)
        if mark == _GZIP:
            self.unread(mark)
            return self.decompressed("gzip").as_text(encoding)
        encoding = _MARKS.get(mark, encoding or "utf-8")
        if codecs.lookup(encoding).name == "utf-8":
            return self
        decoder = codecs.getincrementaldecoder(encoding)()
        return self.converted(lambda data: decoder.decode(data, final=not data).encode())

    def converted(self, convert: Callable[[bytes], bytes]) -> ByteStream:
        return structs.replace(self, reader=self._through(convert), span=None, pending=b"")

    def frames(self, end_of_last: Callable[[bytes], int], terminator: bytes, limit: int) -> Iterator[Frame]:
        """Whole records, about a block at a time. `end_of_last` gives 0 if its bytes hold no whole record."""
        while data := self.read(self.context.block_size):
            while not (end := end_of_last(data)) and len(data) <= limit + len(terminator):
                if not (more := self._read_on(data, terminator, limit)):
                    end = len(data)
                    break
                data += more
            if not end and terminator in data:
                # Past the limit, a quote that is still open costs only its own line.
                end = data.index(terminator) + len(terminator)
            if not end:
                yield Frame(data, too_long=True)
                self._skip_past(terminator, data[-len(terminator) :])
                continue
            self.unread(data[end:])
            span = self.span and structs.replace(self.span, offset=self.span.offset - end, length=end)
            yield Frame(data[:end], span)

    def _read_on(self, data: bytes, terminator: bytes, limit: int) -> bytes:
        """More of a long record: as much again, so that searching it stays linear, unless it may have ended."""
        parts, wanted = [], min(len(data), limit + len(terminator) + 1 - len(data))
        while wanted > 0 and (part := self.read(self.context.block_size)):
            parts.append(part)
            wanted -= len(part)
            if self.live and terminator[-1:] in part:
                break
        return b"".join(parts)

    def _skip_past(self, terminator: bytes, tail: bytes) -> None:
        while data := self.read(self.context.block_size):
            _, found, rest = (tail := tail[-len(terminator) :] + data).partition(terminator)
            if found:
                self.unread(rest)
                return


class _Converted(io.RawIOBase):
    """`convert` is given `b""` once at the end."""

    def __init__(self, stream: ByteStream, convert: Callable[[bytes], bytes]) -> None:
        self._stream = stream
        self._convert = convert
        self._ready = memoryview(b"")
        self._ended = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        while not self._ready and not self._ended:
            data = self._stream.read(256 * 1024)
            self._ready, self._ended = memoryview(self._convert(data)), not data
        target = memoryview(buffer)
        size = min(len(target), len(self._ready))
        target[:size], self._ready = self._ready[:size], self._ready[size:]
        return size
