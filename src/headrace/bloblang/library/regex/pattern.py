"""A compiled regular expression."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from headrace.bloblang.library.regex import backtracking, nodes, parser, rendering

if TYPE_CHECKING:
    from headrace.bloblang.library.regex.linear import Found, Program


class Pattern:
    """Raises MappingError if the source is invalid. Without `captures` it has no groups, and is quicker.

    A match is its start, its end, and the text of each group by number: the whole match first, and None for a
    group that took no part. Offsets count characters. Bytes are searched by way of `decode_text`.

    Code that runs for each record may call `backtracker` itself on a text of up to `search_limit` characters,
    or of up to `scan_limit` to go through every match.
    """

    def __init__(self, source: str, captures: bool = True) -> None:
        self._tree, names = parser.parse(source, captures)
        # By group number, with "" for a group that has none.
        self.names = ["", *names]
        # Whether `backtracker` knows every group by its name.
        self.named = all(map(str.isidentifier, names)) and len(set(names)) == len(names)
        # A text without this has no match. An anchored pattern finds that out sooner by itself.
        self.required = "" if backtracking.is_anchored(self._tree) else nodes.required_text(self._tree)
        self.search_limit = backtracking.longest_safe_text(self._tree)
        # Python has other rules for where to go on after an empty match.
        self.scan_limit = backtracking.NEVER if nodes.can_be_empty(self._tree) else self.search_limit
        usable = self.search_limit != backtracking.NEVER
        self.backtracker = re.compile(rendering.for_python(self._tree, self.named) if usable else "", re.ASCII)

    def search(self, text: str) -> Found | None:
        return self._searcher(text)(0) if self.required in text else None

    def scan(self, text: str) -> Iterator[Found]:
        """Every match, from left to right, but for an empty one right after another."""
        if self.required not in text:
            return
        search, offset, previous_end = self._searcher(text), 0, -1
        while offset <= len(text) and (found := search(offset)):
            start, end, _ = found
            if end != previous_end:
                yield found
            offset, previous_end = end + (start == end), end

    def _searcher(self, text: str) -> Callable[[int], Found | None]:
        if len(text) > self.search_limit:
            return self._program.searcher(text)

        def search(offset: int) -> Found | None:
            match = self.backtracker.search(text, offset)
            return match and (match.start(), match.end(), [match[0], *match.groups()])

        return search

    @cached_property
    def _program(self) -> Program:
        from headrace.bloblang.library.regex.linear import Program

        return Program(rendering.for_re2(self._tree))
