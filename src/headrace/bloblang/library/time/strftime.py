"""Writing with `%` directives, with GNU's flags and widths. The C library's vary by platform and locale."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from headrace.bloblang.library.time import writing
from headrace.bloblang.library.time.english import MONTHS, SHORT_MONTHS, SHORT_WEEKDAYS, WEEKDAYS
from headrace.bloblang.library.time.writing import Piece, Shows, Writer, meridiem, twelve_hour
from headrace.bloblang.timestamp import Date, Offset, Zone

SHORTHANDS = {
    "c": "%a %b %e %H:%M:%S %Y",
    "+": "%a %b %e %H:%M:%S %Z %Y",
    "F": "%Y-%m-%d",
    "D": "%m/%d/%y",
    "x": "%m/%d/%y",
    "v": "%e-%b-%Y",
    "T": "%H:%M:%S",
    "X": "%H:%M:%S",
    "r": "%I:%M:%S %p",
    "R": "%H:%M",
}
_CHARACTERS = {"%": "%", "n": "\n", "t": "\t"}
_WIDEST = 1024


def _iso_year(date: Date) -> int:
    return date.year + date.twin.isocalendar().year - date.twin.year


def _week(date: Date, days_into_week: int) -> int:
    return (date.twin.timetuple().tm_yday + 6 - days_into_week) // 7


# What each shows, its usual width and padding, and its value.
_NUMBERS: dict[str, tuple[Shows, int, str, Callable[[Any], int]]] = {
    "Y": (Shows.DATE, 4, "0", lambda date: date.year),
    "y": (Shows.DATE, 2, "0", lambda date: date.year % 100),
    "C": (Shows.DATE, 2, "0", lambda date: date.year // 100),
    "G": (Shows.DATE, 4, "0", _iso_year),
    "g": (Shows.DATE, 2, "0", lambda date: _iso_year(date) % 100),
    "m": (Shows.DATE, 2, "0", lambda date: date.twin.month),
    "d": (Shows.DATE, 2, "0", lambda date: date.twin.day),
    "e": (Shows.DATE, 2, " ", lambda date: date.twin.day),
    "j": (Shows.DATE, 3, "0", lambda date: date.twin.timetuple().tm_yday),
    "u": (Shows.DATE, 1, "0", lambda date: date.twin.isoweekday()),
    "w": (Shows.DATE, 1, "0", lambda date: date.twin.isoweekday() % 7),
    "V": (Shows.DATE, 2, "0", lambda date: date.twin.isocalendar().week),
    "U": (Shows.DATE, 2, "0", lambda date: _week(date, date.twin.isoweekday() % 7)),
    "W": (Shows.DATE, 2, "0", lambda date: _week(date, date.twin.weekday())),
    "H": (Shows.MINUTE, 2, "0", lambda minutes: minutes // 60),
    "k": (Shows.MINUTE, 2, " ", lambda minutes: minutes // 60),
    "I": (Shows.MINUTE, 2, "0", twelve_hour),
    "l": (Shows.MINUTE, 2, " ", twelve_hour),
    "M": (Shows.MINUTE, 2, "0", lambda minutes: minutes % 60),
    "S": (Shows.SECOND, 2, "0", int),
    "s": (Shows.INSTANT, 1, " ", lambda moment: moment.seconds),
    "f": (Shows.INSTANT, 6, "0", lambda moment: moment.nanos // 1000),
}
_WORDS = {
    "B": Piece(Shows.DATE, lambda date: MONTHS[date.twin.month - 1]),
    "b": Piece(Shows.DATE, lambda date: SHORT_MONTHS[date.twin.month - 1]),
    "h": Piece(Shows.DATE, lambda date: SHORT_MONTHS[date.twin.month - 1]),
    "A": Piece(Shows.DATE, lambda date: WEEKDAYS[date.twin.weekday()]),
    "a": Piece(Shows.DATE, lambda date: SHORT_WEEKDAYS[date.twin.weekday()]),
    "p": Piece(Shows.MINUTE, meridiem),
    "P": Piece(Shows.MINUTE, lambda minutes: meridiem(minutes).lower()),
}


class _Style:
    """The flags and width between `%` and a directive's letter."""

    def __init__(self, flags: str) -> None:
        self.upper, self.swap = "^" in flags, "#" in flags
        self.width = 0
        # None leaves it to the directive.
        self.padding: str | None = None
        for flag in re.findall(r"[-_0]|[0-9]+", flags):
            if flag in "-_0":
                self.padding = {"-": "", "_": " ", "0": "0"}[flag]
                continue
            self.width = min(int(flag[:5]), _WIDEST)
            if self.padding == "":
                self.padding = " "

    def padder(self, width: int, padding: str) -> Callable[[str], str]:
        """For numbers, given the directive's usual width and padding."""
        padding = padding if self.padding is None else self.padding
        width = max(width, self.width) if padding else 0
        return (lambda digits: digits.zfill(width)) if padding == "0" else lambda digits: digits.rjust(width)

    def padded(self, text: str) -> str:
        return text if self.padding == "" else text.rjust(self.width, self.padding or " ")

    def word(self, text: str) -> str:
        if self.swap:
            return self.padded(text.lower() if text.isupper() else text.upper())
        return self.padded(text.upper() if self.upper else text)


def writer(layout: str, zone: Zone | None) -> Writer:
    return writing.writer(_pieces(layout), zone)


def _pieces(layout: str) -> Iterator[Piece | str]:
    for match in re.finditer(r"(?s)%([-_^#0-9]*+)(:{1,3}z?|.?)|[^%]+", layout):
        flags, letter = match.groups()
        if flags is None:
            yield match[0]
        elif letter in SHORTHANDS:
            yield from _pieces(SHORTHANDS[letter].replace("%", "%^" if "^" in flags else "%"))
        else:
            style = _Style(flags)
            yield _piece(letter, style) or style.padded(_CHARACTERS.get(letter, match[0]))


def _piece(letter: str, style: _Style) -> Piece | None:
    if letter in _NUMBERS:
        shows, width, padding, number = _NUMBERS[letter]
        # A width replaces the six digits of a fraction, where it only ever adds to the others.
        pad = style.padder(1 if letter == "f" and style.width else width, padding)
        return Piece(shows, lambda shown: pad(str(number(shown))))
    if word := _WORDS.get(letter):
        return Piece(word.shows, lambda shown: style.word(word.render(shown)))
    if letter == "Z":
        return Piece(Shows.OFFSET, lambda offset: style.word(offset.name) if offset.name else _digits(offset, 0, style))
    if letter.endswith("z"):
        return Piece(Shows.OFFSET, lambda offset: _digits(offset, letter.count(":"), style))
    return None


def _digits(offset: Offset, colons: int, style: _Style) -> str:
    """Three colons ask for only as many parts as it takes."""
    needed = 3 if offset.seconds % 60 else 2 if offset.seconds % 3600 else 1
    text = offset.digits((2, 2, 3, needed)[colons], ":" if colons else "")
    return style.padder(len(text), "0")(text[0] + text[1:].removeprefix("0"))
