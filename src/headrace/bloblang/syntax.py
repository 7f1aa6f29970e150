"""The tree that the parser makes. Each node's `at` is an offset into its source."""

from collections.abc import Iterator

from msgspec import Struct, structs

from headrace.bloblang.paths import Path
from headrace.bloblang.registry import Definition
from headrace.bloblang.values import Value
from headrace.diagnostics import Source


class Node(Struct, eq=False):
    at: int


# An argument that is evaluated with `this` bound to something else.
type Scoped = Node


class Literal(Node):
    value: Value


class ArrayLiteral(Node):
    items: list[Node]


class ObjectLiteral(Node):
    entries: list[tuple[Node, Node]]


class This(Node):
    pass


class Root(Node):
    pass


class Variable(Node):
    name: str


class Bound(Node):
    """A lambda's parameter."""

    name: str


class MetadataKey(Node):
    """`@key`, or all metadata if the key is empty."""

    key: str


class Field(Node):
    target: Node
    path: Path


class Call(Node):
    """`arguments` follows the definition's parameters, with None for those left out."""

    definition: Definition
    receiver: Node | None
    arguments: list[Node | None]


class Lambda(Node):
    parameter: str
    body: Node


class Binary(Node):
    operator: str
    left: Node
    right: Node


class If(Node):
    """The condition of a final `else` is None."""

    arms: list[tuple[Node | None, Node]]


class Match(Node):
    """The pattern of `_` is None."""

    subject: Node | None
    arms: list[tuple[Node | None, Node]]


class SetRoot(Node):
    path: Path
    value: Node


class SetVariable(Node):
    name: str
    value: Node


class SetMetadata(Node):
    key: str | None
    value: Node


class IfStatement(Node):
    arms: list[tuple[Node | None, list[Node]]]


class Body(Struct, eq=False):
    """The statements of a mapping or of a named map."""

    source: Source
    statements: list[Node]


class Program(Struct, eq=False):
    body: Body
    maps: dict[str, Body]


def children(tree: object) -> Iterator[Node]:
    """The nearest nodes below a node, or within a list or tuple."""
    parts = structs.astuple(tree) if isinstance(tree, Node) else tree
    if isinstance(parts, list | tuple):
        for part in parts:
            if isinstance(part, Node):
                yield part
            elif not isinstance(tree, Literal):
                yield from children(part)


def walk(tree: object) -> Iterator[Node]:
    """All nodes below a node, or within a list or tuple."""
    pending = list(children(tree))
    while pending:
        yield (node := pending.pop())
        pending += children(node)


def is_call(node: Node | None, *names: str) -> bool:
    return isinstance(node, Call) and node.definition.name in names


def label(node: Node | None, links: int = 6) -> str:
    """How messages refer to an expression. Literals are left out, as they may hold a substituted secret."""
    match node:
        case This():
            return "this"
        case Root():
            return "root"
        case Variable():
            return f"${node.name}"
        case Bound():
            return node.name
        case MetadataKey():
            return f"@{node.key}"
        case Field() if links:
            return ".".join([label(node.target, links - 1), *node.path])
        case Call(receiver=None):
            return f"{node.definition.name}()"
        case Call() if links:
            return f"{label(node.receiver, links - 1)}.{node.definition.name}()"
    return "…"
