"""The methods for YAML inside a value."""

from collections.abc import Callable

from headrace.bloblang.registry import method
from headrace.bloblang.values import Value


@method(prepared=True)
def parse_yaml() -> Callable[[str | bytes], Value]:
    """Reads the first YAML document in a string, resolving its anchors and merge keys."""
    from headrace.bloblang.library.encodings.yaml_reader import read

    return read


@method(prepared=True, sees_input_integers=True)
def format_yaml() -> Callable[[Value], bytes]:
    """Writes a value as YAML bytes. Numbers copied from the input are quoted, so use `number()` on them first."""
    from headrace.bloblang.library.encodings.yaml_writer import write

    return write
