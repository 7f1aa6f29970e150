"""Jinja as dataflows use it. Only a file that has a template imports this."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from jinja2 import Undefined, nodes

from headrace.formats.dataflow.values import Inputs
from headrace.workflow.jinja import Sandbox, Template
from headrace.workflow.results import StepFailed
from headrace.workflow.values import Value

_GUARDS = ("default", "d", "defined", "undefined")
# Jinja gives these to the body of a loop or a macro.
_IMPLICIT = ("loop", "caller", "varargs", "self")


class _DataflowSandbox(Sandbox):
    def text_of(self, value: Value) -> str:
        return str(value)

    def absent(self, mapping: Mapping[Any, Value], key: Any) -> Undefined:
        if isinstance(mapping, Inputs):
            return Undefined(hint=f"`--{key}` was not given")
        return super().absent(mapping, key)


_SANDBOX = _DataflowSandbox(keep_trailing_newline=False)


@lru_cache(maxsize=1024)
def parsed(text: str) -> Template:
    return Template(text, _SANDBOX)


def check(template: Template) -> None:
    """Finds what compiling would, at a fraction of the cost. Raises `StepFailed`."""
    for node in template.tree.find_all((nodes.Filter, nodes.Test)):
        kind, known = ("filter", _SANDBOX.filters) if isinstance(node, nodes.Filter) else ("test", _SANDBOX.tests)
        if node.name not in known:
            raise StepFailed(f"Jinja has no {kind} `{node.name}`")


def paths_in(template: Template) -> list[tuple[list[str], bool]]:
    """Each name that the template looks up with the keys written after it, and whether it may be undefined."""
    own = {name.name for name in template.tree.find_all(nodes.Name) if name.ctx != "load"}
    own |= {macro.name for macro in template.tree.find_all(nodes.Macro)} | {*_IMPLICIT, *_SANDBOX.globals}
    found = [(path, guarded) for path, guarded in _paths(template.tree, guarded=False) if path[0] not in own]
    # In `x if x is defined`, the one test covers both uses.
    tested = {path[0] for path, guarded in found if guarded}
    return [(path, path[0] in tested) for path, _ in found]


def _paths(node: nodes.Node, *, guarded: bool) -> Iterator[tuple[list[str], bool]]:
    keys: list[str] = []
    while isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const):
        keys.insert(0, str(node.arg.value))
        node = node.node
    if isinstance(node, nodes.Name):
        yield [node.name, *keys], guarded
    guarded = guarded or (isinstance(node, nodes.Filter | nodes.Test) and node.name in _GUARDS)
    for child in node.iter_child_nodes():
        yield from _paths(child, guarded=guarded)
