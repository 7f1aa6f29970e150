"""Writing a parsed pattern for an engine, with every class spelled out and no flags."""

from msgspec import Struct

from headrace.bloblang.library.regex import charsets
from headrace.bloblang.library.regex.nodes import (
    LAST_CODE_POINT,
    Assertion,
    Choice,
    Group,
    Node,
    OneOf,
    Ranges,
    Repeat,
    Sequence,
    steps,
)


def for_python(tree: Node, named: bool) -> str:
    return _Writer(r"\U{:08x}", possessive=True, named=named).write(tree)


def for_re2(tree: Node) -> str:
    return _Writer(r"\x{{{:x}}}", possessive=False, named=False).write(tree)


class _Writer(Struct, frozen=True):
    escape: str
    possessive: bool
    named: bool

    def write(self, node: Node, following: Node | None = None) -> str:
        match node:
            case OneOf(ranges):
                return self._one_of(ranges)
            case Assertion(spelling):
                return spelling
            case Sequence(items):
                return "".join(map(self.write, items, [*items[1:], following], strict=False))
            case Choice(options):
                return f"(?:{'|'.join(self.write(option, following) for option in options)})"
            case Group(body, name):
                return f"({f'?P<{name}>' if self.named else ''}{self.write(body, following)})"
            case Repeat(body, least, most, greedy):
                manner = "+" if self.possessive and _never_gives_back(body, following) else "" if greedy else "?"
                return f"(?:{self.write(body)}){{{least},{'' if most is None else most}}}{manner}"

    def _one_of(self, ranges: Ranges) -> str:
        if len(ranges) == 1 and ranges[0][0] == ranges[0][1]:
            return self._character(ranges[0][0])
        if ranges == charsets.EVERYTHING:
            return "(?s:.)"
        # Python compiles a class one character at a time, so the smaller side is written.
        negated = not ranges or ranges[-1][1] == LAST_CODE_POINT
        members = (
            self._character(low) if low == high else f"{self._character(low)}-{self._character(high)}"
            for low, high in (charsets.complement(ranges) if negated else ranges)
        )
        return f"[{'^' * negated}{''.join(members)}]"

    def _character(self, point: int) -> str:
        return chr(point) if point < 0x80 and chr(point).isalnum() else self.escape.format(point)


def _never_gives_back(body: Node, following: Node | None) -> bool:
    """Whether a repeat has to take all it can, because what follows cannot start with one of its characters."""
    first = next(iter(steps(following)), None) if following else None
    if isinstance(first, Repeat) and first.least:
        first = first.body
    if not (isinstance(body, OneOf) and isinstance(first, OneOf)):
        return False
    return charsets.without(body.ranges, first.ranges) == body.ranges
