"""File paths as text. The separator is `/` on every system, so that results do not depend on the machine."""

import posixpath

from headrace.bloblang.registry import method
from headrace.bloblang.values import Value, as_string


@method
def filepath_join(parts: list[Value]) -> str:
    """Join an array of strings into a path, and resolve `.`, `..` and doubled slashes."""
    path = "/".join(filter(None, map(as_string, parts)))
    # POSIX lets a path start with exactly two slashes, so `normpath` keeps them.
    return path and posixpath.normpath(path).replace("//", "/")


@method
def filepath_split(path: str) -> list[Value]:
    """Cut a path after its last slash, into an array of the folder and the file name."""
    folder, slash, name = path.rpartition("/")
    return [folder + slash, name]
