"""Objects as XML text. No key or value can add markup of its own."""

import re

from headrace.bloblang.errors import MappingError
from headrace.bloblang.jsontext import to_text
from headrace.bloblang.values import Value, check_size, encode_text, wrong_type

_NAME_START = (
    r":A-Z_a-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d\u2070-\u218f"
    r"\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff"
)
_match_name = re.compile(rf"[{_NAME_START}][{_NAME_START}0-9.\xb7\u0300-\u036f\u203f\u2040-]*").fullmatch
_find_forbidden = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]").search
_MARKUP = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"}
# A reader would turn these spaces into others, unless they are written as references.
_IN_TEXT = str.maketrans(_MARKUP | {"\r": "&#13;"})
_IN_ATTRIBUTE = _IN_TEXT | str.maketrans({"\t": "&#9;", "\n": "&#10;"})


def write(document: dict[str, Value], indent: str | None) -> bytes:
    """With no indent, everything goes on one line."""
    name, value = "doc", document
    if len(document) == 1:
        [(key, only)] = document.items()
        if _is_element(key) and type(only) is not list:
            name, value = key, only
    writer = _Writer(indent or "")
    writer.element(name, value, 0)
    return encode_text(("" if indent is None else "\n").join(writer.lines))


def _is_element(key: str) -> bool:
    return key != "#text" and not key.startswith("-")


class _Writer:
    def __init__(self, indent: str) -> None:
        self.lines: list[str] = []
        self._indent = indent
        self._size = 0

    def element(self, key: str, value: Value, depth: int) -> None:
        if type(value) is list:
            for item in value or [None]:
                self.element(key, item, depth)
            return
        name = _name(key)
        fields = value if type(value) is dict else {"#text": value}
        keys = sorted(fields)
        attributes = "".join(
            f' {_name(key[1:])}="{_escaped(fields[key], _IN_ATTRIBUTE)}"' for key in keys if key.startswith("-")
        )
        text = _escaped(fields.get("#text"), _IN_TEXT)
        if children := [key for key in keys if _is_element(key)]:
            self._add(f"<{name}{attributes}>{text}", depth)
            for child in children:
                self.element(child, fields[child], depth + 1)
            self._add(f"</{name}>", depth)
        else:
            self._add(f"<{name}{attributes}>{text}</{name}>" if text else f"<{name}{attributes}/>", depth)

    def _add(self, line: str, depth: int) -> None:
        self._size += len(self._indent) * depth + len(line)
        check_size(self._size)
        self.lines.append(self._indent * depth + line)


def _name(key: str) -> str:
    if not _match_name(key):
        raise MappingError("expected every key to be an XML name, such as `unit_price`, `-id` or `#text`")
    return key


def _escaped(value: Value, escapes: dict[int, str]) -> str:
    if type(value) in (dict, list):
        raise wrong_type("a string, number or bool for an attribute or `#text`", value)
    text = "" if value is None else to_text(value)
    if _find_forbidden(text):
        raise MappingError("XML cannot hold control characters or bytes that are not UTF-8")
    return text.translate(escapes)
