"""A position in a mapping's text, and the words to say when what follows is not what was expected."""

import re

from headrace.bloblang.errors import InvalidMapping
from headrace.bloblang.quoting import BadEscape, unescape
from headrace.diagnostics import Source

NAME = re.compile(r"[A-Za-z0-9_]+")
QUOTED = r'"(?:[^"\\\n]|\\.)*+"'
_QUOTED = re.compile(QUOTED)
_SPACES = re.compile(r"[ \t]*")
GAP = r"(?:[ \t\n]+|\r\n|#[^\n]*)*+"
_GAP = re.compile(GAP)
_LINE_END = re.compile(r"[ \t]*(?:#[^\n]*)?(?:\r?\n|\Z)")
# The surrogates that do not stand for a byte.
_HALF_CHARACTER = "[\ud800-\udc7f\udd00-\udfff]"

# Habits from other languages, by the text at which the parser stops.
_HABITS = (
    (r"\[", 'brackets do not index; write `.0`, `.index(n)` or `.get("key")`'),
    (r"'", "strings take double quotes"),
    (r";", "put each statement on a line of its own"),
    (r"\?", "write `if test { a } else { b }`"),
    (r"->", "`->` needs a space on each side"),
    (r"=(?![=>])", "`=` needs a space on each side and a line of its own; to compare, write `==`"),
    (r"\*", "for powers, write `.pow(n)`"),
    (r"\s*\.", "to break a chain of methods, end the line with the dot"),
    (r"\s*(?:[-+*/%|<>]|&&|[=!]=)", "to break an expression, end the line with the operator"),
    (r"(?:and|or|not)\b", "write `&&`, `||` and `!`"),
    (r"[^\x00-\x7f]", 'quote a key that holds other than letters, digits and `_`: `this."größe"`'),
)


class Cursor:
    def __init__(self, source: Source, at: int = 0) -> None:
        self.source = source
        self.text = source.text
        self.at = at
        if not self.text.isascii() and (half := re.search(_HALF_CHARACTER, self.text)):
            raise self.error(half.start(), "this is half of a surrogate pair, not a character")

    def sees(self, text: str) -> bool:
        return self.text.startswith(text, self.at)

    def take(self, text: str) -> bool:
        if found := self.sees(text):
            self.at += len(text)
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def expect(self, text: str, purpose: str) -> None:
        if not self.take(text):
            raise self.unexpected(f"`{text}` {purpose}")

    def skip_spaces(self) -> None:
        self.match(_SPACES)

    def skip_gap(self) -> None:
        """Spaces, line breaks and comments."""
        self.match(_GAP)

    def take_line_end(self) -> bool:
        return self.match(_LINE_END) is not None

    def at_end(self) -> bool:
        return self.at >= len(self.text)

    def key(self, purpose: str) -> str:
        if self.sees('"'):
            return self.quoted()
        if name := self.match(NAME):
            return name[0]
        raise self.unexpected(purpose)

    def quoted(self) -> str:
        start = self.at
        if not (found := self.match(_QUOTED)):
            raise self.error(start, "this string is not closed", 'for several lines, use `"""`')
        try:
            return unescape(found[0][1:-1])
        except BadEscape as bad:
            hint = 'double the backslash, or use a raw string between `"""`'
            raise self.error(start + 1 + bad.offset, "unknown escape in a string", hint) from None

    def error(self, at: int, message: str, hint: str | None = None, code: str = "syntax") -> InvalidMapping:
        return InvalidMapping.at(self.source, at, code, message, hint)

    def unexpected(self, wanted: str) -> InvalidMapping:
        self.skip_spaces()
        rest = self.text[self.at : self.at + 200]
        hint = next((hint for habit, hint in _HABITS if re.match(habit, rest)), None)
        if not rest.strip(" \t\n"):
            found = "the end of the mapping"
        elif rest.startswith(("\n", "\r\n", "#")):
            found = "the end of the line"
        elif not rest[0].isprintable():
            found, hint = f"the invisible character U+{ord(rest[0]):04X}", None
        else:
            found = f"`{word[0] if (word := NAME.match(rest)) else rest[0]}`"
        return self.error(self.at, f"expected {wanted}, found {found}", hint)
