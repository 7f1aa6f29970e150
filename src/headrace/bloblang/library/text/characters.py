"""Treating strings and bytes alike as characters, of which each byte that is not UTF-8 counts as one."""

import re
from collections.abc import Callable

from headrace.bloblang.values import as_bytes, decode_text, encode_text

BAD_BYTES = decode_text(bytes(range(0x80, 0x100)))
_replace_bad_bytes = re.compile("[\udc80-\udcff]").sub


def characters(text: str | bytes) -> str:
    """Going by way of bytes joins the halves of a character that `slice` cut and `+` put together again."""
    return decode_text(as_bytes(text))


def valid(text: str) -> str:
    """The text with U+FFFD for each bad byte."""
    return _replace_bad_bytes("\ufffd", text)


def edit_characters(text: str | bytes, edit: Callable[[str], str]) -> str | bytes:
    edited = edit(characters(text))
    return edited if type(text) is str else encode_text(edited)


def same_type(original: str | bytes, data: bytes) -> str | bytes:
    return decode_text(data) if type(original) is str else data
