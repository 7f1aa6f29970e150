"""Bytes written as text: base64, hex and base85."""

import binascii
from collections.abc import Callable

from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.encodings.common import chosen
from headrace.bloblang.registry import method
from headrace.bloblang.values import as_bytes

type Scheme = tuple[Callable[[str | bytes], str], Callable[[bytes], bytes]]


@method(prepared=True)
def encode(scheme: str) -> Callable[[str | bytes], str]:
    """Writes a string or bytes as `base64`, `base64url`, `base64rawurl`, `hex`, `ascii85` or `z85` text."""
    write, _ = _scheme(scheme)
    return write


@method(prepared=True)
def decode(scheme: str) -> Callable[[str | bytes], bytes]:
    """Reads `base64`, `base64url`, `base64rawurl`, `hex`, `ascii85` or `z85` text as bytes."""
    _, read = _scheme(scheme)

    def decoded(text: str | bytes) -> bytes:
        try:
            return read(text.encode() if isinstance(text, str) else text)
        except ValueError:
            raise MappingError(f"expected {scheme}, but the text is malformed") from None

    return decoded


_TO_URL_ALPHABET = bytes.maketrans(b"+/", b"-_")
# A swap, so that `+` and `/` become invalid.
_FROM_URL_ALPHABET = bytes.maketrans(b"-_+/", b"+/-_")


def _to_hex(data: str | bytes) -> str:
    return (data if type(data) is bytes else as_bytes(data)).hex()


def _to_base64(data: str | bytes) -> str:
    return binascii.b2a_base64(data if type(data) is bytes else as_bytes(data), newline=False).decode()


def _to_base64url(data: str | bytes) -> str:
    return binascii.b2a_base64(as_bytes(data), newline=False).translate(_TO_URL_ALPHABET).decode()


def _to_base64rawurl(data: str | bytes) -> str:
    return _to_base64url(data).rstrip("=")


def _from_base64(text: bytes) -> bytes:
    return binascii.a2b_base64(text.translate(None, b"\r\n"), strict_mode=True)


def _from_base64url(text: bytes) -> bytes:
    return _from_base64(text.translate(_FROM_URL_ALPHABET))


def _from_base64rawurl(text: bytes) -> bytes:
    if b"=" in text:
        raise ValueError
    text = text.translate(None, b"\r\n")
    return _from_base64url(text + b"=" * (-len(text) % 4))


def _scheme(name: str) -> Scheme:
    schemes: dict[str, Scheme] = {
        "base64": (_to_base64, _from_base64),
        "base64url": (_to_base64url, _from_base64url),
        "base64rawurl": (_to_base64rawurl, _from_base64rawurl),
        "hex": (_to_hex, binascii.a2b_hex),
    }
    if name not in schemes:
        from headrace.bloblang.library.encodings import base85

        schemes |= {"ascii85": (base85.to_ascii85, base85.from_ascii85), "z85": (base85.to_z85, base85.from_z85)}
    return chosen(schemes, name, "schemes")
