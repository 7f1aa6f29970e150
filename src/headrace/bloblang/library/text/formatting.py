"""The `format` method: reading a template, and pairing its directives with the arguments."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from msgspec import Raw, Struct, structs

from headrace.bloblang.errors import MappingError
from headrace.bloblang.jsontext import to_text
from headrace.bloblang.library.text.verbs import Style, show, whole_number
from headrace.bloblang.numbers import Whole, float_text
from headrace.bloblang.registry import method
from headrace.bloblang.values import Value, as_float, check_size

type Arguments = tuple[Value, ...]

_DIRECTIVE = r"""(?xs)
    % (?P<flags> [-+\#\ 0]*+ )
    (?:    (?P<width>     [0-9]++ | (?:\[[0-9]+\])?\* ) )?+
    (?: \. (?P<precision> (?:\[[0-9]+\])?\* | [0-9]*+ ) )?+
    (?P<index> \[[0-9]+\] )?+
    (?P<verb> .? )
"""
_LARGEST_NUMBER = 1_000_000

# The directives that Python's `%` shows as Go does, by the type of the argument. A float that is not finite has
# a class of its own.
_PYTHON_AGREES: dict[type, str] = {
    str: r"%-?([1-9][0-9]?)?(\.[0-9]{1,2})?[sv]",
    int: r"%[-+ 0]*+[0-9]{0,2}[dxXo]|%[sv]",
    float: r"%[-+ 0]*+[0-9]{0,2}(\.[0-9]{1,2})?[feE]",
}
_PYTHON_AGREES[Whole] = _PYTHON_AGREES[float]


class _Directive(Struct, frozen=True):
    text: str
    style: Style
    # Positions among the arguments. The last two are for a `*`.
    argument: int
    width_argument: int | None
    precision_argument: int | None

    def show(self, arguments: Arguments) -> str:
        style = self.style
        if self.width_argument is not None:
            width = _within_limit(whole_number(arguments[self.width_argument]))
            style = structs.replace(style, width=abs(width), flags=style.flags + "-" * (width < 0))
        if self.precision_argument is not None:
            precision = _within_limit(whole_number(arguments[self.precision_argument]))
            if precision < 0:
                raise MappingError("expected a precision of zero or more")
            style = structs.replace(style, precision=precision)
        return show(arguments[self.argument], style)


@method
def format_(template: str, *values: Value) -> str:
    """Fill in a template's Go verbs, such as `%v`, `%05d` and `%.2f`. A value that does not suit its verb fails."""
    return _formatter(template, *map(type, values))(values)


@lru_cache(256)
def _formatter(template: str, *types: type) -> Callable[[Arguments], str]:
    """The quickest way to fill in this template with arguments of these types."""
    parts = list(_Reader(len(types)).parts(template))
    directives = [part for part in parts if isinstance(part, _Directive)]
    if len(directives) != len(types) or "[" in "".join(directive.text for directive in directives):
        return partial(_fill, parts)
    shortcuts = [_shortcut(directive.text, kind) for directive, kind in zip(directives, types, strict=True)]
    if not all(shortcuts):
        return partial(_fill, parts)
    spellings = (shortcut[0] for shortcut in shortcuts if shortcut)
    python = "".join(part.replace("%", "%%") if isinstance(part, str) else next(spellings) for part in parts)
    conversions = [(position, shortcut[1]) for position, shortcut in enumerate(shortcuts) if shortcut and shortcut[1]]

    def convert_and_fill(arguments: Arguments) -> str:
        converted = list(arguments)
        for position, convert in conversions:
            converted[position] = convert(arguments[position])
        return python % tuple(converted)

    return convert_and_fill if conversions else python.__mod__


def _shortcut(directive: str, kind: type) -> tuple[str, Callable[[Value], Value] | None] | None:
    """Python's spelling of a directive, and any conversion that the argument needs first."""
    if kind in _PYTHON_AGREES and re.fullmatch(_PYTHON_AGREES[kind], directive):
        return directive.replace("v", "s"), None
    if directive == "%v" and kind in (float, Whole, Raw, bool):
        return "%s", float_text if issubclass(kind, float) else to_text
    if kind is Raw and re.fullmatch(_PYTHON_AGREES[float], directive):
        return directive, as_float
    return None


def _fill(parts: list[str | _Directive], arguments: Arguments) -> str:
    pieces, size = [], 0
    for part in parts:
        piece = part if isinstance(part, str) else part.show(arguments)
        size += len(piece)
        check_size(size)
        pieces.append(piece)
    return "".join(pieces)


class _Reader:
    """Reads a template, and checks that it uses as many arguments as there are."""

    def __init__(self, argument_count: int) -> None:
        self._argument_count = argument_count
        self._next_argument = 0
        self._reordered = False

    def parts(self, template: str) -> Iterator[str | _Directive]:
        end = 0
        for found in re.finditer(_DIRECTIVE, template):
            yield template[end : found.start()]
            yield "%" if found["verb"] == "%" else self._directive(found)
            end = found.end()
        yield template[end:]
        if self._next_argument < self._argument_count and not self._reordered:
            raise MappingError(f"the format uses {self._next_argument} of its {self._argument_count} arguments")

    def _directive(self, found: re.Match[str]) -> _Directive:
        if not found["verb"] or found["verb"] not in "vsqtTdboOxXcUeEfFgG":
            raise MappingError(f"the format has no valid verb at character {found.start() + 1}; `%%` writes a `%`")
        width, width_argument = self._size(found["width"])
        precision, precision_argument = self._size(found["precision"])
        style = Style(found["verb"], found["flags"], width or 0, precision)
        return _Directive(found[0], style, self._take(found["index"]), width_argument, precision_argument)

    def _size(self, text: str | None) -> tuple[int | None, int | None]:
        """A width or precision, or else the position of the argument that gives it."""
        if text is None:
            return None, None
        return (None, self._take(text[:-1])) if text.endswith("*") else (_number(text), None)

    def _take(self, index: str | None) -> int:
        position = _number(index[1:-1]) - 1 if index else self._next_argument
        if not 0 <= position < self._argument_count:
            raise MappingError(f"the format needs argument {position + 1}, but was given {self._argument_count}")
        self._next_argument = position + 1
        self._reordered |= bool(index)
        return position


def _number(digits: str) -> int:
    return _within_limit(int(digits.lstrip("0")[:8] or "0"))


def _within_limit(number: int) -> int:
    if abs(number) > _LARGEST_NUMBER:
        raise MappingError(f"expected a width, precision or argument index of at most {_LARGEST_NUMBER}")
    return number
