"""Finding a zone by its name or its abbreviation."""

import re
import time
from functools import lru_cache

from headrace.bloblang.errors import MappingError
from headrace.bloblang.timestamp import CACHED_DAYS, DAY, LOCAL, UTC, Offset, Zone, region


@lru_cache(1024)
def zone_named(name: str) -> Zone:
    if name in ("", "UTC"):
        return UTC
    if name == "Local":
        return LOCAL
    # The name becomes a path and may have come from a record.
    if re.fullmatch(r"[\w+-]{1,32}(/[\w+-]{1,32}){0,3}", name, re.ASCII):
        from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

        try:
            return region(ZoneInfo(name))
        except ZoneInfoNotFoundError, OSError, ValueError:
            pass
    raise MappingError("expected the name of a time zone, such as UTC, Local or Europe/Berlin")


@lru_cache(CACHED_DAYS)
def local_offset_named(abbreviation: str, day: int) -> Offset | None:
    """What the local zone means by an abbreviation: around that day if it was in use then, or else these days."""
    for around in (day, int(time.time()) // DAY):
        for distance in (0, 1, -120, 120, -240):
            if (offset := LOCAL.at((around + distance) * DAY)).name == abbreviation:
                return offset
    return None
