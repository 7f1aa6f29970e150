"""Values as YAML text, laid out as Benthos does it. No setting of libyaml's emitter gives that layout."""

import binascii
import re

from msgspec import Raw

from headrace.bloblang.jsontext import to_text
from headrace.bloblang.library.encodings.yaml_scalars import resolve
from headrace.bloblang.values import Value, check_size, decode_text, encode_text

_INDENT = 4
_LONGEST_SIMPLE_KEY = 128
_BINARY_LINE = 70
_SPECIAL_FLOATS = {"NaN": ".nan", "+Inf": ".inf", "-Inf": "-.inf"}

# Strings to us, but booleans and base-60 numbers to a YAML 1.1 reader.
_match_old_meaning = re.compile(
    r"[yYnN]|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+(?:\.[0-9_]*)?"
).fullmatch
_UNPRINTABLE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe-\U0010ffff"
_find_unprintable = re.compile(f"[{_UNPRINTABLE}]").search
_find_line_break = re.compile(r"[\n\r\x85\u2028\u2029]").search
_find_bad_byte = re.compile("[\udc80-\udcff]").search
_find_syntax = re.compile(r"""\A(?:[ #,\[\]{}&*!|>'"%@`]|[-?](?: |\Z)|---|\.\.\.)|:(?: |\Z)| #| \Z""").search
_match_word = re.compile(r"[A-Za-z][\w./@-]*(?: [\w./@-]+)*", re.ASCII).fullmatch
_escape_all = re.compile(rf'["\\\t\n{_UNPRINTABLE}]').sub
_ESCAPES = dict(zip('\0\a\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029', '0abtnvfre"\\NLP', strict=True))
_replace_non_letters = re.compile(r"([0-9]+)([^\W\d_]?)|[\W_]").sub


def write(value: Value) -> bytes:
    writer = _Writer()
    if _is_block(value):
        writer.block(value, 0, "")
    else:
        writer.add(_leaf(value, _INDENT, _INDENT))
    return "\n".join([*writer.lines, ""]).encode()


class _Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._size = 0

    def add(self, line: str) -> None:
        self._size += len(line)
        check_size(self._size)
        self.lines.append(line)

    def block(self, value: Value, column: int, lead: str) -> None:
        """Write the entries of a collection at `column`. The first starts with `lead`, which is that wide."""
        margin = " " * column
        if type(value) is not dict:
            for item in value:
                self._after_indicator(item, f"{lead}- ", column, column + 2)
                lead = margin
            return
        inner = column // _INDENT * _INDENT + _INDENT
        for key in sorted(value, key=_natural_order):
            item = value[key]
            # Unquoted, `<<` would merge its value into this mapping.
            written = '"<<"' if key == "<<" else _string(key, inner, inner - column)
            if _find_line_break(key) or "\n" in written or len(encode_text(key)) > _LONGEST_SIMPLE_KEY:
                self.add(f"{lead}? {written}")
                self._after_indicator(item, f"{margin}: ", column, inner)
            elif _is_block(item):
                self.add(f"{lead}{written}:")
                self.block(item, inner, " " * inner)
            else:
                self.add(f"{lead}{written}: {_leaf(item, inner, inner - column)}")
            lead = margin

    def _after_indicator(self, value: Value, lead: str, column: int, inner: int) -> None:
        if _is_block(value):
            self.block(value, inner, lead.ljust(inner))
        else:
            self.add(lead + _leaf(value, inner, inner - column))


def _is_block(value: Value) -> bool:
    """Bytes are written as a list of numbers."""
    return type(value) in (dict, list, bytes) and len(value) > 0


def _natural_order(key: str) -> str:
    """Symbols, then numbers by value, then letters; but just after a number, letters come first."""
    return key if key.isalpha() else _replace_non_letters(_ranked, key)


def _ranked(token: re.Match[str]) -> str:
    digits, letter = token.groups()
    if not digits:
        return "\1" + token[0]
    significant = digits.lstrip("0")
    return f"\2{len(significant):010}{significant}{len(digits):010}{letter and '\0'}{letter}"


def _leaf(value: Value, column: int, step: int) -> str:
    """Any lines after the first start at `column`, which is `step` further in than the parent."""
    if type(value) is str:
        return _string(value, column, step)
    if type(value) is Raw:
        return _string(bytes(value).decode(), column, step)
    text = "[]" if type(value) is bytes else to_text(value)
    return _SPECIAL_FLOATS.get(text, text)


def _string(text: str, column: int, step: int) -> str:
    if _match_word(text):
        return text if _reads_as_string(text) else f'"{text}"'
    if _find_bad_byte(text):
        data = encode_text(text)
        text = decode_text(data)
        if _find_bad_byte(text):
            return "!!binary " + _binary(data, column, step)
    if _find_unprintable(text):
        return _double_quoted(text)
    if "\n" in text:
        return _literal(text, column, step)
    if "\t" in text or not _reads_as_string(text):
        return _double_quoted(text)
    return "'" + text.replace("'", "''") + "'" if _find_syntax(text) else text


def _reads_as_string(text: str) -> bool:
    return type(resolve(text)) is str and not _match_old_meaning(text)


def _binary(data: bytes, column: int, step: int) -> str:
    text = binascii.b2a_base64(data, newline=False).decode()
    if len(text) < _BINARY_LINE:
        return text
    lines = (text[start : start + _BINARY_LINE] + "\n" for start in range(0, len(text), _BINARY_LINE))
    return _literal("".join(lines), column, step)


def _literal(text: str, column: int, step: int) -> str:
    # Benthos writes a block for such text too, but it reads back wrongly or not at all.
    starts_badly = text[0] in "\n\t" or (text[0] == " " and step != _INDENT)
    if starts_badly or " \n" in text or text.endswith(" "):
        return _double_quoted(text)
    check_size(text.count("\n") * column)
    indentation = str(step) if text[0] == " " else ""
    chomping = "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    lines = (line and " " * column + line for line in text.removesuffix("\n").split("\n"))
    return "\n".join([f"|{indentation}{chomping}", *lines])


def _double_quoted(text: str) -> str:
    return f'"{_escape_all(_escaped, text)}"'


def _escaped(character: re.Match[str]) -> str:
    if character[0] in _ESCAPES:
        return "\\" + _ESCAPES[character[0]]
    code = ord(character[0])
    return f"\\x{code:02X}" if code <= 0xFF else f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"
