"""Flags that hold JSON, such as `--args-json`. Each reader raises ValueError with what the flag must be."""

import re

from headrace.workflow.actions.pipeline.syntax import Word
from headrace.workflow.values import Hole, Value, parse_json, to_json


def read_json(word: Word) -> Value:
    """A value is escaped inside a string, and is one JSON value outside, so that it cannot add a key."""
    text, in_string = "", False
    for part in word.parts:
        if isinstance(part, Hole):
            text += to_json(part.text)[1:-1] if in_string else _one_value(part)
            continue
        for mark in re.findall(r'(?s)\\.?|"', part):
            in_string ^= mark == '"'
            if mark == "\\":
                raise ValueError("JSON, but a backslash in it escapes nothing")
        text += part
    try:
        return parse_json(text)
    except ValueError as error:
        raise ValueError(f"JSON ({error})") from None


def _one_value(hole: Hole) -> str:
    """Text that is JSON, such as a step's stdout, stands for what it spells."""
    if not isinstance(hole.value, str):
        return to_json(hole.value)
    try:
        parse_json(hole.text)
    except ValueError:
        return to_json(hole.text)
    return hole.text


def read_object(word: Word) -> Value:
    if not isinstance(value := read_json(word), dict):
        raise ValueError("a JSON object")
    return value


def read_list(word: Word) -> Value:
    if not isinstance(value := read_json(word), list):
        raise ValueError("a JSON list")
    return value


def read_schema(word: Word) -> Value:
    from headrace.workflow.actions.pipeline.schemas import Schema

    return Schema(read_object(word)).source
