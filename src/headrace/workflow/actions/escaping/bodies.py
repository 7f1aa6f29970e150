"""Values in the text of a request or a mail."""

import html
import re
from collections.abc import Iterable
from urllib.parse import quote_plus

from headrace.workflow.results import StepFailed
from headrace.workflow.values import Hole, parts_of, to_json

_JSON_NUMBER_OR_WORD = re.compile(r"\s*(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null)\s*", re.ASCII)
_LIKE_JSON = re.compile(r'\s*(?:\{\s*".*\}|\[\s*["{].*\])\s*', re.DOTALL)


def escaped_body(text: str, content_type: str) -> str:
    """The text, with its values escaped if it is JSON, a form, HTML or XML. Untyped JSON is known by its shape."""
    parts = parts_of(text)
    kind = re.split(r"[/+]", content_type.partition(";")[0].strip().lower())[-1]
    written = "".join("$" if isinstance(part, Hole) else part for part in parts)
    if kind in ("json", "x-ndjson", "jsonl") or (not kind and _LIKE_JSON.fullmatch(written)):
        return _json(parts)
    if kind in ("html", "xml"):
        return "".join(html.escape(part.text) if isinstance(part, Hole) else part for part in parts)
    if kind == "x-www-form-urlencoded":
        return "".join(quote_plus(p.text, errors="surrogateescape") if isinstance(p, Hole) else p for p in parts)
    return text


def _json(parts: Iterable[str | Hole]) -> str:
    pieces, in_string, in_escape = [], False, False
    for part in parts:
        if isinstance(part, str):
            marks = re.findall(r'(?s)\\.?|"', part)
            in_string ^= marks.count('"') % 2 == 1
            in_escape = marks[-1:] == ["\\"]
            pieces.append(part)
        elif in_escape:
            raise StepFailed("a value in a JSON body cannot follow a lone backslash", repeatable=False)
        elif in_string:
            pieces.append(to_json(part.text)[1:-1])
        elif isinstance(part.value, str) and _JSON_NUMBER_OR_WORD.fullmatch(part.value):
            # A command line gives only text, and the author wrote no quotes.
            pieces.append(part.value.strip())
        else:
            pieces.append(to_json(part.value))
    return "".join(pieces)
