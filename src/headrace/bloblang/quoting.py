"""Go's string escapes, which Bloblang uses for its literals and for `unquote`."""

import re

from headrace.bloblang.values import decode_text, encode_text

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|([0-3][0-7]{2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.?))", re.DOTALL)
LETTER_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\\": "\\"}


class BadEscape(ValueError):
    def __init__(self, offset: int) -> None:
        super().__init__(offset)
        self.offset = offset


def unescape(body: str, quote: str = '"') -> str:
    """The text that stands between two quotes."""

    def replace(escape: re.Match[str]) -> str:
        hexadecimal, octal, short, long, letter = escape.groups()
        if hexadecimal or octal:
            return decode_text(bytes([int(hexadecimal, 16) if hexadecimal else int(octal, 8)]))
        if short or long:
            point = int(short or long, 16)
            if point <= 0x10FFFF and not 0xD800 <= point <= 0xDFFF:
                return chr(point)
        elif letter == quote or letter in LETTER_ESCAPES:
            return LETTER_ESCAPES.get(letter, quote)
        raise BadEscape(escape.start())

    # Single bytes that follow each other may make up one character.
    return decode_text(encode_text(_ESCAPE.sub(replace, body))) if "\\" in body else body
