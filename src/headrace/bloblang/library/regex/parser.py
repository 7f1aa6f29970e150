"""Reading RE2 syntax, in the dialect that Benthos accepts."""

import re

from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.regex import charsets, nodes
from headrace.bloblang.library.regex.nodes import Assertion, Choice, Group, Node, OneOf, Ranges, Repeat, Sequence

_MOST_REPEATS = 1000
_DEEPEST_NESTING = 100
# A short pattern can stand for a great many ranges: `\pL` alone has some 700.
_MOST_RANGES = 200_000

_COUNT = r"\{(0|[1-9][0-9]*)(,(0|[1-9][0-9]*)?)?\}"
_CODE = r"x([0-9a-fA-F]{2})|x\{([0-9a-fA-F]+)\}|(0[0-7]{0,2}|[1-7][0-7]{1,2})"
_OPERATORS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_CONTROLS = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_NOT_NEWLINE = charsets.complement(((10, 10),))


def parse(source: str, captures: bool) -> tuple[Node, list[str]]:
    """The tree, and the names of its groups in order, with "" for each that has none."""
    parser = _Parser(source, captures)
    return parser.whole(), parser.names


class _Parser:
    def __init__(self, source: str, captures: bool) -> None:
        self.names: list[str] = []
        self._source = source
        self._captures = captures
        self._position = 0
        self._flags: set[str] = set()
        self._depth = 0
        self._range_count = 0

    def whole(self) -> Node:
        if not self._source.isascii() and re.search("[\ud800-\udfff]", self._source):
            raise MappingError("the regular expression is not valid UTF-8")
        tree = self._choice()
        if self._take(")"):
            raise self._error("a `)` that closes nothing")
        return tree

    def _choice(self) -> Node:
        options = [self._sequence()]
        while self._take("|"):
            options.append(self._sequence())
        return options[0] if len(options) == 1 else Choice(tuple(options))

    def _sequence(self) -> Node:
        items: list[Node] = []
        while self._peek() not in ("", "|", ")"):
            if not (bounds := self._bounds()):
                items += self._atoms()
                continue
            if not items:
                raise self._error("nothing to repeat")
            lazy = self._take("?")
            items[-1] = Repeat(items[-1], *bounds, greedy=lazy == ("U" in self._flags))
            if self._bounds():
                raise self._error("a repeat of a repeat")
            if _copies(items[-1]) > _MOST_REPEATS:
                raise self._error(f"more than {_MOST_REPEATS} repeats")
        return items[0] if len(items) == 1 else Sequence(tuple(items))

    def _bounds(self) -> tuple[int, int | None] | None:
        if self._peek() in _OPERATORS:
            return _OPERATORS[self._next()]
        if self._peek() != "{" or not (count := self._match(_COUNT)):
            return None
        # Five digits are already too many, so any more need not be read.
        least = int(count[1][:5])
        most = int(count[3][:5]) if count[3] else None if count[2] else least
        if most is not None and most < least:
            raise self._error("a count whose bounds are the wrong way round")
        return least, most

    def _atoms(self) -> list[Node]:
        """One as a rule, but none for `(?i)` and any number for `\\Q...\\E`."""
        if self._take("("):
            return self._group()
        if self._take("["):
            return [self._one_of(self._bracketed())]
        if self._take("."):
            return [self._one_of(charsets.EVERYTHING if "s" in self._flags else _NOT_NEWLINE)]
        if self._take("^"):
            return [nodes.LINE_START if "m" in self._flags else nodes.TEXT_START]
        if self._take("$"):
            return [nodes.LINE_END if "m" in self._flags else nodes.TEXT_END]
        for spelling in (r"\A", r"\z", r"\b", r"\B"):
            if self._take(spelling):
                return [Assertion(spelling)]
        if self._take(r"\Q"):
            text, closing, _ = self._source[self._position :].partition(r"\E")
            self._position += len(text) + len(closing)
            return [self._literal(ord(character)) for character in text]
        if (ranges := self._escaped_class()) is not None:
            return [self._one_of(ranges)]
        return [self._literal(self._code_point())]

    def _group(self) -> list[Node]:
        outer_flags = self._flags
        name: str | None = None
        if not self._take("?"):
            name = ""
        elif named := self._match(r"P?<([0-9A-Za-z_]+)>"):
            name = named[1]
        elif flags := self._match(r"([imsU]*)(?:-([imsU]+))?([:)])"):
            self._flags = (self._flags | set(flags[1])) - set(flags[2] or "")
            if flags[3] == ")":
                return []
        else:
            raise self._error("a kind of group that RE2 lacks, such as lookaround, or a bad group name")
        if not self._captures:
            name = None
        if name is not None:
            self.names.append(name)

        self._depth += 1
        if self._depth > _DEEPEST_NESTING:
            raise self._error(f"groups nested more than {_DEEPEST_NESTING} deep")
        body = self._choice()
        if not self._take(")"):
            raise self._error("a missing `)`")
        self._depth -= 1
        self._flags = outer_flags
        return [body if name is None else Group(body, name)]

    def _bracketed(self) -> Ranges:
        negated = self._take("^")
        members = set(self._member())
        while not self._take("]"):
            members.update(self._member())
        ranges = charsets.merged(members)
        return charsets.complement(ranges) if negated else ranges

    def _member(self) -> Ranges:
        if self._peek() == "[" and (posix := self._match(r"(?s)\[:(\^?)(.*?):\]")):
            return self._named_class(charsets.POSIX_CLASSES.get(posix[2]), bool(posix[1]))
        if (ranges := self._escaped_class()) is not None:
            return ranges
        low = high = self._code_point()
        if self._peek(2) != "-]" and self._take("-"):
            high = self._code_point()
        if high < low:
            raise self._error("a range whose ends are the wrong way round")
        return self._folded(((low, high),))

    def _escaped_class(self) -> Ranges | None:
        if self._peek(2) in (r"\d", r"\D", r"\s", r"\S", r"\w", r"\W"):
            letter = self._next(2)[1]
            return self._named_class(charsets.PERL_CLASSES[letter.lower()], letter.isupper())
        if self._peek(2) in (r"\p", r"\P") and (found := self._match(r"\\(.)(?:\{(\^?)([^}]*)\}|(.))")):
            negated = (found[1] == "P") != bool(found[2])
            return self._named_class(charsets.unicode_class(found[4] or found[3]), negated)
        return None

    def _named_class(self, ranges: Ranges | None, negated: bool) -> Ranges:
        if ranges is None:
            raise self._error("an unknown character class")
        return charsets.complement(self._folded(ranges)) if negated else self._folded(ranges)

    def _code_point(self) -> int:
        if not (character := self._next()):
            raise self._error("a missing `]`")
        if character != "\\":
            return ord(character)
        letter = self._peek()
        if letter in _CONTROLS or (letter and letter.isascii() and not letter.isalnum()):
            return ord(_CONTROLS.get(self._next(), letter))
        if code := self._match(_CODE):
            point = int(code[3], 8) if code[3] else int(code[1] or code[2], 16)
            if point <= nodes.LAST_CODE_POINT:
                return point
        raise self._error("an escape that RE2 lacks, such as a backreference")

    def _literal(self, point: int) -> OneOf:
        return self._one_of(self._folded(((point, point),)))

    def _folded(self, ranges: Ranges) -> Ranges:
        return charsets.in_any_case(ranges) if "i" in self._flags else ranges

    def _one_of(self, ranges: Ranges) -> OneOf:
        self._range_count += len(ranges)
        if self._range_count > _MOST_RANGES:
            raise MappingError("the regular expression is too large")
        return OneOf(charsets.covering_bad_bytes(ranges))

    def _peek(self, length: int = 1) -> str:
        return self._source[self._position : self._position + length]

    def _next(self, length: int = 1) -> str:
        text = self._peek(length)
        self._position += len(text)
        return text

    def _take(self, text: str) -> bool:
        found = self._source.startswith(text, self._position)
        if found:
            self._position += len(text)
        return found

    def _match(self, token: str) -> re.Match[str] | None:
        found = re.compile(token).match(self._source, self._position)
        if found:
            self._position = found.end()
        return found

    def _error(self, problem: str) -> MappingError:
        return MappingError(f"the regular expression has {problem}, near character {self._position}")


def _copies(node: Node) -> int:
    """How often the most repeated part is written out when every count is expanded."""
    inner = max(map(_copies, nodes.children(node)), default=1)
    if isinstance(node, Repeat):
        return inner * (max(node.least, 1) if node.most is None else node.most) or 1
    return inner
