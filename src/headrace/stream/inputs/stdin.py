"""The `stdin` input."""

import io
from collections.abc import Iterator

from headrace.connectors.files import file_id
from headrace.stream.blocks import Chunk, Source
from headrace.stream.context import Context
from headrace.stream.inputs import Input
from headrace.stream.inputs.reading import chosen_scanner, scanned, unreadable
from headrace.stream.scanners import Scanner
from headrace.stream.scanners.codecs import Codec


class Stdin(Input, kw_only=True, dict=True):
    scanner: Scanner | None = None
    codec: Codec | None = None
    max_buffer: int | None = None

    def __post_init__(self) -> None:
        self._scanner = chosen_scanner(self, self.scanner, self.codec, self.max_buffer)

    def file_ids(self) -> set[tuple[int, int]]:
        return set(filter(None, [file_id(0)]))

    def chunks(self, context: Context) -> Iterator[Chunk]:
        try:
            file = io.FileIO(0, closefd=False)
        except OSError as error:
            raise unreadable("stdin", error.strerror) from None
        with file:
            yield from scanned(file, Source("stdin"), self._scanner.scan, context, path=None)
