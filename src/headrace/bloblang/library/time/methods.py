"""The clock, and the methods of timestamps."""

from collections.abc import Callable
from functools import lru_cache
from time import time_ns

from msgspec import structs

from headrace.bloblang.compiler import calls
from headrace.bloblang.compiler.code import Join, Operand
from headrace.bloblang.compiler.expressions import Compiler
from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.time import go_layout, strftime, strptime
from headrace.bloblang.library.time.durations import period
from headrace.bloblang.library.time.zones import zone_named
from headrace.bloblang.numbers import INT64_MAX, INT64_MIN, wrapped
from headrace.bloblang.registry import function, method
from headrace.bloblang.syntax import Call, Node, label
from headrace.bloblang.timestamp import CACHED_DAYS, DAY, LOCAL, NANOS_IN_SECOND, Date, Timestamp, Zone, day_number

_NANOS_FROM_YEAR_ONE = -day_number(1, 1, 1) * DAY * NANOS_IN_SECOND


@function(varies=True)
def now() -> str:
    """Gives the current time in the local zone, as an RFC 3339 string."""
    return _from_nanos(time_ns(), LOCAL).text()


@function(varies=True)
def timestamp_unix() -> int:
    """Gives the current Unix time in seconds."""
    return time_ns() // NANOS_IN_SECOND


@function(varies=True)
def timestamp_unix_milli() -> int:
    """Gives the current Unix time in milliseconds."""
    return time_ns() // 1_000_000


@function(varies=True)
def timestamp_unix_micro() -> int:
    """Gives the current Unix time in microseconds."""
    return time_ns() // 1000


@function(varies=True)
def timestamp_unix_nano() -> int:
    """Gives the current Unix time in nanoseconds."""
    return time_ns()


@method(form=True)
def timestamp(compiler: Compiler, call: Call, value: Node, default: Node | None = None) -> Operand:
    """Turns Unix seconds or an RFC 3339 string into a timestamp, or gives `default` if anything fails."""

    def convert(node: Node) -> Operand:
        operand = compiler.emit(node)
        compiler.blame(call, f"in `{label(call)}`")
        converted = calls.converted(compiler, node, operand, Timestamp, node is default and operand.literal)
        # Benthos does not count the result as a literal, so what fails on it still loads.
        return structs.replace(converted, literal=False)

    if default is None:
        return convert(value)
    fallback, join = convert(default), Join(compiler.code)
    with compiler.code.block("try"):
        join.give(convert(value))
    with compiler.code.block("except Exception"):
        join.give(fallback)
    return join.result


@method(prepared=True, eager=True)
def ts_parse(format_: str) -> Callable[[str], Timestamp]:
    """Reads a timestamp in a format that shows how `Mon Jan 2 15:04:05 MST 2006` would be written."""
    return go_layout.reader(format_)


@method(prepared=True, eager=True)
def ts_strptime(format_: str) -> Callable[[str], Timestamp]:
    """Reads a timestamp in a format of `%` directives, such as `%Y-%m-%d`."""
    return strptime.reader(format_)


@method(prepared=True, eager=True)
def parse_timestamp(format_: str) -> Callable[[str], str]:
    """Deprecated: like `ts_parse`, but gives an RFC 3339 string."""
    read = ts_parse(format_)
    return lambda text: read(text).text()


@method(prepared=True, eager=True)
def parse_timestamp_strptime(format_: str) -> Callable[[str], str]:
    """Deprecated: like `ts_strptime`, but gives an RFC 3339 string."""
    read = ts_strptime(format_)
    return lambda text: read(text).text()


@method(prepared=True, eager=True, aliases=["format_timestamp"])
def ts_format(format_: str = go_layout.RFC3339_NANO, tz: str | None = None) -> Callable[[Timestamp], str]:
    """Writes a timestamp, in its own zone or in `tz`, as the format writes `Mon Jan 2 15:04:05 MST 2006`."""
    return go_layout.writer(format_, None if tz is None else zone_named(tz))


@method(prepared=True, eager=True, aliases=["format_timestamp_strftime"])
def ts_strftime(format_: str, tz: str | None = None) -> Callable[[Timestamp], str]:
    """Writes a timestamp, in its own zone or in `tz`, in a format of `%` directives such as `%Y-%m-%d`."""
    return strftime.writer(format_, None if tz is None else zone_named(tz))


@method(prepared=True, eager=True)
def ts_tz(tz: str) -> Callable[[Timestamp], Timestamp]:
    """Gives the same instant in another zone: `UTC`, `Local` or a name such as `Europe/Berlin`."""
    zone = zone_named(tz)
    return lambda moment: Timestamp(moment.seconds, moment.nanos, zone)


@method(eager=True, aliases=["format_timestamp_unix"])
def ts_unix(moment: Timestamp) -> int:
    """Gives a timestamp's Unix time in seconds."""
    return moment.seconds


@method(eager=True, aliases=["format_timestamp_unix_milli"])
def ts_unix_milli(moment: Timestamp) -> int:
    """Gives a timestamp's Unix time in milliseconds."""
    return wrapped(moment.seconds * 1000 + moment.nanos // 1_000_000)


@method(eager=True, aliases=["format_timestamp_unix_micro"])
def ts_unix_micro(moment: Timestamp) -> int:
    """Gives a timestamp's Unix time in microseconds."""
    return wrapped(moment.seconds * 1_000_000 + moment.nanos // 1000)


@method(eager=True, aliases=["format_timestamp_unix_nano"])
def ts_unix_nano(moment: Timestamp) -> int:
    """Gives a timestamp's Unix time in nanoseconds, which wraps round outside the years 1678 to 2261."""
    return wrapped(_nanos(moment))


@method(eager=True)
def ts_sub(moment: Timestamp, t2: Timestamp) -> int:
    """Gives the nanoseconds since `t2`, up to a limit of about 292 years either way."""
    nanos = (moment.seconds - t2.seconds) * NANOS_IN_SECOND + moment.nanos - t2.nanos
    return INT64_MAX if nanos > INT64_MAX else max(nanos, INT64_MIN)


@method(eager=True)
def ts_round(moment: Timestamp, duration: int) -> Timestamp:
    """Rounds to the nearest multiple of `duration` nanoseconds since the year 1 began in UTC, halves going up."""
    if duration <= 0:
        return moment
    nanos = _nanos(moment)
    past = (nanos + _NANOS_FROM_YEAR_ONE) % duration
    return _from_nanos(nanos - past if past + past < duration else nanos - past + duration, moment.zone)


@method(prepared=True, eager=True)
def ts_add_iso8601(duration: str) -> Callable[[Timestamp], Timestamp]:
    """Adds a duration such as `P1M2DT3H`, counting months and days on the calendar of the timestamp's zone."""
    step = period(duration)
    return _shifter(step.months, step.days, step.nanos)


@method(prepared=True, eager=True)
def ts_sub_iso8601(duration: str) -> Callable[[Timestamp], Timestamp]:
    """Subtracts a duration such as `P1M2DT3H`, counting months and days on the calendar of the timestamp's zone."""
    step = period(duration)
    return _shifter(-step.months, -step.days, -step.nanos)


def _shifter(months: int, days: int, nanos: int) -> Callable[[Timestamp], Timestamp]:
    def shift(moment: Timestamp) -> Timestamp:
        if months or days:
            wall = moment.seconds + moment.zone.at(moment.seconds).seconds
            day = _months_later(wall // DAY, months) if months else wall // DAY
            moment = Timestamp.from_wall((day + days) * DAY + wall % DAY, moment.nanos, moment.zone)
        return _from_nanos(_nanos(moment) + nanos, moment.zone)

    return shift


@lru_cache(CACHED_DAYS)
def _months_later(day: int, months: int) -> int:
    date = Date.of(day)
    return day_number(date.year, date.twin.month + months, date.twin.day)


def _nanos(moment: Timestamp) -> int:
    return moment.seconds * NANOS_IN_SECOND + moment.nanos


def _from_nanos(nanos: int, zone: Zone) -> Timestamp:
    seconds, rest = divmod(nanos, NANOS_IN_SECOND)
    if not INT64_MIN <= seconds <= INT64_MAX:
        raise MappingError("the result is out of range for a timestamp")
    return Timestamp(seconds, rest, zone)
