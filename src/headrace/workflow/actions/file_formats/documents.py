"""JSON and YAML files. Numbers keep their digits on the way through."""

import json
import os
import re
from collections.abc import Mapping

import yaml

from headrace.diagnostics import Refused, Source
from headrace.document import load_text
from headrace.document.scalars import plain, typed
from headrace.workflow.values import Number, Value, to_json

_YAML_1_1_BREAK = re.compile(r"[\x85\u2028\u2029]")
_ONE_LINE = 2**30


def read_json(text: str, options: Mapping[str, Value]) -> Value:
    try:
        return json.loads(text, parse_float=_decimal, **options)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}, column {error.colno}: this is not valid JSON: {error.msg}") from None


def _decimal(spelling: str) -> float:
    return number if repr(number := float(spelling)) == spelling else Number(spelling)


def write_json(value: Value, options: Mapping[str, Value]) -> str:
    # `json` cannot be told how to spell a number, so each decimal goes through it as a marked string.
    mark = os.urandom(16).hex()
    marked = json.loads(to_json(value), parse_float=lambda spelling: mark + spelling)
    return re.sub(f'"{mark}([^"]*)"', r"\1", json.dumps(marked, **options))


def read_yaml(text: str) -> Value:
    try:
        return plain(load_text(Source(text, "")))
    except Refused as refusal:
        problem = refusal.diagnostics[0]
        raise ValueError(
            f"line {problem.place.line}: {problem.message}" if problem.place else problem.message
        ) from None


def write_yaml(value: Value) -> str:
    """It reads back the same under YAML 1.1 and 1.2."""
    tree = json.loads(to_json(value), parse_float=Number)
    text = yaml.dump(tree, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_ONE_LINE)
    return text.removesuffix("...\n") if text.endswith("\n...\n") else text


class _Dumper(yaml.CSafeDumper):
    """PyYAML quotes what 1.1 would misread, apart from `y` and `n`. This adds what 1.2 would."""

    def text(self, text: str) -> yaml.Node:
        misread = not isinstance(typed(text), str) or text in ("y", "Y", "n", "N")
        style = '"' if "\n" in text or _YAML_1_1_BREAK.search(text) else "'" if misread else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def decimal(self, number: Number) -> yaml.Node:
        # 1.1 wants a point, and a sign on the exponent.
        digits, _, exponent = number.spelling.lower().partition("e")
        spelling = digits + ("" if "." in digits else ".0") + (exponent and f"e{int(exponent):+}")
        return self.represent_scalar("tag:yaml.org,2002:float", spelling)


_Dumper.add_representer(str, _Dumper.text)
_Dumper.add_representer(Number, _Dumper.decimal)
