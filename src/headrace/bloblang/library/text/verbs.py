"""Showing one value as a Go verb does. Where Go would write a complaint into the text, this fails."""

import re
from collections.abc import Iterable
from math import copysign, frexp, isfinite, ldexp

from msgspec import Raw, Struct

from headrace.bloblang.errors import MappingError
from headrace.bloblang.jsontext import to_text
from headrace.bloblang.library.text.escaping import quoted
from headrace.bloblang.numbers import FLOATS, INTEGERS, NUMBERS, Float32, Unsigned, float_text
from headrace.bloblang.timestamp import Timestamp
from headrace.bloblang.values import (
    Marker,
    Value,
    as_float,
    as_string,
    check_size,
    encode_text,
    type_name,
    wrong_type,
)

_GO_TYPES: dict[type, str] = {
    str: "string",
    bytes: "[]uint8",
    bool: "bool",
    int: "int64",
    Unsigned: "uint64",
    **dict.fromkeys(FLOATS, "float64"),
    Float32: "float32",
    Raw: "json.Number",
    list: "[]interface {}",
    dict: "map[string]interface {}",
    Timestamp: "time.Time",
    type(None): "<nil>",
}
_BASE_PREFIXES = {"b": "0b", "o": "0", "O": "0", "x": "0x", "X": "0X"}


class Style(Struct, frozen=True):
    verb: str
    flags: str
    width: int
    precision: int | None

    def pad(self, text: str, zeros: bool = True) -> str:
        if "-" in self.flags:
            return text.ljust(self.width)
        return text.rjust(self.width, "0" if zeros and "0" in self.flags else " ")

    def pad_number(self, sign: str, digits: str) -> str:
        """Zeros go between the sign and the digits."""
        return self.pad(sign + digits.rjust(self.room_for_zeros(sign), "0"))

    def room_for_zeros(self, sign: str) -> int:
        return self.width - len(sign) if "0" in self.flags and "-" not in self.flags else 0

    def sign(self, negative: bool) -> str:
        if negative:
            return "-"
        return "+" if "+" in self.flags and self.verb != "v" else " " if " " in self.flags else ""

    @property
    def go_syntax(self) -> bool:
        return self.verb == "v" and "#" in self.flags


def show(value: Value, style: Style) -> str:
    kind, verb = type(value), style.verb
    if verb == "T" and kind in _GO_TYPES:
        return style.pad(_GO_TYPES[kind][: style.precision])
    if kind in NUMBERS and verb not in "tT":
        return _show_number(value, style)
    if kind is str and verb in "vsqxX":
        return _show_text(value, style)
    if kind is bytes:
        return _show_text(value, style) if verb in "sqxX" else _show_bytes_as_numbers(value, style)
    if kind is Timestamp and verb in "vsqxX" and not style.go_syntax:
        return _show_text(value.go_text(), style)
    if kind is bool and verb in "vt":
        return style.pad(to_text(value))
    if kind is list:
        return _enclose((_show_element(item, style) for item in value), kind, style)
    if kind is dict:
        keys = sorted(value, key=encode_text)
        return _enclose((f"{show(key, style)}:{_show_element(value[key], style)}" for key in keys), kind, style)
    if verb == "v" and (value is None or isinstance(value, Marker)):
        return style.pad("<nil>")
    raise MappingError(f"expected a value that `%{verb}` can show, got {type_name(value)}")


def whole_number(value: Value) -> int:
    if type(value) in INTEGERS:
        return int(value)
    if type(value) not in NUMBERS:
        raise wrong_type("number", value)
    number = as_float(value)
    if number.is_integer() and type(value) is not Raw:
        return int(number)
    if number.is_integer():
        from decimal import Decimal, InvalidOperation

        # Its float may have lost digits, on either side of the point.
        try:
            if (exact := Decimal(to_text(value))) == int(exact):
                return int(exact)
        except InvalidOperation:
            pass
    raise MappingError("expected a whole number")


def _show_element(value: Value, style: Style) -> str:
    if value is None:
        return "interface {}(nil)" if style.go_syntax else "<nil>"
    return show(value, style)


def _show_bytes_as_numbers(data: bytes, style: Style) -> str:
    return _enclose((show(Unsigned(byte), style) for byte in data), bytes, style)


def _enclose(items: Iterable[str], kind: type, style: Style) -> str:
    shown, size = [], 0
    for item in items:
        # A width applies to every element.
        size += len(item)
        check_size(size)
        shown.append(item)
    if style.go_syntax:
        return f"{'[]byte' if kind is bytes else _GO_TYPES[kind]}{{{', '.join(shown)}}}"
    return f"{'map' if kind is dict else ''}[{' '.join(shown)}]"


def _show_text(value: str | bytes, style: Style) -> str:
    if style.verb in "xX":
        data = (encode_text(value) if isinstance(value, str) else value)[: style.precision]
        prefix = "0x" if data and "#" in style.flags else ""
        digits = prefix + (data.hex(" ").replace(" ", " " + prefix) if " " in style.flags else data.hex())
        return style.pad(digits.upper() if style.verb == "X" else digits)
    text = as_string(value)[: style.precision]
    if style.verb == "q" and "#" in style.flags and not re.search("[\0-\b\n-\x1f`\x7f\ufeff\udc80-\udcff]", text):
        text = f"`{text}`"
    elif style.verb == "q" or style.go_syntax:
        text = quoted(text, ascii_only=style.verb == "q" and "+" in style.flags)
    return style.pad(text)


def _show_number(value: Value, style: Style) -> str:
    kind, verb = type(value), style.verb
    if verb == "s" or (kind is Raw and verb in "vq"):
        return _show_text(to_text(value), style)
    if kind in FLOATS and verb in "vbxX":
        return _show_float(value, style)
    if verb not in "eEfFgG":
        return _show_integer(value if kind in INTEGERS else whole_number(value), style)
    number = value if kind in FLOATS else as_float(value)
    if kind not in INTEGERS or number == value:
        return _show_float(number, style)
    if verb not in "fF":
        raise MappingError(f"the integer is too large for `%{verb}` to show exactly")
    zeros = "0" * (6 if style.precision is None else style.precision)
    return style.pad_number(style.sign(value < 0), f"{abs(value)}.{zeros}".removesuffix("."))


def _show_integer(number: int, style: Style) -> str:
    verb, sign = style.verb, style.sign(number < 0)
    if verb in "cqU":
        return _show_code_point(number, style)
    if style.precision == 0 == number:
        return " " * style.width
    if verb == "v":
        verb = "x" if style.go_syntax and isinstance(number, Unsigned) else "d"
    digits = format(abs(number), "o" if verb == "O" else verb)
    digits = digits.rjust(style.room_for_zeros(sign) if style.precision is None else style.precision, "0")
    if "#" in style.flags and not (verb in "oO" and digits.startswith("0")):
        digits = _BASE_PREFIXES.get(verb, "") + digits
    return style.pad(sign + ("0o" if verb == "O" else "") + digits, zeros=False)


def _show_code_point(point: int, style: Style) -> str:
    if not 0 <= point <= 0x10FFFF or 0xD800 <= point <= 0xDFFF:
        raise MappingError(f"expected a Unicode code point for `%{style.verb}`")
    character = chr(point)
    if style.verb == "U":
        sample = f" '{character}'" if "#" in style.flags and character.isprintable() else ""
        return style.pad(f"U+{point:0{max(4, style.precision or 0)}X}{sample}", zeros=False)
    return style.pad(character if style.verb == "c" else quoted(character, "'", "+" in style.flags))


def _show_float(number: float, style: Style) -> str:
    if not isfinite(number):
        sign = style.sign(number < 0) or ("" if number != number else "+")
        return style.pad(sign + ("NaN" if number != number else "Inf"), zeros=False)
    digits = _float_digits(type(number)(abs(number)), style)
    return style.pad_number(style.sign(copysign(1, number) < 0), digits.upper() if style.verb in "EGX" else digits)


def _float_digits(size: float, style: Style) -> str:
    verb, precision = style.verb.lower(), style.precision
    alternate = "#" if "#" in style.flags and verb != "v" else ""
    if verb == "b":
        return _binary_exponent_form(size)
    if verb == "x":
        return _hexadecimal_form(size, precision)
    if verb in "gv" and precision is None:
        shortest = float_text(size)
        if not alternate:
            return shortest
        digit_count = len(shortest.partition("e")[0].replace(".", "").lstrip("0"))
        return format(size, f"#.{max(6, digit_count) - 1}e" if "e" in shortest else f"#.{max(6, digit_count)}g")
    return format(size, f"{alternate}.{6 if precision is None else precision}{'g' if verb == 'v' else verb}")


def _binary_exponent_form(size: float) -> str:
    bits, lowest = (24, -149) if type(size) is Float32 else (53, -1074)
    exponent = max(frexp(size)[1] - bits, lowest) if size else lowest
    return f"{int(ldexp(size, -exponent))}p{exponent:+d}"


def _hexadecimal_form(size: float, precision: int | None) -> str:
    fraction, exponent = frexp(size) if size else (0.0, 1)
    places = 13 if precision is None else min(precision, 13)
    digits = f"{round(fraction * 2 * 16**places):0{places + 1}x}"
    if digits.startswith("2"):
        digits, exponent = "1" + digits[1:], exponent + 1
    after_point = digits[1:].rstrip("0").ljust(precision or 0, "0")
    return f"0x{digits[0]}.{after_point}".removesuffix(".") + f"p{exponent - 1:+03d}"
