"""A record on its way through mappings, and what mappings can see of the world around them."""

import os
from collections.abc import Mapping
from typing import Any

from msgspec import Struct, field

from headrace.bloblang.errors import Failure
from headrace.bloblang.jsontext import dump, parse
from headrace.bloblang.values import Value


class Unparsed:
    __slots__ = ()

    def __reduce__(self) -> str:
        return "UNPARSED"


UNPARSED = Unparsed()


class Message(Struct, gc=False):
    """Content is held as bytes, as a document or as both; each is made from the other when first needed.

    Neither the document nor the metadata is ever changed in place, so messages share them.
    """

    raw: bytes | None
    doc: Value
    meta: dict[str, Value]
    failure: Failure | None = None
    # The engine's note of where the record came from. Mappings pass it by.
    origin: Any = None

    def content(self) -> bytes:
        return dump(self.doc) if self.raw is None else self.raw

    def document(self) -> Value:
        if self.doc is UNPARSED:
            self.doc = parse(self.content())
        return self.doc


class Environment(Struct):
    """What the mappings of one pipeline share."""

    variables: Mapping[str, str] = field(default_factory=lambda: os.environ)
    # Where `file_rel()` starts, and where imports are looked for first.
    folder: str = "."
    counters: dict[str, int] = {}
    files: dict[str, bytes] = {}
