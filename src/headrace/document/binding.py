"""Turning nodes into typed configuration, and finding every mistake in one pass.

A configuration is a `msgspec.Struct`, and its annotations are the schema. A type with rules of its own has a
`from_node(node, binder)` class method, or is `Annotated` with such a function.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from types import NoneType
from typing import Annotated, Any, Literal, TypeAliasType, Union, get_args, get_origin

from msgspec import Struct, structs

from headrace.diagnostics import Diagnostic, Refused, Source, closest, did_you_mean
from headrace.document.loader import load_text
from headrace.document.nodes import Map, Node, Scalar, Seq
from headrace.document.scalars import typed
from headrace.document.variables import FilledScalar

_BOOLEANS = {"true": True, "false": False, "yes": True, "no": False, "on": True, "off": False}
# It evaluates the annotations anew each time.
_fields_of = cache(structs.fields)


class Reported(Exception):
    """This part of the document is unusable, and the binder already holds the reason."""


class BadField(Exception):
    """Raised by a configuration's `__post_init__` to blame one of its fields."""

    def __init__(self, field: str, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.field = field
        self.hint = hint


class Binder:
    # Keys that any map may hold, and that mean nothing.
    ignored: tuple[str, ...] = ()

    def __init__(self, variables: Mapping[str, str] | None) -> None:
        """Without `variables`, `${NAME}` is left as it is written."""
        self.variables = variables
        self.path: list[str] = []
        # A dict, as an anchor's mistakes are found again at each alias.
        self._diagnostics: dict[Diagnostic, None] = {}
        self._errors = 0

    def report(self, diagnostic: Diagnostic) -> None:
        self._diagnostics[diagnostic] = None
        self._errors += diagnostic.severity == "error"

    def error(self, node: Node, code: str, message: str, hint: str | None = None) -> Reported:
        self.report(Diagnostic(code, message, node.place, hint))
        return Reported()

    def warn(self, node: Node, code: str, message: str, hint: str | None = None) -> None:
        self.report(Diagnostic(code, message, node.place, hint, "warning"))

    def finish[T](self, bind: Callable[[], T]) -> tuple[T, list[Diagnostic]]:
        """The result and its warnings, or `Refused` with all that was found."""
        try:
            result = bind()
        except Reported:
            assert self._errors
        found = sorted(self._diagnostics, key=lambda d: (d.place.line, d.place.column) if d.place else (0, 0))
        if self._errors:
            raise Refused(*found)
        return result, found

    def bind(self, node: Node, annotation: Any) -> Any:
        if isinstance(annotation, TypeAliasType):
            annotation = annotation.__value__
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Union:
            (wanted,) = (argument for argument in arguments if argument is not NoneType)
            return None if node.is_null else self.bind(node, wanted)
        if origin is Annotated or hasattr(annotation, "from_node"):
            try:
                return (arguments[1] if origin else annotation.from_node)(node, self)
            except Refused as refusal:
                for diagnostic in refusal.diagnostics:
                    self.report(diagnostic)
                raise Reported from None
        if origin is list:
            items = [] if node.is_null else self.expect(self._list_in_variable(node), Seq, "a list").items
            return list(self.bind_each((str(index), item, arguments[0]) for index, item in enumerate(items)).values())
        if origin is dict:
            return self.bind_each((key, value, arguments[1]) for key, value in self.map(node).entries.items())
        if origin is Literal:
            return self._choice(node, arguments)
        if annotation is Node:
            return node
        if issubclass(annotation, Struct):
            return self.struct(node, annotation)
        return self._scalar(node, annotation)

    @contextmanager
    def within(self, key: str) -> Iterator[None]:
        self.path.append(key)
        try:
            yield
        finally:
            self.path.pop()

    def bind_at(self, key: str, node: Node, annotation: Any) -> Any:
        with self.within(key):
            return self.bind(node, annotation)

    def bind_each(self, parts: Iterable[tuple[str, Node, Any]]) -> dict[str, Any]:
        """Goes on past a part that fails, so that its neighbours' mistakes are reported too."""
        results, complete = {}, True
        for key, node, annotation in parts:
            try:
                results[key] = self.bind_at(key, node, annotation)
            except Reported:
                complete = False
        if not complete:
            raise Reported
        return results

    @property
    def _subject(self) -> str:
        if not self.path:
            return "the file"
        return f"an item of `{self.path[-2]}`" if self.path[-1].isdigit() and self.path[1:] else f"`{self.path[-1]}`"

    def expect[N: Node](self, node: Node, kind: type[N], words: str) -> N:
        if isinstance(node, kind):
            return node
        hint = "begin each item with `- `, or put the items between `[` and `]`" if kind is Seq else None
        raise self.error(node, "wrong-type", f"{self._subject} must be {words}, but is {node.kind}", hint)

    def _list_in_variable(self, node: Node) -> Node:
        """`paths: ${PATHS}`, where the variable holds `[a, b]`."""
        if not (
            isinstance(node, Scalar) and node.text.startswith("${") and (text := self.source(node).text)[:1] == "["
        ):
            return node
        try:
            return load_text(Source(text, node.text))
        except Refused:
            return node

    def _is_empty(self, node: Node, annotation: Any) -> bool:
        """Null, or a variable with nothing in it where text is not wanted. The field then keeps its default."""
        filled = isinstance(node, Scalar) and annotation in (int, float, bool) and node.text.startswith("${")
        return node.is_null or (
            filled and isinstance(node, Scalar) and not FilledScalar(node, self.variables, self.report).text
        )

    def map(self, node: Node) -> Map:
        return Map(node.source, node.start, {}, {}) if node.is_null else self.expect(node, Map, "a map")

    def source(self, node: Node) -> Source:
        """A scalar's text, with its variables filled in."""
        errors = self._errors
        filled = FilledScalar(self.expect(node, Scalar, "a single value"), self.variables, self.report)
        if self._errors > errors:
            raise Reported
        return filled

    def _scalar(self, node: Node, kind: type) -> str | float:
        text = self.source(node).text
        if kind is str:
            return text
        if kind is bool and text.lower() in _BOOLEANS:
            return _BOOLEANS[text.lower()]
        number = typed(text.replace("_", ""))
        if (
            type(number) in (int, float)
            and abs(number) < 2**63
            and (kind is float or (kind is int and number % 1 == 0))
        ):
            return float(number) if kind is float else int(number)
        wanted = {bool: "`true` or `false`", int: "a whole number", float: "a number"}[kind]
        raise self.error(node, "wrong-type", f"{self._subject} must be {wanted}")

    def _choice(self, node: Node, options: tuple[str, ...]) -> str:
        text = self.source(node).text.lower()
        for option in options:
            if option.lower() == text:
                return option
        message = f"{self._subject} must be one of {', '.join(f'`{option}`' for option in options)}"
        raise self.error(node, "bad-value", message, did_you_mean(text, options))

    def struct[S: Struct](self, node: Node, schema: type[S], **given: object) -> S:
        """`given` supplies fields that the file does not. A schema's `unsupported` names fields that we lack."""
        fields = {field.name.removesuffix("_"): field for field in _fields_of(schema) if field.name not in given}
        written, errors = self.map(node), self._errors
        written = written.without(*(name for name in self.ignored if name not in fields))
        misspelt = set()
        for name in [name for name in written.entries if name not in fields]:
            if name in getattr(schema, "unsupported", ()):
                self.error(written.keys[name], "unsupported", f"Headrace does not support `{name}` here")
                continue
            hint = did_you_mean(name, fields)
            misspelt.add(closest(name, fields))
            known = f"the fields are {', '.join(f'`{field}`' for field in fields)}" if fields else "it takes none"
            self.error(written.keys[name], "unknown-field", f"{self._subject} has no field `{name}`", hint or known)
        for name, field in fields.items():
            absent = name not in written.entries or written.entries[name].is_null
            if field.required and absent and name not in misspelt:
                self.error(node, "missing-field", f"{self._subject} needs the field `{name}`")
        present = (
            (n, value, fields[n].type)
            for n, value in written.entries.items()
            if n in fields and not self._is_empty(value, fields[n].type)
        )
        values = self.bind_each(present)
        if self._errors > errors:
            raise Reported
        try:
            return schema(**{fields[name].name: value for name, value in values.items()}, **given)
        except BadField as bad:
            raise self.error(written.entries.get(bad.field, node), "bad-value", str(bad), bad.hint) from None
