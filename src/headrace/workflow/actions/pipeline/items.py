"""Reading items as Lobster does, which is mostly as JavaScript does."""

import re
from decimal import Decimal
from math import nan

from headrace.workflow.values import Number, Value, to_json, to_text

_DECIMAL = re.compile(r"[-+]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?|Infinity)")
_WHOLE = re.compile(r"[-+]?[0-9]{1,300}")
_PREFIXED = re.compile(r"0([xX][0-9a-fA-F]{1,200}|[oO][0-7]{1,200}|[bB][01]{1,200})")


def as_items(value: Value) -> list[Value]:
    return value if isinstance(value, list) else [value]


def one_or_all(items: list[Value]) -> Value:
    return items[0] if len(items) == 1 else items


def as_lines(items: list[Value]) -> str:
    return "\n".join(item if isinstance(item, str) else to_json(item) for item in items)


def path_of(text: str) -> list[str]:
    return [key for key in text.split(".") if key]


def count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text.strip()):
        raise ValueError("a whole number, 0 or more")
    return int(text)


def is_number(value: Value) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def loose_text(value: Value) -> str:
    """A list reads as its elements with commas between."""
    return ",".join(map(loose_text, value)) if isinstance(value, list) else to_text(value)


def loose_number(value: Value) -> float:
    """NaN for what is no number. Null and blank text are 0, and whole numbers keep all their digits."""
    if isinstance(value, int | float):
        return value
    if value is None:
        return 0
    text = loose_text(value).strip() if isinstance(value, str | list | Decimal) else "none"
    if not text or _WHOLE.fullmatch(text):
        return int(text or 0)
    if _PREFIXED.fullmatch(text):
        return int(text, 0)
    return float(text) if _DECIMAL.fullmatch(text) else nan


def code_units(text: str) -> bytes:
    """Sorts as JavaScript's strings do."""
    return text.encode("utf-16-be", "surrogatepass")


def identity(value: Value, *, sort_keys: bool = False) -> str:
    """Compact JSON, in which equal numbers are spelled alike."""

    def normal(value: Value) -> Value:
        if isinstance(value, dict):
            keys = sorted(value, key=lambda key: code_units(str(key))) if sort_keys else value
            return {key: normal(value[key]) for key in keys}
        if isinstance(value, list):
            return [normal(element) for element in value]
        if isinstance(value, Number) and Decimal(value.spelling) != Decimal(repr(float(value))):
            return value
        if isinstance(value, float):
            return int(value) if value.is_integer() and abs(value) < 1e21 else float(value)
        return value

    return to_json(normal(value))
