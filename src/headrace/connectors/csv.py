"""CSV: where its rows end, which row is the header, and what is wrong with a row that cannot be read."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 50
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
# Excel's way to state the delimiter.
_STATED = re.compile(r"(?i)sep=(.)\n")
_MOST_TITLE_ROWS = 10


class CsvError(ValueError):
    """The table as a whole cannot be read."""


class Dialect(Struct, frozen=True):
    delimiter: str = ","
    # A lone quote inside a quoted field is text.
    lazy_quotes: bool = False


class Row(Struct, gc=False):
    # Counted from 1, within the text that was given.
    line: int
    text: str
    # Empty for an empty line, as from `csv.reader`.
    fields: list[str]
    problem: str | None = None

    @property
    def is_blank(self) -> bool:
        return not self.problem and not any(field.strip() for field in self.fields)


class Table(Struct, frozen=True):
    dialect: Dialect
    header: tuple[str, ...] | None
    width: int
    # How many lines come before the first row of data, and how many of those are a title.
    preamble_lines: int
    title_lines: int = 0

    def misfit(self, row: Row) -> str | None:
        """Why the row cannot be a record."""
        if row.problem or len(row.fields) == self.width:
            return row.problem
        count, model = len(row.fields), "header" if self.header else "first"
        return f"the row has {count} field{'s' * (count != 1)}, but the {model} has {self.width}"

    def record(self, fields: list[str]) -> dict[str, str] | list[str]:
        return dict(zip(self.header, fields, strict=True)) if self.header else fields

    def skips(self, row: Row) -> bool:
        """An empty row, which spreadsheets save as delimiters alone. In one column, only `""` is an empty value."""
        return row.is_blank and (self.width > 1 or not row.fields)


def check_delimiter(delimiter: str) -> None:
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise CsvError("the delimiter must be one character, other than a quote or a line break")


def quick_rows(data: bytes, dialect: Dialect) -> Reader:
    """The fields of each row, at C speed. Raises `csv.Error` or ValueError where `rows` would have more to say."""
    csv.field_size_limit(max(csv.field_size_limit(), len(data)))
    return csv.reader(map(bytes.decode, io.BytesIO(data)), delimiter=dialect.delimiter, strict=True)


def rows(text: str, dialect: Dialect) -> Iterator[Row]:
    """Every row of text whose lines end in `\\n`. Reading goes on after a broken one."""
    field, position, line = _field_pattern(dialect).match, 0, 1
    while position < len(text):
        fields, end, found = [], position, None
        while (found := field(text, end)) is not None:
            fields.append(found[2] if found[1] is None else found[1].replace('""', '"'))
            end = found.end()
            if found[3] != dialect.delimiter:
                break
        if found:
            source = text[position:end].removesuffix("\n")
            yield Row(line, source, fields if source else [])
        else:
            # The row runs to the quote that closes the field, so that no part of it is taken for a row of its own.
            closed = _QUOTED.match(text, end)
            end = text.find("\n", closed.end() if closed else end) + 1 or len(text)
            problem = "a quoted field is not closed, or has text after its closing quote"
            yield Row(line, text[position:end].removesuffix("\n"), [], problem)
        line += text.count("\n", position, end)
        position = end


def first_lines(data: bytes, dialect: Dialect) -> list[int]:
    """The line on which each row begins."""
    reader = quick_rows(data, dialect)
    try:
        if b"\r" not in data:
            return [1, *(reader.line_num + 1 for _ in reader)]
    except csv.Error, ValueError:
        pass
    return [row.line for row in rows(data.decode(errors="surrogateescape"), dialect)]


@cache
def _field_pattern(dialect: Dialect) -> re.Pattern[str]:
    delimiter = re.escape(dialect.delimiter)
    lone_quote = rf'|"(?!{delimiter}|\n|\Z)' if dialect.lazy_quotes else ""
    return re.compile(rf'(?:"((?:[^"]++|""{lone_quote})*+)"|(?!")([^{delimiter}\n]*+))({delimiter}|\n|\Z)')


def end_of_last_row(data: bytes, dialect: Dialect) -> int:
    """Where the last whole row ends, in bytes that begin at the start of a row."""
    if b'"' not in data:
        return data.rfind(b"\n") + 1
    closing_quote, whole_rows = _boundary_patterns(dialect)
    # Whatever came before, a quote between text and a delimiter leaves us outside quotes. So the tail is enough.
    if known := closing_quote.search(data, max(0, len(data) - 8192)):
        found = whole_rows.match(data, known.end())
        if found and found[0]:
            return found.end()
    return found.end() if (found := whole_rows.match(data)) else 0


@cache
def _boundary_patterns(dialect: Dialect) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    delimiter = re.escape(dialect.delimiter.encode())
    mid_field = rb"(?<!%s)(?<=[^\n])" % delimiter
    lone_quote = rb'|"(?!%s|\r?\n)' % delimiter if dialect.lazy_quotes else b""
    closing_quote = rb'%s(?<!")"(?=%s|\r?\n)' % (mid_field, delimiter)
    whole_rows = rb'(?:(?:[^"\n]++|%s"|"(?:[^"]++|""%s)*+")*+\n)*+' % (mid_field, lone_quote)
    return re.compile(closing_quote), re.compile(whole_rows)


def find_table(sample: str, delimiter: str | None, *, lazy_quotes: bool, has_header: bool) -> Table | None:
    """The layout of a file that begins with `sample`, or None if that holds no row."""
    if stated := _STATED.match(sample):
        delimiter, sample = delimiter or stated[1], sample[stated.end() - 1 :]
    dialect = Dialect(delimiter or _delimiter_of(sample), lazy_quotes)
    filled = list(islice((row for row in rows(sample, dialect) if not row.is_blank), _SAMPLE_ROWS))
    if not filled:
        return None
    first = _after_title(filled) if has_header else filled[0]
    if first.problem:
        raise CsvError(f"line {first.line}: {first.problem}")
    if len(first.fields) == 1 and not delimiter and filled[1:] and (dialect.delimiter != "," or _is_wider(filled[1:])):
        raise CsvError(
            f"line {first.line} is one field, but the rows below split at {dialect.delimiter!r}; "
            "remove it if it is a title, or state a delimiter if the file has one column"
        )
    if not has_header:
        return Table(dialect, None, len(first.fields), first.line - 1)
    names = Counter(first.fields)
    if twice := next((name for name, times in names.items() if times > 1 and name), None):
        columns = [number for number, name in enumerate(first.fields, 1) if name == twice]
        raise CsvError(f"line {first.line}: columns {columns[0]} and {columns[1]} of the header have the same name")
    header = tuple(name or (f"column_{n}" if names[""] > 1 else "") for n, name in enumerate(first.fields, 1))
    title_lines = first.line - 1 if first is not filled[0] else 0
    return Table(dialect, header, len(header), first.line + first.text.count("\n"), title_lines)


def _delimiter_of(sample: str) -> str:
    """The delimiter that cuts the most rows to one same width. Where none does, the comma.

    `csv.Sniffer` gives up on a ragged row, and takes an apostrophe for a quote and so misreads plain files.
    """

    def regularity(delimiter: str) -> tuple[bool, int]:
        found = [len(row.fields) for row in islice(rows(sample, Dialect(delimiter)), _SAMPLE_ROWS) if not row.is_blank]
        width, times = max(Counter(w for w in found if w > 1).items(), key=lambda item: item[::-1], default=(1, 0))
        is_table = times * 2 >= len(found) > 0 and width in found[:_MOST_TITLE_ROWS]
        return is_table and found[0] == width, times if is_table else 0

    scores = {delimiter: regularity(delimiter) for delimiter in _DELIMITERS}
    best, *rivals = (delimiter for delimiter, score in scores.items() if score == max(scores.values()))
    if rivals and scores[best] > (True, 1):
        raise CsvError(f"every row splits evenly both at {best!r} and at {rivals[0]!r}; state the delimiter")
    return best


def _after_title(filled: list[Row]) -> Row:
    """The header: the first row, unless that is plainly a title, one cell above a table whose columns have names."""
    below = next((n for n, row in enumerate(filled[:_MOST_TITLE_ROWS]) if _cells(row) != 1), 0)
    title, header, data = filled[:below], filled[below], filled[below + 1 :]
    width = len(header.fields)
    if not title or _cells(header) != width or sum(len(row.fields) == width for row in data) * 2 <= len(data):
        return filled[0]
    set_apart = header.line > title[-1].line + 1
    padded = len(title[0].fields) > 2 and " " in title[0].fields[0].strip()
    names_above_numbers = not _has_number(header) and any(map(_has_number, data))
    return header if set_apart or padded or (bool(title[0].fields[0]) and names_above_numbers) else filled[0]


def _is_wider(below: list[Row]) -> bool:
    return len(below) > 1 and len({len(row.fields) for row in below}) == 1 and len(below[0].fields) > 1


def _cells(row: Row) -> int:
    return sum(bool(field.strip()) for field in row.fields)


def _has_number(row: Row) -> bool:
    return any(field.lstrip(" +-")[:1].isdigit() for field in row.fields)
