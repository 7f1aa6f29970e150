"""Finding files to read, checking paths to write, and pipes."""

import fcntl
import glob
import os
import select
import stat
from collections.abc import Iterable
from contextlib import suppress
from io import RawIOBase
from typing import Any, TextIO


def matching_files(patterns: Iterable[str]) -> tuple[list[str], list[str]]:
    """The files that the patterns name, each once and in order, and the patterns that name none."""
    found: dict[str, str] = {}
    unmatched = []
    for pattern in patterns:
        # A name such as `data[1].csv` is a file before it is a pattern.
        paths = [pattern] if os.path.exists(pattern) else _expanded(pattern)
        files = sorted(path for path in paths if os.path.exists(path) and not os.path.isdir(path))
        for path in files:
            found.setdefault(os.path.abspath(path), path)
        if not files:
            unmatched.append(pattern)
    return list(found.values()), unmatched


def _expanded(pattern: str) -> list[str]:
    """As in Go, `[^a]` is any character but `a`."""
    return glob.glob(pattern.replace("[^", "[!"), recursive=True, include_hidden=True)


def write_all(file: RawIOBase, data: bytes) -> None:
    """A signal cuts a write short, and a pipe that another program set not to block takes none of it."""
    rest = memoryview(data)
    while rest:
        if (written := file.write(rest)) is None:
            select.select([], [file], [])
        rest = rest[written or 0 :]


def write_stream(stream: TextIO, data: bytes) -> None:
    """Write to stdout or stderr now, whole, however it is buffered."""
    if not hasattr(stream, "buffer"):
        # A caller has put a text stream in its place.
        stream.write(data.decode(errors="surrogateescape"))
        return
    stream.flush()
    unbuffered: Any = getattr(stream.buffer, "raw", stream.buffer)
    write_all(unbuffered, data)


def widen_pipe(descriptor: int) -> int:
    """Make a pipe hold a whole block, where the system allows it. Gives how much it is sure to hold."""
    with suppress(AttributeError, OSError):
        return fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 1024 * 1024) - 2 * os.sysconf("SC_PAGE_SIZE")
    return select.PIPE_BUF


def file_id(file: str | int) -> tuple[int, int] | None:
    """What a regular file is, by whatever name."""
    with suppress(OSError):
        if stat.S_ISREG((status := os.stat(file)).st_mode):
            return status.st_dev, status.st_ino
    return None


def is_pattern(path: str) -> bool:
    return glob.has_magic(path)


def why_unwritable(path: str) -> str | None:
    """What would stop this file, or a file in this folder if it ends in `/`, from being written. Nothing is made."""
    existing = os.path.abspath(path)
    if os.path.exists(path) and not path.endswith(os.sep):
        if os.path.isdir(path):
            return "it is a folder"
        return None if os.access(path, os.W_OK) else "permission is denied"
    while not os.path.exists(existing):
        existing = os.path.dirname(existing)
    if not os.path.isdir(existing):
        return f"`{existing}` is not a folder"
    return None if os.access(existing, os.W_OK | os.X_OK) else f"the folder `{existing}` cannot be written to"


def why_not_within(path: str, folder: str) -> str | None:
    """Why a path that begins with `folder`, and goes on with text from a record, may not be used."""
    rest = path.removeprefix(folder)
    if ".." in rest.replace(os.sep, "/").split("/") or (not folder and os.path.isabs(rest)):
        return f"the path would lead out of `{folder or './'}`"
    return None
