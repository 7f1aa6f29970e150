"""Reading timestamps, in either language of layouts.

A layout becomes one regular expression that never backtracks, with a group for each field. The texts of the
date, of the minute and of the zone repeat from record to record, so each set is interpreted once and cached.
"""

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import lru_cache
from operator import itemgetter
from typing import Any

from msgspec import Struct

from headrace.bloblang.errors import MappingError
from headrace.bloblang.timestamp import CACHED_DAYS, DAY, Timestamp, read_fraction

type Reader = Callable[[str], Timestamp]
# The values of fields by name, in the order in which they were last given.
type Fields = dict[str, Any]
# Makes a timestamp of wall seconds and nanoseconds.
type Placer = Callable[[int, int], Timestamp]


class Tells(Enum):
    DATE = auto()
    MINUTE = auto()
    ZONE = auto()
    # These two are read for every record, so their patterns must do all the checking.
    SECOND = auto()
    FRACTION = auto()


class Field(Struct, frozen=True):
    """A part of a layout. Its pattern has exactly one group, the text of which `convert` is given."""

    tells: Tells
    pattern: str
    name: str = ""
    convert: Callable[[str], Any] = str


def number(tells: Tells, name: str, digits: str, low: int, high: int) -> Field:
    def convert(text: str) -> int:
        if not low <= (value := int(text)) <= high:
            raise MappingError(f"the {name} is out of range")
        return value

    return Field(tells, f"({digits})", name, convert)


def one_of(name: str, words: Sequence[str]) -> Field:
    """A word in any case, whose value counts from 1."""
    return Field(Tells.DATE, f"((?i:{'|'.join(words)}))", name, lambda text: words.index(text.title()) + 1)


def year_of_two_digits(text: str) -> int:
    return int(text) + (1900 if int(text) >= 69 else 2000)


def reader(
    parts: Sequence[Field | str],
    day_of: Callable[[Fields], int],
    minute_of: Callable[[Fields], int],
    placer_of: Callable[[Fields], Placer],
) -> Reader:
    """A part that is not a field is a pattern with no groups."""
    # The first group is always empty, and stands in for whatever the layout lacks.
    pattern = "()" + "".join(f"(?>{part.pattern})" if isinstance(part, Field) else part for part in parts)
    match = re.compile(pattern, re.ASCII | re.DOTALL).fullmatch
    fields = dict(enumerate((part for part in parts if isinstance(part, Field)), 1))

    def telling(tells: Tells) -> dict[int, Field]:
        return {place: field for place, field in fields.items() if field.tells is tells}

    date_texts, day = _interpreter(telling(Tells.DATE), day_of)
    minute_texts, minute = _interpreter(telling(Tells.MINUTE), minute_of)
    zone_texts, placer = _interpreter(telling(Tells.ZONE), placer_of)
    second_place, fraction_place = max(telling(Tells.SECOND), default=0), max(telling(Tells.FRACTION), default=0)

    day_and_zone_texts = itemgetter(0, *telling(Tells.DATE), *telling(Tells.ZONE))
    # A plain dict is quicker than two caches, and this is asked for every record.
    known: dict[object, tuple[int, Placer]] = {}

    def learn(texts: Sequence[str]) -> tuple[int, Placer]:
        if len(known) >= CACHED_DAYS:
            known.clear()
        found = known[day_and_zone_texts(texts)] = day(date_texts(texts)) * DAY, placer(zone_texts(texts))
        return found

    def read(text: str) -> Timestamp:
        found = match(text)
        if not found:
            raise MappingError("the text does not match the format")
        texts = found.groups()
        second, fraction = texts[second_place], texts[fraction_place]
        midnight, place = known.get(day_and_zone_texts(texts)) or learn(texts)
        wall = midnight + minute(minute_texts(texts)) * 60 + (int(second) if second else 0)
        return place(wall, read_fraction(fraction) if fraction else 0)

    return read


def _interpreter[T](
    fields: dict[int, Field], meaning: Callable[[Fields], T]
) -> tuple[Callable[[Sequence[str]], Any], Callable[[Any], T]]:
    """A function that picks these fields' texts out of a match, and one that says what they mean."""

    @lru_cache(CACHED_DAYS)
    def interpret(texts: Sequence[str]) -> T:
        values: Fields = {}
        for field, text in zip(fields.values(), texts[1:], strict=True):
            values.pop(field.name, None)
            values[field.name] = field.convert(text)
        return meaning(values)

    return itemgetter(0, *fields), interpret
