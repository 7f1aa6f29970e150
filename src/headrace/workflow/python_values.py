"""Turning what a user's function returns into a value that the journal can store."""

import dataclasses
from collections.abc import Collection, ItemsView, Iterable, Iterator, KeysView, Mapping, Sequence, Set, ValuesView
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from math import isfinite
from operator import is_
from os import PathLike, fsdecode
from typing import Any

from headrace.workflow.values import Number, Row, Rows, Spliced, Value, to_json, to_text

_SCALARS = {type(None), bool, int, str, bytes, date, datetime, time, Number, Spliced}
_CONTAINERS = {dict, list, Row, Rows}
_DEEPEST = 200


class NoValue(Exception):
    """The message names what was found."""


def as_value(result: object, known: Collection[Value] = ()) -> Value:
    """Whatever is a value already is kept, not copied. One of `known` is not even looked through."""
    trusted = {id(value) for value in known}

    def convert(thing: Any, depth: int) -> Value:
        if type(thing) in _SCALARS or id(thing) in trusted:
            return thing
        if depth > _DEEPEST:
            raise NoValue(f"a value that holds itself, or nests more than {_DEEPEST} levels deep")
        if isinstance(thing, dict):
            keys, values = [_key(key) for key in thing], [convert(value, depth + 1) for value in thing.values()]
            if type(thing) in _CONTAINERS and _same(keys, thing) and _same(values, thing.values()):
                return thing
            if len(converted := dict(zip(keys, values, strict=True))) < len(thing):
                raise NoValue("a map with two keys that are the same as text")
            return converted
        if isinstance(thing, list):
            items = [convert(item, depth + 1) for item in thing]
            return thing if type(thing) in _CONTAINERS and _same(items, thing) else items
        if type(thing) in (float, Decimal):
            if not (thing.is_finite() if isinstance(thing, Decimal) else isfinite(thing)):
                raise NoValue(f"the number {thing}, which JSON does not have")
            return thing
        return convert(_plainer(thing), depth + 1)

    return convert(result, 0)


def _same(converted: Iterable[Value], original: Iterable[Value]) -> bool:
    return all(map(is_, converted, original, strict=True))


def _key(key: object) -> str:
    """As in JSON, a key is text."""
    if type(key) is str:
        return key
    if isinstance(value := as_value(key), dict | list):
        raise NoValue(f"a map with a {type(key).__name__} as a key")
    return to_json(value) if value is None else str.__str__(to_text(value))


def _plainer(thing: Any) -> object:
    match thing:
        case Enum():
            return thing.value
        case str():
            return str.__str__(thing)
        case int():
            return int(thing)
        case float():
            return float(thing)
        case bytes() | bytearray() | memoryview():
            return bytes(thing)
        case PathLike():
            return fsdecode(thing)
        case Mapping():
            return dict(thing)
        case Sequence() | Iterator() | KeysView() | ValuesView() | ItemsView():
            return list(thing)
        case Set():
            # A set's own order differs from run to run.
            with suppress(TypeError):
                return sorted(thing)
            return sorted(thing, key=repr)
    if dataclasses.is_dataclass(type(thing)):
        return {field.name: getattr(thing, field.name) for field in dataclasses.fields(thing)}
    raise NoValue(
        f"an object of type {type(thing).__name__}; a step can give only maps, lists, text, bytes, numbers, "
        "booleans, None, dates and times"
    )
