"""What is wrong with a user's file: where, what, and what to try."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Literal

from msgspec import Struct

_WIDEST_EXCERPT = 160
MASK = "***"
URL_PASSWORD = re.compile(r"(://[^\s:/@]*:)([^\s/]+)@")
# `password: "..."` in JSON or YAML, or `TOKEN=...`. A value that is a reference is no secret.
_NAMED_SECRET = re.compile(
    r"""(?i)((?:token|secret|passw(?:or)?d|passphrase|api[-_]?key)"?(?:: ?(?=["'])|: |=))"""
    r"""("(?![${])(?:[^"\\]|\\.)*+"|'(?![${])[^']*+'|[^\s,&"'${}\[]++)"""
)


class Place(Struct, frozen=True):
    """A point in a file. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    source_line: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Source:
    """Text that knows where each of its characters came from."""

    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.file = file

    @cached_property
    def _line_ends(self) -> list[int]:
        return list(accumulate(len(line) + 1 for line in self.text.split("\n")))

    def line_number(self, offset: int) -> int:
        return bisect(self._line_ends, offset) + 1

    def place(self, offset: int) -> Place:
        start = self.text.rfind("\n", 0, offset) + 1
        end = self.text.find("\n", offset)
        line = self.text[start : end if end >= 0 else None].rstrip("\r")
        return Place(self.file, self.line_number(offset), offset - start + 1, line)


class Diagnostic(Struct, frozen=True):
    code: str
    message: str
    place: Place | None = None
    help: str | None = None
    severity: Literal["error", "warning"] = "error"

    def render(self) -> str:
        lines = [f"{self.severity}[{self.code}]: {without_passwords(self.message)}"]
        gutter = " " * len(str(self.place.line)) if self.place else ""
        if self.place:
            lines.append(f"{gutter}--> {self.place}")
            if self.place.source_line.strip():
                excerpt, caret = _excerpt(self.place)
                lines += [f"{self.place.line} | {excerpt}", f"{gutter} | {caret}"]
        if self.help:
            lines.append(f"{gutter} = help: {self.help}")
        return "\n".join(lines)

    def as_json(self) -> dict[str, object]:
        return {
            "file": self.place and self.place.file,
            "line": self.place and self.place.line,
            "column": self.place and self.place.column,
            "severity": self.severity,
            "code": self.code,
            "message": without_passwords(self.message),
            "help": self.help,
        }


def _excerpt(place: Place) -> tuple[str, str]:
    """The part of a line around its column, and a caret to go under it."""
    start = max(0, place.column - _WIDEST_EXCERPT // 2) if len(place.source_line) > _WIDEST_EXCERPT else 0
    # Of the same length, so that the caret stays in its place.
    line = URL_PASSWORD.sub(lambda found: f"{found[1]}{'*' * len(found[2])}@", place.source_line)
    line = _NAMED_SECRET.sub(lambda found: found[1] + "*" * len(found[2]), line)
    excerpt = line[start : start + _WIDEST_EXCERPT]
    shown = "".join(c if c.isprintable() else " " for c in excerpt)
    return shown, " " * (place.column - 1 - start) + "^"


class HeadraceError(Exception):
    """A problem that the user can mend. It is shown as its diagnostics, never as a traceback."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics: Sequence[Diagnostic] = diagnostics

    def __str__(self) -> str:
        return "\n\n".join(diagnostic.render() for diagnostic in self.diagnostics)


class Refused(HeadraceError):
    """The file, or the machine that it was to run on, is not fit. Nothing ran."""


class RunFailed(HeadraceError):
    """A run could not go on."""


def without_passwords(text: str) -> str:
    return URL_PASSWORD.sub(rf"\1{MASK}@", text) if "@" in text else text


def printable(text: str) -> str:
    """Text from a record or a step, made harmless for a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def closest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    """The one of `known` that the word may be a slip for."""
    from difflib import get_close_matches

    spellings = {name.lower(): name for name in known}
    return next((spellings[match] for match in get_close_matches(word.lower(), spellings, 1, cutoff)), None)


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    return f"did you mean `{meant}`?" if (meant := closest(word, known, cutoff)) else None
