"""Describing the shape of a value."""

from types import NoneType

from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.collections.objects import keys
from headrace.bloblang.numbers import Extreme, Float32, Narrow, Whole
from headrace.bloblang.registry import method
from headrace.bloblang.timestamp import Timestamp
from headrace.bloblang.values import Value

_SCHEMA_TYPES: dict[type, str] = {
    NoneType: "NULL",
    bool: "BOOLEAN",
    str: "STRING",
    bytes: "BYTE_ARRAY",
    Narrow: "INT32",
    int: "INT64",
    Float32: "FLOAT32",
    **dict.fromkeys((float, Whole, Extreme), "FLOAT64"),
    Timestamp: "TIMESTAMP",
    list: "ARRAY",
    dict: "OBJECT",
}


@method(sees_input_integers=True)
def infer_schema(value: Value) -> dict[str, Value]:
    """The value's `type`, with `children` for its fields or first element. Convert input numbers beforehand."""
    if type(value) not in _SCHEMA_TYPES:
        raise MappingError("expected a type that a schema can name; give numbers one with `int64()` or `float64()`")
    schema: dict[str, Value] = {"type": _SCHEMA_TYPES[type(value)]}
    if type(value) is dict and value:
        schema["children"] = [infer_schema(value[key]) | ({"name": key} if key else {}) for key in keys(value)]
    elif type(value) is list and value:
        elements = [infer_schema(item) for item in value]
        if len(kinds := {element["type"] for element in elements}) > 1:
            raise MappingError(f"expected elements of one type, got {' and '.join(sorted(kinds))}")
        schema["children"] = elements[:1]
    return schema
