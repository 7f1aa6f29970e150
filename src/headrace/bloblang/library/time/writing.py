"""Writing timestamps, in either language of layouts.

A layout is a series of pieces, each of which shows one thing about a timestamp. Neighbours that show the same
thing are rendered together and cached, so that writing a timestamp takes a few look-ups and one f-string.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from msgspec import Struct

from headrace.bloblang.timestamp import CACHED_DAYS, DAY, Date, Offset, Timestamp, Zone

type Writer = Callable[[Timestamp], str]


class Shows(Enum):
    """What a piece is rendered from."""

    DATE = auto()  # a Date
    OFFSET = auto()  # an Offset
    MINUTE = auto()  # the minutes since midnight
    SECOND = auto()  # the seconds since the minute
    INSTANT = auto()  # the Timestamp, so it cannot be cached


class Piece(Struct, frozen=True):
    shows: Shows
    render: Callable[[Any], str]


type Run = list[Piece | str]

# A stretch is five runs in the order that nearly every layout has them. Other layouts take several stretches.
_RUNS = (
    {Shows.DATE, Shows.OFFSET},
    {Shows.MINUTE},
    {Shows.SECOND},
    {Shows.INSTANT},
    {Shows.DATE, Shows.OFFSET},
)
_INSTANT_RUN = 3


def writer(pieces: Iterable[Piece | str], zone: Zone | None) -> Writer:
    """With no zone, each timestamp is written in its own."""
    writers = [_stretch_writer(runs, zone) for runs in _stretches(pieces)]
    if len(writers) == 1:
        return writers[0]
    return lambda moment: "".join([write(moment) for write in writers])


def _stretches(pieces: Iterable[Piece | str]) -> list[list[Run]]:
    stretches: list[list[Run]] = [[[] for _ in _RUNS]]
    place = 0
    for piece in pieces:
        while isinstance(piece, Piece) and piece.shows not in _RUNS[place]:
            place = (place + 1) % len(_RUNS)
            if place == 0:
                stretches.append([[] for _ in _RUNS])
        stretches[-1][place].append(piece)
        # This run is not cached, so it holds one piece and leaves any text to the next.
        if place == _INSTANT_RUN:
            place += 1
    return stretches


def _stretch_writer(runs: Sequence[Run], zone: Zone | None) -> Writer:
    head, minute, second, instant, tail = runs

    @lru_cache(CACHED_DAYS)
    def ends(day: int, offset: Offset) -> tuple[str, str]:
        known = {Shows.DATE: Date.of(day), Shows.OFFSET: offset}
        return _render(head, known), _render(tail, known)

    def write_date(moment: Timestamp) -> str:
        offset = (zone or moment.zone).at(moment.seconds)
        return ends((moment.seconds + offset.seconds) // DAY, offset)[0]

    if not (minute or second or instant):
        return write_date

    minutes = _Memo(lambda number: _render(minute, {Shows.MINUTE: number}))
    seconds = [_render(second, {Shows.SECOND: number}) for number in range(60)]
    finest = next((piece.render for piece in instant if isinstance(piece, Piece)), None)

    def write(moment: Timestamp) -> str:
        offset = (zone or moment.zone).at(moment.seconds)
        wall = moment.seconds + offset.seconds
        before, after = ends(wall // DAY, offset)
        clock = wall % DAY
        return f"{before}{minutes[clock // 60]}{seconds[clock % 60]}{finest(moment) if finest else ''}{after}"

    if zone is None or finest:
        return write

    def steady_day(day: int) -> tuple[int, list[tuple[str, str]]] | None:
        """For a day in UTC: how far into a local day it begins, and the ends for that day and the next."""
        if (offset := zone.at(day * DAY)) is not zone.at((day + 1) * DAY - 1):
            return None
        first, clock = divmod(day * DAY + offset.seconds, DAY)
        return clock, [ends(first, offset), ends(first + 1, offset)]

    steady_days = _Memo(steady_day)

    def write_in_zone(moment: Timestamp) -> str:
        # Unix seconds are too large for Python's quick arithmetic, so they are divided only once.
        day, clock = divmod(moment.seconds, DAY)
        if (steady := steady_days[day]) is None:
            return write(moment)
        clock += steady[0]
        if clock < DAY:
            before, after = steady[1][0]
        else:
            clock -= DAY
            before, after = steady[1][1]
        return f"{before}{minutes[clock // 60]}{seconds[clock % 60] if second else ''}{after}"

    return write_in_zone


class _Memo[T](dict[int, T]):
    """A cache that is read without a call."""

    def __init__(self, work_out: Callable[[int], T]) -> None:
        self._work_out = work_out

    def __missing__(self, key: int) -> T:
        if len(self) >= CACHED_DAYS:
            self.clear()
        value = self[key] = self._work_out(key)
        return value


def _render(run: Run, known: dict[Shows, Any]) -> str:
    return "".join([piece if isinstance(piece, str) else piece.render(known[piece.shows]) for piece in run])


def twelve_hour(minutes: int) -> int:
    return minutes // 60 % 12 or 12


def meridiem(minutes: int) -> str:
    return "AM" if minutes < 12 * 60 else "PM"
