"""Decoding only the fields that a pipeline reads.

The result is an ordinary dict that lacks the other fields, so the compiled code is the same either way. A record
whose shape is not the expected one makes the decoder give up, and is then parsed whole.
"""

from collections.abc import Set
from functools import lru_cache
from itertools import takewhile
from typing import Any, TypedDict

import msgspec

from headrace.bloblang.jsontext import Parser
from headrace.bloblang.paths import Path, names_field

_DEEPEST = 8


@lru_cache(256)
def quick_parser(reads: frozenset[Path]) -> Parser:
    paths = {tuple(takewhile(_is_plain, path[:_DEEPEST])) for path in reads}
    return msgspec.json.Decoder(_shape(paths), float_hook=msgspec.Raw).decode


def _is_plain(key: str) -> bool:
    """A key that is a field whatever the record holds, and has one spelling that msgspec can match."""
    return names_field(key) and key.isprintable() and not set(key) & set('"\\\ufffd')


def _shape(paths: Set[Path]) -> Any:
    if () in paths:
        return Any
    below = {key: {path[1:] for path in paths if path[0] == key} for key, *_ in paths}
    fields = {key: _shape(rest) for key, rest in below.items()}
    return TypedDict("Read", fields, total=False) | None  # type: ignore[operator]
