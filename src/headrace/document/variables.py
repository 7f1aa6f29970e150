"""`${NAME}` and its relatives. They are filled into values that are already parsed, so none can reshape a file."""

import binascii
import re
from collections.abc import Callable, Mapping

from headrace.diagnostics import Diagnostic, Place, Source
from headrace.document.nodes import Scalar

_REFERENCE = re.compile(
    r"\$\{\{(?P<escaped>[0-9A-Za-z_.]+(?::[^}]*)?)\}\}"
    r"|\$\{(?P<name>[0-9A-Za-z_.]+)(?::(?P<default>(?:\$\{![^}]*\}|[^}])*?))?(?:\|(?P<filter>[a-z0-9]+))?\}"
)


class FilledScalar(Source):
    """A scalar's text with its variables filled in. Places still lead to the file, which never shows their values."""

    def __init__(
        self, scalar: Scalar, variables: Mapping[str, str] | None, report: Callable[[Diagnostic], None]
    ) -> None:
        self._scalar = scalar
        self._variables = variables or {}
        self._report = report
        self._places: dict[int, Place] = {}
        # Each reference's span as written, and the length of what took its place.
        self._fillings: list[tuple[int, int, int]] = []
        text = scalar.text if variables is None else _REFERENCE.sub(self._fill, scalar.text)
        super().__init__(text, scalar.source.file)

    def place(self, offset: int) -> Place:
        # Finding one walks the scalar, and is asked for every record that fails.
        if offset not in self._places:
            self._places[offset] = self._find(offset)
        return self._places[offset]

    def _find(self, offset: int) -> Place:
        for start, end, length in self._fillings:
            if offset <= start:
                break
            offset = start if offset < start + length else offset + (end - start) - length
        return self._scalar.place_of(offset)

    def _fill(self, reference: re.Match[str]) -> str:
        text = self._value(reference)
        self._fillings.append((*reference.span(), len(text)))
        return text

    def _value(self, reference: re.Match[str]) -> str:
        if reference["escaped"]:
            return f"${{{reference['escaped']}}}"
        name, default = reference["name"], reference["default"]
        value = self._variables.get(name)

        def problem(code: str, message: str, hint: str) -> str:
            self._report(Diagnostic(code, message, self._scalar.place_of(reference.start()), hint))
            return ""

        if default and default.startswith("-"):
            default = default[1:]
            message = "`:-` is the shell's spelling of a default; Benthos and Expanso keep the dash as part of it"
            place = self._scalar.place_of(reference.start())
            hint = f"write `${{{name}:...}}`, or `${{{name}:--1}}` for a negative number"
            self._report(Diagnostic("not-portable", message, place, hint, "warning"))
        if not value and default is not None:
            # Benthos fills the file's text in first, so there quotes round a whole value's default are YAML's.
            is_whole = not self._scalar.style and reference[0] == self._scalar.text
            value = default[1:-1] if is_whole and re.fullmatch(r'"[^"\\]*"|\'[^\']*\'', default) else default
        if value is None:
            if name.isdigit():
                # A group in a regular expression's replacement.
                return reference[0]
            hint = f"set it, pass `--var {name}=...`, or give a default: `${{{name}:value}}`"
            return problem("unset-variable", f"the variable `{name}` is not set", hint)
        if not reference["filter"]:
            return value
        if reference["filter"] != "base64decode":
            return problem("bad-value", f"there is no filter `{reference['filter']}`", "the only one is `base64decode`")
        try:
            return binascii.a2b_base64(value.strip(), strict_mode=True).decode()
        except ValueError:
            return problem("bad-value", f"the variable `{name}` is not base64 of text", "check how it was set")
