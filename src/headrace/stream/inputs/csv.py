"""The `csv` input."""

from collections.abc import Iterator

from headrace.document import BadField
from headrace.stream.blocks import Block
from headrace.stream.inputs.reading import FilesInput
from headrace.stream.scanners.csv import CsvScanner, in_one_process
from headrace.stream.scanners.stream import ByteStream


class CsvInput(FilesInput, kw_only=True):
    parse_header_row: bool = True
    delimiter: str | None = None
    lazy_quotes: bool = False
    batch_count: int = 1
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.batch_count < 1:
            raise BadField("batch_count", "`batch_count` must be at least 1")
        try:
            self._scanner = CsvScanner(
                identity=self.identity,
                custom_delimiter=self.delimiter,
                parse_header_row=self.parse_header_row,
                lazy_quotes=self.lazy_quotes,
                encoding=self.encoding,
            )
        except BadField as bad:
            bad.field = bad.field.removeprefix("custom_")
            raise

    def scan(self, stream: ByteStream) -> Iterator[Block]:
        blocks = self._scanner.blocks(stream, header_as_metadata=True)
        if self.batch_count == 1 or not stream.context.analysis.uses_batch:
            return blocks
        return in_one_process(blocks, stream, self.batch_count, numbered=False)
