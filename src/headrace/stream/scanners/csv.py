"""The `csv` scanner."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import batched, islice
from operator import itemgetter

from headrace.bloblang.compiler import Code
from headrace.bloblang.message import UNPARSED, Message
from headrace.bloblang.values import Value, decode_text, encode_text
from headrace.connectors import csv as tables
from headrace.connectors.csv import CsvError, Row, Table
from headrace.diagnostics import Diagnostic
from headrace.document import BadField
from headrace.stream.blocks import PIECE, Block, Ready, TextBlock, TooLong, as_read
from headrace.stream.loop import Feed, Piece
from headrace.stream.outcome import Outcome
from headrace.stream.scanners import Scanner
from headrace.stream.scanners.stream import LONGEST_RECORD, ByteStream, Frame

_SAMPLE = 64 * 1024
_NOT_UTF8 = "the row is not UTF-8 text; name the file's encoding, such as `encoding: windows-1252`"


class CsvScanner(Scanner, kw_only=True):
    custom_delimiter: str | None = None
    parse_header_row: bool = True
    lazy_quotes: bool = False
    # A row that cannot be read is always a failed record and never ends the file, so there is nothing to turn on.
    continue_on_error: bool = False
    encoding: str | None = None

    def __post_init__(self) -> None:
        try:
            tables.check_delimiter(self.custom_delimiter or ",")
            "a".encode(self.encoding or "utf-8")
        except CsvError as error:
            raise BadField("custom_delimiter", str(error), 'a tab is written `"\\t"`, in double quotes') from None
        except LookupError, ValueError:
            raise BadField("encoding", "there is no such encoding", "try `windows-1252` or `utf-16`") from None

    def scan(self, stream: ByteStream) -> Iterator[Block]:
        if stream.context.analysis.metadata_reads.isdisjoint({"csv_row", ""}):
            return self.blocks(stream)
        return in_one_process(self.blocks(stream), stream, batch_count=1, numbered=True)

    def blocks(self, stream: ByteStream, *, header_as_metadata: bool = False) -> Iterator[Block]:
        stream, table = self._find_table(stream.as_text(self.encoding))
        if table is None:
            return
        if table.title_lines:
            message = f"`{stream.source.name}`: the header is taken to be line {table.title_lines + 1}, below a title"
            stream.context.warn(Diagnostic("csv-title", message, severity="warning"))
        stream.source.lines = table.preamble_lines
        meta = stream.meta | {"header": list(table.header)} if header_as_metadata and table.header else stream.meta
        for frame in stream.frames(partial(tables.end_of_last_row, dialect=table.dialect), b"\n", LONGEST_RECORD):
            yield TooLong(frame.data, meta, LONGEST_RECORD) if frame.too_long else Rows(frame, meta, table)

    def _find_table(self, stream: ByteStream) -> tuple[ByteStream, Table | None]:
        """Leaves the stream at the first row of data."""
        sample = more = stream.read(_SAMPLE)
        while more and len(re.findall(rb"\S[ \t]*[\r\n]", sample)) < 2 and len(sample) < LONGEST_RECORD:
            sample += (more := stream.read(len(sample)))
        if b"\r" in sample.removesuffix(b"\r") and b"\n" not in sample:
            # Excel on a Mac may end lines with a carriage return alone.
            stream.unread(sample)
            return self._find_table(stream.converted(lambda data: data.replace(b"\r", b"\n")))
        whole_lines = sample[: sample.rfind(b"\n") + 1] if more and len(sample) >= _SAMPLE else sample
        text = decode_text(whole_lines.replace(b"\r\n", b"\n"))
        table = tables.find_table(
            text, self.custom_delimiter, lazy_quotes=self.lazy_quotes, has_header=self.parse_header_row
        )
        if table and not _is_utf8("".join(table.header or ())):
            raise CsvError(f"line {table.preamble_lines}: {_NOT_UTF8}")
        rest = sample.split(b"\n", table.preamble_lines)[table.preamble_lines :] if table else []
        stream.unread(b"".join(rest))
        return stream, table


class Rows(TextBlock):
    """A record's position is the number of its row within the block."""

    def __init__(self, frame: Frame, meta: dict[str, Value], table: Table) -> None:
        super().__init__(frame.data, frame.span, meta)
        self._table = table

    def _data_with_plain_line_ends(self) -> bytes:
        return self.data.replace(b"\r\n", b"\n") if b"\r" in self.data else self.data

    def pieces(self, outcome: Outcome) -> Iterator[Piece]:
        data, done = self._data_with_plain_line_ends(), 0
        if b"\r" not in data:
            quick, make = tables.quick_rows(data, self._table.dialect), _document_maker(self._table)
            try:
                while rows := list(islice(quick, PIECE)):
                    if not all(map(str.strip, map(itemgetter(0), rows))) and _holds_blank(rows):
                        break
                    yield Piece(Feed.DOCUMENTS, make(rows), self.meta, done)
                    done += len(rows)
                else:
                    outcome.lines = quick.line_num
                    return
            except csv.Error, ValueError, IndexError:
                pass
        outcome.lines = data.count(b"\n")
        for messages in batched(self.messages(done), PIECE, strict=False):
            yield Piece(Feed.BATCHES, [[message] for message in messages])

    def messages(self, skipping: int = 0, first_line: int | None = None) -> Iterator[Message]:
        """The careful way. With `first_line`, positions are lines of the file."""
        table = self._table
        for number, row in islice(enumerate(self._rows()), skipping, None):
            position = number if first_line is None else first_line + row.line
            if table.skips(row):
                continue
            if problem := table.misfit(row) or (not _is_utf8(row.text) and _NOT_UTF8):
                yield as_read(encode_text(row.text), UNPARSED, self.meta, position, problem)
            else:
                yield as_read(None, table.record(row.fields), self.meta, position)

    def _rows(self) -> Iterator[Row]:
        return tables.rows(decode_text(self._data_with_plain_line_ends()), self._table.dialect)

    def finish(self, outcome: Outcome) -> None:
        if outcome.rejects:
            lines = tables.first_lines(self._data_with_plain_line_ends(), self._table.dialect)
            for reject in outcome.rejects:
                reject.line = lines[reject.line]


def in_one_process(blocks: Iterator[Block], stream: ByteStream, batch_count: int, numbered: bool) -> Iterator[Block]:
    """Row numbers and batches run across blocks, so when they are wanted the rows are read here, in order."""
    line, row, batch = None, 0, []
    for block in blocks:
        if line is None:
            line, stream.source.lines = stream.source.lines, 0
        if isinstance(block, TooLong):
            line += 1
            yield block.at_line(line)
            continue
        assert isinstance(block, Rows)
        batches = []
        for message in block.messages(first_line=line):
            if numbered:
                message.meta = message.origin.meta = message.meta | {"csv_row": row}
            row += 1
            batch.append(message)
            if len(batch) == batch_count:
                batches.append(batch)
                batch = []
        line += block.data.count(b"\n")
        yield Ready(batches)
    if batch:
        yield Ready([batch])


def _holds_blank(rows: list[list[str]]) -> bool:
    return not all(map(str.strip, map("".join, rows)))


def _is_utf8(text: str) -> bool:
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


@lru_cache(64)
def _document_maker(table: Table) -> Callable[[list[list[str]]], list[Value]]:
    """Raises ValueError at a row of another width. Twice as fast as `dict(zip(header, row))`."""
    code = Code()
    cells = [code.name() for _ in range(table.width)]
    if table.header:
        # In the order in which they will be written, so that sorting them is quick.
        entries = sorted(zip(table.header, cells, strict=True))
        document = f"{{{', '.join(f'{code.bind(name)}: {cell}' for name, cell in entries)}}}"
    else:
        document = f"[{', '.join(cells)}]"
    with code.block("def make(rows)"):
        code.line(f"return [{document} for {', '.join(cells)}, in rows]")
    make: Callable[[list[list[str]]], list[Value]] = code.build("make")
    return make
