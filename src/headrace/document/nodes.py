"""The tree of a document. Scalars stay text until a field says what type it wants, so `1.10` and `NO` survive."""

import re
from collections.abc import Iterator

from msgspec import Struct

from headrace.diagnostics import Place, Source

_DOUBLE_QUOTED_CHARACTER = r"(?s)\\\n|\\x..|\\u....|\\U........|\\.|."
_BLANK_ESCAPE = r"\\(?:[\s_LNPfnrtv]|(?:x|u00|U000000)(?:0[9a-dA-D]|20|85|[aA]0))"


class Node(Struct, eq=False):
    source: Source
    start: int

    @property
    def place(self) -> Place:
        return self.source.place(self.start)

    @property
    def kind(self) -> str:
        """The word for it in messages."""
        return "a list" if isinstance(self, Seq) else "a map"

    @property
    def is_null(self) -> bool:
        return False


class Scalar(Node):
    text: str
    end: int
    # A quote, `|`, `>`, or nothing for a plain scalar.
    style: str = ""

    @property
    def kind(self) -> str:
        return "nothing" if self.is_null else "a single value"

    @property
    def is_null(self) -> bool:
        return not self.style and self.text in ("", "~", "null", "Null", "NULL")

    def place_of(self, offset: int) -> Place:
        """Where a character of the value stands in the file.

        Indentation, folding and escapes change only the blanks and the spelling of single characters, so the
        n-th visible character of the value is the n-th in the file.
        """
        wanted = sum(not character.isspace() for character in self.text[:offset])
        on_visible = self.text[offset : offset + 1].strip()
        after_last = self.start
        for seen, (start, end) in enumerate(self._visible_characters()):
            if seen == wanted:
                return self.source.place(start if on_visible or not seen else after_last)
            after_last = end
        return self.source.place(after_last)

    def _visible_characters(self) -> Iterator[tuple[int, int]]:
        text, start, end = self.source.text, self.start, self.end
        if properties := re.compile(r"(?:[&!]\S*\s+)+").match(text, start, end):
            start = properties.end()
        if self.style in ("|", ">"):
            start = text.find("\n", start, end) + 1 or end
        elif self.style:
            start, end = start + 1, end - 1
        pattern = {'"': _DOUBLE_QUOTED_CHARACTER, "'": "(?s)''|."}.get(self.style, r"\S")
        for found in re.compile(pattern).finditer(text, start, end):
            if not (found[0].isspace() or re.fullmatch(_BLANK_ESCAPE, found[0])):
                yield found.span()


class Seq(Node):
    items: list[Node]


class Map(Node):
    entries: dict[str, Node]
    keys: dict[str, Scalar]

    def put(self, key: Scalar, value: Node) -> None:
        self.keys[key.text], self.entries[key.text] = key, value

    def without(self, *names: str) -> Map:
        kept = [name for name in self.entries if name not in names]
        return Map(self.source, self.start, {n: self.entries[n] for n in kept}, {n: self.keys[n] for n in kept})
