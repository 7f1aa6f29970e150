"""URLs as Benthos reads them. `urllib.parse` splits them in other places, and accepts or alters malformed ones."""

import re
from ipaddress import IPv6Address
from urllib.parse import quote_from_bytes, unquote_to_bytes

from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.encodings.common import add_repeatable
from headrace.bloblang.values import Value, as_string, decode_text, encode_text

_match_url = re.compile(
    r"""
    (?: (?P<scheme> [A-Za-z][A-Za-z0-9+.-]*+ ) : )?+
    # With no scheme, three slashes start a path.
    (?: // (?(scheme)|(?!/)) (?P<authority> [^/?\#\x00-\x1f\x7f]*+ ) )?+
    (?P<path> [^?\#\x00-\x1f\x7f]*+ )
    (?: \? (?P<query> [^\#\x00-\x1f\x7f]*+ ) )?+
    (?: \# (?P<fragment> .* ) )?
    """,
    re.VERBOSE | re.DOTALL,
).fullmatch
_find_bad_escape = re.compile(r"%(?![0-9A-Fa-f]{2})").search
_match_user = re.compile(r"[\w.:~!$&'()*+,;=%@-]*", re.ASCII).fullmatch
_HOST_CHARACTERS = r"""\w.~!$&'()*+,;=:\]<>"\x80-\U0010ffff-"""
# Only bytes beyond ASCII, and `%` itself, may be escaped in a host.
_match_named_host = re.compile(rf"(?:[{_HOST_CHARACTERS}]++|%[89A-Fa-f].|%25)*+", re.ASCII).fullmatch
_match_bracketed_host = re.compile(
    rf"\[(?P<address>[0-9A-Fa-f:.]++)(?:%25[%{_HOST_CHARACTERS}]+)?\](?::[0-9]*)?", re.ASCII
).fullmatch

_SAFE_IN_PATH = "$&+,/:;=@"
_SAFE_IN_FRAGMENT = _SAFE_IN_PATH + "?!()*"
_match_plain = re.compile(rf"[\w.~{_SAFE_IN_PATH}-]*", re.ASCII).fullmatch


def split_url(text: str | bytes) -> dict[str, Value]:
    parts = _match_url(as_string(text))
    if not parts:
        raise _invalid("it holds a control character")
    scheme, authority, path, query, fragment = parts.groups("")
    scheme, opaque = scheme.lower(), ""
    if scheme and not path.startswith("/"):
        opaque, path = path, ""
    elif ":" in path.partition("/")[0]:
        raise _invalid("what comes before the first `:` is not a scheme")
    user, has_user, host = authority.rpartition("@")
    path, raw_path = _unescaped_and_raw(path, _SAFE_IN_PATH)
    fragment, raw_fragment = _unescaped_and_raw(fragment, _SAFE_IN_FRAGMENT)
    url: dict[str, Value] = {
        "scheme": scheme,
        "opaque": opaque,
        "host": _host(host, scheme),
        "path": path,
        "raw_path": raw_path,
        "raw_query": query,
        "fragment": fragment,
        "raw_fragment": raw_fragment,
    }
    if has_user:
        url["user"] = _user(user)
    return url


def _unescaped_and_raw(written: str, safe: str) -> tuple[str, str]:
    """The raw form is given only where escaping the text again would spell it differently."""
    if not written or written == "*" or _match_plain(written):
        return written, ""
    text = _unescape(written)
    return text, "" if quote_from_bytes(encode_text(text), safe) == written else written


def _user(written: str) -> dict[str, Value]:
    if not _match_user(written):
        raise _invalid("the user or password holds a character that must be escaped")
    name, has_password, password = written.partition(":")
    return {"name": _unescape(name), "password": _unescape(password)} if has_password else {"name": _unescape(name)}


def _host(written: str, scheme: str) -> str:
    if "[" in written:
        bracketed = _match_bracketed_host(written)
        try:
            IPv6Address(bracketed["address"] if bracketed else "")
        except ValueError:
            raise _invalid("the host in brackets is not an IPv6 address") from None
    elif not _match_named_host(written):
        raise _invalid("the host holds a character that is not allowed")
    elif ":" in written:
        # Database URLs list several hosts, each with a port.
        port = written.partition(":")[2] if scheme in ("http", "https") else written.rpartition(":")[2]
        if port.strip("0123456789"):
            raise _invalid("the port is not a number")
    return _unescape(written)


def _invalid(problem: str) -> MappingError:
    return MappingError(f"expected a URL, but {problem}")


def split_form(text: str) -> dict[str, Value]:
    if ";" in text:
        raise MappingError("expected fields separated by `&`, but there is a `;` that is not escaped")
    fields: dict[str, Value] = {}
    for field in text.replace("+", " ").split("&"):
        if field:
            name, _, value = field.partition("=")
            add_repeatable(fields, _unescape(name), _unescape(value))
    return fields


def unescape_query(text: str) -> str:
    return _unescape(text.replace("+", " "))


def _unescape(text: str) -> str:
    if "%" not in text:
        return text
    if _find_bad_escape(text):
        raise MappingError("expected two hex digits after each `%`")
    return decode_text(unquote_to_bytes(encode_text(text)))
