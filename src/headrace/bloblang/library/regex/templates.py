"""Replacement texts, in which `$1`, `${1}` and `$name` stand for groups and `$$` for a dollar sign."""

import re
from collections.abc import Iterator, Sequence


class Template:
    def __init__(self, source: str, names: Sequence[str]) -> None:
        # Plain text, or the numbers of the groups that share a name: the first that took part is used.
        self._parts: list[str | list[int]] = []
        end = 0
        while (dollar := source.find("$", end)) >= 0:
            self._parts.append(source[end:dollar])
            part, end = _reference(source, dollar + 1, names)
            self._parts.append(part)
        self._parts.append(source[end:])

    def expand(self, groups: Sequence[str | None]) -> Iterator[str]:
        for part in self._parts:
            if isinstance(part, str):
                yield part
            else:
                yield next((text for number in part if (text := groups[number]) is not None), "")

    def for_python(self) -> str | None:
        """The same template for `re.sub`, if it can be said there."""
        if any(isinstance(part, list) and len(part) > 1 for part in self._parts):
            return None
        return "".join(
            part.replace("\\", "\\\\") if isinstance(part, str) else f"\\g<{part[0]}>" for part in self._parts if part
        )


def _reference(source: str, start: int, names: Sequence[str]) -> tuple[str | list[int], int]:
    """What the text after a `$` stands for, and where it ends. One that starts no reference is just a `$`."""
    if source.startswith("$", start):
        return "$", start + 1
    braced = source.startswith("{", start)
    end = first = start + braced
    while end < len(source) and (source[end].isalpha() or source[end].isdecimal() or source[end] == "_"):
        end += 1
    name = source[first:end]
    if not name or (braced and not source.startswith("}", end)):
        return "$", start
    if re.fullmatch("0|[1-9][0-9]{0,8}", name):
        return [int(name)] if int(name) < len(names) else [], end + braced
    return [number for number, known in enumerate(names) if known == name], end + braced
