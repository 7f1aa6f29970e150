"""Values as they are written in the file. Each is worked out on its own, when it is needed."""

from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from headrace.document import Binder, Map, Node, Scalar, Seq
from headrace.document.scalars import plain, typed
from headrace.formats.dataflow.syntax import is_template, template_of
from headrace.formats.dataflow.values import Names, resolve, unquoted
from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING, Value

if TYPE_CHECKING:
    from headrace.workflow.jinja import Template

REF = "__ref"


class Expression(Struct, eq=False, dict=True):
    node: Node

    def evaluate(self, names: Names) -> Value:
        raise NotImplementedError

    def entry(self, key: str, names: Names) -> Value:
        """One entry of the map that this gives, or MISSING."""
        whole = self.evaluate(names)
        return whole.get(key, MISSING) if isinstance(whole, dict) else MISSING


class Constant(Expression):
    value: Value

    def evaluate(self, names: Names) -> Value:
        return self.value


class Templated(Expression):
    node: Scalar
    is_quoted: bool

    @cached_property
    def template(self) -> Template:
        from headrace.formats.dataflow.templates import parsed
        from headrace.workflow.jinja import InvalidTemplate

        try:
            return parsed(template_of(self.node))
        except InvalidTemplate as error:
            raise StepFailed(str(error), repeatable=False) from None

    def evaluate(self, names: Names) -> Value:
        return self.template.render(names) if self.is_quoted else unquoted(self.template.evaluate(names))


class Reference(Expression):
    node: Scalar
    text: Expression

    def evaluate(self, names: Names) -> Value:
        return resolve(self.text.evaluate(names), names)


class Listed(Expression):
    items: list[Expression]

    def evaluate(self, names: Names) -> Value:
        return [item.evaluate(names) for item in self.items]


class Mapped(Expression):
    node: Map
    entries: dict[str, Expression]

    def evaluate(self, names: Names) -> Value:
        return {self._key(name): value.evaluate(names) for name, value in self.entries.items()}

    def entry(self, key: str, names: Names) -> Value:
        return self.entries[key].evaluate(names) if key in self.entries else MISSING

    def _key(self, name: str) -> str | int:
        is_bare = name.isdecimal() and name in self.node.keys and not self.node.keys[name].style
        return typed(name) if is_bare else name


def expression(node: Node, binder: Binder) -> Expression:
    if isinstance(node, Scalar):
        return Templated(node, bool(node.style)) if is_template(node.text) else Constant(node, plain(node))
    whole: Listed | Mapped
    if isinstance(node, Seq):
        whole = Listed(node, [expression(item, binder) for item in node.items])
    else:
        whole = mapped(binder.map(node), binder)
    if all(isinstance(part, Constant) for part in parts_of(whole)):
        return Constant(node, whole.evaluate(lambda name: MISSING))
    return whole


def mapped(node: Map, binder: Binder) -> Mapped:
    return Mapped(node, {name: written(key, node.entries[key], binder) for name, key in keys_of(node, binder).items()})


def written(key: str, node: Node, binder: Binder) -> Expression:
    """The value of a key, which is a reference if the key says so."""
    if not key.endswith(REF):
        return expression(node, binder)
    if not isinstance(node, Scalar) or node.is_null:
        binder.error(node, "wrong-type", f"`{key}` must be a reference, but is {node.kind}", "such as `steps.0.data`")
        return Constant(node, None)
    return Reference(node, Templated(node, is_quoted=True) if is_template(node.text) else Constant(node, node.text))


def keys_of(node: Map, binder: Binder) -> dict[str, str]:
    """Each name that a map sets, and the key that does so: the name itself, or the name and `__ref`."""
    keys: dict[str, str] = {}
    for key in node.entries:
        if keys.setdefault(name := key.removesuffix(REF), key) != key:
            binder.error(node.keys[key], "conflict", f"both `{name}` and `{name}{REF}` are given", "keep one of them")
    return keys


def without_quotes(value: Expression) -> Expression:
    if isinstance(value, Templated):
        return Templated(value.node, is_quoted=False)
    return Constant(value.node, unquoted(value.value)) if isinstance(value, Constant) else value


def parts_of(whole: Expression) -> list[Expression]:
    match whole:
        case Listed():
            return whole.items
        case Mapped():
            return list(whole.entries.values())
        case Reference():
            return [whole.text]
    return []
