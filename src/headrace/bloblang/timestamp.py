"""Timestamps, their zones and the calendar.

`datetime` has no nanoseconds, no year 0 and nothing past 9999, so a timestamp counts seconds from 1970 itself.
*Wall* seconds are the same count with the zone's offset added, and days are numbered from 1970 too. Records
mostly fall on a few days, so whatever depends only on the day is worked out once and cached.
"""

import re
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from math import modf

from msgspec import Struct

from headrace.bloblang.errors import MappingError
from headrace.bloblang.numbers import INT64_MAX, INT64_MIN

DAY = 86_400
NANOS_IN_SECOND = 1_000_000_000
CACHED_DAYS = 4096

_EPOCH = datetime.fromisoformat("1970-01-01T00:00:00Z")
# The calendar repeats after this many days, weekdays included.
_DAYS_IN_400_YEARS = 146_097


class Date(Struct, frozen=True):
    """A date in any year. `twin` is a whole number of 400-year cycles away, where `datetime` can hold it."""

    year: int
    twin: date

    @classmethod
    def of(cls, day: int) -> Date:
        cycles, rest = divmod(day, _DAYS_IN_400_YEARS)
        twin = date.fromordinal(_EPOCH.toordinal() + rest)
        return cls(twin.year + 400 * cycles, twin)


def day_number(year: int, month: int, day: int) -> int:
    """A month or a day that is out of range rolls on into the next."""
    cycles, months = divmod((year - 2000) * 12 + month - 1, 400 * 12)
    first = date(2000 + months // 12, months % 12 + 1, 1)
    return cycles * _DAYS_IN_400_YEARS + first.toordinal() - _EPOCH.toordinal() + day - 1


def checked_day_number(year: int, month: int, day: int) -> int:
    number = day_number(year, month, day)
    if not 1 <= month <= 12 or Date.of(number).twin.day != day:
        raise MappingError("the calendar has no such date")
    return number


class Offset:
    """A fixed distance east of UTC. Make one with `fixed_offset`, since caches tell them apart by identity."""

    __slots__ = ("name", "seconds", "suffix")

    def __init__(self, seconds: int, name: str) -> None:
        self.seconds = seconds
        self.name = name
        self.suffix = self.digits(2, ":") if seconds else "Z"

    def __reduce__(self) -> tuple[object, ...]:
        return fixed_offset, (self.seconds, self.name)

    def at(self, seconds: int) -> Offset:
        return self

    def digits(self, parts: int = 2, separator: str = "") -> str:
        """The sign, and the first `parts` of hours, minutes and seconds."""
        minutes, seconds = divmod(abs(self.seconds), 60)
        numbers = (*divmod(minutes, 60), seconds)[:parts]
        return ("-" if self.seconds < 0 else "+") + separator.join(f"{number:02}" for number in numbers)

    def label(self) -> str:
        return self.name or self.digits()


@lru_cache(1024)
def fixed_offset(seconds: int, name: str) -> Offset:
    return Offset(seconds, name)


class Region:
    """A place whose offset changes. With no rules, it is the machine's own. Make one with `region`."""

    __slots__ = ("_steady_offset", "rules")

    def __init__(self, rules: tzinfo | None) -> None:
        self.rules = rules
        self._steady_offset = lru_cache(CACHED_DAYS)(self._offset_throughout)

    def __reduce__(self) -> tuple[object, ...]:
        return region, (self.rules,)

    def at(self, seconds: int) -> Offset:
        return self._steady_offset(seconds // DAY) or self._look_up(seconds)

    def _offset_throughout(self, day: int) -> Offset | None:
        # No zone has changed its clocks and changed them back within a day.
        first = self._look_up(day * DAY)
        return first if first is self._look_up((day + 1) * DAY - 1) else None

    def _look_up(self, seconds: int) -> Offset:
        # No rules reach back a cycle before 1970, and those for the far future repeat with the calendar.
        cycle = _DAYS_IN_400_YEARS * DAY
        seconds = max(seconds, -cycle) if seconds < cycle else cycle + seconds % cycle
        moment = (_EPOCH + timedelta(seconds=seconds)).astimezone(self.rules)
        return fixed_offset(_seconds_east(moment), moment.tzname() or "")


@lru_cache(64)
def region(rules: tzinfo | None) -> Region:
    return Region(rules)


type Zone = Offset | Region

UTC = fixed_offset(0, "UTC")
LOCAL = region(None)


def _seconds_east(moment: datetime) -> int:
    return int((moment.utcoffset() or timedelta()).total_seconds())


class Timestamp:
    __slots__ = ("nanos", "seconds", "zone")

    def __init__(self, seconds: int, nanos: int, zone: Zone) -> None:
        self.seconds = seconds
        self.nanos = nanos
        self.zone = zone

    def __reduce__(self) -> tuple[object, ...]:
        return Timestamp, (self.seconds, self.nanos, self.zone)

    def __repr__(self) -> str:
        return f"Timestamp.parse({self.text()!r})"

    @staticmethod
    def parse(text: str) -> Timestamp:
        """Strict RFC 3339, or MappingError."""
        length = len(text)
        if length == 20 and (second := _WHOLE_UTC_SECONDS.get(text[17:])) is not None:
            return Timestamp(_read_to_minute(text[:17]) + second, 0, UTC)
        if (
            length == 25
            and (second := SECOND_OF_DIGITS.get(text[17:19])) is not None
            and (day := _read_steady_day(text[:11] + text[19:]))
        ):
            return Timestamp(_read_clock(text[11:17]) + second + day[0], 0, day[1])
        match = _match_rfc3339(text)
        if not match:
            raise MappingError(_NOT_RFC3339)
        to_minute, seconds, fraction, suffix = match.groups()
        wall = _read_to_minute(to_minute) + int(seconds)
        nanos = read_fraction(fraction) if fraction else 0
        if suffix == "Z":
            return Timestamp(wall, nanos, UTC)
        return Timestamp.from_offset(wall, nanos, read_offset(suffix))

    @staticmethod
    def from_offset(wall: int, nanos: int, offset: Offset) -> Timestamp:
        """An offset that the local zone had at the time is taken to mean that zone, as Go takes it."""
        seconds = wall - offset.seconds
        local = LOCAL.at(seconds)
        is_local = local.seconds == offset.seconds and (not offset.name or offset.name == local.name)
        return Timestamp(seconds, nanos, LOCAL if is_local else offset)

    @staticmethod
    def from_wall(wall: int, nanos: int, zone: Zone) -> Timestamp:
        """A time that the clocks skipped or showed twice is settled as Go settles it."""
        guess = wall - zone.at(wall).seconds
        return Timestamp(wall - zone.at(guess).seconds, nanos, zone)

    @staticmethod
    def from_seconds(seconds: int | float) -> Timestamp:
        if not INT64_MIN <= seconds <= INT64_MAX:
            raise MappingError("the number is out of range for a timestamp")
        if isinstance(seconds, int):
            return Timestamp(seconds, 0, LOCAL)
        fraction, whole = modf(seconds)
        carry, nanos = divmod(int(fraction * 1e9), NANOS_IN_SECOND)
        return Timestamp(int(whole) + carry, nanos, LOCAL)

    @staticmethod
    def from_datetime(moment: datetime) -> Timestamp:
        """A naive one is taken to be in UTC."""
        east = _seconds_east(moment)
        wall = moment.replace(tzinfo=_EPOCH.tzinfo) - _EPOCH
        zone = fixed_offset(east, "") if east else UTC
        return Timestamp(wall.days * DAY + wall.seconds - east, moment.microsecond * 1000, zone)

    def to_datetime(self) -> datetime:
        """It has a fixed offset, and is cut to microseconds."""
        east = self.zone.at(self.seconds).seconds
        try:
            wall = _EPOCH + timedelta(seconds=self.seconds + east, microseconds=self.nanos // 1000)
            return wall.replace(tzinfo=timezone(timedelta(seconds=east)))
        except OverflowError, ValueError:
            raise MappingError("the timestamp is out of range for a Python datetime") from None

    def text(self) -> str:
        """RFC 3339, with as many digits of the fraction as it needs."""
        offset = self.zone.at(self.seconds)
        wall = self.seconds + offset.seconds
        # Adding a second's worth gives the fraction its leading zeros.
        fraction = "." + str(NANOS_IN_SECOND + self.nanos)[1:].rstrip("0") if self.nanos else ""
        return f"{_write_to_minute(wall // 60)}{_TWO_DIGITS[wall % 60]}{fraction}{offset.suffix}"

    def go_text(self) -> str:
        """What `%v` prints: `2020-01-02 03:04:05.5 +0000 UTC`."""
        offset = self.zone.at(self.seconds)
        wall = self.text().removesuffix(offset.suffix).replace("T", " ")
        return f"{wall} {offset.digits()} {offset.label()}"

    def to_json(self) -> str:
        text = self.text()
        if text[4] != "-" or (text[-1] != "Z" and text[-5:] >= "24:00"):
            raise MappingError("JSON cannot hold a timestamp outside the years 0 to 9999, or a day or more from UTC")
        return text


_TWO_DIGITS = tuple(f"{number:02}" for number in range(60))
SECOND_OF_DIGITS = {digits: second for second, digits in enumerate(_TWO_DIGITS)}
_WHOLE_UTC_SECONDS = {f"{digits}Z": second for digits, second in SECOND_OF_DIGITS.items()}
_NOT_RFC3339 = "expected an RFC 3339 timestamp such as 2006-01-02T15:04:05Z, got other text"

# Go also lets the hour have one digit and the fraction follow a comma.
_match_rfc3339 = re.compile(r"(.{15,16}:)([0-5]\d)(?:[.,](\d{1,9})\d*+)?+(Z|[-+]\d\d:\d\d)", re.ASCII).fullmatch


@lru_cache(1024)
def _read_to_minute(text: str) -> int:
    """The wall seconds of `2006-01-02T15:04:`."""
    return _read_date(text[:11]) + _read_clock(text[11:])


@lru_cache(CACHED_DAYS)
def _read_steady_day(text: str) -> tuple[int, Zone] | None:
    """The first second and the zone of `2006-01-02T+07:00`. None for other text, or if the zone changes that day."""
    if not re.fullmatch(r".{10}T[-+]\d\d:\d\d", text, re.ASCII):
        return None
    wall, offset = _read_date(text[:11]), read_offset(text[11:])
    first, last = (Timestamp.from_offset(moment, 0, offset) for moment in (wall, wall + DAY - 1))
    return (first.seconds, first.zone) if first.zone is last.zone else None


@lru_cache(CACHED_DAYS)
def _read_date(text: str) -> int:
    if match := re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)T", text, re.ASCII):
        return checked_day_number(*map(int, match.groups())) * DAY
    raise MappingError(_NOT_RFC3339)


@lru_cache(2048)
def _read_clock(text: str) -> int:
    if match := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d):", text, re.ASCII):
        return int(match[1]) * 3600 + int(match[2]) * 60
    raise MappingError(_NOT_RFC3339)


def read_fraction(digits: str) -> int:
    """The nanoseconds in up to nine digits after a decimal point."""
    return int(digits.ljust(9, "0"))


@lru_cache(256)
def read_offset(text: str) -> Offset:
    """A sign and one to three pairs of digits, with or without colons."""
    digits = text[1:].replace(":", "").ljust(6, "0")
    hours, minutes, seconds = int(digits[:2]), int(digits[2:4]), int(digits[4:])
    # Go's limits, each one more than a clock shows.
    if hours > 24 or minutes > 60 or seconds > 60:
        raise MappingError("the offset from UTC is out of range")
    size = hours * 3600 + minutes * 60 + seconds
    return fixed_offset(-size if text[0] == "-" else size, "")


@lru_cache(1024)
def _write_to_minute(minutes: int) -> str:
    return f"{_write_date(minutes // 1440)}T{_TWO_DIGITS[minutes // 60 % 24]}:{_TWO_DIGITS[minutes % 60]}:"


@lru_cache(CACHED_DAYS)
def _write_date(day: int) -> str:
    found = Date.of(day)
    return write_year(found.year) + found.twin.isoformat()[4:]


def write_year(year: int) -> str:
    return f"{year:05}" if year < 0 else f"{year:04}"
