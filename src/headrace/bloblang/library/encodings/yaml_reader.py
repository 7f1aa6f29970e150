"""Values from YAML text.

They are built from libyaml's events. PyYAML's own loaders follow YAML 1.1, and recurse in C with no limit.
"""

import binascii
from typing import Any

import yaml

from headrace.bloblang.errors import MappingError
from headrace.bloblang.jsontext import to_text
from headrace.bloblang.library.encodings.yaml_scalars import resolve
from headrace.bloblang.numbers import FLOATS, INTEGERS, boxed
from headrace.bloblang.timestamp import Timestamp
from headrace.bloblang.values import LARGEST_VALUE, Value, as_bytes, decode_text

_DEEPEST = 200
# Aliases cost nothing to read, but whatever handles the value next pays for each copy.
_FREE_EXPANSION = 1_000_000
_EXPANSION_PER_BYTE = 100

_TAG = "tag:yaml.org,2002:"
_TAGGED_TYPES: dict[str, frozenset[type]] = {
    _TAG + "null": frozenset({type(None)}),
    _TAG + "bool": frozenset({bool}),
    _TAG + "int": INTEGERS,
    _TAG + "float": FLOATS | {int},
    _TAG + "timestamp": frozenset({Timestamp}),
}


def read(text: str | bytes) -> Value:
    try:
        return _Reader(as_bytes(text)).document()
    except yaml.YAMLError as error:
        # libyaml's own words may quote the text.
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise MappingError(f"expected YAML, but the text is malformed{place}") from None


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._next_event: Any = yaml.CBaseLoader(data).get_event
        # One for each node and each character, as if every alias had been written out.
        self._size = 0
        self._largest_size = min(_FREE_EXPANSION + _EXPANSION_PER_BYTE * len(data), LARGEST_VALUE)
        self._anchors: dict[str, tuple[Value, int]] = {}

    def document(self) -> Value:
        self._next_event()
        if type(self._next_event()) is not yaml.DocumentStartEvent:
            return None
        value = self._node(self._next_event(), 0)
        self._next_event()
        return value

    def _node(self, event: Any, depth: int) -> Value:
        kind, anchor, size_before = type(event), event.anchor, self._size
        if kind is yaml.AliasEvent:
            return self._alias(event)
        if anchor:
            # An alias inside this node would mean the node itself, not an earlier one of its name.
            self._anchors.pop(anchor, None)
        self._size += 1
        if kind is yaml.ScalarEvent:
            self._size += len(event.value)
            value = _scalar(event)
        elif depth >= _DEEPEST:
            raise _invalid(f"it is nested more than {_DEEPEST} deep", event)
        else:
            value = self._mapping(depth + 1) if kind is yaml.MappingStartEvent else self._sequence(depth + 1)
        if anchor:
            self._anchors.setdefault(anchor, (value, self._size - size_before))
        return value

    def _alias(self, event: Any) -> Value:
        if event.anchor not in self._anchors:
            raise _invalid("an alias has no anchor, or is inside its own", event)
        value, size = self._anchors[event.anchor]
        self._size += size
        if self._size > self._largest_size:
            raise _invalid("its aliases expand too far", event)
        return value

    def _sequence(self, depth: int) -> list[Value]:
        items = []
        while type(event := self._next_event()) is not yaml.SequenceEndEvent:
            items.append(self._node(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, Value]:
        entries: dict[str, Value] = {}
        merge_key = None
        while type(event := self._next_event()) is not yaml.MappingEndEvent:
            key = self._node(event, depth)
            if type(key) is not str:
                if type(key) in (dict, list):
                    raise _invalid("a key is not a scalar", event)
                key = to_text(key)
            if key in entries:
                raise _invalid("a key is repeated", event)
            if key == "<<" and type(event) is yaml.ScalarEvent and (_is_plain(event) or event.tag == _TAG + "merge"):
                merge_key = event
            entries[key] = self._node(self._next_event(), depth)
        return _merged(entries, merge_key) if merge_key else entries


def _merged(entries: dict[str, Value], event: Any) -> dict[str, Value]:
    """A mapping's own keys win, then those of the earliest source."""
    sources = entries.pop("<<")
    merged: dict[str, Value] = {}
    for source in reversed(sources) if type(sources) is list else [sources]:
        if type(source) is not dict:
            raise _invalid("`<<` is given something other than mappings", event)
        merged |= source
    return merged | entries


def _is_plain(event: Any) -> bool:
    return not event.style and event.tag in (None, "!")


def _scalar(event: Any) -> Value:
    text, tag = event.value, event.tag
    if _is_plain(event):
        return resolve(text)
    if tag == _TAG + "binary":
        try:
            return decode_text(binascii.a2b_base64(text.replace("\n", ""), strict_mode=True))
        except ValueError:
            raise _invalid("a `!!binary` value is not base64", event) from None
    if tag not in _TAGGED_TYPES:
        return text
    value = resolve(text)
    if type(value) not in _TAGGED_TYPES[tag]:
        raise _invalid(f"a value does not fit its tag `!!{tag.removeprefix(_TAG)}`", event)
    return boxed(float(value)) if tag == _TAG + "float" else value


def _invalid(problem: str, event: Any) -> MappingError:
    return MappingError(f"expected YAML, but {problem} at line {event.start_mark.line + 1}")
