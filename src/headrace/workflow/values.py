"""What steps pass to each other.

Values are JSON's, as plain Python objects, and also bytes, `Decimal`, dates and times, and the classes here. They
are never changed once made, so a large one is shared and not copied. The journal stores exactly these.
"""

import json
from collections.abc import Iterable, Sequence
from enum import Enum
from math import isfinite
from typing import Any, NoReturn, Self, SupportsIndex

import msgspec
from msgspec import Struct

type Value = Any


class Missing(Enum):
    """What a path that leads nowhere gives. It is not null."""

    MISSING = 0

    def __bool__(self) -> bool:
        return False


MISSING = Missing.MISSING


class Number(float):
    """A decimal that a float would spell differently, such as `1.10`. It is written as it was read."""

    __slots__ = ("spelling",)
    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.spelling,)

    def __repr__(self) -> str:
        return self.spelling


class Row(dict[Any, Value]):
    """A row of a query's result. It answers to a column's name and to its position."""

    __slots__ = ()

    def __missing__(self, key: Any) -> Value:
        if isinstance(key, int) and -len(self) <= key < len(self):
            return list(self.values())[key]
        raise KeyError(key)


class Rows(list[Row]):
    """The result of a query, with the methods of SQLAlchemy's that dataflows call."""

    def __init__(self, rows: Iterable[Row] = (), columns: Sequence[str] = (), rowcount: int = -1) -> None:
        super().__init__(rows)
        self.columns = list(columns)
        self.rowcount = rowcount

    def fetchall(self) -> Self:
        return self

    all = mappings = fetchall

    def first(self) -> Row | None:
        return self[0] if self else None

    fetchone = first

    def scalar(self) -> Value:
        return self[0][0] if self else None

    def keys(self) -> list[str]:
        return self.columns


class Hole(Struct, frozen=True):
    """A value that was put into the author's text. `text` is how it reads where nothing needs escaping."""

    value: Value
    text: str


class Spliced(str):
    """Text with values in it, which remembers which parts the author wrote.

    Most code uses it as the string that it is. Whatever hands it to an interpreter (a shell, a database, a URL, HTML
    or a path) must go by `parts_of`, so that the values stay text.
    """

    __slots__ = ("parts",)
    parts: tuple[str | Hole, ...]

    def __new__(cls, parts: Iterable[str | Hole]) -> Self:
        kept = tuple(part for part in parts if part != "")
        text = super().__new__(cls, "".join(part.text if isinstance(part, Hole) else part for part in kept))
        text.parts = kept
        return text

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[type[Self], tuple[object]]:
        kept = (Hole(_storable(p.value, p.text), str.__str__(p.text)) if isinstance(p, Hole) else p for p in self.parts)
        return type(self), (tuple(kept),)


def _storable(value: Value, text: str) -> Value:
    """A template can put any object in a hole. Escaping goes only by numbers, lists and text, so those are kept."""
    if isinstance(value, list):
        return [_storable(item, to_text(item)) for item in value]
    return value if value is None or type(value) in (int, float, bool, Spliced) else str.__str__(text)


def parts_of(text: str) -> tuple[str | Hole, ...]:
    """The author's text and the values in it. Text that is one value and nothing else is the author's own code."""
    while isinstance(text, Spliced):
        holes = [part for part in text.parts if isinstance(part, Hole)]
        if len(holes) != 1 or any(isinstance(part, str) and part.strip() for part in text.parts):
            return text.parts
        text = holes[0].value if isinstance(holes[0].value, Spliced) else str.__str__(text)
    return (text,)


def parse_json(text: str | bytes) -> Value:
    """Raises ValueError. Every digit of every number is kept, and so is the order of keys."""
    try:
        return json.loads(text, parse_float=parse_decimal, parse_constant=_refuse)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def parse_decimal(spelling: str) -> float | int:
    """As in JavaScript, `2.0` is 2."""
    number = float(spelling)
    if number.is_integer() and abs(number) < 2**53 and not _loses_digits(spelling, int(number)):
        return int(number)
    return number if repr(number) == spelling else Number(spelling)


def _loses_digits(spelling: str, whole: int) -> bool:
    from decimal import Decimal

    return Decimal(spelling) != whole


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"JSON has no {constant}")


def _encodable(value: Value) -> Value:
    if isinstance(value, Number):
        return msgspec.Raw(value.spelling)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, float) and isfinite(value):
        return float(value)
    return str(value)


_encode = msgspec.json.Encoder(enc_hook=_encodable, decimal_format="number").encode


def to_json(value: Value, indent: int = 0) -> str:
    """Compact unless indented, with keys in their own order and non-ASCII text as it is."""
    try:
        data = _encode(None if value is MISSING else value)
    except UnicodeEncodeError:
        # Bytes that were not UTF-8, which only an escape can carry.
        return json.dumps(value, default=str, indent=indent or None, separators=None if indent else (",", ":"))
    return (msgspec.json.format(data, indent=indent) if indent else data).decode()


def to_text(value: Value) -> str:
    """A string as it is, null and missing as nothing, and all else as compact JSON."""
    if isinstance(value, str):
        return value
    if value is None or value is MISSING:
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    text = to_json(value)
    # A date is a string in JSON.
    return text[1:-1] if text.startswith('"') else text


def follow(value: Value, path: Iterable[str]) -> Value:
    """The value at a path, or MISSING. Digits index a list, and `length` measures a list or a string."""
    for key in path:
        if isinstance(value, dict):
            value = value.get(key, MISSING)
        elif isinstance(value, list) and key.isdecimal() and len(key) < 19:
            value = value[int(key)] if int(key) < len(value) else MISSING
        elif isinstance(value, list | str) and key == "length":
            value = len(value)
        else:
            return MISSING
    return value
