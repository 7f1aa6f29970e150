"""Running a pattern on RE2. Importing this loads the engine, which most runs never need."""

from collections.abc import Callable, Iterable
from typing import Any

import re2  # type: ignore[import-untyped]

from headrace.bloblang.errors import MappingError

type Found = tuple[int, int, list[str | None]]

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
# Enough for the largest count of the largest class, `\pL{1000}`.
_OPTIONS.max_mem = 32 << 20


class Program:
    """RE2 reads bytes. A surrogate is sent as three, so that it stays one character."""

    def __init__(self, spelling: str) -> None:
        try:
            self._compiled = re2.compile(spelling.encode(), _OPTIONS)
        except re2.error:
            raise MappingError("the regular expression is too large") from None
        self._numbers = range(self._compiled.groups + 1)

    def searcher(self, text: str) -> Callable[[int], Found | None]:
        """A function that gives the first match from an offset, which must not lie before the last match's end."""
        data = text.encode("utf-8", "surrogatepass")
        search, numbers = self._compiled.search, self._numbers
        # One point in the text, in characters and in bytes. It only moves on, so converting offsets is linear.
        cursor = byte_cursor = 0

        def search_ascii(offset: int) -> Found | None:
            if (match := search(data, offset)) is None:
                return None
            groups = [None if start < 0 else text[start:end] for start, end in map(match.span, numbers)]
            start, end = match.span()
            return start, end, groups

        def search_unicode(offset: int) -> Found | None:
            nonlocal cursor, byte_cursor
            byte_offset = byte_cursor + len(text[cursor:offset].encode("utf-8", "surrogatepass"))
            if (match := self._search_between_characters(data, byte_offset)) is None:
                return None
            groups = [None if (group := match[number]) is None else _decode(group) for number in numbers]
            start = offset + len(_decode(data[byte_offset : match.start()]))
            cursor, byte_cursor = start + len(groups[0] or ""), match.end()
            return start, cursor, groups

        return search_ascii if text.isascii() else search_unicode

    def _search_between_characters(self, data: bytes, offset: int) -> Any:
        """RE2 finds `\\B` between the bytes of one character too."""
        while (match := self._compiled.search(data, offset)) and (start := match.start()) < len(data):
            if not 0x80 <= data[start] < 0xC0:
                break
            offset = start + 1
        return match


def runs_of(character_class: str, characters: Iterable[str]) -> list[str]:
    """The runs of characters that are in a class, or none if RE2 does not know the class."""
    try:
        compiled = re2.compile(f"{character_class}+".encode(), _OPTIONS)
    except re2.error:
        return []
    return [_decode(run) for run in compiled.findall("".join(characters).encode("utf-8", "surrogatepass"))]


def _decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")
