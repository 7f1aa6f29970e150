"""The `lines` scanner."""

import io
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice, repeat

from msgspec import Struct

from headrace.bloblang.jsontext import find_negative_zero
from headrace.bloblang.message import UNPARSED
from headrace.bloblang.values import Value, encode_text
from headrace.document import BadField
from headrace.stream.blocks import PIECE, Block, TextBlock, TooLong, reject_too_long
from headrace.stream.loop import Feed, Piece
from headrace.stream.outcome import Origin, Outcome
from headrace.stream.scanners import Scanner
from headrace.stream.scanners.stream import LONGEST_RECORD, ByteStream, Frame


class LinesScanner(Scanner, kw_only=True):
    custom_delimiter: str = ""
    max_buffer_size: int = LONGEST_RECORD
    omit_empty: bool = False

    def __post_init__(self) -> None:
        if self.max_buffer_size < 1:
            raise BadField("max_buffer_size", "`max_buffer_size` must be at least 1")

    def scan(self, stream: ByteStream) -> Iterator[Block]:
        stream, delimiter = stream.as_text(), encode_text(self.custom_delimiter)
        terminator = delimiter or b"\n"
        limit = self.max_buffer_size
        layout = _Layout(delimiter, limit, self.omit_empty, bool(stream.context.analysis.reads))
        # A line a little past a low limit is still read whole, so that its reject can hold all of it.
        for frame in stream.frames(partial(_end_of_last, terminator), terminator, max(limit, LONGEST_RECORD) + 1):
            if frame.too_long:
                yield TooLong(frame.data, stream.meta, limit)
            else:
                yield Lines(frame, stream.meta, layout)


class _Layout(Struct, frozen=True):
    delimiter: bytes
    limit: int
    omit_empty: bool
    may_be_parsed: bool


def _end_of_last(terminator: bytes, data: bytes) -> int:
    if len(terminator) == 1:
        return data.rfind(terminator) + 1
    # From the left, as `||` in `a|||b` could be found in two places.
    return len(data) - len(data.split(terminator)[-1])


def _may_hold_negative_zero(data: bytes) -> bool:
    # RE2 finds the few candidates five times as fast, which pays for importing it once blocks are large.
    if len(data) > 256 * 1024 and not _candidate_finder()(data):
        return False
    return find_negative_zero(data) is not None


@cache
def _candidate_finder() -> Callable[[bytes], object]:
    import re2  # type: ignore[import-untyped]

    search: Callable[[bytes], object] = re2.compile(rb"-0(?:[\s,}\]]|$)").search
    return search


class Lines(TextBlock):
    def __init__(self, frame: Frame, meta: dict[str, Value], layout: _Layout) -> None:
        super().__init__(frame.data, frame.span, meta)
        self._layout = layout

    def pieces(self, outcome: Outcome) -> Iterator[Piece]:
        data = self.data
        if not self._layout.delimiter and b"\r" in data:
            data = data.replace(b"\r\n", b"\n").removesuffix(b"\r")
        suspect = self._layout.may_be_parsed and (self._layout.delimiter or _may_hold_negative_zero(data))
        feed = Feed.BYTES if suspect else Feed.PLAIN_BYTES
        lines = self._split(data)
        while some := list(islice(lines, PIECE)):
            first, start = outcome.lines + 1, 0
            outcome.lines += len(some)
            for stop in self._left_out(some):
                yield Piece(feed, some[start:stop], self.meta, first + start)
                if some[stop]:
                    reject_too_long(Origin(some[stop], UNPARSED, self.meta, first + stop), self._layout.limit, outcome)
                start = stop + 1
            yield Piece(feed, some[start:], self.meta, first + start)

    def _split(self, data: bytes) -> Iterator[bytes]:
        if not self._layout.delimiter:
            # Twice as fast as `split`, which does not use memchr.
            return map(bytes.removesuffix, io.BytesIO(data), repeat(b"\n"))
        lines = data.split(self._layout.delimiter)
        return iter(lines if lines[-1] else lines[:-1])

    def _left_out(self, lines: list[bytes]) -> list[int]:
        if self.size <= self._layout.limit and not self._layout.omit_empty:
            return []
        return [
            n
            for n, line in enumerate(lines)
            if len(line) > self._layout.limit or (self._layout.omit_empty and not line)
        ]

    def finish(self, outcome: Outcome) -> None:
        # A blank line holds nothing that could be lost, so one that fails is only a gap in the file.
        kept = [reject for reject in outcome.rejects if reject.content.strip() or reject.made_by]
        outcome.counts.filtered += len(outcome.rejects) - len(kept)
        outcome.rejects = kept
