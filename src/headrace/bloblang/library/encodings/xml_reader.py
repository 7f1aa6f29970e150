"""Objects from XML text.

Names lose their namespace prefix and text is trimmed. A reference to any entity but XML's own five stays as
text. One that is hidden from that rule meets expat's own limit on expansion, and nothing is ever fetched.
"""

import re
from collections.abc import Callable
from math import isfinite
from xml.parsers import expat

from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.encodings.common import add_repeatable
from headrace.bloblang.numbers import boxed
from headrace.bloblang.values import Value

_DEEPEST = 200
_SPACE = " \t\r\n"
_BOOLS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_match_number = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?").fullmatch

# An unclosed section runs to the end, which keeps the search linear.
_VERBATIM = rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)"
_replace_ampersands = re.compile(_VERBATIM + rb"|&(?!(?:amp|lt|gt|apos|quot|#[0-9]+|#x[0-9a-fA-F]+);)", re.DOTALL).sub
_replace_tags = re.compile(_VERBATIM + rb"""|(<[^!/<>](?:"[^"<]*+"|'[^'<]*+'|[^"'<>]++)*+>)""", re.DOTALL).sub
_replace_bare_values = re.compile(rb""""[^"]*+"|'[^']*+'|=\s*+([\w:.-]++)""").sub


def read(data: bytes, cast: bool) -> dict[str, Value]:
    # The patterns here would misread UTF-16, and no other XML holds a zero byte.
    if 0 in data:
        raise MappingError("expected XML in UTF-8 or a one-byte encoding, but there is a zero byte")
    data = data.lstrip()
    if b"&" in data:
        data = _replace_ampersands(lambda found: b"&amp;" if found[0] == b"&" else found[0], data)
    convert = _cast if cast else str
    try:
        try:
            return _Builder(convert).build(data)
        except expat.ExpatError:
            # Bento takes `<a id=1>`.
            return _Builder(convert).build(_replace_tags(_with_quoted_values, data))
    except expat.ExpatError as error:
        problem = f"{expat.ErrorString(error.code)} at line {error.lineno}"
        raise MappingError(f"expected XML, but the text is malformed: {problem}") from None
    except LookupError, ValueError:
        raise MappingError("expected XML in UTF-8 or a one-byte encoding, but it declares another") from None


def _with_quoted_values(found: re.Match[bytes]) -> bytes:
    if not found[1]:
        return found[0]
    return _replace_bare_values(lambda value: b'="%s"' % value[1] if value[1] else value[0], found[1])


def _cast(text: str) -> Value:
    if _match_number(text) and isfinite(number := float(text)):
        return boxed(number)
    return _BOOLS.get(text, text)


class _Builder:
    def __init__(self, convert: Callable[[str], Value]) -> None:
        self._convert = convert
        # The fields and the pieces of text of each open element, under those of the document.
        self._open: list[tuple[dict[str, Value], list[str]]] = [({}, [])]

    def build(self, data: bytes) -> dict[str, Value]:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.specified_attributes = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.Parse(data, True)
        return self._open[0][0]

    def _start(self, _name: str, attributes: dict[str, str]) -> None:
        if len(self._open) > _DEEPEST:
            raise MappingError(f"expected XML, but it is nested more than {_DEEPEST} deep")
        fields: dict[str, Value] = {}
        for name, value in attributes.items():
            add_repeatable(fields, "-" + _local(name), self._convert(value))
        self._open.append((fields, []))

    def _text(self, text: str) -> None:
        self._open[-1][1].append(text)

    def _end(self, name: str) -> None:
        fields, pieces = self._open.pop()
        text = "".join(pieces).strip(_SPACE)
        if fields and text:
            fields["#text"] = self._convert(text)
        add_repeatable(self._open[-1][0], _local(name), fields or self._convert(text))


def _local(name: str) -> str:
    return name.rpartition(":")[2]
