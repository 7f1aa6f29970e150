"""The `file` input."""

from collections.abc import Iterator

from headrace.stream.blocks import Block
from headrace.stream.inputs.reading import FilesInput, chosen_scanner
from headrace.stream.scanners import Scanner
from headrace.stream.scanners.codecs import Codec
from headrace.stream.scanners.stream import ByteStream


class FileInput(FilesInput, kw_only=True):
    scanner: Scanner | None = None
    codec: Codec | None = None
    max_buffer: int | None = None

    def __post_init__(self) -> None:
        self._scanner = chosen_scanner(self, self.scanner, self.codec, self.max_buffer)

    def scan(self, stream: ByteStream) -> Iterator[Block]:
        return self._scanner.scan(stream)
