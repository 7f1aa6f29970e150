"""CSV inside a record."""

import re

from headrace.bloblang.errors import MappingError
from headrace.bloblang.registry import method
from headrace.bloblang.values import Value


@method
def parse_csv(text: str, parse_header_row: bool = True, delimiter: str = ",", lazy_quotes: bool = False) -> list[Value]:
    """Reads CSV as an array of objects, or of arrays if there is no header row."""
    from headrace.connectors import csv

    try:
        csv.check_delimiter(delimiter)
    except csv.CsvError as error:
        raise MappingError(str(error)) from None
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\r")
    rows = [row for row in csv.rows(text, csv.Dialect(delimiter, lazy_quotes)) if row.text]
    if not rows:
        raise MappingError("expected CSV, but there is no row")
    first = rows[0].fields
    table = csv.Table(csv.Dialect(delimiter), tuple(first) if parse_header_row else None, len(first), 0)
    for row in rows:
        if problem := table.misfit(row) or (not lazy_quotes and _has_bare_quote(row.text, delimiter) and _BARE_QUOTE):
            raise MappingError(f"expected CSV, but on line {row.line} {problem}")
    return [table.record(row.fields) for row in rows[parse_header_row:]]


_BARE_QUOTE = "a quote stands in a field that is not quoted, and `lazy_quotes` is off"


def _has_bare_quote(row: str, delimiter: str) -> bool:
    return '"' in row and '"' in re.sub(rf'(?<![^{re.escape(delimiter)}])"(?:[^"]++|"")*+"', "", row)
