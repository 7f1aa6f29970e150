"""Quoted strings and HTML entities."""

import re
from functools import lru_cache

from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.text.characters import BAD_BYTES, characters, valid
from headrace.bloblang.quoting import LETTER_ESCAPES, BadEscape, unescape
from headrace.bloblang.registry import method

_ESCAPE_LETTERS = {character: letter for letter, character in LETTER_ESCAPES.items()}
_QUOTED = r"""(?s)"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]|\\(?:x..|[0-7]..|u.{4}|U.{8}|.))?'|`[^`]*+`"""
# Benthos needs two characters after `&#`, and does not know the two entities that are longer decoded.
_ENTITY = r"&(?:#(?:[xX]([0-9a-fA-F]++|(?=;))|([0-9]{2,}+|[0-9](?=;)));?|(?!n[GL]t;)[0-9a-zA-Z]++;?)"


@method
def quote(text: str) -> str:
    """Put the text in double quotes, with backslash escapes for what cannot be printed."""
    return quoted(text)


def quoted(text: str, mark: str = '"', ascii_only: bool = False) -> str:
    if text.isprintable() and (text.isascii() or not ascii_only):
        body = text.replace("\\", "\\\\")
    else:
        body = "".join([_escaped(character, ascii_only) for character in characters(text)])
    return mark + body.replace(mark, "\\" + mark) + mark


def _escaped(character: str, ascii_only: bool) -> str:
    if character in _ESCAPE_LETTERS:
        return "\\" + _ESCAPE_LETTERS[character]
    if character.isprintable() and (character.isascii() or not ascii_only):
        return character
    point = ord(character)
    if character.isascii() or character in BAD_BYTES:
        return f"\\x{point & 0xFF:02x}"
    return f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}"


@method
def unquote(text: str) -> str:
    """Read a string in double quotes or backticks, or one character in single quotes."""
    if not text.isascii():
        text = characters(text)
    if not re.fullmatch(_QUOTED, text):
        raise MappingError("expected one quoted string")
    mark, body = text[0], text[1:-1]
    if mark == "`":
        return body.replace("\r", "")
    try:
        return unescape(valid(body), mark)
    except BadEscape:
        raise MappingError("the quoted string has an invalid escape") from None


@method
def escape_html(text: str) -> str:
    """Replace `<`, `>`, `&` and both quotes with HTML entities."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text.replace('"', "&#34;").replace("'", "&#39;")


@method
def unescape_html(text: str) -> str:
    """Replace HTML entities such as `&lt;` and `&#233;` with the characters that they stand for."""
    return re.sub(_ENTITY, _entity_text, text) if "&" in text else text


def _entity_text(entity: re.Match[str]) -> str:
    hexadecimal, decimal = entity.groups()
    if hexadecimal is None and decimal is None:
        return _read_entity(entity[0])
    # Eight digits are already out of range, so any more need not be read.
    point = int((decimal or hexadecimal).lstrip("0")[:8] or "0", 10 if decimal else 16)
    # The standard library drops control characters and noncharacters, where Benthos keeps them.
    return _read_entity(f"&#{point};") or chr(point)


@lru_cache(256)
def _read_entity(entity: str) -> str:
    import html

    return html.unescape(entity)
