"""Scanners cut a stream of bytes into blocks of records."""

from collections.abc import Iterator
from typing import ClassVar

from headrace.stream.blocks import Block
from headrace.stream.component import Component
from headrace.stream.scanners.stream import ByteStream


class Scanner(Component, kw_only=True):
    kind: ClassVar[str] = "scanner"

    def scan(self, stream: ByteStream) -> Iterator[Block]:
        raise TypeError(f"{type(self).__name__} must define scan")
