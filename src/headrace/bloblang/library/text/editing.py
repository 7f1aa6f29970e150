"""Searching, cutting and replacing.

These work on bytes. Searching a `str` gives the same answer whenever what is sought is ASCII.
"""

from collections.abc import Callable
from itertools import batched

from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.text.characters import BAD_BYTES, characters, edit_characters, same_type, valid
from headrace.bloblang.registry import method
from headrace.bloblang.values import LARGEST_VALUE, Value, as_bytes, as_string, check_size, encode_text

# Python would also strip \x1c to \x1f.
_ASCII_SPACE = " \t\n\v\f\r"
_SPACE = _ASCII_SPACE + "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


@method
def has_prefix(text: str | bytes, value: str) -> bool:
    """Tell whether the text starts with `value`."""
    if type(text) is str and value.isascii():
        return text.startswith(value)
    return as_bytes(text).startswith(encode_text(value))


@method
def has_suffix(text: str | bytes, value: str) -> bool:
    """Tell whether the text ends with `value`."""
    if type(text) is str and value.isascii():
        return text.endswith(value)
    return as_bytes(text).endswith(encode_text(value))


@method
def index_of(text: str | bytes, value: str) -> int:
    """Give the offset in bytes at which `value` first occurs, or -1."""
    if type(text) is str and text.isascii():
        return text.find(value)
    return as_bytes(text).find(encode_text(value))


@method
def trim(text: str | bytes, cutset: str | None = None) -> str | bytes:
    """Remove white space, or any of the characters in `cutset`, from both ends."""
    if type(text) is str and text.isascii():
        return text.strip(_ASCII_SPACE if cutset is None else cutset)
    unwanted = _SPACE if cutset is None else valid(characters(cutset))
    if "\ufffd" in unwanted:
        unwanted += BAD_BYTES
    return edit_characters(text, lambda whole: whole.strip(unwanted))


@method
def trim_prefix(text: str | bytes, prefix: str) -> str | bytes:
    """Remove `prefix` from the start, if it is there."""
    if type(text) is str and prefix.isascii():
        return text.removeprefix(prefix)
    return same_type(text, as_bytes(text).removeprefix(encode_text(prefix)))


@method
def trim_suffix(text: str | bytes, suffix: str) -> str | bytes:
    """Remove `suffix` from the end, if it is there."""
    if type(text) is str and suffix.isascii():
        return text.removesuffix(suffix)
    return same_type(text, as_bytes(text).removesuffix(encode_text(suffix)))


@method
def split(text: str | bytes, delimiter: str) -> list[Value]:
    """Cut the text into an array at each `delimiter`, or into characters if that is empty."""
    if type(text) is str and delimiter and delimiter.isascii():
        return text.split(delimiter)
    parts = as_bytes(text).split(encode_text(delimiter)) if delimiter else map(encode_text, characters(text))
    return [same_type(text, part) for part in parts]


@method
def reverse(text: str | bytes) -> str | bytes:
    """Reverse the characters of a string, or the order of bytes."""
    return text[::-1] if text.isascii() or type(text) is bytes else valid(characters(text))[::-1]


@method(prepared=True)
def repeat(count: int) -> Callable[[str | bytes], str | bytes]:
    """Join `count` copies of the text."""
    if count < 0:
        raise MappingError("expected a count of zero or more")

    def repeated(text: str | bytes) -> str | bytes:
        check_size(len(text) * count)
        return text * count

    return repeated


@method(aliases=["replace"])
def replace_all(text: str | bytes, old: str, new: str) -> str | bytes:
    """Replace every occurrence of `old` with `new`."""
    if type(text) is str and old and old.isascii() and len(text) * len(new) <= LARGEST_VALUE:
        return text.replace(old, new)
    if not old:
        check_size(len(text) + (len(text) + 1) * len(new))
        return edit_characters(text, lambda whole: whole.replace("", new))
    data, sought, replacement = as_bytes(text), encode_text(old), encode_text(new)
    check_size(len(data) + data.count(sought) * (len(replacement) - len(sought)))
    return same_type(text, data.replace(sought, replacement))


@method(prepared=True, aliases=["replace_many"])
def replace_all_many(values: list[Value]) -> Callable[[str | bytes], str | bytes]:
    """Apply `replace_all` for each pair in an array of the form `[old, new, old, new, ...]`, in order."""
    if len(values) % 2:
        raise MappingError("expected pairs of old and new text, got an odd number of values")
    pairs = list(batched(map(as_string, values), 2, strict=True))

    def replace_each(text: str | bytes) -> str | bytes:
        for old, new in pairs:
            text = replace_all(text, old, new)
        return text

    return replace_each
