"""Scanners that change the bytes and hand them to another."""

from collections.abc import Iterator

from headrace.connectors.compression import ALGORITHMS
from headrace.diagnostics import did_you_mean
from headrace.document import BadField
from headrace.stream.blocks import Block
from headrace.stream.scanners import Scanner
from headrace.stream.scanners.stream import ByteStream
from headrace.stream.scanners.to_the_end import ToTheEnd


class _Wrapper(Scanner, kw_only=True):
    into: Scanner | None = None

    def _scan_on(self, stream: ByteStream) -> Iterator[Block]:
        return (self.into or ToTheEnd(identity=self.identity)).scan(stream)


class Decompress(_Wrapper, kw_only=True):
    algorithm: str

    def __post_init__(self) -> None:
        if self.algorithm not in ALGORITHMS:
            message = f"`algorithm` must be one of {', '.join(sorted(ALGORITHMS))}"
            raise BadField("algorithm", message, did_you_mean(self.algorithm, ALGORITHMS))

    def scan(self, stream: ByteStream) -> Iterator[Block]:
        return self._scan_on(stream.decompressed(self.algorithm))


class SkipBom(_Wrapper, kw_only=True):
    def scan(self, stream: ByteStream) -> Iterator[Block]:
        return self._scan_on(stream.without_utf8_mark())
