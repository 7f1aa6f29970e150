"""YAML in which Jinja needs no quotes."""

import json
import re
from collections.abc import Iterator

from headrace.diagnostics import Source
from headrace.document import Node, Scalar, load_text

_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_OPENING = re.compile(r"\{[{%]")
_TOKEN = re.compile(rf"{_STRING}|\\.|%\}}|[{{}}]")


def parse(source: Source) -> Node:
    return load_text(source, opaque=_spans)


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "#}" in text.partition("{#")[2]


def template_of(scalar: Scalar) -> str:
    """Quotes in a span are Jinja's. But a file that is also plain YAML or JSON has escaped them, and means that."""
    pieces, done = [], 0
    for start, end in _spans(scalar.text):
        pieces += [scalar.text[done:start], _unescaped(scalar.text[start:end], scalar.style)]
        done = end
    return "".join([*pieces, scalar.text[done:]])


def _unescaped(span: str, quote: str) -> str:
    if quote == "'" and re.search(r"''\w", span) and "'" not in span.replace("''", ""):
        return span.replace("''", "'")
    if quote == '"' and '\\"' in _TOKEN.findall(span):
        try:
            return str(json.loads(f'"{span}"', strict=False))
        except ValueError:
            pass
    return span


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Each `{{ }}` and `{% %}` that begins and ends on one line."""
    for line in re.finditer(r".+", text):
        position = line.start()
        last_closing = {"}}": line[0].rfind("}}"), "%}": line[0].rfind("%}")}
        while opening := _OPENING.search(text, position, line.end()):
            closing, position = "}}" if opening[0] == "{{" else "%}", opening.end()
            if position <= line.start() + last_closing[closing]:
                position = _end_of_span(text, position, line.end(), closing)
                yield opening.start(), position


def _end_of_span(text: str, start: int, limit: int, closing: str) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start, limit):
        if depth <= 0 and text.startswith(closing, token.start()):
            return token.start() + len(closing)
        depth += (token[0] == "{") - (token[0] == "}")
    # Its quotes or braces do not pair up, which is for Jinja to report.
    return text.index(closing, start) + len(closing)
