"""The `file` output."""

import errno
import io
import os
import stat
from functools import lru_cache, partial

from headrace.bloblang.errors import MappingError
from headrace.bloblang.values import Value
from headrace.connectors.files import file_id, why_not_within, why_unwritable, write_all
from headrace.diagnostics import Diagnostic, RunFailed
from headrace.document import BadField
from headrace.stream.component import Interpolated
from headrace.stream.loop import Loop
from headrace.stream.operations import Operation
from headrace.stream.outcome import Target
from headrace.stream.outputs import Delivery, Output, Sink, Unwritable
from headrace.stream.outputs.framing import Framing

MOST_OPEN_FILES = 128
# What is wrong with one name, as against with the disk.
_BAD_NAME = (errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG, errno.EILSEQ, errno.EINVAL)


class FileOutput(Output, kw_only=True):
    path: Interpolated
    codec: Framing = Framing()

    def __post_init__(self) -> None:
        if self.path.is_constant and (not os.path.basename(self.path.prefix) or "\0" in self.path.prefix):
            raise BadField("path", "`path` must name a file")

    @property
    def folder(self) -> str:
        """The part of the path that no record can change, up to its last slash."""
        return self.path.prefix.removesuffix(os.path.basename(self.path.prefix))

    def preflight(self) -> list[Diagnostic]:
        path = self.path.prefix if self.path.is_constant else self.folder or f".{os.sep}"
        if reason := why_unwritable(path):
            return [Diagnostic("unwritable-output", f"cannot write `{path}`: {reason}", self.identity.place("path"))]
        return []

    def delivery(self) -> Operation:
        return _ToFile(self)


class _ToFile(Delivery):
    def __init__(self, output: FileOutput) -> None:
        self._output = output
        self.analysis = output.path.analysis
        self.file = os.path.abspath(output.path.prefix) if output.path.is_constant else None
        self.sink_name = f"{'file' if self.file else 'files'} {output.codec}"
        self.make_sink = partial(_FileSink, output.codec, named_by_records=not self.file)

    def emit(self, loop: Loop) -> None:
        code, output = loop.code, self._output
        if self.file:
            parcel = loop.parcel((self.sink_name, self.file))
        else:
            with loop.attempt(output.identity, *loop.rejection):
                path = output.path.emit(loop.message, routes=True)
                code.site = None
                parcel = loop.parcel(code.call(lru_cache(4096)(self._target), path))
        output.codec.emit(loop, parcel)

    def _target(self, path: str) -> Target:
        if not os.path.basename(path) or "\0" in path:
            raise MappingError("the path does not name a file")
        # One query and nothing else is the author's own code, and the input's own path is no record's text.
        from_input = self.analysis.metadata_reads == {"path"} and not self.analysis.reads and not self._output.folder
        if not (self._output.path.is_one_query or from_input) and (reason := why_not_within(path, self._output.folder)):
            raise MappingError(reason)
        return self.sink_name, os.path.abspath(path)


class _FileSink(Sink):
    def __init__(self, framing: Framing, named_by_records: bool) -> None:
        self._framing = framing
        self._named_by_records = named_by_records
        # Least recently used first.
        self._open: dict[str, io.FileIO] = {}
        self._closed_unsynced = False

    def pack(self, items: list[Value]) -> list[bytes]:
        one_by_one = self._named_by_records or self._framing.replaces
        return self._framing.each(items) if one_by_one else self._framing.together(items)

    def write(self, target: str, records: list[bytes]) -> None:
        try:
            file = self._open[target] = self._open.pop(target) if target in self._open else self._opened(target)
            if self._framing.replaces and _is_regular(file):
                file.truncate(0)
                records = records[-1:]
            write_all(file, b"".join(records))
        except OSError as error:
            if self._named_by_records and error.errno in _BAD_NAME:
                raise Unwritable(f"cannot write to the record's path: {error.strerror}") from None
            raise _cannot_write(target, error) from None

    def _opened(self, path: str) -> io.FileIO:
        if len(self._open) >= MOST_OPEN_FILES:
            self._open.pop(next(iter(self._open))).close()
            self._closed_unsynced = True
        if file_id(path) in self.forbidden:
            raise RunFailed(Diagnostic("output-is-input", f"`{path}` is both read and written"))
        os.makedirs(os.path.dirname(path), exist_ok=True)
        file = io.FileIO(path, "a")
        if self._framing == Framing() and _is_regular(file) and file.tell() and not _ends_line(path):
            # Otherwise the file's last line and our first would run together.
            file.write(b"\n")
        return file

    def sync(self) -> None:
        if self._closed_unsynced:
            os.sync()
            self._closed_unsynced = False
        for path, file in self._open.items():
            try:
                if _is_regular(file):
                    os.fsync(file.fileno())
            except OSError as error:
                raise _cannot_write(path, error) from None

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()


def _is_regular(file: io.FileIO) -> bool:
    return stat.S_ISREG(os.fstat(file.fileno()).st_mode)


def _ends_line(path: str) -> bool:
    if not os.access(path, os.R_OK):
        return True
    with open(path, "rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read(1) == b"\n"


def _cannot_write(path: str, error: OSError) -> RunFailed:
    return RunFailed(Diagnostic("unwritable-output", f"cannot write `{path}`: {error.strerror}"))
