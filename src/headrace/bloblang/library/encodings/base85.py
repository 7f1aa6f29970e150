"""The two base85 schemes, kept apart because only they need the `base64` module."""

import base64

from headrace.bloblang.errors import MappingError
from headrace.bloblang.values import as_bytes, check_size

_SPACE_AND_CONTROLS = bytes(range(33))


def to_ascii85(data: str | bytes) -> str:
    return base64.a85encode(as_bytes(data)).decode()


def from_ascii85(text: bytes) -> bytes:
    text = text.translate(None, _SPACE_AND_CONTROLS)
    # Each `z` stands for a whole group of four zeros, and one digit left over holds no byte.
    zeros = text.count(b"z")
    check_size(zeros * 4)
    if (len(text) - zeros) % 5 == 1:
        raise ValueError
    return base64.a85decode(text)


def to_z85(data: str | bytes) -> str:
    data = as_bytes(data)
    if len(data) % 4:
        raise MappingError("expected a multiple of 4 bytes for z85")
    return base64.z85encode(data).decode()


def from_z85(text: bytes) -> bytes:
    if len(text) % 5:
        raise ValueError
    return base64.z85decode(text)
