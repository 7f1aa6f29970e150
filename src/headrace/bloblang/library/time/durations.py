"""Durations in Go's notation (`1h30m`) and in ISO 8601's (`PT1H30M`), as nanoseconds."""

import re
from functools import lru_cache

from msgspec import Struct

from headrace.bloblang.errors import MappingError
from headrace.bloblang.numbers import INT64_MAX, INT64_MIN
from headrace.bloblang.registry import method
from headrace.bloblang.timestamp import DAY, NANOS_IN_SECOND

_SECOND = NANOS_IN_SECOND
_MINUTE = 60 * _SECOND
_HOUR = 60 * _MINUTE
_DAY = DAY * _SECOND
_YEAR = _DAY * 146_097 // 400

_GO_UNITS = {"ns": 1, "us": 1000, "µs": 1000, "μs": 1000, "ms": 1_000_000, "s": _SECOND, "m": _MINUTE, "h": _HOUR}
_GO_TERM = rf"(?=\.?[0-9])([0-9]*+)(?:\.([0-9]*+))?+({'|'.join(_GO_UNITS)})"

# A unit that follows the `T` is written in lower case here, to tell minutes from months.
_ISO_UNITS = {"Y": _YEAR, "M": _YEAR // 12, "W": 7 * _DAY, "D": _DAY, "h": _HOUR, "m": _MINUTE, "s": _SECOND}
_ISO_NUMBER = r"(-?)(?=[.,]?[0-9])([0-9]*+)(?:[.,]([0-9]*+))?+"

# An int64 has no more, and a longer fraction adds less than a nanosecond.
_MOST_DIGITS = 19
_TOO_LONG = "the duration is longer than the limit of about 292 years"


@method(eager=True)
def parse_duration(text: str) -> int:
    """Gives the nanoseconds in a duration such as `1h30m` or `-1.5s`, whose units run from `ns` to `h`."""
    return _go_duration(text)


@method(eager=True)
def parse_duration_iso8601(text: str) -> int:
    """Gives the nanoseconds in a duration such as `P1DT2H`, taking a year as 365.2425 days and a month as a twelfth."""
    return _within_int64(period(text).total)


@lru_cache(1024)
def _go_duration(text: str) -> int:
    if not re.fullmatch(f"[-+]?(?:0|(?:{_GO_TERM})++)", text):
        raise MappingError("expected a duration such as 300ms or 1h30m, with units from ns, us, ms, s, m and h")
    total = 0
    for whole, fraction, unit in re.findall(_GO_TERM, text):
        total += _whole_number(whole) * _GO_UNITS[unit]
        if fraction := fraction[:_MOST_DIGITS]:
            # Go scales a fraction in floating point, which can show in the last nanosecond.
            total += int(int(fraction) * (_GO_UNITS[unit] / 10.0 ** len(fraction)))
    return _within_int64(-total if text[0] == "-" else total)


class Period(Struct, frozen=True):
    """An ISO 8601 duration: a step on the calendar and then on the clock, or `total` nanoseconds on average."""

    months: int
    days: int
    nanos: int
    total: int


@lru_cache(1024)
def period(text: str) -> Period:
    """The units may come in any order, but each only once, and only the last may have a fraction."""
    shape = re.fullmatch(rf"[-+]?P((?:{_ISO_NUMBER}[YMWD])*+)(?:T(?P<clock>(?:{_ISO_NUMBER}[HMS])*+))?", text)
    terms = re.findall(f"{_ISO_NUMBER}(.)", shape[1] + (shape["clock"] or "").lower()) if shape else []
    nanos = dict.fromkeys(_ISO_UNITS, 0)
    fractional = ""
    for minus, whole, fraction, unit in terms:
        fraction = fraction[:_MOST_DIGITS]
        size = _whole_number(whole) * _ISO_UNITS[unit] + int(fraction or 0) * _ISO_UNITS[unit] // 10 ** len(fraction)
        nanos[unit] = -size if bool(minus) != (text[0] == "-") else size
        if fractional and size:
            raise MappingError("only the last unit of a duration may have a fraction")
        fractional += unit if fraction else ""
    if not terms or len({unit for *_, unit in terms}) < len(terms):
        raise MappingError("expected an ISO 8601 duration such as P1Y2M3DT4H5M6S")

    total = sum(nanos.values())
    if any(unit in fractional for unit in "YMWD"):
        # The calendar has no half months.
        return Period(0, 0, total, total)
    months, days = (nanos["Y"] + nanos["M"]) // _ISO_UNITS["M"], (nanos["W"] + nanos["D"]) // _DAY
    return Period(months, days, nanos["h"] + nanos["m"] + nanos["s"], total)


def _whole_number(digits: str) -> int:
    digits = digits.lstrip("0")
    if len(digits) > _MOST_DIGITS:
        raise MappingError(_TOO_LONG)
    return int(digits or 0)


def _within_int64(nanos: int) -> int:
    if not INT64_MIN <= nanos <= INT64_MAX:
        raise MappingError(_TOO_LONG)
    return nanos
