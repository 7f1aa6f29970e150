"""CSV files."""

import csv
import io
import re
from collections.abc import Callable, Sequence

from msgspec import structs

from headrace.connectors.csv import CsvError, Table, find_table, rows
from headrace.workflow.values import Rows, Value, to_text

_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"\s*[-+][0-9.,]*(?:(?<=[0-9.])[eE][-+]?[0-9]+)?%?\s*")


def read_csv(text: str, delimiter: str | None, names: Sequence[str], warn: Callable[[str], None]) -> list[Value]:
    text = _with_line_feeds(text)
    table = find_table(text, delimiter, lazy_quotes=False, has_header=not names)
    if table is None:
        return []
    if names:
        table = structs.replace(table, header=tuple(names), width=len(names))
    if table.title_lines:
        warn(f"the header is taken to be line {table.title_lines + 1}, below a title")
    records: list[Value] = []
    for row in rows(text, table.dialect):
        if row.line > table.preamble_lines and not table.skips(row):
            if problem := table.misfit(row):
                raise CsvError(f"line {row.line}: {problem}")
            records.append(table.record(row.fields))
    return records


def write_csv(
    value: Value, delimiter: str | None, names: Sequence[str], start: str, warn: Callable[[str], None]
) -> str:
    """`start` is how the file begins, if the rows are to be added to it."""
    records = [value] if isinstance(value, dict) else value
    if not isinstance(records, list) or not any(all(isinstance(r, kind) for r in records) for kind in (dict, list)):
        raise CsvError("the data must be a list of maps, or a list of lists")
    existing = _existing_table(start, delimiter)
    if records and isinstance(records[0], list):
        header, lines = names, records
    else:
        header = names or _columns(records, existing)
        lines = [[record.get(name) for name in header] for record in records]
        if not names and (extra := set().union(*records).difference(header)):
            warn(f"`{min(map(str, extra))}` is left out, as the first row lacks it; list the columns in `fieldnames`")
    text = io.StringIO()
    delimiter = existing.dialect.delimiter if existing else delimiter or ","
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerows(map(_cell, line) for line in ([header, *lines] if header and not start else lines))
    return text.getvalue()


def _with_line_feeds(text: str) -> str:
    # Excel on a Mac may end lines with a carriage return alone.
    return text.replace("\r\n" if "\n" in text else "\r", "\n")


def _existing_table(start: str, delimiter: str | None) -> Table | None:
    try:
        return find_table(_with_line_feeds(start), delimiter, lazy_quotes=False, has_header=True)
    except CsvError:
        return None


def _columns(records: list[dict[str, Value]], existing: Table | None) -> Sequence[str]:
    if not records:
        return records.columns if isinstance(records, Rows) else []
    if existing and existing.header and records[0].keys() <= set(existing.header):
        return existing.header
    return list(records[0])


def _cell(value: Value) -> str:
    """A spreadsheet takes what follows an apostrophe as text, and never as a formula."""
    text = to_text(value)
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text
