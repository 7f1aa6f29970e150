"""The `re_` methods.

Each calls `re` itself where the pattern allows that, since one more Python call would cost as much as the match.
"""

from collections.abc import Callable, Sequence

from headrace.bloblang.library.regex.pattern import Pattern
from headrace.bloblang.library.regex.templates import Template
from headrace.bloblang.registry import method
from headrace.bloblang.values import LARGEST_VALUE, Value, as_string, check_size, encode_text


@method(prepared=True)
def re_match(pattern: str) -> Callable[[str | bytes], bool]:
    """Tell whether a regular expression matches anywhere in the text."""
    compiled = Pattern(pattern, captures=False)
    required, limit, search = compiled.required, compiled.search_limit, compiled.backtracker.search

    def matches(text: str | bytes) -> bool:
        if type(text) is str and len(text) <= limit:
            return required in text and search(text) is not None
        return compiled.search(as_string(text)) is not None

    return matches


@method(prepared=True)
def re_find_all(pattern: str) -> Callable[[str | bytes], list[Value]]:
    """Give an array of every match of a regular expression."""
    compiled = Pattern(pattern, captures=False)
    required, limit, findall = compiled.required, compiled.scan_limit, compiled.backtracker.findall

    def find_all(text: str | bytes) -> list[Value]:
        if type(text) is str and len(text) <= limit:
            return findall(text) if required in text else []
        return [groups[0] for _, _, groups in compiled.scan(as_string(text))]

    return find_all


@method(prepared=True)
def re_find_all_submatch(pattern: str) -> Callable[[str | bytes], list[Value]]:
    """Give an array for every match of a regular expression: the whole match, and then each group."""
    compiled = Pattern(pattern)
    limit, finditer = compiled.scan_limit, compiled.backtracker.finditer

    def find_all(text: str | bytes) -> list[Value]:
        if type(text) is str and len(text) <= limit:
            return [[match[0], *match.groups("")] for match in finditer(text)]
        return [[group or "" for group in groups] for _, _, groups in compiled.scan(as_string(text))]

    return find_all


@method(prepared=True)
def re_find_object(pattern: str) -> Callable[[str | bytes], dict[str, Value]]:
    """Give the groups of the first match as an object, by name or else by number. No match gives `{}`."""
    compiled = Pattern(pattern)
    required, limit, search = compiled.required, compiled.search_limit, compiled.backtracker.search
    named, keys = compiled.named, _keys(compiled)

    def find(text: str | bytes) -> dict[str, Value]:
        if type(text) is str and len(text) <= limit:
            if required not in text or (match := search(text)) is None:
                return {}
            if not named:
                return dict(zip(keys, (match[0], *match.groups("")), strict=True))
            entries = match.groupdict("")
            entries["0"] = match[0]
            return entries
        found = compiled.search(as_string(text))
        return _object(keys, found[2], text) if found else {}

    return find


@method(prepared=True)
def re_find_all_object(pattern: str) -> Callable[[str | bytes], list[Value]]:
    """Give an array with an object for every match, as `re_find_object` does for the first."""
    compiled = Pattern(pattern)
    limit, finditer, keys = compiled.scan_limit, compiled.backtracker.finditer, _keys(compiled)

    def find_all(text: str | bytes) -> list[Value]:
        if type(text) is str and len(text) <= limit:
            return [dict(zip(keys, (match[0], *match.groups("")), strict=True)) for match in finditer(text)]
        return [_object(keys, groups, text) for _, _, groups in compiled.scan(as_string(text))]

    return find_all


@method(prepared=True, aliases=["re_replace"])
def re_replace_all(pattern: str, value: str) -> Callable[[str | bytes], str]:
    """Replace every match with `value`, in which `$1` or `${name}` stands for a group and `$$` for a `$`."""
    compiled = Pattern(pattern, captures="$" in value)
    template = Template(value, compiled.names)
    required, substitute, replacement = compiled.required, compiled.backtracker.sub, template.for_python()
    # No character grows by more than the length of the template, so up to here the size needs no check.
    limit = min(compiled.scan_limit, LARGEST_VALUE // (len(value) + 1))

    def replace(text: str | bytes) -> str:
        if type(text) is str:
            if required not in text:
                return text
            if len(text) <= limit and replacement is not None:
                return substitute(replacement, text)
        return _replace_matches(compiled, template, as_string(text))

    return replace


def _replace_matches(pattern: Pattern, template: Template, text: str) -> str:
    pieces, size, copied = [], 0, 0
    for start, end, groups in pattern.scan(text):
        added = [text[copied:start], *template.expand(groups)]
        size += sum(map(len, added))
        check_size(size)
        pieces += added
        copied = end
    return "".join(pieces) + text[copied:]


def _keys(pattern: Pattern) -> list[str]:
    return [name or str(number) for number, name in enumerate(pattern.names)]


def _object(keys: list[str], groups: Sequence[str | None], text: str | bytes) -> dict[str, Value]:
    if type(text) is str:
        return {key: group or "" for key, group in zip(keys, groups, strict=True)}
    return {key: None if group is None else encode_text(group) for key, group in zip(keys, groups, strict=True)}
