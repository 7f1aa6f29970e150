"""What an unquoted YAML scalar means to Benthos: YAML 1.2, with the octals, underscores and dates of 1.1."""

import re
from math import inf, isfinite, nan

from headrace.bloblang.errors import MappingError
from headrace.bloblang.numbers import INT64_MAX, INT64_MIN, UINT64_MAX, Unsigned, boxed
from headrace.bloblang.timestamp import Timestamp
from headrace.bloblang.values import Value

_WORDS: dict[str, Value] = {
    word: value
    for words, value in [
        (["", "~", "null", "Null", "NULL"], None),
        (["true", "True", "TRUE"], True),
        (["false", "False", "FALSE"], False),
        ([".nan", ".NaN", ".NAN"], boxed(nan)),
        ([".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"], boxed(inf)),
        (["-.inf", "-.Inf", "-.INF"], boxed(-inf)),
    ]
    for word in words
}
_match_integer = re.compile(
    r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(?P<octal>0[0-7]*)|[1-9][0-9]{0,19})"
).fullmatch
_match_float = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?").fullmatch
_match_timestamp = re.compile(
    r"""(\d{4}) - (\d\d?) - (\d\d?)
    (?: (?: (?P<t>[Tt]) | [ ]+ ) (\d\d?) : (\d\d?) : (\d\d?) (?:[.,](\d+))? (?(t) (Z|[-+]\d\d:\d\d) ) )?""",
    re.VERBOSE | re.ASCII,
).fullmatch


def resolve(text: str) -> Value:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-.":
        return text
    digits = text.replace("_", "")
    if integer := _match_integer(digits):
        number = int(digits, 8 if integer["octal"] else 0)
        if INT64_MIN <= number <= INT64_MAX:
            return number
        if 0 < number <= UINT64_MAX and text[0] != "+":
            return Unsigned(number)
    if _match_float(digits):
        # After a leading point, an underscore counts only between two digits.
        try:
            real = float(text if text[0] == "." else digits)
        except ValueError:
            return text
        return boxed(real) if isfinite(real) else text
    return _timestamp(text)


def _timestamp(text: str) -> Timestamp | str:
    if not (parts := _match_timestamp(text)):
        return text
    year, month, day, _, hour, minute, second, fraction, zone = parts.groups("")
    clock = f"{hour:0>2}:{minute:0>2}:{second:0>2}.{fraction or 0}"
    try:
        return Timestamp.parse(f"{year}-{month:0>2}-{day:0>2}T{clock}{zone or 'Z'}")
    except MappingError:
        return text
