"""The method that checks a value against a JSON Schema."""

from collections.abc import Callable

from headrace.bloblang.registry import method
from headrace.bloblang.values import Value


@method(prepared=True)
def json_schema(schema: bytes) -> Callable[[Value], Value]:
    """Gives the value back if it meets a JSON Schema (drafts 4 to 7, with no outside `$ref`), and fails if not."""
    from headrace.bloblang.library.encodings.schema_checker import checker

    return checker(schema)
