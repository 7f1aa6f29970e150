"""Values to and from JSON text. msgspec does the work; the rare inputs that it reads differently go the long way."""

import re
from collections.abc import Callable
from functools import cache
from operator import methodcaller
from typing import TYPE_CHECKING, NoReturn

import msgspec
from msgspec import Raw

from headrace.bloblang.errors import MappingError
from headrace.bloblang.numbers import FLOATS, Float32, float_text
from headrace.bloblang.timestamp import Timestamp
from headrace.bloblang.values import Marker, Value, decode_text, encode_text

if TYPE_CHECKING:
    from json import JSONDecoder

type Parser = Callable[[bytes], Value]

# msgspec reads -0 as 0, which would change what `string()` gives.
find_negative_zero = re.compile(rb"-(?=0(?![.\deE]))(?<![^:,\[\s]-)").search

_decode = msgspec.json.Decoder(float_hook=Raw).decode
_encoder = msgspec.json.Encoder(order="deterministic", enc_hook=methodcaller("to_json"))
_encode = _encoder.encode
_BAD_BYTE = "[\udc80-\udcff]"
_ESCAPE = r"(?i)\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f][0-9a-f]{2})|.)"
_LONGEST_INTEGER = 300


def parse(data: bytes) -> Value:
    if not find_negative_zero(data):
        try:
            return _decode(data)
        except msgspec.DecodeError:
            pass
    return _parse_whole(data, _decoder(_integer))


def parse_keeping_integers(data: bytes) -> Value:
    """Like `parse`, but integers stay `Raw` too, for the methods that tell input numbers from computed ones."""
    return _parse_whole(data, _decoder(Raw))


def parse_next(text: str, start: int = 0) -> tuple[Value, int]:
    """Read one value from text that `repaired` gave, and say where it ends."""
    return _parse_next(text, start, _decoder(_integer))


def repaired(data: bytes) -> str:
    """JSON text with U+FFFD for each byte that is not UTF-8 and each lone surrogate."""
    text = decode_text(data)
    if not text.isascii():
        text = re.sub(_BAD_BYTE, "\ufffd", text)
    if "\\u" in text:
        text = re.sub(_ESCAPE, lambda escape: "\ufffd" if escape[1] else escape[0], text)
    return text


def _parse_whole(data: bytes, decoder: JSONDecoder) -> Value:
    text = repaired(data)
    value, end = _parse_next(text, 0, decoder)
    if text[end:].strip(" \t\r\n"):
        raise MappingError(f"expected JSON, but there is more text after character {end}")
    return value


_skip_space = re.compile(r"[ \t\r\n]*").match


def _parse_next(text: str, start: int, decoder: JSONDecoder) -> tuple[Value, int]:
    from json import JSONDecodeError

    space = _skip_space(text, start)
    try:
        return decoder.raw_decode(text, space.end() if space else start)
    except JSONDecodeError as error:
        problem = f"the text is malformed at character {error.pos + 1}" if text else "the text is empty"
        raise MappingError(f"expected JSON, but {problem}") from None


@cache
def _decoder(parse_int: Callable[[str], Value]) -> JSONDecoder:
    from json import JSONDecoder

    return JSONDecoder(parse_float=Raw, parse_int=parse_int, parse_constant=_refuse_constant)


def _integer(digits: str) -> int | Raw:
    return Raw(digits) if digits == "-0" or len(digits) > _LONGEST_INTEGER else int(digits)


def _refuse_constant(name: str) -> NoReturn:
    raise MappingError(f"expected JSON, which has no {name}")


def dump(value: Value) -> bytes:
    """Compact JSON with sorted keys."""
    try:
        data = _encode(value)
    except UnicodeEncodeError:
        data = _encode(_with_valid_strings(value))
    if 0xE2 in data:
        return data.replace("\u2028".encode(), rb"\u2028").replace("\u2029".encode(), rb"\u2029")
    return data


def dump_lines(values: list[Value]) -> bytes | None:
    """Each value's JSON and a line break, or None if any of them needs the care that `dump` takes."""
    try:
        data = _encoder.encode_lines(values)
    except UnicodeEncodeError:
        return None
    return None if 0xE2 in data and ("\u2028".encode() in data or "\u2029".encode() in data) else data


def _with_valid_strings(value: Value) -> Value:
    if type(value) is str:
        # The round trip joins the halves of a character that `slice` cut and `+` put together again.
        return re.sub(_BAD_BYTE, "\ufffd", decode_text(encode_text(value)))
    if type(value) is list:
        return [_with_valid_strings(item) for item in value]
    if type(value) is dict:
        return {_with_valid_strings(key): _with_valid_strings(item) for key, item in value.items()}
    return value


def escape_html(data: bytes) -> bytes:
    return data.replace(b"<", rb"\u003c").replace(b">", rb"\u003e").replace(b"&", rb"\u0026")


def to_text(value: Value) -> str:
    """What `string()` and `${! }` give."""
    if type(value) is str:
        return value
    if type(value) is bytes:
        return value.decode("utf-8", "surrogateescape")
    if type(value) is int:
        return str(value)
    if type(value) is Raw:
        return str(value, "ascii")
    if type(value) in FLOATS and type(value) is not Float32:
        return float_text(value)
    if type(value) is Timestamp:
        return value.text()
    if isinstance(value, Marker):
        return "null"
    return escape_html(dump(value)).decode()


def to_bytes(value: Value) -> bytes:
    """What `bytes()` gives."""
    return value if type(value) is bytes else encode_text(to_text(value))
