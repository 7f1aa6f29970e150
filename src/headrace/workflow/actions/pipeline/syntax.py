"""Cutting a pipeline into stages and words. Only the author's text is syntax; a value is always part of a word."""

import re
from collections.abc import Iterable, Iterator

from headrace.workflow.values import MISSING, Hole, parts_of, to_text

_FLAG = re.compile(r"--[A-Za-z][\w-]*(=|\Z)")
_PIECES = {
    "": re.compile(r"[^ \t\r\n|'\"]+|.", re.DOTALL),
    "'": re.compile(r"\\'|[^\\']+|.", re.DOTALL),
    '"': re.compile(r'\\["\\$`\n]|[^\\"]+|.', re.DOTALL),
}


class Invalid(Exception):
    """The pipeline is written wrongly."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}; {self.hint}" if self.hint else self.message


class Word:
    def __init__(self, parts: Iterable[str | Hole], quoted: bool = False) -> None:
        self.parts: list[str | Hole] = []
        for part in filter(None, parts):
            if isinstance(part, str) and self.parts and isinstance(self.parts[-1], str):
                self.parts[-1] += part
            else:
                self.parts.append(part)
        self.quoted = quoted
        self.holes = [part for part in self.parts if isinstance(part, Hole)]
        self.text = "".join(part if isinstance(part, str) else part.text for part in self.parts)
        # The text with its values blanked out. Syntax is looked for here, and the same span is then cut from `text`.
        self.outline = "".join(part if isinstance(part, str) else "*" * len(part.text) for part in self.parts)

    @classmethod
    def joined(cls, words: Iterable[Word]) -> Word:
        return cls([part for word in words for part in (" ", *word.parts)][1:])

    @property
    def is_flag(self) -> bool:
        first = self.parts[0] if self.parts else ""
        match = _FLAG.match(first) if isinstance(first, str) else None
        return match is not None and bool(match[1] or not self.holes)

    def assignment(self) -> tuple[Word, Word | None]:
        """What stands before and after the first `=` that the author wrote."""
        for index, part in enumerate(self.parts):
            if isinstance(part, str) and "=" in part:
                before, _, after = part.partition("=")
                return Word([*self.parts[:index], before]), Word([after, *self.parts[index + 1 :]])
        return self, None

    def spread(self) -> list[Word]:
        """An unquoted list that stands alone gives a word for each item."""
        match self.parts:
            case [Hole(value=list() as items)] if not self.quoted:
                return [Word([Hole(item, to_text(item))], quoted=True) for item in items]
        return [self]


def stages_of(text: str, *, loading: bool = False) -> list[list[Word]]:
    """While `loading`, a value that is not known yet is given some text, so that its word keeps its shape."""
    stages: list[list[Word]] = [[]]
    for word in _words(Hole(MISSING, "...") if loading and is_unknown(part) else part for part in parts_of(text)):
        if word is None:
            stages.append([])
        else:
            stages[-1].append(word)
    if len(stages) > 1 and not stages[-1]:
        stages.pop()
    if not all(stages):
        raise Invalid("the pipeline has an empty stage" if len(stages) > 1 else "the pipeline is empty")
    return stages


def is_unknown(part: str | Hole) -> bool:
    return isinstance(part, Hole) and part.value is MISSING


def _words(parts: Iterable[str | Hole]) -> Iterator[Word | None]:
    """None stands for a `|`."""
    word: list[str | Hole] = []
    quote, quoted = "", False
    for part in (*parts, " "):
        if isinstance(part, Hole):
            word.append(part)
            continue
        position = 0
        while match := _PIECES[quote].match(part, position):
            piece, position = match[0], match.end()
            if piece == quote:
                quote = ""
            elif quote:
                word.append(_unescaped(piece))
            elif piece in ("'", '"'):
                quote, quoted = piece, True
            elif piece in (" ", "\t", "\r", "\n", "|"):
                if word or quoted:
                    yield Word(word, quoted)
                if piece == "|":
                    yield None
                word, quoted = [], False
            else:
                word.append(piece)
    if quote:
        raise Invalid(f"a {quote} in the pipeline is never closed")


def _unescaped(piece: str) -> str:
    return piece[1:].strip("\n") if len(piece) == 2 and piece[0] == "\\" else piece
