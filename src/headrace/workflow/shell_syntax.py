r"""Enough of the grammar of sh and bash to tell how each value in a command is quoted.

The command is copied as it is read. It changes only where an expansion could not stand as it is: single quotes are
closed and opened again, a quoted here-document becomes an escaped one, backticks become `$(...)`, and a `\` or `$` just
before a value is kept from acting on it. A construct that is never closed is left for the shell to report.
"""

import re
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

# Stands for a value. No command can hold this character.
HOLE = "\0"

# At `words`, `one word` and `file name` an expansion needs double quotes of its own.
type Place = Literal["words", "one word", "file name", "quoted", "arithmetic", "comment"]

_WORD_ENDS = " \t\n;&|<>()"
_BEFORE_COMMANDS = {"", "!", "{", "do", "elif", "else", "if", "then", "time", "until", "while"}
_DECLARATIONS = {"declare", "local", "readonly", "typeset"}
_REDIRECTION = re.compile(r"<<<|<<-?|[<>][>&|]?")
_ASSIGNMENT = re.compile(r"(?!=)\w*(?P<subscript>\[[^]\n]*\])?\+?=")
_NUMERIC_TEST = re.compile(r"-(eq|ne|lt|le|gt|ge|v)")
_BEFORE_NUMERIC_TEST = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'])++\s+-(eq|ne|lt|le|gt|ge)\s""")
_PARAMETER = re.compile(r"[#!]?(\w+|[-@*#?$!])")
_DEFAULT = re.compile(r":?[-=+?]")
_DELIMITER = re.compile(r"""[ \t]*((?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\s;&|<>()'"\\])*)""", re.DOTALL)
_DELIMITER_QUOTING = re.compile(r"""\\(.)|'([^']*)'|"((?:\\.|[^"\\])*)\"""", re.DOTALL)
_LINE = re.compile(r"[^\n]*\n?")
_CONTINUED_LINE = re.compile(r"(?:\\.?|[^\\\n])*\n?", re.DOTALL)
_SINGLE_QUOTED = re.compile(r"[^']*")
_ESCAPED_UP_TO_QUOTE = re.compile(r"(?:\\.|[^\\'])*", re.DOTALL)
_ESCAPED_UP_TO_BACKTICK = re.compile(r"(?:\\.|[^\\`])*", re.DOTALL)
_COMMENT = re.compile(r"[^\n]*")


class Unclear(Exception):
    """A value is where it cannot be kept as text. The message says where."""


def fill(command: str, expansion: Callable[[Place], str]) -> str:
    """The command with what `expansion` gives in the place of each `HOLE`. It is asked once for each, in order."""
    reader = _Reader(command, expansion)
    try:
        reader.commands()
    except RecursionError:
        raise Unclear("in a command that nests this deeply") from None
    return "".join(reader.out)


class _HereDocument(Struct):
    delimiter: str
    is_quoted: bool
    strips_tabs: bool
    # Where the delimiter is in the output.
    slot: int


class _Reader:
    def __init__(self, text: str, expansion: Callable[[Place], str]) -> None:
        self.out: list[str] = []
        self._text = text
        self._at = 0
        self._expansion = expansion
        # Those whose bodies begin on the next line.
        self._here_documents: list[_HereDocument] = []

    def commands(self, is_nested: bool = False, in_test: bool = False) -> None:
        """To the end, or if nested to the `)` that closes them. A test is bash's `[[ ]]`."""
        # The last word or redirection of the command that is being read.
        previous = ""
        open_cases = 0
        while character := self._next:
            if character in " \t" or self._sees("\\\n"):
                self._copy(2 if character == "\\" else 1)
            elif character == "#":
                self.out.append(self._filled(self._take(_COMMENT), "comment"))
            elif redirection := self._take(_REDIRECTION):
                self.out.append(previous := redirection)
                if redirection in ("<<", "<<-"):
                    self._announce_here_document(strips_tabs=redirection == "<<-")
                    previous = "delimiter"
            elif character in _WORD_ENDS:
                # The pattern of a `case` ends in a `)` that nothing opened.
                if character == ")" and is_nested and not open_cases:
                    self._copy()
                    return
                self._operator(in_test)
                previous = ""
            else:
                word = self._word(previous, in_test)
                if previous in _BEFORE_COMMANDS and word == "case" and self._next.isspace():
                    open_cases += 1
                elif (previous in _BEFORE_COMMANDS or previous == "in") and word == "esac" and open_cases:
                    open_cases -= 1
                elif word == "]]" or (word == "[[" and previous in _BEFORE_COMMANDS):
                    in_test = word == "[["
                # A reserved word is one only where a command could begin.
                is_argument = word in _BEFORE_COMMANDS and previous not in _BEFORE_COMMANDS
                previous = "argument" if is_argument else word

    def _operator(self, in_test: bool) -> None:
        if self._sees("((") and not in_test:
            self._double_parentheses()
        elif (operator := self._copy()) == "\n":
            while self._here_documents:
                self._here_document(self._here_documents.pop(0))
        elif operator == "(":
            self.commands(is_nested=True, in_test=in_test)

    def _word(self, previous: str, in_test: bool) -> str:
        start = self._at
        place: Place = "words"
        if in_test and (_NUMERIC_TEST.fullmatch(previous) or _BEFORE_NUMERIC_TEST.match(self._text, start)):
            place = "arithmetic"
        elif previous in (">&", "<&"):
            # Bash takes what is no number for a file name, and expands it a second time.
            place = "arithmetic"
        elif in_test or previous in ("<<<", "case"):
            place = "one word"
        elif _REDIRECTION.fullmatch(previous):
            place = "file name"
        elif assignment := _ASSIGNMENT.match(self._text, start):
            # A list's second item would become the command.
            place = "one word"
            assigns = previous in _BEFORE_COMMANDS | _DECLARATIONS or _ASSIGNMENT.match(previous)
            if assigns and assignment["subscript"]:
                self._copy(assignment.start("subscript") - start)
                self._bracketed("[", "]")
        self._unquoted(_WORD_ENDS, place)
        return self._text[start : self._at]

    def _unquoted(self, ends: str, place: Place) -> None:
        while self._next and self._next not in ends:
            if self._sees("\\" + HOLE):
                # It would quote the value's first character, which is quoted anyway.
                self._at += 1
            elif self._sees("$'"):
                self._dollar_quoted(place)
            elif self._accept("'"):
                self.out.append(self._filled(self._take(_SINGLE_QUOTED), _undivided(place), "'"))
                self._copy()
            elif self._accept('"'):
                self._double_quoted(place)
            else:
                self._piece(place)

    def _double_quoted(self, place: Place) -> None:
        self.quoted('"', "arithmetic" if place == "arithmetic" else "quoted")
        self._copy()

    def quoted(self, ends: str, place: Place) -> None:
        """Text in which only `$`, backticks and backslashes act."""
        while self._next and self._next not in ends:
            self._piece(place, in_double_quotes=ends == '"')

    def _piece(self, place: Place, in_double_quotes: bool = False) -> None:
        """One character, escape, expansion or value."""
        if self._sees("\\" + HOLE) or self._sees("$" + HOLE):
            self.out.append("\\")
            self._copy()
        elif self._sees(HOLE):
            self._at += 1
            self.out.append(self._expansion(place))
        elif self._sees("$(("):
            self._copy()
            self._double_parentheses()
        elif self._accept("$("):
            outer, self._here_documents = self._here_documents, []
            self.commands(is_nested=True)
            self._here_documents[:0] = outer
        elif self._accept("${"):
            self._parameter(place)
        elif self._sees("$["):
            self._copy()
            self._bracketed("[", "]")
        elif self._sees("`"):
            self._backticks(in_double_quotes)
        else:
            self._copy(2 if self._next == "\\" or self._sees("$$") else 1)

    def _dollar_quoted(self, place: Place) -> None:
        """Older versions of dash have no `$'...'`, so it is written in a way that ends at the same quote for them."""
        self._at += 2
        body = re.sub(r"\\(.)", _portable_escape, self._take(_ESCAPED_UP_TO_QUOTE), flags=re.DOTALL)
        first, *others = body.split(HOLE)
        self.out.append(f"$'{first}")
        for text in others:
            self.out.append(f"'{self._expansion(_undivided(place))}{'$' * ('\\' in text)}'{text}")
        self._copy()

    def _parameter(self, place: Place) -> None:
        """What follows `${`."""
        self.out.append(self._take(_PARAMETER))
        if self._sees(HOLE):
            raise Unclear("in the name of a `${...}`")
        if self._sees("["):
            self._bracketed("[", "]")
        if default := self._take(_DEFAULT):
            self.out.append(default)
        if not default and self._sees(":"):
            self.quoted("}", "arithmetic")
        elif default and place == "quoted":
            # Here single quotes are mere characters.
            self.quoted('}"', place)
            while self._accept('"'):
                self._double_quoted(place)
                self.quoted('}"', place)
        else:
            # In a pattern, even within double quotes, only quotes of its own keep a value from being a glob.
            self._unquoted("}", place if default else _undivided(place))
        self._copy()

    def _double_parentheses(self) -> None:
        start = self._at
        self._copy()
        self._bracketed("(", ")")
        if self._next and not self._accept(")") and HOLE in self._text[start:]:
            raise Unclear("after a `((` that may be arithmetic or two subshells (for those, write `( (`)")

    def _bracketed(self, opening: str, closing: str) -> None:
        """Arithmetic, from an opening bracket to its partner."""
        self._copy()
        self.quoted(opening + closing, "arithmetic")
        while self._sees(opening):
            self._bracketed(opening, closing)
            self.quoted(opening + closing, "arithmetic")
        self._copy()

    def _backticks(self, in_double_quotes: bool) -> None:
        """The shell takes off one level of backslashes, and reads what is left as a command."""
        self._at += 1
        body = self._take(_ESCAPED_UP_TO_BACKTICK)
        if HOLE not in body or not self._next:
            self.out += "`", self._filled(body, "comment")
            self._copy()
            return
        self._at += 1
        special = r'[$`\\"]' if in_double_quotes else r"[$`\\]"
        command = fill(re.sub(rf"\\(?:({special})|\n)", r"\1", body), self._expansion)
        # Shells disagree on how the quotes round an expansion would be escaped between backticks.
        self.out.append(f"$( {command}\n)")

    def _announce_here_document(self, strips_tabs: bool) -> None:
        written = self._take(_DELIMITER)
        if HOLE in written:
            raise Unclear("in the word that ends a here-document")
        word = written.lstrip(" \t")
        delimiter = _DELIMITER_QUOTING.sub(r"\1\2\3", word)
        self._here_documents.append(_HereDocument(delimiter, delimiter != word, strips_tabs, len(self.out)))
        self.out.append(written)

    def _here_document(self, document: _HereDocument) -> None:
        lines, end = [], ""
        while line := self._take(_LINE if document.is_quoted else _CONTINUED_LINE):
            if line.lstrip("\t" * document.strips_tabs).removesuffix("\n") == document.delimiter:
                end = line
                break
            lines.append(line)
        body = "".join(lines)
        if HOLE in body and document.is_quoted:
            # Escaping could turn a line into the old delimiter, which may also be no word without its quotes.
            delimiter = "_headrace_end"
            while delimiter in body:
                delimiter += "_"
            self.out[document.slot], end = delimiter, end and f"{delimiter}\n"
            body = self._filled(re.sub(r"[$`\\]", r"\\\g<0>", body), "quoted")
        elif HOLE in body:
            reader = _Reader(body, self._expansion)
            reader.quoted("", "quoted")
            body = "".join(reader.out)
        self.out += body, end

    def _filled(self, text: str, place: Place, quote: str = "") -> str:
        return re.sub(HOLE, lambda _: quote + self._expansion(place) + quote, text)

    @property
    def _next(self) -> str:
        return self._text[self._at : self._at + 1]

    def _sees(self, text: str) -> bool:
        return self._text.startswith(text, self._at)

    def _accept(self, text: str) -> bool:
        """Copies `text`, if it comes next."""
        return self._sees(text) and bool(self._copy(len(text)))

    def _copy(self, count: int = 1) -> str:
        self.out.append(text := self._text[self._at : self._at + count])
        self._at += len(text)
        return text

    def _take(self, pattern: re.Pattern[str]) -> str:
        """Passes over what matches, without copying it."""
        text = found[0] if (found := pattern.match(self._text, self._at)) else ""
        self._at += len(text)
        return text


def _undivided(place: Place) -> Place:
    return place if place == "arithmetic" else "one word"


def _portable_escape(escape: re.Match[str]) -> str:
    return {"'": r"\047", HOLE: "\\\\" + HOLE}.get(escape[1], escape[0])
