"""The filters of a template. Each takes the value and its arguments as text, and raises ValueError for a bad one."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from math import isfinite

from headrace.workflow.actions.pipeline.items import count, is_number, loose_number, loose_text
from headrace.workflow.values import MISSING, Value, to_json

_MOST_DECIMALS = 100
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY_LAYOUTS = ("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y", "%m/%d/%Y", "%Y/%m/%d")
_DATE_FIELDS = {"YYYY": "%Y", "MM": "%m", "DD": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}


def _truncate(value: Value, length: str = "80") -> str:
    text, most = loose_text(value), count(length)
    return text[:most] + "..." if len(text) > most else text


def _default(value: Value, fallback: str = "") -> Value:
    return fallback if value in (None, MISSING, "") else value


def _replace(value: Value, old: str = "", new: str = "") -> str:
    return loose_text(value).replace(old, new)


def _split(value: Value, separator: str = ",") -> list[str]:
    return loose_text(value).split(separator) if separator else list(loose_text(value))


def _join(value: Value, separator: str = ", ") -> str:
    return separator.join(map(loose_text, value)) if isinstance(value, list) else loose_text(value)


def _end(value: Value, index: int) -> Value:
    if not isinstance(value, list):
        return value
    return value[index] if value else MISSING


def _round(value: Value, decimals: str = "0") -> Value:
    if (places := count(decimals)) > _MOST_DECIMALS:
        raise ValueError(f"at most {_MOST_DECIMALS}")
    number = loose_number(value)
    if isinstance(number, int):
        return int(number)
    if not isfinite(number) or abs(number) >= 1e21:
        return value
    exact = Context(prec=2 * _MOST_DECIMALS, rounding=ROUND_HALF_UP)
    rounded = float(exact.quantize(Decimal(number), Decimal(1).scaleb(-places)))
    return int(rounded) if rounded.is_integer() else rounded


def _date(value: Value, layout: str = "") -> Value:
    try:
        moment = _moment(value).astimezone(UTC)
    except ValueError, OverflowError:
        return value
    if not layout:
        return timestamp(moment)
    for field, directive in _DATE_FIELDS.items():
        layout = layout.replace(field, moment.strftime(directive), 1)
    return layout


def timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _moment(value: Value) -> datetime:
    """As in JavaScript, an ISO date alone is in UTC, and other text with no zone is in local time."""
    text = loose_text(value).strip()
    if is_number(value) or text.isdecimal():
        return _EPOCH + timedelta(milliseconds=int(value))
    if match := re.fullmatch(r"\d{4}-\d\d(-\d\d)?", text):
        return datetime.fromisoformat(text if match[1] else f"{text}-01").replace(tzinfo=UTC)
    if re.match(r"\d{4}-\d\d-", text):
        return datetime.fromisoformat(re.sub(r" ?(UTC|GMT|z)$", "Z", text))
    for day in _DAY_LAYOUTS:
        for time in ("", " %H:%M", " %H:%M:%S"):
            with suppress(ValueError):
                return datetime.strptime(text, day + time)
    from email.utils import parsedate_to_datetime

    return parsedate_to_datetime(text)


FILTERS: dict[str, Callable[..., Value]] = {
    "date": _date,
    "default": _default,
    "first": lambda value: _end(value, 0),
    "join": _join,
    "json": lambda value: value if value is MISSING else to_json(value, indent=2),
    "last": lambda value: _end(value, -1),
    "length": lambda value: len(value) if isinstance(value, list | str) else 0,
    "lower": lambda value: loose_text(value).lower(),
    "replace": _replace,
    "round": _round,
    "split": _split,
    "string": loose_text,
    "trim": lambda value: loose_text(value).strip(),
    "truncate": _truncate,
    "upper": lambda value: loose_text(value).upper(),
}
