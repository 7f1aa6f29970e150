"""Reading with `%` directives. A date that overflows rolls on, so 30 February is in March."""

import re
from collections.abc import Iterator

from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.time import reading
from headrace.bloblang.library.time.english import MONTHS, SHORT_MONTHS, SHORT_WEEKDAYS, WEEKDAYS
from headrace.bloblang.library.time.go_layout import ZONE_LETTERS, offset_or_utc
from headrace.bloblang.library.time.reading import Field, Fields, Placer, Reader, Tells, number, one_of
from headrace.bloblang.library.time.strftime import SHORTHANDS
from headrace.bloblang.library.time.zones import local_offset_named
from headrace.bloblang.timestamp import LOCAL, UTC, Date, Timestamp, Zone, day_number, fixed_offset

_HOURS, _SIXTY = r"[-+](?:[01]\d|2[0-3])", r"[0-5]\d"
_SECOND = r"[0-5]\d|60|\d(?!\d)"
_WHITESPACE = r"\s++"

_PARTS: dict[str, Field | str] = {
    "Y": number(Tells.DATE, "year", r"\d{1,4}", 0, 9999),
    "y": Field(Tells.DATE, r"(\d\d?)", "year", reading.year_of_two_digits),
    "C": number(Tells.DATE, "century", r"\d\d?", 0, 99),
    "G": number(Tells.DATE, "ISO year", r"\d{1,4}", 0, 9999),
    "g": Field(Tells.DATE, r"(\d\d?)", "ISO year", lambda text: 2000 + int(text)),
    "m": number(Tells.DATE, "month", r"\d\d?", 1, 12),
    "B": one_of("month", MONTHS),
    "b": one_of("month", SHORT_MONTHS),
    "h": one_of("month", SHORT_MONTHS),
    "d": number(Tells.DATE, "day", r"\d\d?", 1, 31),
    "e": number(Tells.DATE, "day", r" ?\d\d?", 1, 31),
    "j": number(Tells.DATE, "day of the year", r"\d{1,3}", 1, 366),
    "A": one_of("weekday", WEEKDAYS),
    "a": one_of("weekday", SHORT_WEEKDAYS),
    "u": number(Tells.DATE, "weekday", r"\d", 1, 7),
    "w": number(Tells.DATE, "weekday", r"\d", 0, 6),
    "V": number(Tells.DATE, "ISO week", r"\d\d?", 1, 53),
    "U": number(Tells.DATE, "week from Sunday", r"\d\d?", 0, 53),
    "W": number(Tells.DATE, "week from Monday", r"\d\d?", 0, 53),
    "H": number(Tells.MINUTE, "hour", r"\d\d?", 0, 23),
    "k": number(Tells.MINUTE, "hour", r" ?\d\d?", 0, 23),
    "I": number(Tells.MINUTE, "hour of twelve", r"\d\d?", 1, 12),
    "l": number(Tells.MINUTE, "hour of twelve", r" ?\d\d?", 1, 12),
    "p": Field(Tells.MINUTE, "((?i:[AP]M))", "meridiem", str.upper),
    "P": Field(Tells.MINUTE, "((?i:[AP]M))", "meridiem", str.upper),
    "M": number(Tells.MINUTE, "minute", r"\d\d?", 0, 59),
    "S": Field(Tells.SECOND, f"({_SECOND})"),
    "s": Field(Tells.SECOND, r"(\d{1,10})"),
    "f": Field(Tells.FRACTION, r"(\d{1,6})"),
    "Z": Field(Tells.ZONE, f"({ZONE_LETTERS})", "abbreviation"),
    "z": Field(Tells.ZONE, f"(Z|{_HOURS}(?::{_SIXTY}(?::{_SIXTY})?|{_SIXTY})?)", "offset", offset_or_utc),
    ":z": Field(Tells.ZONE, f"(Z|{_HOURS}:{_SIXTY})", "offset", offset_or_utc),
    "::z": Field(Tells.ZONE, f"(Z|{_HOURS}:{_SIXTY}:{_SIXTY})", "offset", offset_or_utc),
    "n": _WHITESPACE,
    "t": _WHITESPACE,
    "%": "%",
}
# The weekday on which each kind of week starts, and the earliest day of January on which week 1 can.
_WEEKS = {"ISO week": (1, -2), "week from Monday": (1, 1), "week from Sunday": (7, 1)}


def reader(layout: str) -> Reader:
    try:
        parts = [*_parts(layout)]
    except KeyError:
        # As in Benthos, the mapping still loads and each record fails.
        return _refuse
    if _PARTS["s"] not in parts:
        return reading.reader(parts, _day, _minute, _placer)
    # Unix seconds settle the instant, which leaves only the zone to other fields.
    parts = [f"(?:{_SECOND})" if part == _PARTS["S"] else part for part in parts]
    return reading.reader(parts, lambda _: 0, lambda _: 0, _unix_placer)


def _parts(layout: str) -> Iterator[Field | str]:
    for match in re.finditer(r"(?s)%(::?z|.?)|[^%]+", layout):
        letter = match[1]
        if letter is None:
            yield re.escape(match[0])
        elif letter in SHORTHANDS:
            yield from _parts(SHORTHANDS[letter])
        else:
            yield _PARTS[letter]


def _refuse(text: str) -> Timestamp:
    raise MappingError("the format has a directive that cannot be read, or one with flags or a width")


def _last(fields: Fields, *names: str) -> str:
    """Whichever of these rival fields came last."""
    return next((name for name in reversed(fields) if name in names), "")


def _day(fields: Fields) -> int:
    year = fields.get(_last(fields, "year", "ISO year"), 1900)
    if "century" in fields:
        year = fields["century"] * 100 + year % 100
    weeks = _last(fields, *_WEEKS)
    if "day" in fields or not (weeks or "day of the year" in fields):
        return day_number(year, fields.get("month", 1), fields.get("day", 1))
    if ("ISO year" in fields) != (weeks == "ISO week" and "day of the year" not in fields):
        raise MappingError("%G and %g go with %V, and %Y and %y go with %j, %U and %W")
    if "day of the year" in fields:
        return day_number(year, 1, fields["day of the year"])
    first_weekday, earliest_day = _WEEKS[weeks]
    earliest = day_number(year, 1, earliest_day)
    start = earliest + (first_weekday - Date.of(earliest).twin.isoweekday()) % 7
    days: int = (fields[weeks] - 1) * 7 + (fields.get("weekday", first_weekday) - first_weekday) % 7
    return start + days


def _minute(fields: Fields) -> int:
    kind = _last(fields, "hour", "hour of twelve")
    hour: int = fields.get(kind, 0) % (24 if kind == "hour" else 12)
    minute: int = fields.get("minute", 0)
    return (hour + (12 if fields.get("meridiem") == "PM" else 0)) * 60 + minute


def _zone(fields: Fields) -> Zone:
    name = fields.get("abbreviation", "")
    if offset := fields.get("offset"):
        return fixed_offset(offset.seconds, name or offset.name)
    if name in ("", "UTC"):
        return UTC
    return LOCAL if local_offset_named(name, 0) else fixed_offset(0, name)


def _placer(fields: Fields) -> Placer:
    zone = _zone(fields)
    if zone is LOCAL:
        return lambda wall, nanos: Timestamp.from_wall(wall, nanos, zone)
    east = zone.at(0).seconds
    return lambda wall, nanos: Timestamp(wall - east, nanos, zone)


def _unix_placer(fields: Fields) -> Placer:
    zone = _zone(fields)
    return lambda seconds, nanos: Timestamp(seconds, nanos, zone)
