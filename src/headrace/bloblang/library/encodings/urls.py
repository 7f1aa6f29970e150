"""The methods for URLs and query strings."""

from collections.abc import Callable

from headrace.bloblang.registry import method
from headrace.bloblang.values import Value


@method(prepared=True)
def parse_url() -> Callable[[str | bytes], dict[str, Value]]:
    """Splits a URL into its `scheme`, `user`, `host`, `path`, `raw_query`, `fragment` and other parts."""
    from headrace.bloblang.library.encodings.url_syntax import split_url

    return split_url


@method(prepared=True)
def parse_form_url_encoded() -> Callable[[str], dict[str, Value]]:
    """Reads a query string or form body as an object, with an array for each key that is repeated."""
    from headrace.bloblang.library.encodings.url_syntax import split_form

    return split_form


@method(prepared=True)
def escape_url_query() -> Callable[[bytes], str]:
    """Escapes a string for use in a URL's query, with `+` for a space."""
    from urllib.parse import quote_from_bytes

    return lambda data: quote_from_bytes(data, " ").replace(" ", "+")


@method(prepared=True)
def unescape_url_query() -> Callable[[str], str]:
    """Undoes the `%` escapes and `+` signs in a part of a URL's query."""
    from headrace.bloblang.library.encodings.url_syntax import unescape_query

    return unescape_query
