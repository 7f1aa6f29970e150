"""Bloblang, compiled to Python.

>>> compile("root.n = this.n + 1").apply(b'{"n":1}').content
b'{"n":2}'
"""

from headrace.bloblang import library
from headrace.bloblang.errors import InvalidMapping, MappingError
from headrace.bloblang.mapping import Mapping, Record
from headrace.bloblang.message import Environment
from headrace.diagnostics import Source

__all__ = ["InvalidMapping", "Mapping", "MappingError", "Record", "compile", "library"]


def compile(text: str, *, file: str = "<mapping>") -> Mapping:  # noqa: A001
    """Raises `InvalidMapping`, whose diagnostics name `file`."""
    return Mapping(Source(text, file), Environment())
