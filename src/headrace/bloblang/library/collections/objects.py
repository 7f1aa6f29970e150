"""Taking objects apart, trimming them and putting them together."""

from collections.abc import Callable, Iterable

from headrace.bloblang import paths
from headrace.bloblang.paths import Path, split_path
from headrace.bloblang.registry import Query, method
from headrace.bloblang.values import NOTHING, Value, check_length, element, encode_text, wrong_type

type _Trim = Callable[[dict[str, Value]], dict[str, Value]]


@method
def keys(fields: dict[str, Value]) -> list[Value]:
    """The object's keys, in order."""
    return sorted(fields) if "".join(fields).isascii() else sorted(fields, key=encode_text)


@method
def values(fields: dict[str, Value]) -> list[Value]:
    """The object's values, in the order of their keys."""
    return [fields[key] for key in keys(fields)]


@method
def key_values(fields: dict[str, Value]) -> list[Value]:
    """Each field as an object with its `key` and `value`, in the order of the keys."""
    return [{"key": key, "value": fields[key]} for key in keys(fields)]


@method
def map_each_key(fields: dict[str, Value], query: Query) -> dict[str, Value]:
    """The object with each key replaced by the string that the query gives for it."""
    renamed: dict[Value, Value] = {}
    for key in keys(fields):
        name = query(key)
        if type(name) is not str and name is not NOTHING:
            raise wrong_type("string from the query", name)
        renamed[key if name is NOTHING else name] = fields[key]
    return renamed


@method(prepared=True)
def without(*dotted: str) -> Callable[[dict[str, Value]], dict[str, Value]]:
    """The object less the fields at these dotted paths, which do not reach into arrays."""
    return _dropping([split_path(path) for path in dotted])


def _dropping(unwanted: list[Path]) -> _Trim:
    here = [path[0] for path in unwanted if len(path) == 1]
    deeper = [(key, _dropping(rests)) for key, rests in _below(unwanted).items()]

    def drop(fields: dict[str, Value]) -> dict[str, Value]:
        kept = fields.copy()
        for key in here:
            if key in kept:
                del kept[key]
        return _trimmed_below(kept, deeper) if deeper else kept

    return drop


@method(prepared=True)
def with_(*dotted: str) -> Callable[[dict[str, Value]], dict[str, Value]]:
    """Only the fields at these dotted paths. An array or scalar on the way is kept whole."""
    return _keeping([split_path(path) for path in dotted])


def _keeping(wanted: list[Path]) -> _Trim:
    here = [path[0] for path in wanted]
    deeper = [(key, _keeping(rests)) for key, rests in _below(wanted).items()]
    return lambda fields: _trimmed_below({key: fields[key] for key in here if key in fields}, deeper)


def _below(group: Iterable[Path]) -> dict[str, list[Path]]:
    """What is left of the paths that go deeper, by their first key."""
    rests: dict[str, list[Path]] = {}
    for path in group:
        if len(path) > 1:
            rests.setdefault(path[0], []).append(path[1:])
    return rests


def _trimmed_below(copy: dict[str, Value], trims: list[tuple[str, _Trim]]) -> dict[str, Value]:
    for key, trim in trims:
        if type(inner := copy.get(key)) is dict:
            copy[key] = trim(inner)
    return copy


@method
def merge(target: dict[str, Value] | list[Value], with_: Value) -> dict[str, Value] | list[Value]:
    """Both objects in one, to any depth, with values that clash gathered in an array. An array is appended to."""
    return _combined(target, with_, _gathered)


@method
def assign(target: dict[str, Value] | list[Value], with_: Value) -> dict[str, Value] | list[Value]:
    """Both objects in one, to any depth, with the argument winning each clash. An array is appended to."""
    return _combined(target, with_, _later)


@method
def squash(items: list[Value]) -> dict[str, Value]:
    """The objects of an array merged into one, as by `merge`."""
    merged: dict[str, Value] = {}
    for item in items:
        if type(item) is dict:
            _absorb(merged, item, _gathered)
    return merged


def _combined(
    target: dict[str, Value] | list[Value], other: Value, settle: Callable[[Value, Value], Value]
) -> dict[str, Value] | list[Value]:
    if isinstance(target, list):
        return _gathered(target, element(other))
    return _absorb(target.copy(), other, settle) if type(other) is dict else target


def _absorb(
    copy: dict[str, Value], other: dict[str, Value], settle: Callable[[Value, Value], Value]
) -> dict[str, Value]:
    for key, new in other.items():
        if key not in copy:
            copy[key] = new
        elif type(old := copy[key]) is dict and type(new) is dict:
            copy[key] = _absorb(old.copy(), new, settle)
        else:
            copy[key] = settle(old, new)
    return copy


def _gathered(old: Value, new: Value) -> list[Value]:
    both = (old if type(old) is list else [old]) + (new if type(new) is list else [new])
    check_length(len(both))
    return both


def _later(old: Value, new: Value) -> Value:
    return new


@method
def explode(fields: dict[str, Value], path: str) -> dict[str, Value] | list[Value]:
    """A copy of the object for each element or field at the path, which takes the place of them all."""
    route = split_path(path)
    parts = paths.read(fields, route)
    if type(parts) is list:
        return [paths.written(fields, route, part) for part in parts]
    if type(parts) is dict:
        return {key: paths.written(fields, route, part) for key, part in parts.items()}
    raise wrong_type("array or object at the path", parts)


@method
def collapse(value: dict[str, Value] | list[Value], include_empty: bool = False) -> dict[str, Value]:
    """A flat object whose keys are the dotted paths of the innermost values."""
    flat: dict[str, Value] = {}

    def descend(path: str, part: Value) -> None:
        if type(part) in (dict, list) and (part or not include_empty):
            for key in keys(part) if type(part) is dict else range(len(part)):
                descend(f"{path}.{key}" if path else str(key), part[key])
            check_length(len(flat))
        else:
            flat[path] = part

    descend("", value)
    return flat
