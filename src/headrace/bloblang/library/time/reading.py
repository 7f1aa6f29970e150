"""Reading timestamps, in either language of layouts.

A layout becomes one regular expression that never backtracks, with a group for each field. The texts of the
date, of the minute and of the zone repeat from record to record, so each set is interpreted once and cached.
"""

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cache, lru_cache
from operator import itemgetter
from typing import Any

from msgspec import Struct

from headrace.bloblang.errors import MappingError
from headrace.bloblang.timestamp import CACHED_DAYS, DAY, SECOND_OF_DIGITS, Offset, Timestamp, read_fraction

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

    def read(text: str) -> Timestamp:
        found = match(text)
        if not found:
            raise MappingError("the text does not match the format")
        texts = found.groups()
        second, fraction = texts[second_place], texts[fraction_place]
        wall = day(date_texts(texts)) * DAY + minute(minute_texts(texts)) * 60 + (int(second) if second else 0)
        return placer(zone_texts(texts))(wall, read_fraction(fraction) if fraction else 0)

    return _by_day(read)


def _by_day(read: Reader) -> Reader:
    """Most layouts end with `15:04:05`. Then the rest is read once for each day, and the clock is looked up."""
    minutes, seconds = _clock_minutes(), SECOND_OF_DIGITS

    @lru_cache(CACHED_DAYS)
    def midnight_of(day: str) -> Timestamp | None:
        try:
            first, late = read(day + "00:00:00"), read(day + "23:59:58")
        except MappingError:
            return None
        # Only if those were read as hours, minutes and seconds, at an offset that cannot change in between.
        is_steady = isinstance(first.zone, Offset) and late.zone is first.zone and late.nanos == first.nanos
        return first if is_steady and late.seconds - first.seconds == DAY - 2 else None

    def read_by_day(text: str) -> Timestamp:
        minute = minutes.get(text[-8:-2])
        if minute is None or (second := seconds.get(text[-2:])) is None or not (midnight := midnight_of(text[:-8])):
            return read(text)
        return Timestamp(minute + second + midnight.seconds, midnight.nanos, midnight.zone)

    return read_by_day


@cache
def _clock_minutes() -> dict[str, int]:
    """The seconds that `15:04:` stands for."""
    return {f"{hour:02}:{minute:02}:": hour * 3600 + minute * 60 for hour in range(24) for minute in range(60)}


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
