"""Blocks: the units of work that inputs give. A block is self-contained, so it can run in any process."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Self

from msgspec import Struct

from headrace.bloblang.errors import Failure
from headrace.bloblang.message import UNPARSED, Message
from headrace.bloblang.values import Value
from headrace.stream.loop import Feed, Piece
from headrace.stream.operations import Batch
from headrace.stream.outcome import Origin, Outcome

# Few enough records that all their documents fit the processor's cache between two loops.
PIECE = 128


class Moved(Exception):
    """The file that a span points into is no longer at its path."""


class Span(Struct, frozen=True):
    """Bytes of a file, which a worker reads faster than it could be sent them."""

    path: str
    file_id: tuple[int, int]
    offset: int
    length: int

    def read(self) -> bytes:
        try:
            with open(self.path, "rb", buffering=0) as file:
                file.seek(self.offset)
                data, status = file.read(self.length), os.fstat(file.fileno())
        except OSError:
            raise Moved from None
        if (status.st_dev, status.st_ino) != self.file_id or len(data) != self.length:
            raise Moved
        return data


class Block(ABC):
    # In bytes. A block of size 0 is never worth sending to a worker.
    size = 0

    @abstractmethod
    def pieces(self, outcome: Outcome) -> Iterator[Piece]:
        """The records. Those that are not fit to be processed at all are counted and rejected here."""

    def finish(self, outcome: Outcome) -> None:  # noqa: B027
        """Turn the rejects' positions into lines within the block, and say how many lines it has."""


class TextBlock(Block):
    """Whole records, still as bytes."""

    def __init__(self, data: bytes, span: Span | None, meta: dict[str, Value]) -> None:
        self._data: bytes | None = data
        self._span = span
        self.meta = meta
        self.size = len(data)

    @property
    def data(self) -> bytes:
        if self._data is None:
            assert self._span
            self._data = self._span.read()
        return self._data

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_data": None} if self._span else self.__dict__


class Ready(Block):
    """Records that the input has already made. Their positions are their line numbers, or 0."""

    def __init__(self, batches: list[Batch]) -> None:
        self._batches = batches

    @classmethod
    def of(cls, content: bytes, meta: dict[str, Value]) -> Self:
        return cls([[as_read(content, UNPARSED, meta, 0)]])

    def pieces(self, outcome: Outcome) -> Iterator[Piece]:
        yield Piece(Feed.BATCHES, self._batches)


class TooLong(Block):
    """A record past the limit. It is never cut short and passed on, so no processor gets to see it."""

    KEPT = 64 * 1024

    def __init__(self, start: bytes, meta: dict[str, Value], limit: int) -> None:
        self._origin = Origin(start[: self.KEPT], UNPARSED, meta, 1)
        self._limit = limit
        self._lines = 1

    def at_line(self, line: int) -> Self:
        """For a scanner that numbers the lines of its file itself."""
        self._origin.position, self._lines = line, 0
        return self

    def pieces(self, outcome: Outcome) -> Iterator[Piece]:
        reject_too_long(self._origin, self._limit, outcome)
        outcome.rejects[-1].whole = False
        outcome.lines = self._lines
        yield from ()


def reject_too_long(origin: Origin, limit: int, outcome: Outcome) -> None:
    outcome.counts.read += 1
    outcome.reject(origin, Failure(f"the record is longer than the limit of {limit:,} bytes", path="input"))


def as_read(
    raw: bytes | None, doc: Value, meta: dict[str, Value], position: int, problem: str | None = None
) -> Message:
    failure = Failure(problem, path="input") if problem else None
    return Message(raw, doc, meta, failure, Origin(raw, doc, meta, position))


class Source(Struct):
    """One file or connection, as far as its blocks have been settled."""

    name: str
    lines: int = 0
    # Every record of it is either delivered or stored whole.
    intact: bool = True


class Chunk(Struct):
    """A block, and what the main process keeps beside it."""

    block: Block | None
    source: Source
    # Bytes of the input that it accounts for, for the progress bar.
    advance: int = 0
    # Called once this chunk and all before it are written and on disk, and their rejects are stored.
    acknowledge: Callable[[], None] | None = None
