"""JSON inside a value."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Raw

from headrace.bloblang import jsontext
from headrace.bloblang.errors import MappingError
from headrace.bloblang.numbers import Whole, boxed
from headrace.bloblang.registry import method
from headrace.bloblang.values import LARGEST_VALUE, Value, as_float, check_size, encode_text

_decode = msgspec.json.Decoder().decode
# Python reads `1.` and `1e` as a number and trailing text.
_UNFINISHED_NUMBER = r"\s*-?(?:0|[1-9][0-9]*+)(?:\.(?![0-9])|(?:\.[0-9]++)?[eE](?![+-]?[0-9]))"


@method
def parse_json(text: str | bytes, use_number: bool = False) -> Value:
    """Reads the first JSON value in a string. Numbers become floats, unless `use_number` keeps every digit."""
    data = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text
    if use_number:
        return parse_first(data)
    try:
        value = parse_first(data) if jsontext.find_negative_zero(data) else _decode(data)
    except ValueError:
        value = parse_first(data)
    if type(value) is dict:
        _make_numbers_floats(value, value.items())
        return value
    holder = [value]
    _make_numbers_floats(holder, enumerate(holder))
    return holder[0]


def parse_first(data: bytes) -> Value:
    """Whatever follows the value is ignored."""
    text = jsontext.repaired(data)
    if re.match(_UNFINISHED_NUMBER, text):
        raise MappingError("expected JSON, but the number is unfinished")
    return jsontext.parse_next(text)[0]


def _make_numbers_floats(container: Any, entries: Iterable[tuple[str | int, Value]]) -> None:
    """In place, which is safe because nothing else has seen the container yet."""
    for key, item in entries:
        kind = type(item)
        if kind is str:
            continue
        if kind is int:
            # Comparing small integers is several times quicker than boxing.
            container[key] = Whole(item) if -999_999_999 <= item <= 999_999_999 else boxed(as_float(item))
        elif kind is dict:
            _make_numbers_floats(item, item.items())
        elif kind is float:
            container[key] = boxed(item)
        elif kind is list:
            _make_numbers_floats(item, enumerate(item))
        elif kind is Raw:
            container[key] = boxed(as_float(item))


@method
def format_json(value: Value, indent: str = "    ", no_indent: bool = False, escape_html: bool = True) -> bytes:
    """Writes a value as JSON bytes with sorted keys, indented unless `no_indent` is set or `indent` is empty."""
    data = jsontext.dump(value)
    if escape_html:
        data = jsontext.escape_html(data)
    if no_indent or not indent:
        return data
    # Indentation grows with the square of the depth, so only short text is safe without a count.
    if len(data) ** 2 * len(indent) > LARGEST_VALUE:
        check_size(len(data) + _count_indents(value) * len(indent))
    if not indent.strip(" "):
        return msgspec.json.format(data, indent=len(indent))
    unit = encode_text(indent)
    return re.sub(rb"\n +", lambda run: b"\n" + unit * (len(run[0]) - 1), msgspec.json.format(data, indent=1))


def _count_indents(value: Value) -> int:
    count, depth, level = 0, 0, [value]
    while containers := [item for item in level if type(item) is dict or type(item) is list]:
        level = [item for each in containers for item in (each.values() if type(each) is dict else each)]
        count += depth * len(containers) + (depth + 1) * len(level)
        depth += 1
    return count
