"""Jinja in a sandbox. It renders to `Spliced` text, so what comes next can tell values from the author's words."""

from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView
from contextlib import contextmanager
from itertools import groupby
from typing import Any, Self

from jinja2 import ChainableUndefined, StrictUndefined, TemplateSyntaxError, Undefined, nodes
from jinja2 import pass_eval_context as at_run_time
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import missing
from jinja2.visitor import NodeTransformer
from markupsafe import Markup

from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING, Hole, Rows, Spliced, Value, to_text

# Gives the value of a name, or MISSING.
type Names = Callable[[str], Value]

# These hold a space, so no template can spell them.
_HOLE, _SCRATCH, _NAMES = "as hole", "as scratch", "the names"
_RESULT = "_result"


class InvalidTemplate(Exception):
    pass


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except TemplateSyntaxError as error:
        raise InvalidTemplate(f"this is not a valid template: {error.message}") from None
    except RecursionError, SyntaxError:
        raise InvalidTemplate("the template nests too deeply") from None


class _Unknown(ChainableUndefined, StrictUndefined):
    """Fails at any use, except that `a.b.c` may reach `default` or `is defined` though `a` is unknown."""

    __slots__ = ()
    __repr__ = StrictUndefined.__str__


class _Printed(str):
    """What a `{{ }}` gave. Jinja calls `str` on it, which it survives."""

    __slots__ = ("value",)
    value: Value

    def __str__(self) -> Self:
        return self


class _ScratchList(list[Value]):
    """Made by a template's own `{% set %}`, and so free to change. All other values are shared between steps."""


class _ScratchDict(dict[Value, Value]):
    pass


class _LazyContext(Context):
    def resolve_or_missing(self, key: str) -> Any:
        if (own := super().resolve_or_missing(key)) is not missing:
            return own
        try:
            value = self.parent[_NAMES](key)
        except StepFailed as failure:
            # Jinja looks up each name before it runs anything, also those of a branch that it will not take.
            return _Unknown(hint=str(failure))
        return self.environment.globals.get(key, missing) if value is MISSING else value


def _parts(piece: str) -> Iterable[str | Hole]:
    if isinstance(piece, _Printed | Markup):
        return [Hole(piece.value if isinstance(piece, _Printed) else piece, str.__str__(piece))]
    return piece.parts if isinstance(piece, Spliced) else [piece]


def _spliced(pieces: Iterable[str]) -> Spliced:
    parts: list[str | Hole] = []
    for is_text, group in groupby((part for piece in pieces for part in _parts(piece)), lambda p: isinstance(p, str)):
        # The author's text is kept in whole runs, so that no keyword is split where a `{% %}` stood.
        run = list(group)
        parts += ["".join(map(str, run))] if is_text else run
    return Spliced(parts)


class Sandbox(ImmutableSandboxedEnvironment):
    """A subclass may change how values print, and what stands for a key that is not there."""

    context_class = _LazyContext
    concat = staticmethod(_spliced)

    def __init__(self, *, keep_trailing_newline: bool) -> None:
        super().__init__(
            undefined=_Unknown,
            finalize=at_run_time(lambda _, value: self.printed(value)),
            keep_trailing_newline=keep_trailing_newline,
            optimized=False,
        )
        self.filters[_HOLE] = self.printed
        self.filters[_SCRATCH] = lambda made: (_ScratchList if isinstance(made, list) else _ScratchDict)(made)
        self.policies["json.dumps_kwargs"] = {"sort_keys": True, "default": self._for_json}

    def text_of(self, value: Value) -> str:
        return "null" if value is None else to_text(self.settled(value))

    def absent(self, mapping: Mapping[Any, Value], key: Any) -> Undefined:
        return self.undefined(hint=f"there is no key `{key}`")

    def getitem(self, obj: Any, argument: Any) -> Any:
        if not isinstance(obj, Mapping):
            return super().getitem(obj, argument)
        # `codes.404` is a number to Jinja, while the keys of JSON are text.
        for key in (argument, str(argument)) if isinstance(argument, int) else (argument,):
            try:
                return obj[key]
            except KeyError:
                pass
        return self.absent(obj, argument)

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Only what is called comes here; see `_Rewriter`."""
        if isinstance(obj, Mapping) and not hasattr(obj, attribute):
            return self.getitem(obj, attribute)
        return super().getattr(obj, attribute)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        if isinstance(obj, _ScratchList | _ScratchDict):
            return not attr.startswith("_")
        return super().is_safe_attribute(obj, attr, value)

    def settled(self, result: Any, *, deeply: bool = True) -> Value:
        """An expression's result as a value: nothing lazy, live or undefined in it. A value is not copied."""
        if isinstance(result, Undefined):
            return str(result)
        if isinstance(result, Markup):
            return str.__str__(result)
        if isinstance(result, Mapping):
            if isinstance(result, dict) and not deeply:
                return result
            entries = {key: self.settled(item) for key, item in result.items()}
            return result if isinstance(result, dict) and _same(entries.values(), result.values()) else entries
        if isinstance(result, list | tuple | range | Iterator | MappingView):
            is_value = type(result) in (list, Rows)
            if is_value and not deeply:
                return result
            items = [self.settled(item) for item in result]  # type: ignore[union-attr]
            return result if is_value and _same(items, result) else items  # type: ignore[arg-type]
        if callable(result):
            raise TypeError("a function is not a value; add `()` to call it")
        return result

    def printed(self, result: Any) -> _Printed:
        value = self.settled(result)
        printed = _Printed(self.text_of(result if isinstance(result, list | tuple) else value))
        # What `safe` or `escape` gave stays marked as HTML.
        printed.value = result if isinstance(result, Markup) else value
        return printed

    def _for_json(self, result: Any) -> Value:
        value = self.settled(result)
        return to_text(value) if value is result else value


def _same(these: Iterable[Value], those: Iterable[Value]) -> bool:
    return all(this is that for this, that in zip(these, those, strict=True))


class _Rewriter(NodeTransformer):
    def visit_Getattr(self, node: nodes.Getattr) -> nodes.Node:  # noqa: N802
        """`order.items` is a key, never the method of that name."""
        return nodes.Getitem(self.visit(node.node), nodes.Const(node.attr), node.ctx, lineno=node.lineno)

    def visit_Call(self, node: nodes.Call) -> nodes.Node:  # noqa: N802
        called = node.node
        if isinstance(called, nodes.Getattr) and called.attr == "json" and not node.args:
            # A response's `json` is a method in Python's `requests`, and people write it as one.
            return self.visit_Getattr(called)
        self.generic_visit(node)
        if isinstance(called, nodes.Getattr) and isinstance(node.node, nodes.Getitem):
            node.node = nodes.Getattr(node.node.node, called.attr, called.ctx, lineno=called.lineno)
        return node

    def visit_FilterBlock(self, node: nodes.FilterBlock) -> nodes.Node:  # noqa: N802
        """A filter mixes the values in a block with the author's text, so all that it gives is a value."""
        self.generic_visit(node)
        node.filter = _filtered(node.filter, _HOLE)
        return node

    def visit_Assign(self, node: nodes.Assign) -> nodes.Node:  # noqa: N802
        self.generic_visit(node)
        if isinstance(node.node, nodes.List | nodes.Dict):
            node.node = _filtered(node.node, _SCRATCH)
        return node


def _filtered(node: nodes.Node, name: str) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


class Template:
    """Parsed at once, and compiled when first used. Both may raise `InvalidTemplate`."""

    def __init__(self, text: str, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._compiled: Callable[[Context], Iterator[str]] | None = None
        with _reading():
            self.tree: nodes.Template = _Rewriter().visit(sandbox.parse(text))
        # The expression, if the template is one `{{ }}` and nothing else.
        self.expression: nodes.Expr | None = None
        match self.tree.body:
            case [nodes.Output(nodes=[only])] if not isinstance(only, nodes.TemplateData):
                self.expression = only

    def compile(self) -> Callable[[Context], Iterator[str]]:
        if not self._compiled:
            tree = self.tree
            if self.expression:
                tree = nodes.Template([nodes.Assign(nodes.Name(_RESULT, "store"), self.expression)])
            tree.set_lineno(1).set_environment(self._sandbox)
            with _reading():
                self._compiled = self._sandbox.from_string(tree).root_render_func
        return self._compiled

    def render(self, names: Names) -> Spliced:
        return self._run(names, lambda result: _spliced([self._sandbox.printed(result)]))

    def evaluate(self, names: Names) -> Value:
        """The value of a lone `{{ }}`, unless that is a string. All else is rendered."""

        def value_of(result: Any) -> Value:
            # A mere path makes nothing new, so there is no need to look inside what it leads to.
            value = self._sandbox.settled(result, deeply=not isinstance(self.expression, nodes.Name | nodes.Getitem))
            return Spliced([Hole(value, value)]) if isinstance(value, str) else value

        return self._run(names, value_of)

    def _run[T](self, names: Names, finish: Callable[[Any], T]) -> T | Spliced:
        context = _LazyContext(self._sandbox, {_NAMES: names}, None, {})
        try:
            text = _spliced(self.compile()(context))
            return finish(context.vars[_RESULT]) if self.expression else text
        except StepFailed:
            raise
        except InvalidTemplate as error:
            raise StepFailed(str(error), repeatable=False) from None
        except Exception as error:
            raise StepFailed(f"the template failed: {str(error) or type(error).__name__}", repeatable=False) from None
