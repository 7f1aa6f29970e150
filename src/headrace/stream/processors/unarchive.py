"""`unarchive`: one record becomes a batch of its parts."""

import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from headrace.bloblang import jsontext
from headrace.bloblang.errors import MappingError
from headrace.bloblang.message import UNPARSED, Message
from headrace.bloblang.values import Value, check_size, decode_text, wrong_type
from headrace.diagnostics import did_you_mean
from headrace.document import BadField
from headrace.stream.loop import flag
from headrace.stream.operations import Batch, BatchStep, Operation
from headrace.stream.outcome import Origin, Outcome
from headrace.stream.processors import Processor

# A part's bytes or its document, and its metadata.
type Part = tuple[bytes | None, Value, dict[str, Value]]


def _json_array(message: Message) -> list[Part]:
    if type(items := message.document()) is not list:
        raise wrong_type("array", items)
    return [(None, item, message.meta) for item in items]


def _json_map(message: Message) -> list[Part]:
    if type(fields := message.document()) is not dict:
        raise wrong_type("object", fields)
    return [(None, fields[key], message.meta | {"archive_key": key}) for key in sorted(fields)]


def _json_documents(message: Message) -> Iterator[Part]:
    text, position = jsontext.repaired(message.content()).rstrip(" \t\r\n"), 0
    while position < len(text):
        document, position = jsontext.parse_next(text, position)
        yield None, document, message.meta


def _lines(message: Message) -> list[Part]:
    return [(line, UNPARSED, message.meta) for line in message.content().split(b"\n")]


def _csv(delimiter: str | None, message: Message) -> Iterator[Part]:
    from headrace.connectors import csv

    text = decode_text(message.content()).removeprefix("\ufeff").replace("\r\n", "\n")
    try:
        table = csv.find_table(text, delimiter, lazy_quotes=False, has_header=True)
    except csv.CsvError as error:
        raise MappingError(f"expected CSV, but on {error}") from None
    for row in csv.rows(text, table.dialect) if table else ():
        if table and row.line > table.preamble_lines and not table.skips(row):
            if problem := table.misfit(row):
                raise MappingError(f"expected CSV, but on line {row.line} {problem}")
            yield None, table.record(row.fields), message.meta


def _binary(message: Message) -> Iterator[Part]:
    """A count, then a length and the bytes of each part. The numbers are four bytes, big-endian."""
    stream = io.BytesIO(message.content())

    def take(size: int) -> bytes:
        if len(data := stream.read(size)) < size:
            raise MappingError("expected a binary archive, but the record ends too soon")
        return data

    for _ in range(int.from_bytes(take(4))):
        yield take(int.from_bytes(take(4))), UNPARSED, message.meta


def _tar(message: Message) -> Iterator[Part]:
    import tarfile

    size = 0
    try:
        with tarfile.open(fileobj=io.BytesIO(message.content()), mode="r:") as archive:
            for member in archive:
                check_size(size := size + member.size)
                file = archive.extractfile(member) if member.isfile() else None
                yield file.read() if file else b"", UNPARSED, message.meta | {"archive_filename": member.name}
    except tarfile.TarError:
        raise MappingError("expected a tar archive, but the record is damaged or is not one") from None


def _zip(message: Message) -> Iterator[Part]:
    import zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(message.content())) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
            for member in archive.infolist():
                with archive.open(member) as file:
                    yield file.read(member.file_size), UNPARSED, message.meta | {"archive_filename": member.filename}
    except zipfile.BadZipFile:
        raise MappingError("expected a zip archive, but the record is damaged or is not one") from None


_FORMATS: dict[str, Callable[[Message], Iterable[Part]]] = {
    "binary": _binary,
    "csv": partial(_csv, None),
    "json_array": _json_array,
    "json_documents": _json_documents,
    "json_map": _json_map,
    "lines": _lines,
    "tar": _tar,
    "zip": _zip,
}


class Unarchive(Processor, kw_only=True):
    format: str

    def __post_init__(self) -> None:
        if self.format not in _FORMATS and not (self.format.startswith("csv:") and len(self.format) == 5):
            message = f"`format` must be one of {', '.join(_FORMATS)}, or `csv:` and a delimiter"
            raise BadField("format", message, did_you_mean(self.format, _FORMATS))

    def operations(self) -> list[Operation]:
        return [_Split(self)]


class _Split(BatchStep):
    def __init__(self, processor: Unarchive) -> None:
        self._identity = processor.identity
        self._split = _FORMATS.get(processor.format) or partial(_csv, processor.format[-1])

    def process(self, batches: list[Batch], outcome: Outcome) -> list[Batch]:
        results, split, path, counts = [], self._split, self._identity.path, outcome.counts
        for batch in batches:
            result: Batch = []
            for message in batch:
                origin, failure = message.origin, message.failure
                # A part's reject is replayed from here on, which would skip the step that has failed already.
                made_by = None if failure and not failure.dealt_with else path
                try:
                    parts = [
                        Message(raw, doc, meta, failure, Origin(raw, doc, meta, origin.position, origin, made_by))
                        for raw, doc, meta in split(message)
                    ]
                except Exception as error:
                    parts = [
                        Message(message.raw, message.doc, message.meta, flag(error, self._identity, failure), origin)
                    ]
                if failure and not failure.dealt_with and not parts:
                    # No part is left to carry the failure to where it is dealt with or rejected.
                    parts = [message]
                if parts:
                    counts.added += len(parts) - 1
                    result += parts
                else:
                    counts.filtered += 1
            if result:
                results.append(result)
        return results
