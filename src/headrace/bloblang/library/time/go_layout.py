"""Go's layouts, which show how `Mon Jan 2 15:04:05 MST 2006` would be written."""

import re
from collections.abc import Iterator

from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.time import reading, writing
from headrace.bloblang.library.time.english import MONTHS, SHORT_MONTHS, SHORT_WEEKDAYS, WEEKDAYS
from headrace.bloblang.library.time.reading import Field, Fields, Placer, Reader, Tells, number, one_of
from headrace.bloblang.library.time.writing import Piece, Shows, Writer, meridiem, twelve_hour
from headrace.bloblang.library.time.zones import local_offset_named
from headrace.bloblang.timestamp import (
    DAY,
    LOCAL,
    NANOS_IN_SECOND,
    UTC,
    Date,
    Offset,
    Timestamp,
    Zone,
    checked_day_number,
    day_number,
    fixed_offset,
    read_offset,
    write_year,
)

RFC3339 = "2006-01-02T15:04:05Z07:00"
RFC3339_NANO = "2006-01-02T15:04:05.999999999Z07:00"

_ELEMENT = r"""(?x)(
    January | Jan(?![a-z]) | Monday | Mon(?![a-z]) | MST | PM | pm
  | 0[1-6] | 002 | 15 | 2006 | __2 | _2(?!006) | [1-5]
  | [-Z]07(?: 0000 | :00:00 | 00 | :00 )?
  | [.,](?: 0++ | 9++ )(?![0-9])
)"""

_PIECES = {
    "2006": Piece(Shows.DATE, lambda date: write_year(date.year)),
    "06": Piece(Shows.DATE, lambda date: f"{abs(date.year) % 100:02}"),
    "January": Piece(Shows.DATE, lambda date: MONTHS[date.twin.month - 1]),
    "Jan": Piece(Shows.DATE, lambda date: SHORT_MONTHS[date.twin.month - 1]),
    "1": Piece(Shows.DATE, lambda date: f"{date.twin.month}"),
    "01": Piece(Shows.DATE, lambda date: f"{date.twin.month:02}"),
    "Monday": Piece(Shows.DATE, lambda date: WEEKDAYS[date.twin.weekday()]),
    "Mon": Piece(Shows.DATE, lambda date: SHORT_WEEKDAYS[date.twin.weekday()]),
    "2": Piece(Shows.DATE, lambda date: f"{date.twin.day}"),
    "_2": Piece(Shows.DATE, lambda date: f"{date.twin.day:2}"),
    "02": Piece(Shows.DATE, lambda date: f"{date.twin.day:02}"),
    "__2": Piece(Shows.DATE, lambda date: f"{date.twin.timetuple().tm_yday:3}"),
    "002": Piece(Shows.DATE, lambda date: f"{date.twin.timetuple().tm_yday:03}"),
    "15": Piece(Shows.MINUTE, lambda minutes: f"{minutes // 60:02}"),
    "3": Piece(Shows.MINUTE, lambda minutes: f"{twelve_hour(minutes)}"),
    "03": Piece(Shows.MINUTE, lambda minutes: f"{twelve_hour(minutes):02}"),
    "4": Piece(Shows.MINUTE, lambda minutes: f"{minutes % 60}"),
    "04": Piece(Shows.MINUTE, lambda minutes: f"{minutes % 60:02}"),
    "PM": Piece(Shows.MINUTE, meridiem),
    "pm": Piece(Shows.MINUTE, lambda minutes: meridiem(minutes).lower()),
    "5": Piece(Shows.SECOND, str),
    "05": Piece(Shows.SECOND, lambda second: f"{second:02}"),
    "MST": Piece(Shows.OFFSET, Offset.label),
}

ZONE_LETTERS = r"(?:[A-Z]{3,4}T|WITA|[A-Z]{3})(?![A-Z])"
_HOURS_EAST = r"[-+]0{0,9}(?:1?\d|2[0-3])(?!\d)"
_ABBREVIATION = rf"(?=...)(UTC|ChST|MeST|GMT(?:{_HOURS_EAST})?|{_HOURS_EAST}|{ZONE_LETTERS})"
_ANY_FRACTION = Field(Tells.FRACTION, r"(?:[.,](\d{1,9})\d*)?")

_FIELDS = {
    "2006": number(Tells.DATE, "year", r"\d{4}", 0, 9999),
    "06": Field(Tells.DATE, r"([-+\d]\d)", "year", reading.year_of_two_digits),
    "January": one_of("month", MONTHS),
    "Jan": one_of("month", SHORT_MONTHS),
    "1": number(Tells.DATE, "month", r"\d\d?", 1, 12),
    "01": number(Tells.DATE, "month", r"\d\d", 1, 12),
    "Monday": one_of("weekday", WEEKDAYS),
    "Mon": one_of("weekday", SHORT_WEEKDAYS),
    "2": Field(Tells.DATE, r"(\d\d?)", "day", int),
    "_2": Field(Tells.DATE, r" ?(\d\d?)", "day", int),
    "02": Field(Tells.DATE, r"(\d\d)", "day", int),
    "__2": Field(Tells.DATE, r" {0,2}(\d{1,3})", "day of the year", int),
    "002": Field(Tells.DATE, r"(\d{3})", "day of the year", int),
    "15": number(Tells.MINUTE, "hour", r"\d\d?", 0, 23),
    "3": number(Tells.MINUTE, "hour", r"\d\d?", 0, 12),
    "03": number(Tells.MINUTE, "hour", r"\d\d", 0, 12),
    "4": number(Tells.MINUTE, "minute", r"\d\d?", 0, 59),
    "04": number(Tells.MINUTE, "minute", r"\d\d", 0, 59),
    "PM": Field(Tells.MINUTE, "([AP]M)", "meridiem"),
    "pm": Field(Tells.MINUTE, "([ap]m)", "meridiem", str.upper),
    "5": Field(Tells.SECOND, r"([0-5]\d|\d(?!\d))"),
    "05": Field(Tells.SECOND, r"([0-5]\d)"),
    "MST": Field(Tells.ZONE, _ABBREVIATION, "abbreviation"),
}


def writer(layout: str, zone: Zone | None) -> Writer:
    parts = re.split(_ELEMENT, layout)
    return writing.writer((_piece(part) if index % 2 else part for index, part in enumerate(parts)), zone)


def _piece(element: str) -> Piece:
    return _PIECES.get(element) or (_fraction_piece if _is_fraction(element) else _offset_piece)(element)


def _is_fraction(element: str) -> bool:
    return element.startswith((".", ","))


def _fraction_piece(element: str) -> Piece:
    point, end = element[0], len(element)

    def padded(moment: Timestamp) -> str:
        return point + str(NANOS_IN_SECOND + moment.nanos)[1:end]

    def trimmed(moment: Timestamp) -> str:
        return padded(moment).rstrip("0").removesuffix(point) if moment.nanos else ""

    return Piece(Shows.INSTANT, padded if element[1] == "0" else trimmed)


def _offset_piece(element: str) -> Piece:
    parts, separator = len(element.replace(":", "")) // 2, ":" if ":" in element else ""

    def render(offset: Offset) -> str:
        return "Z" if element[0] == "Z" and not offset.seconds else offset.digits(parts, separator)

    return Piece(Shows.OFFSET, render)


def reader(layout: str) -> Reader:
    if layout in (RFC3339, RFC3339_NANO):
        return Timestamp.parse
    return reading.reader([*_parts(layout)], _day, _minute, _placer)


def _parts(layout: str) -> Iterator[Field | str]:
    parts = re.split(_ELEMENT, layout)
    shows_fraction = any(map(_is_fraction, parts[1::2]))
    for index, part in enumerate(parts):
        if index % 2 == 0:
            # A space stands for any number of them, or for none at the end of the text.
            yield r"(?: ++|\Z)".join(map(re.escape, re.split(" +", part)))
            continue
        yield _field(part)
        # Seconds may have a fraction even if the layout shows none after them.
        if part in ("5", "05") and not any(map(_is_fraction, parts[index + 2 : index + 3])):
            yield r"(?:[.,]\d++)?+" if shows_fraction else _ANY_FRACTION


def _field(element: str) -> Field:
    if element in _FIELDS:
        return _FIELDS[element]
    if not _is_fraction(element):
        digits = "[-+]" + re.sub(r"\d", r"\\d", element[1:])
        pattern = f"(Z|{digits})" if element[0] == "Z" else f"({digits})"
        return Field(Tells.ZONE, pattern, "offset", offset_or_utc)
    if element[1] == "9":
        return _ANY_FRACTION
    kept = min(len(element) - 1, 9)
    return Field(Tells.FRACTION, rf"[.,](\d{{{kept}}})\d{{{len(element) - 1 - kept}}}")


def offset_or_utc(text: str) -> Offset:
    return UTC if text == "Z" else read_offset(text)


def _day(fields: Fields) -> int:
    year = fields.get("year", 0)
    if "day of the year" not in fields:
        return checked_day_number(year, fields.get("month", 1), fields.get("day", 1))
    day = day_number(year, 1, fields["day of the year"])
    date = Date.of(day)
    if date.year != year:
        raise MappingError("the day of the year is out of range")
    if any(fields.get(name, value) != value for name, value in [("month", date.twin.month), ("day", date.twin.day)]):
        raise MappingError("the day of the year does not agree with the date")
    return day


def _minute(fields: Fields) -> int:
    hour: int = fields.get("hour", 0)
    minute: int = fields.get("minute", 0)
    if "meridiem" in fields and hour <= 12:
        hour = hour % 12 + (12 if fields["meridiem"] == "PM" else 0)
    return hour * 60 + minute


def _placer(fields: Fields) -> Placer:
    name, offset = fields.get("abbreviation", ""), fields.get("offset")
    if name == "UTC" or offset is UTC or not fields:
        return lambda wall, nanos: Timestamp(wall, nanos, UTC)
    if offset:
        named = fixed_offset(offset.seconds, name)
        return lambda wall, nanos: Timestamp.from_offset(wall, nanos, named)

    # Abbreviations are ambiguous, so Go reads the time as UTC unless the local zone has this one.
    foreign = fixed_offset(int(name[3:] or 0) * 3600 if name.startswith("GMT") else 0, name)

    def place(wall: int, nanos: int) -> Timestamp:
        if local := local_offset_named(name, wall // DAY):
            return Timestamp(wall - local.seconds, nanos, LOCAL)
        return Timestamp(wall, nanos, foreign)

    return place
