"""How a dataflow reads its values: as YAML, as true or false, and along a reference."""

from collections.abc import Callable, Mapping

from headrace.diagnostics import Refused, Source
from headrace.document import load_text
from headrace.document.scalars import plain, typed
from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING, Row, Rows, Value

# Gives the value of a name, or MISSING.
type Names = Callable[[str], Value]


class Inputs(dict[str, Value]):
    """`kwargs`. In a template, one that was not given is false and prints as nothing."""


class Growing(list[Value]):
    """A list that a running step still adds to. Whatever keeps it must take a copy."""


def unquoted(value: Value) -> Value:
    """Text that reads as a YAML number, boolean, null, `[...]` or `{...}` becomes that. All else stays as it is."""
    if not isinstance(value, str) or not (text := value.strip()):
        return value
    if text[0] + text[-1] not in ("[]", "{}"):
        return value if isinstance(scalar := typed(text), str) else scalar
    try:
        return plain(load_text(Source(text, "")))
    except Refused:
        return value


def is_true(value: Value) -> bool:
    value = unquoted(value)
    return value.strip().lower() not in ("", "false", "none") if isinstance(value, str) else bool(value)


def resolve(reference: Value, names: Names) -> Value:
    """The very value that a reference such as `steps.load.data.0.city` leads to."""
    return snapshot(locate(reference, names))


def locate(reference: Value, names: Names) -> Value:
    if not isinstance(reference, str) or not reference.strip():
        raise StepFailed("a reference must be text, such as `steps.load.data`", repeatable=False)
    first, *keys = reference.strip().split(".")
    value, sought = names(first), first
    while keys and value is not MISSING:
        holder, sought = value, keys.pop(0)
        value, key = member(holder, sought), sought
        # A key may itself hold dots, as those of `metrics` do.
        while keys and value is MISSING:
            key += "." + keys.pop(0)
            value = member(holder, key)
    if value is MISSING:
        raise StepFailed(f"the reference `{reference.strip()}` leads nowhere: there is no `{sought}`", repeatable=False)
    return value


def member(holder: Value, key: str) -> Value:
    position = int(key) if key.isdecimal() and len(key) < 19 else None
    if isinstance(holder, Mapping) and (found := holder.get(key, MISSING)) is not MISSING:
        return found
    if position is not None and isinstance(holder, list | Row):
        items = list(holder.values()) if isinstance(holder, Row) else holder
        return items[position] if position < len(items) else MISSING
    if position is not None and isinstance(holder, dict):
        return holder.get(position, MISSING)
    return holder.rowcount if isinstance(holder, Rows) and key == "rowcount" else MISSING


def snapshot(value: Value) -> Value:
    """A value is itself. A view of the run's state, which will change, is copied down to the values in it."""
    if isinstance(value, Mapping) and not isinstance(value, dict):
        return {key: snapshot(item) for key, item in value.items()}
    return list(value) if isinstance(value, Growing) else value
