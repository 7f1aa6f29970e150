"""What the inputs that read files and pipes share."""

import io
import os
import stat
from collections.abc import Buffer, Callable, Iterator
from functools import cached_property, partial

from headrace.bloblang.timestamp import Timestamp
from headrace.bloblang.values import Value
from headrace.connectors.files import is_pattern, matching_files, widen_pipe
from headrace.diagnostics import Diagnostic
from headrace.document import BadField
from headrace.stream.blocks import Block, Chunk, Source, Span
from headrace.stream.context import Context, InputFailed
from headrace.stream.inputs import Input
from headrace.stream.scanners import Scanner
from headrace.stream.scanners.codecs import Codec
from headrace.stream.scanners.lines import LinesScanner
from headrace.stream.scanners.stream import LONGEST_RECORD, ByteStream

type Scan = Callable[[ByteStream], Iterator[Block]]


def chosen_scanner(component: Input, scanner: Scanner | None, codec: Codec | None, limit: int | None) -> Scanner:
    if scanner and codec:
        raise BadField("codec", "`codec` and `scanner` say the same thing", "keep `scanner`")
    if codec:
        return codec(component.identity, limit)
    return scanner or LinesScanner(identity=component.identity, max_buffer_size=limit or LONGEST_RECORD)


def scanned(file: io.FileIO, source: Source, scan: Scan, context: Context, path: str | None) -> Iterator[Chunk]:
    status = os.fstat(file.fileno())
    live = not stat.S_ISREG(status.st_mode)
    meta: dict[str, Value] = {}
    span = None
    if path:
        seconds = int(status.st_mtime)
        meta = {"path": path, "mod_time_unix": seconds, "mod_time": Timestamp.from_seconds(seconds).text()}
        # A file that claims to be empty yet has content, as those in /proc do, cannot be read a second time.
        span = Span(os.path.abspath(path), (status.st_dev, status.st_ino), 0, 0) if status.st_size else None
    reader = io.BufferedReader(_Pipe(file, context) if live else file)
    stream = ByteStream(reader, source, meta, context, live, None if live else span)
    position = 0
    try:
        for block in scan(stream):
            advance = block.size if live else file.tell() - position
            position += advance
            yield Chunk(block, source, advance)
    except BrokenPipeError:
        # It is the output's, met while the engine wrote during a wait.
        raise
    except (OSError, ValueError) as error:
        reason = f"it is not {error.encoding} text" if isinstance(error, UnicodeDecodeError) else error
        raise unreadable(source.name, getattr(error, "strerror", None) or reason) from None
    finally:
        reader.detach()


def unreadable(name: str, reason: object) -> InputFailed:
    return InputFailed(Diagnostic("unreadable-input", f"cannot read `{name}`: {reason}"))


class _Pipe(io.RawIOBase):
    def __init__(self, file: io.FileIO, context: Context) -> None:
        self._file = file
        self._context = context
        # With the usual 64 KiB, a fast writer's records would come in blocks too small for workers.
        widen_pipe(file.fileno())

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        while True:
            self._context.wait(descriptor=self._file.fileno())
            size: int | None = self._file.readinto(buffer)
            if size is not None:
                return size


class FilesInput(Input, kw_only=True, dict=True):
    paths: list[str]
    delete_on_finish: bool = False

    def scan(self, stream: ByteStream) -> Iterator[Block]:
        raise TypeError(f"{type(self).__name__} must define scan")

    @cached_property
    def _matches(self) -> tuple[list[str], list[str]]:
        return matching_files(self.paths)

    def files(self) -> list[str]:
        return self._matches[0]

    def preflight(self) -> list[Diagnostic]:
        files, unmatched = self._matches
        if not self.paths:
            return [Diagnostic("missing-input", "`paths` is empty", self.identity.place("paths"))]
        problems = [self._missing(pattern, others_match=bool(files)) for pattern in unmatched]
        return problems + [
            Diagnostic(
                "unreadable-input", f"cannot read `{path}`", self.identity.place("paths"), "check its permissions"
            )
            for path in files
            if not os.access(path, os.R_OK)
        ]

    def _missing(self, pattern: str, others_match: bool) -> Diagnostic:
        place = self.identity.place("paths", self.paths.index(pattern))
        if os.path.isdir(pattern):
            return Diagnostic(
                "missing-input", f"`{pattern}` is a folder", place, f"write `{os.path.join(pattern, '*')}`"
            )
        hint = None if os.path.isabs(pattern) else f"paths start from the working folder, `{os.getcwd()}`"
        if not is_pattern(pattern):
            return Diagnostic("missing-input", f"there is no file `{pattern}`", place, hint)
        return Diagnostic(
            "missing-input", f"no file matches `{pattern}`", place, hint, "warning" if others_match else "error"
        )

    def chunks(self, context: Context) -> Iterator[Chunk]:
        for path in self.files():
            source = Source(path)
            try:
                file = io.FileIO(path)
            except OSError as error:
                raise unreadable(path, error.strerror) from None
            with file:
                yield from scanned(file, source, self.scan, context, path)
                if self.delete_on_finish:
                    delete = partial(_delete, source, os.fstat(file.fileno()).st_ino, file.tell(), context)
                    yield Chunk(None, source, acknowledge=delete)


def _delete(source: Source, inode: int, size: int, context: Context) -> None:
    try:
        status = os.stat(source.name)
        if not source.intact:
            reason = "a record of it was too long to be stored whole"
        elif (status.st_ino, status.st_size) != (inode, size):
            reason = "it has changed since it was read"
        else:
            os.remove(source.name)
            return
    except OSError as error:
        reason = str(error.strerror)
    context.warn(Diagnostic("not-deleted", f"`{source.name}` is not deleted: {reason}", severity="warning"))
