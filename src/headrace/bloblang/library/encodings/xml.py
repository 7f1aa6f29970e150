"""The methods for XML inside a value. They come from Bento; the Benthos core has neither."""

from collections.abc import Callable

from headrace.bloblang.registry import method
from headrace.bloblang.values import Value


@method(prepared=True)
def parse_xml(cast: bool = False) -> Callable[[bytes], dict[str, Value]]:
    """Reads XML as an object, with `-name` for an attribute, `#text` for text and arrays for repeated elements."""
    from headrace.bloblang.library.encodings.xml_reader import read

    return lambda data: read(data, cast)


@method(prepared=True)
def format_xml(indent: str = "    ", no_indent: bool = False) -> Callable[[dict[str, Value]], bytes]:
    """Writes an object shaped like a result of `parse_xml` as XML bytes, inside `<doc>` if it has no single root."""
    from headrace.bloblang.library.encodings.xml_writer import write

    return lambda document: write(document, None if no_indent else indent)
